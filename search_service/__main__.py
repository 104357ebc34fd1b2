import os

if __name__ == "__main__":
    # Our arrays are tiny, and a BLAS thread pool would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    from confluence_search.runtime.memory import start_lean

    start_lean()
    from search_service.main import main

    main()

import os

if __name__ == "__main__":
    # Our arrays are tiny, and a BLAS thread pool would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    from search_service.main import main

    main()

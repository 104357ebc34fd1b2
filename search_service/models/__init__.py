"""The optional models: an LLM that rewords a query, and a reranker."""

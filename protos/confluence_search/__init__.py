"""The contract between the search service and its callers."""

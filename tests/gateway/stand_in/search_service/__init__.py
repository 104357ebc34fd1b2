"""A stand-in for the search service."""

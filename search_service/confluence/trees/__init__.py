"""Fetches many levels of pages in few requests, and without relying on the search index."""

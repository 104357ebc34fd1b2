"""What each URL answers: REST v1 and v2, search, downloads and pages for a browser."""

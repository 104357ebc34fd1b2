"""Prometheus metrics of the search service."""

from prometheus_client import Counter, Gauge, Histogram

CALLS = Counter("search_service_calls", "Finished gRPC calls.", ["method", "outcome"])
CALL_SECONDS = Histogram("search_service_call_seconds", "Time a gRPC call took.", ["method"])
CALLS_IN_FLIGHT = Gauge("search_service_calls_in_flight", "gRPC calls running or waiting.")
CONFLUENCE_REQUESTS = Counter(
    "search_service_confluence_requests", "Requests sent to Confluence.", ["status"]
)
CONFLUENCE_SECONDS = Histogram(
    "search_service_confluence_request_seconds", "Time a Confluence request took."
)
THROTTLED = Counter("search_service_confluence_throttled", "429 replies from Confluence.")
SHARED_REQUESTS = Counter(
    "search_service_confluence_shared_requests", "Requests answered by a twin already in flight."
)
PAGE_CACHE = Counter("search_service_page_cache_lookups", "Page text look-ups.", ["result"])

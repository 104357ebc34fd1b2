"""Prometheus metrics of the search service."""

import functools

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


def count_call(method: str, outcome: str, seconds: float) -> None:
    calls, times = _of_call(method, outcome)
    calls.inc()
    times.observe(seconds)


def count_request(status: str, seconds: float) -> None:
    _of_request(status).inc()
    CONFLUENCE_SECONDS.observe(seconds)


# Looking labels up costs more than the counting does.
@functools.cache
def _of_call(method: str, outcome: str) -> tuple[Counter, Histogram]:
    return CALLS.labels(method, outcome), CALL_SECONDS.labels(method)


@functools.cache
def _of_request(status: str) -> Counter:
    return CONFLUENCE_REQUESTS.labels(status)

"""Checks a request's fields and applies their defaults and limits."""

from collections.abc import Iterable

from confluence_search.v1 import search_service_pb2 as pb
from search_service.confluence.cql import ALL_TYPES, Filters
from search_service.confluence.site import MAX_LISTED
from search_service.errors import InvalidArgument
from search_service.reading.reader import ReadRequest
from search_service.search.request import SearchRequest
from search_service.settings import MAX_VARIANTS, MIN_VARIANTS

MAX_QUERY_CHARS, MAX_CQL_CHARS, MAX_REFERENCE_CHARS = 2000, 4000, 4000
DEFAULT_HITS, MAX_HITS = 10, 100
DEFAULT_LISTED = 250
LEAST_READ_CHARS, DEFAULT_READ_CHARS, MAX_READ_CHARS = 2000, 20_000, 200_000
_MAX_NAMES, _MAX_NAME_CHARS = 50, 255


def search_request(request: pb.SearchContentRequest, configured_variants: int) -> SearchRequest:
    """The ancestor is left out: a link needs Confluence to resolve it."""
    variants = request.score_merge_max_variants or configured_variants
    filters = Filters(
        types=_types(request.content_type),
        spaces=names("space_keys", request.space_keys),
        labels=names("labels", request.labels),
        modified_since=request.modified_since.strip(),
    )
    filters.to_cql()  # refuses a malformed date before anything is sent
    return SearchRequest(
        query=required("query", request.query, MAX_QUERY_CHARS),
        filters=filters,
        limit=limit(request.limit, DEFAULT_HITS, MAX_HITS),
        multi_pass=request.multi_pass or not request.HasField("multi_pass"),
        score_merge_variants=request.score_merge * min(max(variants, MIN_VARIANTS), MAX_VARIANTS),
        llm_rewrite=request.llm_rewrite,
    )


def read_request(request: pb.ReadContentRequest) -> ReadRequest:
    max_chars = limit(request.max_chars, DEFAULT_READ_CHARS, MAX_READ_CHARS, "max_chars")
    return ReadRequest(
        reference=reference("content_id", request.content_id),
        section=text("section", request.section, MAX_QUERY_CHARS),
        query=text("query", request.query, MAX_QUERY_CHARS),
        cursor=request.cursor.strip(),
        max_chars=max(max_chars, LEAST_READ_CHARS),
        include_comments=request.include_comments,
    )


def text(field: str, value: str, longest: int) -> str:
    if len(value) > longest:
        raise InvalidArgument(f"{field} is over the limit of {longest:,} characters. Shorten it.")
    return value.strip()


def required(field: str, value: str, longest: int) -> str:
    if not value.strip():
        raise InvalidArgument(f"{field} is required and must not be empty.")
    return text(field, value, longest)


def reference(field: str, value: str) -> str:
    return required(field, value, MAX_REFERENCE_CHARS)


def limit(value: int, default: int, most: int = MAX_LISTED, field: str = "limit") -> int:
    if value < 0:
        raise InvalidArgument(f"{field} must not be negative.")
    return min(value or default, most)


def names(field: str, entries: Iterable[str]) -> tuple[str, ...]:
    """Each entry may itself be a comma-separated list."""
    found = (text(field, name, _MAX_NAME_CHARS) for entry in entries for name in entry.split(","))
    distinct = tuple(dict.fromkeys(filter(None, found)))
    if len(distinct) > _MAX_NAMES:
        raise InvalidArgument(f"{field} has more than {_MAX_NAMES} entries. Send fewer.")
    return distinct


def _types(content_type: pb.ContentType.ValueType) -> tuple[str, ...]:
    if content_type not in pb.ContentType.values():
        raise InvalidArgument(f"content_type {content_type} is not a ContentType.")
    name = pb.ContentType.Name(content_type).removeprefix("CONTENT_TYPE_").lower()
    return {"unspecified": ("page",), "all": ALL_TYPES}.get(name, (name,))

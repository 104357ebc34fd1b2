"""Checks a request's fields and applies their defaults and limits."""

from collections.abc import Iterable

from confluence_search.v1 import search_service_pb2 as pb
from search_service.confluence.api import MAX_LISTED
from search_service.confluence.cql import ALL_TYPES
from search_service.errors import InvalidArgument

MAX_QUERY_CHARS, MAX_CQL_CHARS, MAX_REFERENCE_CHARS = 2000, 4000, 4000
DEFAULT_HITS, MAX_HITS = 10, 100
DEFAULT_LISTED = 250
_MAX_NAMES, MAX_NAME_CHARS = 50, 255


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
    found = (text(field, name, MAX_NAME_CHARS) for entry in entries for name in entry.split(","))
    distinct = tuple(dict.fromkeys(filter(None, found)))
    if len(distinct) > _MAX_NAMES:
        raise InvalidArgument(f"{field} has more than {_MAX_NAMES} entries. Send fewer.")
    return distinct


def content_types(
    asked: Iterable[pb.ContentType.ValueType], default: tuple[str, ...]
) -> tuple[str, ...]:
    """As CQL names them."""
    found: list[str] = []
    for one in filter(None, asked):
        if one not in pb.ContentType.values():
            raise InvalidArgument(f"content_type {one} is not a ContentType.")
        name = pb.ContentType.Name(one).removeprefix("CONTENT_TYPE_").lower()
        found += ALL_TYPES if name == "all" else [name]
    return tuple(dict.fromkeys(found)) or default

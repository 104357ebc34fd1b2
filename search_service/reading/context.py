"""Fits what surrounds a text (attachments, breadcrumb, labels) into its share of the budget."""

from bisect import bisect_right
from collections.abc import Awaitable, Callable, Sequence
from itertools import accumulate
from typing import TypeVar

from search_service.confluence.model import Batch, Content
from search_service.reading.cutting import json_cost
from search_service.runtime.call import Call

T = TypeVar("T")

# What field names, a cursor's options and the note on a cut outline cost as JSON.
_FRAME_CHARS, _ATTACHMENT_FRAME_CHARS = 440, 55
_ATTACHMENTS_SHARE, _BREADCRUMB_SHARE, _LABELS_SHARE = 0.2, 0.1, 0.05
_LEAST_BUDGET = 600


async def listed_files(
    call: Call, page: Content, listing: Awaitable[Batch[Content]], max_chars: int
) -> list[Content]:
    """As many of the page's attachments as their share of the budget holds."""
    files = await call.or_else(listing, Batch([]), "The attachments could not be listed.")
    shown = fitting(files.items, _file_cost, max_chars * _ATTACHMENTS_SHARE)
    if files.next or len(shown) < len(files.items):
        call.warn(
            f"{len(shown)} of {'over ' if files.next else ''}{len(files.items)} attachments are"
            f" listed. For all, use search_by_cql with type = attachment AND container = {page.id}."
        )
    return shown


def shorten_context(call: Call, content: Content, max_chars: int) -> None:
    labels = fitting(content.labels, json_cost, max_chars * _LABELS_SHARE)
    nearest = fitting(
        content.ancestors[::-1], lambda ref: json_cost(ref.title), max_chars * _BREADCRUMB_SHARE
    )
    if len(labels) < len(content.labels) or len(nearest) < len(content.ancestors):
        call.warn("The breadcrumb or labels were cut to fit max_chars.")
    content.labels, content.ancestors = labels, nearest[::-1]


def room_for_text(
    call: Call, content: Content, files: Sequence[Content], max_chars: int, *, is_first: bool
) -> int:
    """What is left of `max_chars` beside the warnings so far. Only a first portion has context."""
    shown = [content.id, content.title, content.url, content.status, *call.warnings]
    if is_first:
        shown += [content.space.key, content.space.name, content.author, *content.labels]
        shown += [ref.title for ref in (*content.ancestors, content.container) if ref]
    spent = _FRAME_CHARS + json_cost(shown) + sum(map(_file_cost, files))
    return max(max_chars - spent, _LEAST_BUDGET)


def fitting(items: list[T], size_of: Callable[[T], int], room: float) -> list[T]:
    return items[: bisect_right(list(accumulate(map(size_of, items))), room)]


def _file_cost(file: Content) -> int:
    return json_cost([file.id, file.title, file.media_type]) + _ATTACHMENT_FRAME_CHARS

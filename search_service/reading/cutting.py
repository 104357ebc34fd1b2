"""Cut Markdown where it hurts least, and keep both sides of the cut readable."""

import json
import re
from bisect import bisect_right

from search_service.reading.structure import Block, Span, Structure

_UP_TO_LAST_SPACE = re.compile(r".*\s", re.DOTALL)


def json_cost(value: object) -> int:
    """The characters that a value takes inside compact JSON."""
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def boundary(structure: Structure, start: int, limit: int) -> int | None:
    """The best cut after `start` and up to `limit`; None if one word fills that stretch."""
    text = structure.text
    halfway = (start + limit) // 2 + 1
    if headings := structure.headings_in(Span(halfway, limit + 1)):
        return headings[-1].start
    block = structure.block_around(limit)
    if block and (block.start >= halfway or (block.start > start and limit <= block.body)):
        return block.start
    for separator in ("\n\n", "\n"):
        if (at := text.rfind(separator, halfway, limit)) >= 0:
            return at + len(separator)
    words = _UP_TO_LAST_SPACE.match(text, start, limit + 1)
    return min(words.end(), limit) if words else None


def excerpt(structure: Structure, span: Span, room: int) -> str:
    """The span's text, with a cut code block or table reopened and closed.

    Only fences and empty header rows are added, so no word of the text comes twice.
    """
    text = structure.text[span.start : span.end]
    opened = _mendable(structure, span.start, room)
    closed = _mendable(structure, span.end, room)
    if opened and (opened.closer or structure.text[span.start - 1] == "\n"):
        text = opened.opener + text
    if closed and closed.closer:
        text = text.removesuffix("\n") + "\n" + closed.closer
    return text.strip("\n")


def joined_within_block(block: Block, upper: str, lower: str) -> str:
    """Two excerpts from one table or CSV block as one, so that its rows keep their header."""
    upper = upper.removesuffix(f"\n{block.closer}")
    return f"{upper}\n{lower.removeprefix(block.opener)}"


def _mendable(structure: Structure, offset: int, room: int) -> Block | None:
    block = structure.block_around(offset)
    return block if block and block.body <= offset and len(block.opener) <= room // 4 else None


def fitting_end(structure: Structure, span: Span, room: int, *, split_word: bool) -> int:
    """How far into the span an excerpt can go for `room` characters of JSON."""

    def cost(end: int) -> int:
        return json_cost(excerpt(structure, Span(span.start, end), room))

    if span.end - span.start <= room and cost(span.end) <= room:
        return span.end
    ends = range(span.start + 1, min(span.end, span.start + room))
    limit = span.start + bisect_right(ends, room, key=cost)
    while limit > span.start:
        end = boundary(structure, span.start, limit) or (limit if split_word else span.start)
        # An earlier cut can cost more, if it has a code block to close.
        if end == span.start or cost(end) <= room:
            return end
        limit = end - 1
    return span.start + 1 if split_word else span.start

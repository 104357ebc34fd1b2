"""Deliver a Markdown text, or a part of it, in portions that fit a budget."""

from dataclasses import asdict, dataclass

from msgspec.structs import replace

from search_service.reading.cursor import (
    Cursor,
    decode_cursor,
    foreign_cursor,
    request_digest,
)
from search_service.reading.cutting import excerpt, fitting_end, joined_within_block, json_cost
from search_service.reading.passages import Rank, answering_spans
from search_service.reading.sections import SectionKey, find_section, section_spans
from search_service.reading.structure import Block, Heading, Span, Structure

_OUTLINE_SHARE = 0.25
_LEAST_NOTE_CHARS = 60
_GAP = "\n\n[…]\n\n"
_NO_MATCH = (
    "Nothing here matches the query. Its words must be in the text's own language. Try other"
    " words, a `section`, or no `query`."
)


@dataclass(frozen=True, slots=True)
class OutlineEntry:
    level: int
    heading: str
    chars: int
    """The section's length, subsections included."""


@dataclass(frozen=True, slots=True)
class Portion:
    markdown: str
    outline: list[OutlineEntry]
    outline_omitted: int
    next_cursor: str
    total_chars: int
    """The length of the whole text, whichever part was asked for."""
    warnings: list[str]


def whole(markdown: str, budget: int) -> Portion | None:
    """The text as one portion, if it fits. Most do, and need no look at their structure."""
    if len(markdown) <= budget and json_cost([markdown, [], "", []]) <= budget:
        return Portion(markdown, [], 0, "", len(markdown), [])
    return None


def cutting_cost(structure: Structure, budget: int) -> float:
    """About how many milliseconds `select` takes without a query."""
    return budget / 20_000 + len(structure.headings) / 200


def select(
    structure: Structure,
    *,
    section: str | SectionKey = "",
    query: str = "",
    cursor: str = "",
    budget: int,
    scope: str,
    rank: Rank | None = None,
    with_outline: bool = True,
) -> Portion:
    """The next portion of the text, of one section, or of what answers a query (in a section).

    The values of `markdown`, `outline`, `next_cursor` and `warnings` together take at most
    `budget` characters of compact JSON, given a budget of 600 or more. Any budget makes progress.
    """
    markdown = structure.text
    name = section if isinstance(section, str) else structure.headings[section.heading].name
    asked = request_digest(name, query) if name or query else b""
    warnings: list[str] = []
    if cursor:
        place = decode_cursor(cursor, scope=scope, text_digest=structure.digest, request=asked)
        spans = _remaining(structure, place)
    else:
        key = None if isinstance(section, str) else section
        if name and not key:
            key, warnings = find_section(structure, name)
        place = Cursor(structure.digest, asked, key, [])
        spans = _spans(structure, place)
        if query and rank:
            passages, notes = answering_spans(structure, spans, rank, budget)
            if not passages:
                room = budget - json_cost(["", "", [_NO_MATCH]])
                outline, omitted = _outline(structure, spans, room)
                return Portion("", outline, omitted, "", len(markdown), [_NO_MATCH])
            place = replace(place, passages=[(start, end - start) for start, end in passages])
            spans, warnings = passages, warnings + notes

    warnings += _column_names(structure, spans[0].start, budget // 5)
    room = budget - json_cost(["", [], warnings])
    size = sum(end - start for start, end in spans)
    if size <= room:
        text, taken = _fill(structure, spans, room)
        if taken == size:
            return Portion(text, [], 0, "", len(markdown), warnings)

    room -= len(replace(place, delivered=place.delivered + size).encode(scope))
    outline, omitted = [], 0
    if with_outline and not cursor:
        outline, omitted = _outline(structure, spans, int(room * _OUTLINE_SHARE))
    text, taken = _fill(structure, spans, room - json_cost([asdict(entry) for entry in outline]))
    following = replace(place, delivered=place.delivered + taken)
    next_cursor = following.encode(scope) if taken < size else ""
    return Portion(text, outline, omitted, next_cursor, len(markdown), warnings)


def _spans(structure: Structure, place: Cursor) -> list[Span]:
    if place.passages:
        return [Span(start, start + length) for start, length in place.passages]
    if place.section:
        return section_spans(structure, place.section)
    return [Span(0, len(structure.text))]


def _remaining(structure: Structure, place: Cursor) -> list[Span]:
    try:
        spans = _spans(structure, place)
    except IndexError:
        raise foreign_cursor() from None
    skip = place.delivered
    for index, (start, end) in enumerate(spans):
        if skip < end - start and end <= len(structure.text):
            return [Span(start + skip, end), *spans[index + 1 :]]
        skip -= end - start
    raise foreign_cursor()


def _fill(structure: Structure, spans: list[Span], room: int) -> tuple[str, int]:
    """As much of the spans as fits, and how many of their characters that is."""
    parts: list[str] = []
    taken = previous_end = 0
    for span in spans:
        end = (
            span.end
            if span.start == span.end
            else fitting_end(structure, span, room, split_word=not parts)
        )
        if end > span.start:
            text = excerpt(structure, Span(span.start, end), room)
            block = structure.block_around(span.start)
            if parts and block and _are_rows_of(block, structure.text, previous_end, span.start):
                parts[-1] = joined_within_block(block, parts[-1], text)
                room -= json_cost(text.removeprefix(block.opener))
            else:
                parts.append(text)
                room -= json_cost(text + _GAP)
            taken, previous_end = taken + end - span.start, end
        if end < span.end:
            break
    return _GAP.join(parts), taken


def _are_rows_of(block: Block, text: str, upper_end: int, lower_start: int) -> bool:
    """Whether one span ends with a whole row of the block, and the next starts with one."""
    is_inside = 0 < block.rows <= min(upper_end, lower_start) and upper_end <= block.end
    is_whole_row = text[upper_end - 1] == "\n" or upper_end == len(text)
    return is_inside and is_whole_row and text[lower_start - 1] == "\n"


def _column_names(structure: Structure, start: int, room: int) -> list[str]:
    """Names a continued table's columns outside the text, where no word may come twice."""
    block = structure.block_around(start)
    if not (block and 0 < block.rows <= start):
        return []
    if block.header.strip("| "):
        note = f"The text starts inside a table with the columns {block.header}"
    else:
        first_row = structure.text[block.body : block.rows].strip()
        note = f"The text starts inside a table whose first row is {first_row}"
    excess = json_cost(note) - room
    if excess <= 0:
        return [note]
    kept = len(note) - excess - 1
    return [f"{note[:kept]}…"] if kept > _LEAST_NOTE_CHARS else []


def _outline(structure: Structure, spans: list[Span], room: int) -> tuple[list[OutlineEntry], int]:
    """The headings that fit, upper levels first, and the number left out."""
    headings = [heading for span in spans for heading in structure.headings_in(span)]
    kept: list[int] = []
    room -= json_cost([])
    for index in sorted(range(len(headings)), key=lambda index: headings[index].level):
        room -= json_cost(asdict(_entry(headings[index]))) + 1
        if room < 0:
            break
        kept.append(index)
    return [_entry(headings[index]) for index in sorted(kept)], len(headings) - len(kept)


def _entry(heading: Heading) -> OutlineEntry:
    return OutlineEntry(heading.level, heading.name, heading.end - heading.start)

"""Deliver a Markdown text, or a part of it, in portions that fit a budget."""

from dataclasses import asdict, dataclass

from msgspec.structs import replace

from search_service.reading.cursor import (
    Cursor,
    decode_cursor,
    foreign_cursor,
    request_digest,
    text_digest,
)
from search_service.reading.cutting import excerpt, fitting_end, json_cost
from search_service.reading.sections import Rank, answering_spans, find_section, section_spans
from search_service.reading.structure import Heading, Span, Structure, parse

_OUTLINE_SHARE = 0.25
_GAP = "\n\n[…]\n\n"
_NO_MATCH = "Nothing here matches the query. Try other words, a `section`, or no `query`."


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


def select(
    markdown: str, *, section: str, query: str, cursor: str, budget: int, scope: str, rank: Rank
) -> Portion:
    """The next portion of the text, of one section, or of what answers a query (in a section).

    The values of `markdown`, `outline`, `next_cursor` and `warnings` together take at most
    `budget` characters of compact JSON, given a budget of 600 or more. Any budget makes progress.
    """
    section, query, cursor = section.strip(), query.strip(), cursor.strip()
    structure = parse(markdown)
    warnings: list[str] = []
    if cursor:
        place = decode_cursor(cursor, scope=scope, text=markdown, section=section, query=query)
        spans = _remaining(structure, place)
    else:
        place, warnings = _begin(structure, section, query, rank)
        spans = _spans(structure, place)
        if query and not place.passages:
            room = budget - json_cost(["", "", [_NO_MATCH]])
            outline, omitted = _outline(structure, spans, room)
            return Portion("", outline, omitted, "", len(markdown), [_NO_MATCH])

    warnings += _column_names(structure, spans[0].start, budget // 5)
    room = budget - json_cost(["", [], warnings])
    size = sum(end - start for start, end in spans)
    if size <= room:
        text, taken = _fill(structure, spans, room)
        if taken == size:
            return Portion(text, [], 0, "", len(markdown), warnings)

    room -= len(replace(place, delivered=place.delivered + size).encode(scope))
    outline, omitted = ([], 0) if cursor else _outline(structure, spans, int(room * _OUTLINE_SHARE))
    text, taken = _fill(structure, spans, room - json_cost([asdict(entry) for entry in outline]))
    following = replace(place, delivered=place.delivered + taken)
    next_cursor = following.encode(scope) if taken < size else ""
    return Portion(text, outline, omitted, next_cursor, len(markdown), warnings)


def _begin(structure: Structure, section: str, query: str, rank: Rank) -> tuple[Cursor, list[str]]:
    key, warnings = find_section(structure, section) if section else (None, [])
    place = Cursor(text_digest(structure.text), request_digest(section, query), key, [])
    if not query:
        return place, warnings
    passages, notes = answering_spans(structure, _spans(structure, place), query, rank)
    return replace(place, passages=[(s, e - s) for s, e in passages]), warnings + notes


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
    taken = 0
    for span in spans:
        end = (
            span.end
            if span.start == span.end
            else fitting_end(structure, span, room, split_word=not parts)
        )
        if end > span.start:
            parts.append(excerpt(structure, Span(span.start, end), room))
            taken += end - span.start
            room -= json_cost(parts[-1] + _GAP)
        if end < span.end:
            break
    return _GAP.join(parts), taken


def _column_names(structure: Structure, start: int, room: int) -> list[str]:
    """Names a continued table's columns outside the text, where no word may come twice."""
    block = structure.block_around(start)
    if block and block.body <= start and block.header.strip("| "):
        note = f"The text starts inside a table with the columns {block.header}"
        if json_cost(note) <= room:
            return [note]
    return []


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

"""Cuts the passage to show: whole sentences where they fit, within one section."""

import re
from dataclasses import dataclass
from itertools import takewhile

from search_service.convert import markers
from search_service.convert.storage_text import CELL_SEPARATOR
from search_service.ranking.document import Document

_LONGEST_HEADING = 200
# With less than this under a heading, the passage runs on into the next section.
_SHORTEST = 40
_BREAK = re.compile(r"[.!?…]\s+|[。！？]\s*|\n")


@dataclass(frozen=True)
class Passage:
    section: str
    text: str
    # How many earlier sections have the same heading.
    repeat: int = 0


def excerpt_at(document: Document, offset: int | None, length: int) -> Passage:
    """The passage to show, with `markers`. A table row comes whole, under its columns' names."""
    section = _section_at(document, offset)
    heading = document.heading(section)
    repeat = sum(document.heading(earlier) == heading for earlier in range(1, section))
    return Passage(heading_at(document, offset), _excerpt(document, offset, length), repeat)


def _excerpt(document: Document, offset: int | None, length: int) -> str:
    text = document.shown
    passage = _around(document, text, offset, length)
    if offset is None or CELL_SEPARATOR not in passage:
        return passage
    floor, ceiling = _bounds(document, offset)
    row = text.rfind("\n", 0, offset) + 1
    row_end = text.find("\n", offset)
    row_end = len(text) if row_end < 0 else row_end
    if CELL_SEPARATOR not in text[row:row_end]:
        return passage
    above = list(takewhile(lambda line: CELL_SEPARATOR in line, text[floor:row].splitlines()[::-1]))
    header = _tidy(above[-1]) if above else ""
    lead = header + ("\n…\n" if len(above) > 1 else "\n")
    if header in passage or len(lead) + row_end - row > length:
        return passage
    return lead + _cut(text, row, length - len(lead), ceiling, at_least=row_end)


def passage_at(document: Document, offset: int | None, length: int) -> Passage:
    """The passage for a model to score: only what counts as a match."""
    heading = _tidy(markers.blanked(heading_at(document, offset)))
    return Passage(heading, _around(document, document.text, offset, length))


def _around(document: Document, text: str, offset: int | None, length: int) -> str:
    """At most about `length` characters around `offset`, or the page's beginning."""
    floor, ceiling = _bounds(document, offset)
    anchor = max(offset or 0, floor)
    # Answers tend to follow the words that were asked about, so little room goes to what precedes.
    earliest = max(floor, min(anchor - length // 3, ceiling - length))
    breaks = [found.end() for found in _BREAK.finditer(text, earliest, anchor)]
    has_room = ceiling - earliest <= length
    lead = ""
    if earliest == floor and (has_room or not breaks):
        start = floor
    elif breaks:
        start = breaks[0] if has_room else breaks[-1]
    else:
        start, lead = text.find(" ", earliest, anchor) + 1 or anchor, "…"
        start = markers.start_of_marked(text, start)
    return lead + _cut(text, start, length, ceiling)


def heading_at(document: Document, offset: int | None) -> str:
    section = _section_at(document, offset)
    return document.heading(section)[:_LONGEST_HEADING] if section else ""


def _section_at(document: Document, offset: int | None) -> int:
    return int(document.section_chars[:, 0].searchsorted(offset or 0, side="right")) - 1


def _bounds(document: Document, offset: int | None) -> tuple[int, int]:
    """The stretch of the text that a passage at `offset` keeps within."""
    sections, section, end = (
        document.section_chars,
        _section_at(document, offset),
        len(document.text),
    )
    floor = int(sections[section, 1])
    ceiling = int(sections[section + 1, 0]) if section + 1 < len(sections) else end
    return floor, end if ceiling - floor < _SHORTEST else ceiling


def _cut(text: str, start: int, length: int, ceiling: int, at_least: int = 0) -> str:
    """From `start` to the end of a sentence near `length`, or else of a word."""
    end = start + length
    if end >= ceiling:
        return _tidy(text[start:ceiling])
    if breaks := list(_BREAK.finditer(text, max(end - length // 5, at_least), end)):
        return _tidy(text[start : breaks[-1].end()])
    return _tidy(text[start : max(text.rfind(" ", start, end), end - _SHORTEST, at_least)]) + "…"


def _tidy(text: str) -> str:
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))

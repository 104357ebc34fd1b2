"""Cuts the passage to show: whole sentences where they fit, within one section."""

import re
from dataclasses import dataclass
from itertools import takewhile

from search_service.convert.storage_text import CELL_SEPARATOR
from search_service.ranking.document import Document

_LONGEST_HEADING = 200
# With less than this under a heading, the passage runs on into the next section.
_SHORTEST = 40
_BREAK = re.compile(r"[.!?…]\s+|\n")


@dataclass(frozen=True)
class Passage:
    section: str
    text: str


def excerpt_at(document: Document, offset: int | None, length: int) -> Passage:
    """Like `passage_at`, but a table row comes whole, under the row that names its columns."""
    passage = passage_at(document, offset, length)
    if offset is None or CELL_SEPARATOR not in passage.text:
        return passage
    text = document.text
    floor, ceiling = _bounds(document, offset)
    row = text.rfind("\n", 0, offset) + 1
    row_end = text.find("\n", offset)
    row_end = len(text) if row_end < 0 else row_end
    if CELL_SEPARATOR not in text[row:row_end]:
        return passage
    above = list(takewhile(lambda line: CELL_SEPARATOR in line, text[floor:row].splitlines()[::-1]))
    header = _tidy(above[-1]) if above else ""
    lead = header + ("\n…\n" if len(above) > 1 else "\n")
    if header in passage.text or len(lead) + row_end - row > length:
        return passage
    rows = _cut(text, row, length - len(lead), ceiling, at_least=row_end)
    return Passage(passage.section, lead + rows)


def passage_at(document: Document, offset: int | None, length: int) -> Passage:
    """At most about `length` characters around `offset`, or the page's beginning."""
    text = document.text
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
    return Passage(heading_at(document, offset), lead + _cut(text, start, length, ceiling))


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

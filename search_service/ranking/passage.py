"""Cuts the passage to show: whole sentences where they fit, within one section."""

import re
from dataclasses import dataclass

from search_service.ranking.document import Document

_LONGEST_HEADING = 200
# With less than this under a heading, the passage runs on into the next section.
_SHORTEST = 40
_BREAK = re.compile(r"[.!?…]\s+|\n")


@dataclass(frozen=True)
class Passage:
    section: str
    text: str


def passage_at(document: Document, offset: int | None, length: int) -> Passage:
    """At most about `length` characters around `offset`, or the page's beginning."""
    text, sections = document.text, document.section_chars
    section = int(sections[:, 0].searchsorted(offset or 0, side="right")) - 1
    floor = int(sections[section, 1])
    ceiling = int(sections[section + 1, 0]) if section + 1 < len(sections) else len(text)
    if ceiling - floor < _SHORTEST:
        ceiling = len(text)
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

    end, tail = min(start + length, ceiling), ""
    if end < ceiling:
        ends = [found.end() for found in _BREAK.finditer(text, end - length // 5, end)]
        if ends:
            end = ends[-1]
        else:
            end, tail = max(text.rfind(" ", start, end), end - _SHORTEST), "…"
    lines = (" ".join(line.split()) for line in text[start:end].splitlines())
    heading = document.heading(section)[:_LONGEST_HEADING] if section else ""
    return Passage(heading, lead + "\n".join(filter(None, lines)) + tail)

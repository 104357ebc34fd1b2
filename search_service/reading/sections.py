"""Choose the parts of a text that a section name or a query asks for."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz import fuzz, process

from search_service.errors import NotFound
from search_service.reading.cutting import boundary
from search_service.reading.structure import MAX_NAME_CHARS, Heading, Span, Structure

Rank = Callable[[str, Sequence[tuple[str, str]]], Sequence[float]]
"""Scores (heading, text) pairs for a query. Zero means no match."""

MAX_PASSAGES = 8
_WHOLE_SECTION_CHARS = 4000
_PASSAGE_CHARS = 1500
_SHARE_OF_BEST_SCORE = 0.4
_WORD = re.compile(r"[^\W_]+")
# What the headings of search hits leave out: emoticons, mentions, and a date's wording.
_RENDERED = re.compile(
    r":[\w+-]+:|@\S+(?: [A-ZА-ЯЁ][\w.-]*){0,2}"
    r"|(?:\d\d? \w+\.?|[A-Z][a-z]+ \d\d?,) \d{4}(?: г\.)? (?=\(\d{4}-\d\d-\d\d\))"
)
_STATUS_OR_DATE = re.compile(r"\[[^\[\]]*\]|\d{4}-\d\d-\d\d")


def _fold(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().replace("ё", "е")


def _words(name: str) -> list[str]:
    return _WORD.findall(_fold(name))


def _letters(name: str) -> str:
    return "".join(_words(name))


# Ways to compare names, strictest first.
_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    _fold,
    _letters,
    lambda name: _letters(_RENDERED.sub("", name)),
    lambda name: _letters(_STATUS_OR_DATE.sub("", _RENDERED.sub("", name))),
)


class SectionKey(NamedTuple):
    """All the headings that are spelled like this one: short enough to travel in a cursor."""

    heading: int
    spelling: int


def find_section(structure: Structure, asked: str) -> tuple[SectionKey, list[str]]:
    """The headings that `asked` names, and warnings if that took a guess."""
    asked = " ".join(asked.split())[:MAX_NAME_CHARS].rstrip()
    names = [heading.name for heading in structure.headings]
    for spelling, spell in enumerate(_SPELLINGS):
        wanted = spell(asked)
        for index, name in enumerate(names):
            if wanted and spell(name) == wanted:
                return SectionKey(index, spelling), []
    words = _words(asked)
    if len(asked) > MAX_NAME_CHARS * 0.9:
        # A cut name ends mid-word, and decorations move the place where a heading is cut.
        words = words[: len(words) * 2 // 3]
    wanted_words = set(words)
    holders = [name for name in dict.fromkeys(names) if words and wanted_words <= set(_words(name))]
    if not holders:
        raise NotFound(_unknown_section(asked, names))
    best, *others = sorted(holders, key=len)
    warnings = [f"Other headings have these words too: {_listed(others[:3])}."] if others else []
    return SectionKey(names.index(best), 0), warnings


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f'"{name[:60]}"' for name in names)


def _unknown_section(asked: str, names: list[str]) -> str:
    if not names:
        return "This content has no headings. Read it without `section`, or pass `query`."
    nearest = process.extract(
        asked, list(dict.fromkeys(names)), scorer=fuzz.WRatio, processor=_fold, limit=5
    )
    quoted = ", ".join(f'"{name}"' for name, _, _ in nearest)
    return f'No section is named "{asked}". The nearest are {quoted}. Use one, or pass `query`.'


def section_spans(structure: Structure, key: SectionKey) -> list[Span]:
    """The sections in order. One inside another of the same name is not given twice."""
    spell = _SPELLINGS[key.spelling]
    wanted = spell(structure.headings[key.heading].name)
    spans: list[Span] = []
    for heading in structure.headings:
        if spell(heading.name) != wanted:
            continue
        if spans and heading.start <= spans[-1].end:
            spans[-1] = Span(spans[-1].start, max(spans[-1].end, heading.end))
        else:
            spans.append(Span(heading.start, heading.end))
    return spans


class _Passage(NamedTuple):
    span: Span
    name: str
    title: Span
    """The heading line of the section that it is from; empty before the first heading."""


def answering_spans(
    structure: Structure, within: list[Span], query: str, rank: Rank
) -> tuple[list[Span], list[str]]:
    """The passages that answer the query, best first, each under its section's heading."""
    passages = [passage for span in within for passage in _passages(structure, span)]
    texts = [(passage.name, structure.text[slice(*passage.span)]) for passage in passages]
    scores = rank(query, texts) if texts else []
    floor = max(scores, default=0) * _SHARE_OF_BEST_SCORE
    good = [index for index, score in enumerate(scores) if score > 0 and score >= floor]
    good.sort(key=lambda index: -scores[index])
    by_section: dict[Span, list[Span]] = {}
    for index in good[:MAX_PASSAGES]:
        passage = passages[index]
        by_section.setdefault(passage.title, []).append(passage.span)
    spans: list[Span] = []
    for title, parts in by_section.items():
        for span in (title, *parts):
            if spans and spans[-1].end == span.start:
                spans[-1] = Span(spans[-1].start, span.end)
            elif span.start < span.end:
                spans.append(span)
    if len(good) > MAX_PASSAGES:
        return spans, [f"These are the best {MAX_PASSAGES} of {len(good)} matching passages."]
    return spans, []


def _passages(structure: Structure, span: Span) -> Iterator[_Passage]:
    """Each section without its subsections, a long one in several pieces."""
    text = structure.text
    headings: dict[int, Heading] = {h.start: h for h in structure.headings_in(span)}
    names: list[str] = []
    title_start = span.start
    for start, end in pairwise(sorted({*span, *headings})):
        body = start
        if heading := headings.get(start):
            names.append(heading.name)
            if not structure.block_around(start + 1):
                body = text.find("\n", start, end) + 1 or end
            if not text[body:end].strip("> \n") and end < min(heading.end, span.end):
                continue  # A heading with only subsections is read with the first of them.
        title, name = Span(title_start, body), " / ".join(names)
        size = _WHOLE_SECTION_CHARS if end - body <= _WHOLE_SECTION_CHARS else _PASSAGE_CHARS
        while end - body > size:
            cut = boundary(structure, body, body + size) or body + size
            yield _Passage(Span(body, cut), name, title)
            body = cut
        yield _Passage(Span(body, end), name, title)
        names, title_start = [], end

"""Choose the parts of a text that a section name asks for."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

from search_service.errors import NotFound
from search_service.reading.structure import MAX_NAME_CHARS, Span, Structure

_WORD = re.compile(r"[^\W_]+")
# What only the rendered heading may have: emoticons, mentions, and a date's wording.
_RENDERED = re.compile(
    r":[\w+-]+:|@\([^()]*\)|@\S+(?: [A-ZА-ЯЁ][\w.-]*){0,2}"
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


_ANY_CASE = _SPELLINGS.index(_fold)


class SectionKey(NamedTuple):
    """All the headings that are spelled like this one: short enough to travel in a cursor."""

    heading: int
    spelling: int | None = None
    """An index into the ways to compare names. None means this one heading alone."""


def with_namesakes(heading: int) -> SectionKey:
    return SectionKey(heading, _ANY_CASE)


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
    from rapidfuzz import fuzz, process  # seldom needed, and takes memory

    nearest = process.extract(
        asked, list(dict.fromkeys(names)), scorer=fuzz.WRatio, processor=_fold, limit=5
    )
    quoted = ", ".join(f'"{name}"' for name, _, _ in nearest)
    return f'No section is named "{asked}". The nearest are {quoted}. Use one, or pass `query`.'


def section_spans(structure: Structure, key: SectionKey) -> list[Span]:
    """The sections in order. One inside another of the same name is not given twice."""
    chosen = structure.headings[key.heading]
    if key.spelling is None:
        return [Span(chosen.start, chosen.end)]
    spell = _SPELLINGS[key.spelling]
    wanted = spell(chosen.name)
    spans: list[Span] = []
    for heading in structure.headings:
        if spell(heading.name) != wanted:
            continue
        if spans and heading.start <= spans[-1].end:
            spans[-1] = Span(spans[-1].start, max(spans[-1].end, heading.end))
        else:
            spans.append(Span(heading.start, heading.end))
    return spans

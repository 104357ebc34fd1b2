"""Quoted phrases and identifiers, matched as typed: `C++` is not `C#`, nor `2.4.1` `2.4.10`."""

import re
from collections.abc import Sequence

from search_service.query.parse import Query
from search_service.query.verbatim import exact_values
from search_service.ranking.document import Document
from search_service.text.words import HYPHENS, UNSPACED_LETTERS

# A passage that starts this close before a literal will show it.
_SHOWN_WITHIN = 200
# A plain name that a page has more often than this is no reason to prefer a passage.
_FEW_MENTIONS = 2
# What would make a literal part of a longer word. Chinese and Japanese put no space around one.
_LETTER = rf"[^\W{UNSPACED_LETTERS}]"
_VERSION_PREFIX = re.compile(r"\Av(?=\d+\.\d)")


def find_literals(
    literals: Sequence[str], documents: Sequence[Document], passages: list[int | None]
) -> tuple[list[float], list[int | None]]:
    """The share of literals in each document, and its passage moved to one if it shows none."""
    if not literals:
        return [0] * len(documents), passages
    patterns = [_pattern(literal) for literal in literals]
    compounds = [p for p, literal in zip(patterns, literals, strict=True) if not literal.isalnum()]
    shares, moved = [], []
    for document, passage in zip(documents, passages, strict=True):
        text = _lower(document.text)
        present = [pattern for pattern in patterns if pattern.search(text)]
        shares.append(len(present) / len(patterns))
        body = int(document.section_chars[0, 1])
        near = max((passage or 0) - _SHOWN_WITHIN // 4, body)
        # One that the title has is the page's subject, and no reason to prefer a passage.
        wanted = [pattern for pattern in present if not pattern.search(text, 0, body)]
        # Nor is a name, such as "PostgreSQL", that the page is full of.
        wanted = [p for p in wanted if p in compounds or len(p.findall(text)) <= _FEW_MENTIONS]
        if wanted and not any(p.search(text, near, near + _SHOWN_WITHIN) for p in wanted):
            found = wanted[0].search(text, body)
            passage = found.start() if found else passage
        moved.append(passage)
    return shares, moved


def rare_values(query: Query, documents: Sequence[Document]) -> list[float]:
    """From 0 to 1: each exact value is worth 1, shared among the documents that have it."""
    credit = [0.0] * len(documents)
    patterns = set(map(_pattern, exact_values(query.literals, query.text)))
    if not patterns:
        return credit
    texts = [_lower(document.text) for document in documents]
    for pattern in patterns:
        holders = [index for index, text in enumerate(texts) if pattern.search(text)]
        for index in holders:
            credit[index] = min(credit[index] + 1 / len(holders), 1)
    return credit


def _pattern(literal: str) -> re.Pattern[str]:
    literal = _VERSION_PREFIX.sub("", _lower(literal))
    first, *rest = literal.split()
    # The look-behinds come second: a pattern that starts with plain text is found far sooner.
    pattern, past_first = re.escape(first), f".{{{len(first)}}}"
    if first[0].isdigit():
        # "v2.4.1" has the version 2.4.1, and "1.2.4.1" does not.
        pattern += rf"(?<![^\W{UNSPACED_LETTERS}v]{past_first})(?<!\d\.{past_first})"
    elif re.match(_LETTER, first):
        pattern += rf"(?<!{_LETTER}{past_first})"
    pattern = r"\s+".join([pattern, *map(re.escape, rest)])
    if re.match(_LETTER, literal[-1]):
        pattern += rf"(?!{_LETTER})"
    return re.compile(pattern + (r"(?!\.\d)" if literal[-1].isdigit() else ""))


def _lower(text: str) -> str:
    # "İ" alone grows in lower case, which would shift every offset after it.
    text = text.replace("İ", "I").lower().replace("ё", "е")
    for hyphen in HYPHENS[1:]:
        text = text.replace(hyphen, "-")
    return text

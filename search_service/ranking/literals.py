"""Quoted phrases and identifiers, matched as typed: `C++` is not `C#`, nor `a -> b` any "a b"."""

import re
from collections.abc import Sequence

from search_service.ranking.document import Document

# A passage that starts this close before a literal will show it.
_SHOWN_WITHIN = 200
_FEW = 2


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
        wanted = [p for p in wanted if p in compounds or len(p.findall(text)) <= _FEW]
        if wanted and not any(p.search(text, near, near + _SHOWN_WITHIN) for p in wanted):
            found = wanted[0].search(text, body)
            passage = found.start() if found else passage
        moved.append(passage)
    return shares, moved


def _pattern(literal: str) -> re.Pattern[str]:
    first, *rest = _lower(literal).split()
    # The look-behind comes second: a pattern that starts with plain text is found far sooner.
    pattern = re.escape(first) + (rf"(?<!\w.{{{len(first)}}})" if first[0].isalnum() else "")
    pattern = r"\s+".join([pattern, *map(re.escape, rest)])
    return re.compile(pattern + (r"(?!\w)" if literal[-1].isalnum() else ""))


def _lower(text: str) -> str:
    # "İ" alone grows in lower case, which would shift every offset after it.
    return text.replace("İ", "I").lower().replace("ё", "е")

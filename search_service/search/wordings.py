"""Chooses which of a query's other wordings are worth a request."""

from collections.abc import Iterable, Sequence

from search_service.query.cleanup import normalised
from search_service.text import words

MAX_ALTERNATIVES = 5


def new_wordings(offered: Iterable[str], known: Sequence[str]) -> list[str]:
    """Without those that have no words, or the same words as an earlier or a `known` one."""
    seen = {(), *map(_words, known)}
    kept = []
    for text in offered:
        if (own := _words(text)) not in seen:
            seen.add(own)
            kept.append(text)
    return kept


def _words(text: str) -> tuple[str, ...]:
    return tuple(words.split(normalised(text)))

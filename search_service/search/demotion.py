"""Lowers hits that match well yet help less: obsolete pages, and repeats of an excerpt."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from search_service.confluence.model import Content
from search_service.ranking.scoring import Scored
from search_service.search.obsolete import is_asked_for, is_obsolete
from search_service.search.request import Hit

# The share of its score that an obsolete page keeps.
OBSOLETE_KEEPS = 0.6
# One answer is often filed under two titles. Each further repeat keeps this share of the last's.
FREE_REPEATS, REPEAT_KEEPS = 1, 0.6
# A hit with a longer title has less room, so one passage can be cut at different lengths.
_SHORTEST_CUT = 150


def obsolete_lowered(query: str, ranked: Sequence[Scored], rows: Sequence[Content]) -> list[Scored]:
    def lowered(one: Scored) -> Scored:
        page = rows[one.index]
        if not is_obsolete(page) or is_asked_for(query, page):
            return one
        return replace(one, signals=one.signals | {"obsolete": (OBSOLETE_KEEPS - 1) * one.score})

    return sorted(map(lowered, ranked), key=lambda one: -one.score)


def repeats_lowered(hits: Iterable[Hit], limit: int) -> list[Hit]:
    """The best `limit` after that. `hits` come best first, and are taken only as far as needed."""
    seen: list[str] = []
    best: list[Hit] = []
    for hit in hits:
        if len(best) == limit and best[-1].score >= hit.score:
            break
        excerpt = hit.excerpt.rstrip("…")
        repeats = sum(_are_alike(excerpt, other) for other in seen) - FREE_REPEATS
        if excerpt and repeats > 0:
            hit.signals = hit.signals | {"repeated": (REPEAT_KEEPS**repeats - 1) * hit.score}
        seen.append(excerpt)
        best = sorted([*best, hit], key=lambda one: -one.score)[:limit]
    return best


def _are_alike(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return longer.startswith(shorter) if len(shorter) >= _SHORTEST_CUT else one == other

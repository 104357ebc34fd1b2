"""An optional cross-encoder's second opinion on the best candidates."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from search_service.models.api import ModelFailed
from search_service.models.reranker import Reranker
from search_service.ranking.document import Document
from search_service.ranking.passage import passage_at
from search_service.ranking.scoring import Scored

RERANKED = 16
# The model reads a page's title, its first lines, which say what it is about, and its best passage.
LEAD_CHARS, PASSAGE_CHARS = 220, 300
WEIGHT = 1.0
# Logits are scaled to run from 0 to 1, but divided by at least this: small differences stay small.
_LEAST_SPREAD = 10


async def rerank(
    reranker: Reranker,
    query: str,
    ranked: Sequence[Scored],
    documents: Sequence[Document],
    time_left: float,
) -> list[Scored]:
    """Adds the signal "reranker" to the first few and sorts again. Raises ModelFailed."""
    best = ranked[:RERANKED]
    try:
        async with asyncio.timeout(time_left):
            raw = await reranker.score(query, [_shown(documents[s.index], s) for s in best])
    except TimeoutError:
        raise ModelFailed("it did not answer in time") from None
    if not np.isfinite(raw).all():
        raise ModelFailed("its scores were not numbers")
    rescored = [
        replace(scored, signals=scored.signals | {"reranker": WEIGHT * value})
        for scored, value in zip(best, _from_zero_to_one(raw), strict=True)
    ]
    return sorted(rescored, key=lambda scored: -scored.score) + list(ranked[RERANKED:])


def _shown(document: Document, scored: Scored) -> str:
    passage = passage_at(document, scored.passage_at, PASSAGE_CHARS)
    is_deep = (scored.passage_at or 0) > document.section_chars[0, 1] + LEAD_CHARS
    lead = passage_at(document, None, LEAD_CHARS).text if is_deep else ""
    return "\n".join(filter(None, [document.heading(0), lead, passage.section, passage.text]))


def _from_zero_to_one(raw: Sequence[float]) -> list[float]:
    scores = np.array(raw)
    if scores.min() >= 0 and scores.max() <= 1:
        # Some servers send probabilities, which crowd at both ends; others send the logits.
        scores = scores.clip(1e-6, 1 - 1e-6)
        scores = np.log(scores / (1 - scores))
    return list(map(float, (scores - scores.min()) / max(np.ptp(scores), _LEAST_SPREAD)))

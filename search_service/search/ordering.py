"""Puts what a search found in order: reads the pages, ranks them and makes hits of the best."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from search_service.confluence.model import Content
from search_service.confluence.site import Site
from search_service.model_api import ModelFailed
from search_service.query.parse import Query
from search_service.ranking.reranker import Reranker, rerank
from search_service.ranking.scoring import Candidate, Scored, rank
from search_service.search.candidates import Found
from search_service.search.hits import hit_of
from search_service.search.page_texts import PageTexts, stand_in
from search_service.search.request import Hit, SearchRequest

# The most promising candidates, whose text is read.
PAGES_READ = 32
# Ranking more words than this, or fewer for a query with more terms, would hold up other callers.
_INLINE_WORDS, _USUAL_TERMS = 200_000, 12


@dataclass
class Ordering:
    texts: PageTexts
    reranker: Reranker | None

    async def ranked_hits(
        self,
        site: Site,
        request: SearchRequest,
        query: Query,
        found: Sequence[Found],
        patience: float,
    ) -> tuple[list[Hit], list[str]]:
        """Hits, best first, and warnings. `patience` is how long to wait for the pages' text."""
        found = found[: max(PAGES_READ, request.limit)]
        rows = [one.content for one in found]
        documents, warnings = await self.texts.documents(site, rows, patience)
        candidates = [
            Candidate(
                document,
                confluence=one.rank_credit,
                variants=one.variant_weight if request.score_merge_variants else 0,
                excerpt=one.content.excerpt,
            )
            for one, document in zip(found, documents, strict=True)
        ]
        ranked = await _rank_without_stalling(query, candidates)
        ranked = [one for one in ranked if one.has_topic_word or found[one.index].is_topical]
        if self.reranker and len(ranked) > 1:
            try:
                ranked = await rerank(
                    self.reranker, query.text, ranked, documents, site.requester.time_left
                )
            except ModelFailed as failure:
                warnings.append(f"The reranker was skipped, so the order is lexical: {failure}.")
        best = ranked[: request.limit]
        return [hit_of(rows[one.index], documents[one.index], one) for one in best], warnings

    async def linked_first(
        self, site: Site, query: Query, pages: Sequence[Content], hits: Sequence[Hit]
    ) -> list[Hit]:
        """The linked pages in the order given, each at its best passage, then the other hits."""
        prepared = await self.texts.prepare(pages, site.requester.time_left / 2)
        documents = [prepared.get(page.id) or stand_in(page) for page in pages]
        ranked = await _rank_without_stalling(query, list(map(Candidate, documents)))
        signals = {"linked": 1 + max((hit.score for hit in hits), default=0)}
        linked = [
            hit_of(pages[one.index], documents[one.index], replace(one, signals=signals))
            for one in sorted(ranked, key=lambda one: one.index)
        ]
        linked_ids = {page.id for page in pages}
        return linked + [hit for hit in hits if hit.content.id not in linked_ids]


async def _rank_without_stalling(query: Query, candidates: Sequence[Candidate]) -> list[Scored]:
    words = sum(len(candidate.document.keys) for candidate in candidates)
    if words * max(len(query.terms) / _USUAL_TERMS, 1) > _INLINE_WORDS:
        return await asyncio.to_thread(rank, query, candidates)
    return rank(query, candidates)

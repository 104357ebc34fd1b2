"""Puts what a search found in order: reads the pages, ranks them and makes hits of the best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from search_service.confluence.model import Content
from search_service.confluence.site import Site
from search_service.models.api import ModelFailed
from search_service.models.reranker import Reranker
from search_service.query.parse import Query
from search_service.ranking.scoring import Candidate, Scored, rank
from search_service.runtime import cost
from search_service.runtime.call import Call
from search_service.runtime.workers import Workers
from search_service.search.candidates import Finding
from search_service.search.hits import hit_of
from search_service.search.page_texts import PageTexts, stand_in
from search_service.search.request import Hit, SearchRequest
from search_service.search.reranking import rerank

# The most promising candidates, whose text is read.
PAGES_READ = 32


@dataclass
class Ordering:
    workers: Workers
    texts: PageTexts
    reranker: Reranker | None

    async def ranked_hits(
        self,
        site: Site,
        request: SearchRequest,
        query: Query,
        found: Sequence[Finding],
        text_wait: float,
    ) -> list[Hit]:
        """Hits, best first. `text_wait` is how long to wait for the pages' text."""
        found = found[: max(PAGES_READ, request.limit)]
        rows = [one.content for one in found]
        documents = await self.texts.documents(site, rows, text_wait)
        candidates = [
            Candidate(
                document,
                confluence=one.rank_credit,
                variants=one.variant_weight if request.score_merge_variants else 0,
                excerpt=one.content.excerpt,
            )
            for one, document in zip(found, documents, strict=True)
        ]
        ranked = await self._rank(site.call, query, candidates)
        ranked = [one for one in ranked if one.has_topic_word or found[one.index].is_topical]
        if self.reranker and len(ranked) > 1:
            try:
                ranked = await rerank(
                    self.reranker, query.text, ranked, documents, site.call.time_left
                )
            except ModelFailed as failure:
                site.call.warn(f"The reranker was skipped, so the order is lexical: {failure}.")
        best = ranked[: request.limit]
        return [hit_of(rows[one.index], documents[one.index], one) for one in best]

    async def linked_first(
        self, site: Site, query: Query, pages: Sequence[Content], hits: Sequence[Hit]
    ) -> list[Hit]:
        """The linked pages in the order given, each at its best passage, then the other hits."""
        prepared = await self.texts.prepare(site.call, pages)
        documents = [prepared.get(page.id) or stand_in(page) for page in pages]
        ranked = await self._rank(site.call, query, list(map(Candidate, documents)))
        signals = {"linked": 1 + max((hit.score for hit in hits), default=0)}
        linked = [
            hit_of(pages[one.index], documents[one.index], replace(one, signals=signals))
            for one in sorted(ranked, key=lambda one: one.index)
        ]
        linked_ids = {page.id for page in pages}
        return linked + [hit for hit in hits if hit.content.id not in linked_ids]

    async def _rank(
        self, call: Call, query: Query, candidates: Sequence[Candidate]
    ) -> list[Scored]:
        words = sum(len(candidate.document.keys) for candidate in candidates)
        estimate = cost.of_ranking(words, len(query.terms))
        return await self.workers.run_here(call, rank, query, candidates, cost=estimate)

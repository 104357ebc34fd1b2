"""Puts what a search found in order: reads the pages, ranks them and makes hits of the best."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from search_service.confluence.model import Content
from search_service.confluence.site import Site
from search_service.models.api import ModelFailed
from search_service.models.reranker import Reranker
from search_service.query.parse import Query
from search_service.ranking.document import Document
from search_service.ranking.fusion import fuse
from search_service.ranking.scoring import (
    ALTERNATIVE_WEIGHTS,
    WEIGHTS,
    Candidate,
    Ranking,
    Scored,
    ranking_of,
)
from search_service.runtime import cost
from search_service.runtime.call import Call
from search_service.runtime.workers import Workers
from search_service.search import hints
from search_service.search.demotion import obsolete_lowered, repeats_lowered
from search_service.search.findings import Finding
from search_service.search.hits import hit_of
from search_service.search.page_texts import PageTexts, stand_in
from search_service.search.request import Hit, SearchRequest, SearchResult
from search_service.search.reranking import rerank

# The most promising candidates, whose text is read.
PAGES_READ, PAGES_READ_WITH_ALTERNATIVES = 32, 40


@dataclass
class Ordering:
    workers: Workers
    texts: PageTexts
    reranker: Reranker | None

    async def ranked(
        self,
        site: Site,
        request: SearchRequest,
        wordings: Sequence[Query],
        found: Sequence[Finding],
        text_wait: float,
    ) -> SearchResult:
        """The query is the first of `wordings`. `text_wait` is how long to wait for page text."""
        pages_read = PAGES_READ_WITH_ALTERNATIVES if wordings[1:] else PAGES_READ
        found = found[: max(pages_read, request.limit)]
        if not found:
            return SearchResult()
        rows = [one.content for one in found]
        documents = await self.texts.documents(site, rows, text_wait)
        rankings = []
        for at, wording in enumerate(wordings):
            is_merge = request.score_merge_variants and not at
            candidates = [
                Candidate(
                    document,
                    confluence=one.rank_credit.get(at, 0),
                    variants=one.variant_weight if is_merge else 0,
                    excerpt=one.content.excerpt,
                )
                for one, document in zip(found, documents, strict=True)
            ]
            weights = ALTERNATIVE_WEIGHTS if at else WEIGHTS
            rankings.append(await self._rank(site.call, wording, candidates, weights))
        ranked = [s for s in fuse(rankings) if s.has_topic_word or found[s.index].is_topical]
        if not ranked:
            return SearchResult()
        coverages = [ranking.coverage for ranking in rankings]
        hint = hints.for_ranked_hits(request, coverages, rows, [one.index for one in ranked])
        ranked = await self._reranked(site.call, wordings[0], ranked, documents)
        ranked = obsolete_lowered(request.query, ranked, rows)
        hits = (hit_of(rows[one.index], documents[one.index], one) for one in ranked)
        return SearchResult(repeats_lowered(hits, request.limit), hint)

    async def linked_first(
        self, site: Site, query: Query, pages: Sequence[Content], hits: Sequence[Hit]
    ) -> list[Hit]:
        """The linked pages in the order given, each at its best passage, then the other hits."""
        prepared = await self.texts.prepare(site.call, pages)
        documents = [prepared.get(page.id) or stand_in(page) for page in pages]
        ranked = (await self._rank(site.call, query, list(map(Candidate, documents)))).scored
        signals = {"linked": 1 + max((hit.score for hit in hits), default=0)}
        linked = [
            hit_of(pages[one.index], documents[one.index], replace(one, signals=signals))
            for one in sorted(ranked, key=lambda one: one.index)
        ]
        linked_ids = {page.id for page in pages}
        return linked + [hit for hit in hits if hit.content.id not in linked_ids]

    async def _rank(
        self,
        call: Call,
        query: Query,
        candidates: Sequence[Candidate],
        weights: Mapping[str, float] = WEIGHTS,
    ) -> Ranking:
        words = sum(len(candidate.document.keys) for candidate in candidates)
        estimate = cost.of_ranking(words, len(query.terms))
        return await self.workers.run_here(
            call, ranking_of, query, candidates, weights, cost=estimate
        )

    async def _reranked(
        self, call: Call, query: Query, ranked: list[Scored], documents: Sequence[Document]
    ) -> list[Scored]:
        if self.reranker and len(ranked) > 1:
            try:
                return await rerank(self.reranker, query.text, ranked, documents, call.time_left)
            except ModelFailed as failure:
                call.warn(f"The reranker was skipped, so the order is lexical: {failure}.")
        return ranked

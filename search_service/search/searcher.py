"""Runs one search."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from search_service import errors
from search_service.concurrency import Tasks
from search_service.confluence.cql import Words
from search_service.confluence.model import Content
from search_service.confluence.site import Site
from search_service.model_api import ModelFailed
from search_service.query.glossary import Glossary
from search_service.query.llm_rewrite import Rewriter
from search_service.query.parse import Query, own_words, parse
from search_service.ranking.document import Document
from search_service.ranking.passage import passage_at
from search_service.ranking.reranker import Reranker, rerank
from search_service.ranking.scoring import Candidate, Scored, rank
from search_service.search import plan
from search_service.search.candidates import Found, Pool
from search_service.search.filters import SpaceChecker, empty_result_hint
from search_service.search.linked import linked_pages, take_links
from search_service.search.page_texts import PageTexts
from search_service.search.request import Hit, SearchRequest, SearchResult

MAX_REQUESTS = 20
# Rows asked of each request, and the most promising candidates whose text is read.
DEPTH, PAGES_READ = 20, 32
# What a hit may take as JSON, so that ten fit in 8,000 characters, and its excerpt's part in that.
_HIT_CHARS, _HIT_FRAME_CHARS = 790, 200
_EXCERPT_CHARS = range(240, 521)
# Ranking more words than this would hold up other callers.
_INLINE_WORDS = 200_000


@dataclass
class Searcher:
    texts: PageTexts
    glossary: Glossary
    rewriter: Rewriter | None = None
    reranker: Reranker | None = None
    _spaces: SpaceChecker = field(default_factory=SpaceChecker)

    async def search(self, site: Site, request: SearchRequest) -> SearchResult:
        taken = take_links(request.query, site.url)
        has_words = re.search(r"[^\W_]", taken.text)
        if not (has_words or taken.ours):
            raise errors.InvalidArgument("query has no letters or digits to search for.")
        site.requester.allowance = MAX_REQUESTS + 2 * request.score_merge_variants
        with Tasks() as tasks:
            linking = tasks.start(linked_pages(site, taken.ours)) if taken.ours else None
            result = SearchResult()
            if has_words:
                result = await self._by_words(site, replace(request, query=taken.text), tasks)
            pages, failures = await linking if linking else ([], [])
        if failures and not (pages or result.hits):
            raise failures[0]
        result.warnings += taken.warnings + [f"A linked page was skipped. {f}" for f in failures]
        if pages:
            linked = await self._linked_hits(pages, taken.text, result.hits)
            others = [hit for hit in result.hits if hit.content.id not in {p.id for p in pages}]
            result.hits, result.hint = (linked + others)[: request.limit], ""
        return result

    async def _by_words(self, site: Site, request: SearchRequest, tasks: Tasks) -> SearchResult:
        asked_spaces = request.filters.spaces
        filters = replace(request.filters, spaces=site.allowlist.narrow(asked_spaces))
        result = SearchResult()
        account = site.requester.account
        is_throttled = account.is_throttled
        query = None
        if request.multi_pass or request.score_merge_variants:
            query = parse(request.query, self.glossary)
            # A token check is a request too, and takes the place of the least useful search.
            sparing = is_throttled or account.is_checked_on_every_call
            singles = 0 if is_throttled else request.score_merge_variants
            probes = plan.plan(query, singles, sparing=sparing)
        else:
            probes = [plan.loose_probe(Words(*own_words(request.query)))]
        if is_throttled and (query or request.llm_rewrite):
            result.warnings.append("Confluence is rate-limiting, so fewer variants were searched.")
        pool = Pool(site, filters, tasks, limit=request.limit, depth=DEPTH if query else 0)
        pool.send(probes)
        if request.llm_rewrite and not is_throttled:
            rewrites = await self._rewrites(site, request.query, result.warnings)
            pool.send(plan.rewrite_probes(rewrites))
            query = query and parse(request.query, self.glossary, rewrites)
        found = await pool.gather()
        result.warnings += pool.warnings
        result.searches = pool.searches

        seen = {one.content.space.key for one in found}
        checking = tasks.start(self._spaces.unknown(site, asked_spaces, seen))
        if query:
            shortlist = found[: max(PAGES_READ, request.limit)]
            result.hits = await self._ranked(site, query, request, shortlist, pool, result.warnings)
        else:
            rows = [one.content for one in found[: request.limit]]
            result.hits = in_given_order(rows)
        unknown_spaces = await checking
        if unknown_spaces and not result.hits:
            raise unknown_spaces[0]
        result.warnings += map(str, unknown_spaces)
        if not result.hits:
            if filters.ancestor_id:
                await site.children(filters.ancestor_id, 1)  # raises if there is no such page
            result.hint = empty_result_hint(
                query.text if query else request.query, filters, can_widen=not query
            )
        return result

    async def _rewrites(self, site: Site, text: str, warnings: list[str]) -> list[str]:
        cause = "LLM_REWRITE_ENDPOINT is not set"
        try:
            if self.rewriter:
                async with asyncio.timeout(site.requester.time_left / 2):
                    return await self.rewriter.rewrite(text)
        except TimeoutError:
            cause = "it did not answer in time"
        except ModelFailed as failure:
            cause = str(failure)
        warnings.append(f"The LLM rewrite was skipped: {cause}.")
        return []

    async def _ranked(
        self,
        site: Site,
        query: Query,
        request: SearchRequest,
        found: Sequence[Found],
        pool: Pool,
        warnings: list[str],
    ) -> list[Hit]:
        rows = [one.content for one in found]
        documents, unread = await self.texts.documents(site, rows, pool.patience)
        warnings += unread
        most_credit = sum(probe.trust for probe in pool.answered) or 1
        most_weight = sum(probe.weight for probe in pool.answered) or 1
        candidates = [
            Candidate(
                document,
                confluence=one.rank_credit / most_credit,
                variants=one.variant_weight / most_weight if request.score_merge_variants else 0,
                excerpt=one.content.excerpt,
            )
            for one, document in zip(found, documents, strict=True)
        ]
        if sum(len(document.keys) for document in documents) > _INLINE_WORDS:
            ranked = await asyncio.to_thread(rank, query, candidates)
        else:
            ranked = rank(query, candidates)
        ranked = [one for one in ranked if one.has_topic_word or found[one.index].is_topical]
        if self.reranker and len(ranked) > 1:
            try:
                ranked = await rerank(
                    self.reranker, query.text, ranked, documents, site.requester.time_left
                )
            except ModelFailed as failure:
                warnings.append(f"The reranker was skipped, so the order is lexical: {failure}.")
        return [_hit(rows[s.index], documents[s.index], s) for s in ranked[: request.limit]]

    async def _linked_hits(self, pages: list[Content], text: str, others: list[Hit]) -> list[Hit]:
        documents = [await self.texts.prepare(page) for page in pages]
        ranked = rank(parse(text, self.glossary), [Candidate(document) for document in documents])
        signals = {"linked": 1 + max((hit.score for hit in others), default=0)}
        return [
            _hit(pages[s.index], documents[s.index], replace(s, signals=signals))
            for s in sorted(ranked, key=lambda scored: scored.index)
        ]


def in_given_order(rows: Sequence[Content]) -> list[Hit]:
    return [Hit(row, {"confluence": 1 / place}, row.excerpt) for place, row in enumerate(rows, 1)]


def _hit(row: Content, document: Document, scored: Scored) -> Hit:
    shown = [row.id, row.title, row.url, row.space.key, row.space.name]
    shown += [ancestor.title for ancestor in row.ancestors]
    room = _HIT_CHARS - _HIT_FRAME_CHARS - sum(map(len, shown))
    length = min(max(room, _EXCERPT_CHARS.start), _EXCERPT_CHARS.stop)
    passage = passage_at(document, scored.passage_at, length)
    return Hit(row, scored.signals, passage.text or row.excerpt, passage.section)

"""Runs one search: the pages that a query links to, then those that its words find."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from search_service import errors
from search_service.concurrency import Tasks
from search_service.confluence.model import Content
from search_service.confluence.site import Site
from search_service.model_api import ModelFailed
from search_service.query.glossary import Glossary
from search_service.query.llm_rewrite import Rewriter
from search_service.query.parse import Query, parse
from search_service.query.words import WORD
from search_service.ranking.reranker import Reranker
from search_service.search import plan
from search_service.search.candidates import Pool
from search_service.search.filters import SpaceChecker, empty_result_hint
from search_service.search.linked import linked_pages, take_links
from search_service.search.ordering import Ordering
from search_service.search.page_texts import PageTexts
from search_service.search.request import Hit, SearchRequest, SearchResult

# To Confluence, retries included. A score merge gets two more for each variant.
MAX_REQUESTS = 20
# Rows asked of each request, when they are to be ranked.
DEPTH = 20
# Checking the spelling of a longer query would hold up other callers.
_INLINE_QUERY_CHARS = 400


class Searcher:
    def __init__(
        self,
        texts: PageTexts,
        glossary: Glossary,
        rewriter: Rewriter | None = None,
        reranker: Reranker | None = None,
    ) -> None:
        self.glossary, self.rewriter, self.reranker = glossary, rewriter, reranker
        self._ordering = Ordering(texts, reranker)
        self._spaces = SpaceChecker()

    async def search(self, site: Site, request: SearchRequest) -> SearchResult:
        links = take_links(request.query, site.url)
        has_words = WORD.search(links.text)
        if not (has_words or links.ours):
            raise errors.InvalidArgument("query has no letters or digits to search for.")
        site.requester.allowance = MAX_REQUESTS + 2 * request.score_merge_variants
        result = SearchResult()
        with Tasks() as tasks:
            opening = tasks.start(linked_pages(site, links.ours)) if links.ours else None
            if has_words:
                result = await self._by_words(site, replace(request, query=links.text), tasks)
            pages, failures = await opening if opening else ([], [])
        if failures and not (pages or result.hits):
            raise failures[0]
        result.warnings += links.warnings + [f"A linked page was skipped. {f}" for f in failures]
        if pages:
            query = await self._parse(links.text)
            hits = await self._ordering.linked_first(site, query, pages, result.hits)
            result.hits, result.hint = hits[: request.limit], ""
        return result

    async def _by_words(self, site: Site, request: SearchRequest, tasks: Tasks) -> SearchResult:
        filters = replace(request.filters, spaces=site.allowlist.narrow(request.filters.spaces))
        depth = DEPTH if request.is_ranked else 0
        pool = Pool(site, filters, tasks, limit=request.limit, depth=depth)
        query = await self._send(site, request, pool)
        found = await pool.gather()

        seen = {one.content.space.key for one in found}
        checking = tasks.start(self._spaces.unknown(site, request.filters.spaces, seen))
        result = SearchResult(warnings=pool.warnings, searches=pool.searches)
        if query:
            result.hits, warnings = await self._ordering.ranked_hits(
                site, request, query, found, pool.patience
            )
            result.warnings += warnings
        else:
            result.hits = in_given_order([one.content for one in found[: request.limit]])
        unknown_spaces = await checking
        if result.hits:
            result.warnings += map(str, unknown_spaces)
            return result

        # A filter that names nothing is an error, not an empty result.
        if unknown_spaces:
            raise unknown_spaces[0]
        if filters.ancestor_id:
            await site.children(filters.ancestor_id, 1)  # raises if there is no such page
        searched_for = query.text if query else request.query
        result.hint = empty_result_hint(searched_for, filters, can_widen=not query)
        return result

    async def _send(self, site: Site, request: SearchRequest, pool: Pool) -> Query | None:
        """Starts the requests. Gives the query to rank by, or None to keep Confluence's order."""
        account = site.requester.account
        is_throttled = account.is_throttled
        if is_throttled and (request.is_ranked or request.llm_rewrite):
            pool.warnings.append("Confluence is rate-limiting, so fewer variants were searched.")
        query = await self._parse(request.query) if request.is_ranked else None
        if query:
            # A token check is a request too, and takes the place of the least useful search.
            sparing = is_throttled or account.is_checked_on_every_call
            singles = 0 if is_throttled else request.score_merge_variants
            pool.send(plan.plan(query, singles, sparing=sparing))
        else:
            pool.send([plan.as_typed(request.query)])
        if is_throttled or not request.llm_rewrite:
            return query
        try:
            rewrites = await self._rewrites(request.query, site.requester.time_left / 2)
        except ModelFailed as failure:
            pool.warnings.append(f"The LLM rewrite was skipped: {failure}.")
            return query
        pool.send(plan.rewrite_probes(rewrites))
        return await self._parse(request.query, rewrites) if query else None

    async def _parse(self, text: str, rewrites: Sequence[str] = ()) -> Query:
        if len(text) > _INLINE_QUERY_CHARS:
            return await asyncio.to_thread(parse, text, self.glossary, rewrites)
        return parse(text, self.glossary, rewrites)

    async def _rewrites(self, text: str, time_limit: float) -> list[str]:
        if not self.rewriter:
            raise ModelFailed("LLM_REWRITE_ENDPOINT is not set")
        try:
            async with asyncio.timeout(time_limit):
                return await self.rewriter.rewrite(text)
        except TimeoutError:
            raise ModelFailed("it did not answer in time") from None


def in_given_order(rows: Sequence[Content]) -> list[Hit]:
    return [Hit(row, {"confluence": 1 / place}, row.excerpt) for place, row in enumerate(rows, 1)]

"""Runs one search: the pages that a query links to, then those that its words find."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from search_service import errors
from search_service.confluence.model import Content
from search_service.confluence.site import Site
from search_service.models.api import ModelFailed
from search_service.models.rewriter import Rewriter
from search_service.query.parse import Query
from search_service.query.parser import QueryParser
from search_service.runtime.concurrency import Tasks
from search_service.search import plan
from search_service.search.candidates import CandidateSearch
from search_service.search.filters import SpaceChecker, empty_result_hint
from search_service.search.linked import linked_pages, take_links
from search_service.search.ordering import Ordering
from search_service.search.request import Hit, SearchRequest, SearchResult
from search_service.text.words import WORD

# To Confluence, retries included. A score merge gets two more for each variant.
MAX_REQUESTS = 20
# Rows asked of each request, when they are to be ranked.
DEPTH = 20


class Searcher:
    def __init__(self, parser: QueryParser, ordering: Ordering, rewriter: Rewriter | None) -> None:
        self.rewriter, self.reranker = rewriter, ordering.reranker
        self._parser, self._ordering = parser, ordering
        self._spaces = SpaceChecker()

    async def search(self, site: Site, request: SearchRequest) -> SearchResult:
        links = take_links(site, request.query)
        has_words = WORD.search(links.text)
        if not (has_words or links.ours):
            raise errors.InvalidArgument("query has no letters or digits to search for.")
        site.call.request_allowance = MAX_REQUESTS + 2 * request.score_merge_variants
        result = SearchResult()
        with Tasks() as tasks:
            opening = tasks.start(linked_pages(site, links.ours)) if links.ours else None
            if has_words:
                result = await self._by_words(site, replace(request, query=links.text), tasks)
            pages, failures = await opening if opening else ([], [])
        if failures and not (pages or result.hits):
            raise failures[0]
        site.call.warn(*(f"A linked page was skipped. {failure}" for failure in failures))
        if pages:
            query = await self._parser.parse(site.call, links.text)
            hits = await self._ordering.linked_first(site, query, pages, result.hits)
            result.hits, result.hint = hits[: request.limit], ""
        return result

    async def _by_words(self, site: Site, request: SearchRequest, tasks: Tasks) -> SearchResult:
        filters = replace(request.filters, spaces=site.allowlist.narrow(request.filters.spaces))
        depth = DEPTH if request.is_ranked else 0
        candidates = CandidateSearch(site, filters, tasks, limit=request.limit, depth=depth)
        query = await self._send(site, request, candidates)
        found = await candidates.gather()

        seen = {one.content.space.key for one in found}
        checking = tasks.start(self._spaces.unknown(site, request.filters.spaces, seen))
        result = SearchResult(searches=candidates.searches)
        if query:
            result.hits = await self._ordering.ranked_hits(
                site, request, query, found, candidates.optional_wait
            )
        else:
            result.hits = in_given_order([one.content for one in found[: request.limit]])
        unknown_spaces = await checking
        if result.hits:
            site.call.warn(*map(str, unknown_spaces))
            return result

        # A filter that names nothing is an error, not an empty result.
        if unknown_spaces:
            raise unknown_spaces[0]
        if filters.ancestor_id:
            await site.children(filters.ancestor_id, 1)  # raises if there is no such page
        searched_for = query.text if query else request.query
        result.hint = empty_result_hint(searched_for, filters, can_widen=not query)
        return result

    async def _send(
        self, site: Site, request: SearchRequest, candidates: CandidateSearch
    ) -> Query | None:
        """Starts the requests. Gives the query to rank by, or None to keep Confluence's order."""
        is_throttled = site.is_throttled
        if is_throttled and (request.is_ranked or request.llm_rewrite):
            site.call.warn("Confluence is rate-limiting, so fewer variants were searched.")
        query = await self._parser.parse(site.call, request.query) if request.is_ranked else None
        if query:
            # A token check is a request too, and takes the place of the least useful search.
            one_fewer = is_throttled or site.checks_login_on_every_call
            singles = 0 if is_throttled else request.score_merge_variants
            candidates.send(plan.plan(query, singles, skip_full_phrase=one_fewer))
        else:
            candidates.send([plan.as_typed(request.query)])
        if is_throttled or not request.llm_rewrite:
            return query
        try:
            rewrites = await self._rewrites(request.query, site.call.time_left / 2)
        except ModelFailed as failure:
            site.call.warn(f"The LLM rewrite was skipped: {failure}.")
            return query
        candidates.send(plan.rewrite_searches(rewrites))
        return await self._parser.parse(site.call, request.query, rewrites) if query else None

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

"""Runs one search: the pages that a query links to, then those that its words find."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from search_service import errors
from search_service.confluence.model import Content
from search_service.confluence.site import Site
from search_service.models.api import ModelFailed
from search_service.models.rewriter import Rewriter
from search_service.query.parse import Query
from search_service.query.parser import QueryParser
from search_service.runtime.concurrency import Tasks
from search_service.search import findings, hints, plan
from search_service.search.candidates import CandidateSearch
from search_service.search.filters import SpaceChecker
from search_service.search.hits import complete
from search_service.search.linked import linked_pages, take_links, without_page_links
from search_service.search.ordering import Ordering
from search_service.search.request import Hit, SearchRequest, SearchResult
from search_service.search.site_watch import SiteWatch
from search_service.search.wordings import MAX_ALTERNATIVES, new_wordings
from search_service.text.words import WORD

# To Confluence, retries included. Each alternative, and each variant of a score merge, adds two.
MAX_REQUESTS = 20
# Among the pages that are read, the query has this many places for each of an alternative's.
QUERY_TURNS = 2


class Searcher:
    def __init__(self, parser: QueryParser, ordering: Ordering, rewriter: Rewriter | None) -> None:
        self.rewriter, self.reranker = rewriter, ordering.reranker
        self._parser, self._ordering = parser, ordering
        self._spaces, self._watch = SpaceChecker(), SiteWatch()

    async def search(self, site: Site, request: SearchRequest) -> SearchResult:
        links = take_links(site, request.query)
        if not (links.ours or WORD.search(links.text)):
            raise errors.InvalidArgument("query has no letters or digits to search for.")
        by_words = _with_useful_wordings(site, replace(request, query=links.text))
        site.call.request_allowance = _allowance(by_words)
        result = SearchResult()
        with Tasks() as tasks:
            opening = tasks.start(linked_pages(site, links.ours)) if links.ours else None
            if WORD.search(by_words.query):
                result = await self._in_known_spaces(site, by_words, tasks)
            pages, failures = await opening if opening else ([], [])
        if failures and not (pages or result.hits):
            raise failures[0]
        site.call.warn(*(f"A linked page was skipped. {failure}" for failure in failures))
        if pages:
            query = await self._parser.parse(site.call, by_words.query)
            hits = await self._ordering.linked_first(site, query, pages, result.hits)
            result.hits, result.hint = hits[: request.limit], ""
        await complete(site, result.hits)
        return result

    async def _in_known_spaces(
        self, site: Site, request: SearchRequest, tasks: Tasks
    ) -> SearchResult:
        """Where an unknown space key makes Confluence fail, names it and searches the others."""
        named, spaces = request.filters.spaces, site.allowlist.narrow(request.filters.spaces)
        try:
            return await self._by_words(site, request.within(spaces), named, tasks)
        except (errors.InvalidCql, errors.ConfluenceUnavailable):
            if not (unknown := await self._spaces.after_failure(site, spaces)):
                raise
        if not (known := [key for key in spaces if key not in unknown]):
            raise unknown[spaces[0]]
        site.call.request_allowance = site.call.requests_sent + _allowance(request)
        return await self._by_words(site, request.within(known), named, tasks)

    async def _by_words(
        self, site: Site, request: SearchRequest, named_spaces: Sequence[str], tasks: Tasks
    ) -> SearchResult:
        candidates = CandidateSearch(site, request, self._watch, tasks)
        request, wordings = await self._send(site, request, candidates)
        found = findings.merged(await candidates.gather(), QUERY_TURNS if wordings else 1)

        seen = {one.content.space.key for one in found}
        checking = tasks.start(self._spaces.after_search(site, named_spaces, seen))
        if wordings:
            wait = candidates.optional_wait
            result = await self._ordering.ranked(site, request, wordings, found, wait)
        else:
            result = _in_given_order(request, [one.content for one in found[: request.limit]])
        result.searches = candidates.searches
        unknown_spaces = list((await checking).values())
        if result.hits:
            site.call.warn(*map(str, unknown_spaces))
            return result

        # A filter that names nothing is an error, not an empty result.
        if unknown_spaces:
            raise unknown_spaces[0]
        if request.filters.ancestor_id:
            await site.children(request.filters.ancestor_id, 1)  # raises if there is no such page
        searched_for = wordings[0].text if wordings else request.query
        result.hint = hints.for_no_hits(replace(request, query=searched_for))
        return result

    async def _send(
        self, site: Site, request: SearchRequest, candidates: CandidateSearch
    ) -> tuple[SearchRequest, list[Query]]:
        """Starts the requests.

        Gives the request with the LLM's rewrites among its alternatives, and the wordings to rank
        by, the query first. There are none if Confluence's order is to be kept.
        """
        is_throttled = site.is_throttled
        if is_throttled and (request.is_ranked or request.llm_rewrite or request.alternatives[1:]):
            site.call.warn("Confluence is rate-limiting, so fewer variants were searched.")
        wordings: list[Query] = []

        async def send_alternatives(texts: Sequence[str], first_wording: int) -> None:
            if request.is_ranked:
                wordings.extend([await self._parser.parse(site.call, text) for text in texts])
                texts = [wording.text for wording in wordings[first_wording:]]
            candidates.send(partial(plan.for_alternatives, texts, first_wording, is_throttled))

        if request.is_ranked:
            wordings.append(await self._parser.parse(site.call, request.query))
            variants = request.score_merge_variants
            candidates.send(partial(plan.for_query, wordings[0], variants, is_throttled))
        else:
            candidates.send(partial(plan.as_typed, request.query))
        if request.alternatives:
            await send_alternatives(request.alternatives, 1)
        if request.llm_rewrite and not is_throttled:
            known = (request.query, *request.alternatives)
            rewrites = new_wordings(await self._rewrites(site, request.query), known)
            site.call.request_allowance += 2 * len(rewrites)
            await send_alternatives(rewrites, len(known))
            return replace(request, alternatives=(*request.alternatives, *rewrites)), wordings
        return request, wordings

    async def _rewrites(self, site: Site, text: str) -> list[str]:
        try:
            if not self.rewriter:
                raise ModelFailed("LLM_REWRITE_ENDPOINT is not set")
            async with asyncio.timeout(site.call.time_left / 2):
                return await self.rewriter.rewrite(text)
        except (ModelFailed, TimeoutError) as failure:
            cause = str(failure) or "it did not answer in time"
            site.call.warn(f"The LLM rewrite was skipped: {cause}.")
            return []


def in_given_order(rows: Sequence[Content]) -> list[Hit]:
    return [Hit(row, {"confluence": 1 / place}, row.excerpt) for place, row in enumerate(rows, 1)]


def _in_given_order(request: SearchRequest, rows: Sequence[Content]) -> SearchResult:
    return SearchResult(in_given_order(rows), hints.for_rows(request, rows) if rows else "")


def _with_useful_wordings(site: Site, request: SearchRequest) -> SearchRequest:
    if not request.alternatives:
        return request
    offered = (without_page_links(site, text) for text in request.alternatives)
    alternatives = new_wordings(offered, [request.query])
    if len(alternatives) > MAX_ALTERNATIVES:
        site.call.warn(f"Only the first {MAX_ALTERNATIVES} alternatives were searched.")
        del alternatives[MAX_ALTERNATIVES:]
    if alternatives and not WORD.search(request.query):
        # The query is only a link.
        request = replace(request, query=alternatives.pop(0))
    return replace(request, alternatives=tuple(alternatives))


def _allowance(request: SearchRequest) -> int:
    return MAX_REQUESTS + 2 * (request.score_merge_variants + len(request.alternatives))

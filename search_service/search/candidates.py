"""Sends a search's requests together, and sends others if the site turns out to need them."""

import asyncio
import time
from collections.abc import Callable

from search_service import errors
from search_service.confluence.site import Site
from search_service.runtime.concurrency import Tasks
from search_service.search.findings import Reply
from search_service.search.plan import PlannedSearch
from search_service.search.quirks import SiteSearch
from search_service.search.request import SearchRequest
from search_service.search.site_watch import SiteWatch

# Rows asked of each request, when they are to be ranked.
DEPTH = 20
# Something is late once it has taken this long, or this many times what the first reply took.
_LATE_AFTER_SECONDS, _LATE_FACTOR = 3.0, 3

Plan = Callable[[SiteSearch], list[PlannedSearch]]


class CandidateSearch:
    """The requests of one search, from sending them to having their replies."""

    def __init__(self, site: Site, request: SearchRequest, watch: SiteWatch, tasks: Tasks) -> None:
        self._site, self._request, self._watch, self._tasks = site, request, watch, tasks
        self._site_search = watch.site_search(site)
        self._started = time.monotonic()
        self._first_reply_took = 0.0
        self._plans: list[Plan] = []
        self._sent: dict[PlannedSearch, asyncio.Task[Reply]] = {}
        # The CQL that was sent.
        self.searches: list[str] = []

    def send(self, plan: Plan) -> None:
        self._plans.append(plan)
        for planned in plan(self._site_search):
            if planned not in self._sent:
                self._sent[planned] = self._tasks.start(self._ask(planned))

    @property
    def optional_wait(self) -> float:
        """Seconds to wait for something that the search can do without."""
        usual = max(_LATE_AFTER_SECONDS, _LATE_FACTOR * self._first_reply_took)
        return max(min(usual, self._site.call.time_left), 0)

    async def gather(self) -> list[Reply]:
        """Raises if failures, not the query, may be why no reply has rows."""
        replies, failures = await self._outcomes()
        if self._site_search is not SiteSearch.UNUSABLE:
            is_refused = all(
                isinstance(failures.get(planned), errors.InvalidCql)
                for planned in self._sent
                if planned.is_site_search
            )
            learned = SiteSearch.UNUSABLE if is_refused else await self._reviewed(replies)
            if learned is not self._site_search:
                self._plan_again(learned)
                replies, failures = await self._outcomes()
            if is_refused and replies:
                # Only now is it clear that the field was refused, and not a filter.
                self._site.note_site_search_refused()
        if failures:
            first = next(iter(failures.values()))
            if not any(reply.rows for reply in replies):
                raise first
            self._site.call.warn(
                f"{len(failures)} of {len(self._sent)} searches failed, so pages may be missing."
                f" {first}"
            )
        return replies

    def _plan_again(self, site_search: SiteSearch) -> None:
        """Keeps the requests that the plans still ask for, starts the new and forgets the rest."""
        wanted = dict.fromkeys(one for plan in self._plans for one in plan(site_search))
        self._site.call.request_allowance += len(wanted)
        self._sent = {
            planned: self._sent.get(planned) or self._tasks.start(self._ask(planned))
            for planned in wanted
        }

    async def _ask(self, planned: PlannedSearch) -> Reply:
        request = self._request
        query = planned.to_cql(request.filters)
        self.searches.append(query)
        rows = await self._site.first_rows(
            query,
            max(request.limit, DEPTH if request.is_ranked else 0),
            at_least=request.limit,
            include_archived=request.includes_archived,
        )
        self._first_reply_took = self._first_reply_took or time.monotonic() - self._started
        return Reply(planned, rows)

    async def _outcomes(self) -> tuple[list[Reply], dict[PlannedSearch, errors.ServiceError]]:
        pending = set(self._sent.values())
        while pending and not any(map(_has_rows, self._sent.values())):
            _, pending = await asyncio.wait(pending, return_when=asyncio.FIRST_COMPLETED)
        if pending:
            await asyncio.wait(pending, timeout=self.optional_wait)
        replies, failures = [], {}
        for planned, task in self._sent.items():
            if failure := _failure(task):
                failures[planned] = failure
            else:
                replies.append(task.result())
        return replies, failures

    async def _reviewed(self, replies: list[Reply]) -> SiteSearch:
        await self._watch.review(self._site, self._request, replies, self.optional_wait)
        return self._watch.site_search(self._site)


def _has_rows(task: asyncio.Task[Reply]) -> bool:
    return task.done() and not task.exception() and bool(task.result().rows)


def _failure(task: asyncio.Task[Reply]) -> errors.ServiceError | None:
    """What a search can go on without. Anything else is raised."""
    if not task.done():
        return errors.ConfluenceUnavailable("Confluence was too slow to answer.")
    try:
        task.result()
    except errors.CredentialsRefused:
        raise
    except errors.ServiceError as failure:
        return failure
    return None

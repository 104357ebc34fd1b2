"""Sends a search's requests together and merges what they find."""

import asyncio
import time
from collections.abc import Iterable
from dataclasses import dataclass

from search_service import errors
from search_service.confluence.cql import Filters
from search_service.confluence.model import Content
from search_service.confluence.site import Site
from search_service.runtime.concurrency import Tasks
from search_service.search.plan import PlannedSearch

# The place in a list at which a page earns half of what the first does.
_HALF_CREDIT_AT = 10
# Something is late once it has taken this long, or this many times what the first reply took.
_LATE_AFTER_SECONDS, _LATE_FACTOR = 3.0, 3


@dataclass
class Finding:
    """A page that at least one request returned, and how strongly the requests favour it."""

    content: Content
    # From 0 to 1: credit for its places in the lists, and the variants' weight that found it.
    rank_credit: float = 0
    variant_weight: float = 0
    # Whether a request for topic words alone found it.
    is_topical: bool = False


class CandidateSearch:
    """The requests of one search, from sending them to merging their replies."""

    def __init__(
        self, site: Site, filters: Filters, tasks: Tasks, *, limit: int, depth: int
    ) -> None:
        self._site, self._filters, self._tasks = site, filters, tasks
        self._limit, self._depth = limit, max(depth, limit)
        self._started = time.monotonic()
        self._first_reply_took = 0.0
        self._sent: list[tuple[PlannedSearch, asyncio.Task[list[Content]]]] = []
        self.searches: list[str] = []

    def send(self, searches: Iterable[PlannedSearch]) -> None:
        self._sent += [(planned, self._tasks.start(self._ask(planned))) for planned in searches]

    @property
    def optional_wait(self) -> float:
        """Seconds to wait for something that the search can do without."""
        usual = max(_LATE_AFTER_SECONDS, _LATE_FACTOR * self._first_reply_took)
        return min(usual, self._site.call.time_left)

    async def gather(self) -> list[Finding]:
        """Most promising first. Raises if failures, not the query, may be why there is none."""
        pending = {task for _, task in self._sent}
        while pending and not any(_rows(task) for _, task in self._sent):
            _, pending = await asyncio.wait(pending, return_when=asyncio.FIRST_COMPLETED)
        if pending:
            await asyncio.wait(pending, timeout=max(self.optional_wait, 0))

        answers, failures = [], []
        for planned, task in self._sent:
            if failure := _failure(task):
                failures.append(failure)
            else:
                answers.append((planned, task.result()))
        found = _merged(answers)
        if failures and not found:
            raise failures[0]
        if failures:
            self._site.call.warn(
                f"{len(failures)} of {len(self._sent)} searches failed, so pages may be missing."
                f" {failures[0]}"
            )
        return found

    async def _ask(self, planned: PlannedSearch) -> list[Content]:
        if not (planned.loose and self._site.has_site_search):
            return await self._search(planned, has_site_search=False)
        try:
            return await self._search(planned, has_site_search=True)
        except errors.InvalidCql:
            rows = await self._search(planned, has_site_search=False)
            # Only now is it clear that the field was refused, and not a filter.
            self._site.note_site_search_refused()
            return rows

    async def _search(self, planned: PlannedSearch, has_site_search: bool) -> list[Content]:
        query = planned.to_cql(self._filters, has_site_search)
        self.searches.append(query)
        rows = await self._site.first_rows(query, self._depth, at_least=self._limit)
        self._first_reply_took = self._first_reply_took or time.monotonic() - self._started
        return rows


def _merged(answers: list[tuple[PlannedSearch, list[Content]]]) -> list[Finding]:
    by_id: dict[tuple[str, str], Finding] = {}
    for planned, rows in answers:
        for place, row in enumerate(rows):
            found = by_id.setdefault((row.type, row.id), Finding(row))
            found.rank_credit += planned.trust / (1 + place / _HALF_CREDIT_AT)
            found.variant_weight += planned.weight
            found.is_topical |= not planned.has_function_words
    ordered = sorted(by_id.values(), key=lambda found: (-found.rank_credit, -found.variant_weight))
    most_credit = sum(planned.trust for planned, _ in answers) or 1
    most_weight = sum(planned.weight for planned, _ in answers) or 1
    for found in ordered:
        found.rank_credit /= most_credit
        found.variant_weight /= most_weight
    return ordered


def _rows(task: asyncio.Task[list[Content]]) -> list[Content]:
    return task.result() if task.done() and not task.exception() else []


def _failure(task: asyncio.Task[list[Content]]) -> errors.ServiceError | None:
    """What a search can go on without. Anything else is raised."""
    if not task.done():
        task.cancel()
        return errors.ConfluenceUnavailable("Confluence was too slow to answer.")
    try:
        task.result()
    except errors.CredentialsRefused:
        raise
    except errors.ServiceError as failure:
        return failure
    return None

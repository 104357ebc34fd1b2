"""Sends a search's requests together and pools what they find."""

import asyncio
import time
from collections.abc import Iterable
from dataclasses import dataclass

from search_service import errors
from search_service.concurrency import Tasks
from search_service.confluence.cql import Filters
from search_service.confluence.model import Content
from search_service.confluence.site import Site
from search_service.search.plan import Probe

# The place in a list at which a page earns half of what the first does.
_HALF_CREDIT_AT = 10
# Something is late once it has taken this long, or this many times what the first reply took.
_LEAST_PATIENCE, _PATIENCE_FACTOR = 3.0, 3


@dataclass
class Found:
    content: Content
    # From 0 to 1: credit for its places in the lists, and the variants' weight that found it.
    rank_credit: float = 0
    variant_weight: float = 0
    # Whether a request for topic words alone found it.
    is_topical: bool = False


class Pool:
    """The candidates of one search."""

    def __init__(
        self, site: Site, filters: Filters, tasks: Tasks, *, limit: int, depth: int
    ) -> None:
        self._site, self._filters, self._tasks = site, filters, tasks
        self._limit, self._depth = limit, max(depth, limit)
        self._started = time.monotonic()
        self._first_reply_took = 0.0
        self._sent: list[tuple[Probe, asyncio.Task[list[Content]]]] = []
        self.searches: list[str] = []
        self.warnings: list[str] = []

    def send(self, probes: Iterable[Probe]) -> None:
        self._sent += [(probe, self._tasks.start(self._ask(probe))) for probe in probes]

    @property
    def patience(self) -> float:
        """How much longer to wait for something that the search can do without."""
        usual = max(_LEAST_PATIENCE, _PATIENCE_FACTOR * self._first_reply_took)
        return min(usual, self._site.requester.time_left)

    async def gather(self) -> list[Found]:
        """Most promising first. Raises if failures, not the query, may be why there is none."""
        pending = {task for _, task in self._sent}
        while pending and not any(_rows(task) for _, task in self._sent):
            _, pending = await asyncio.wait(pending, return_when=asyncio.FIRST_COMPLETED)
        if pending:
            await asyncio.wait(pending, timeout=max(self.patience, 0))

        answers, failures = [], []
        for probe, task in self._sent:
            if failure := _failure(task):
                failures.append(failure)
            else:
                answers.append((probe, task.result()))
        found = _merged(answers)
        if failures and not found:
            raise failures[0]
        if failures:
            self.warnings.append(
                f"{len(failures)} of {len(self._sent)} searches failed, so pages may be missing."
                f" {failures[0]}"
            )
        return found

    async def _ask(self, probe: Probe) -> list[Content]:
        account = self._site.requester.account
        if not (probe.loose and account.has_site_search):
            return await self._search(probe, has_site_search=False)
        try:
            return await self._search(probe, has_site_search=True)
        except errors.InvalidCql:
            rows = await self._search(probe, has_site_search=False)
            # Only now is it clear that the field was refused, and not a filter.
            account.lacks_site_search()
            return rows

    async def _search(self, probe: Probe, has_site_search: bool) -> list[Content]:
        query = probe.to_cql(self._filters, has_site_search)
        self.searches.append(query)
        rows = await self._site.first_rows(query, self._depth, at_least=self._limit)
        self._first_reply_took = self._first_reply_took or time.monotonic() - self._started
        return rows


def _merged(answers: list[tuple[Probe, list[Content]]]) -> list[Found]:
    pool: dict[tuple[str, str], Found] = {}
    for probe, rows in answers:
        for place, row in enumerate(rows):
            found = pool.setdefault((row.type, row.id), Found(row))
            found.rank_credit += probe.trust / (1 + place / _HALF_CREDIT_AT)
            found.variant_weight += probe.weight
            found.is_topical |= not probe.has_function_words
    ordered = sorted(pool.values(), key=lambda found: (-found.rank_credit, -found.variant_weight))
    most_credit = sum(probe.trust for probe, _ in answers) or 1
    most_weight = sum(probe.weight for probe, _ in answers) or 1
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

"""Runs an export: lists the space, reads a few batches ahead, and gives the pages in order."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import TypeVar

import tenacity

from search_service import errors
from search_service.confluence import links
from search_service.confluence.client import Confluence
from search_service.confluence.inventory.cloud import CloudInventory
from search_service.confluence.inventory.datacenter import DataCenterInventory
from search_service.confluence.inventory.source import Inventory, Listed, Place
from search_service.confluence.site import IDS_PER_REQUEST, Site
from search_service.reading.export.batch import BatchReader, ExportedPage
from search_service.runtime.call import Call
from search_service.runtime.concurrency import Tasks
from search_service.runtime.workers import Workers

T = TypeVar("T")

# Confluence renders a batch's pages one after another, so several small batches beat a large one.
_BATCHES_AHEAD, _PAGES_PER_BATCH = 8, 20
# Where pages are long, a batch has fewer of them, to hold about this much text.
_CHARS_PER_BATCH = 1_000_000
_MAX_ATTEMPTS, _FIRST_WAIT, _LONGEST_WAIT = 6, 1.0, 120
_BUSY = (errors.Throttled, errors.Overloaded)
# More unreadable pages in a row than this are taken for a fault of the site.
_MOST_ERRORS_IN_A_ROW = 50

# A batch, and the task that reads it.
_Ahead = tuple[list[Listed], asyncio.Task[list[ExportedPage]]]


@dataclass(frozen=True)
class ExportRequest:
    space_key: str
    ancestor: str
    since: datetime | None
    ids_only: bool
    place: Place


class Export:
    def __init__(
        self, confluence: Confluence, workers: Workers, call: Call, request: ExportRequest
    ) -> None:
        self._confluence, self._call, self._request = confluence, call, request
        self._reader = BatchReader(workers, request.ids_only, partial(confluence.check, call))
        self._batch_size = IDS_PER_REQUEST if request.ids_only else _PAGES_PER_BATCH
        # About how many pages there are, once the first has been given.
        self.total = 0

    async def pages(self) -> AsyncGenerator[ExportedPage, None]:
        errors_in_a_row = 0
        async with aclosing(self._in_order()) as pages:
            async for page in pages:
                yield page
                errors_in_a_row = errors_in_a_row + 1 if page.error else 0
                if errors_in_a_row == _MOST_ERRORS_IN_A_ROW:
                    raise errors.ConfluenceUnavailable(
                        f"{errors_in_a_row} pages in a row could not be read, so the export has"
                        f" stopped. The last error: {page.error}"
                    )
        # A token that lapsed during the last request would have made the list look finished.
        await self._patiently(self._reader.check_site)

    async def _in_order(self) -> AsyncGenerator[ExportedPage, None]:
        """Nothing more is fetched while the reader is `_BATCHES_AHEAD` behind."""
        # A site that is down from the start is more likely a wrong address, so that fails at once.
        inventory = await self._patiently(partial(self._visit, self._open), _BUSY)
        batches: asyncio.Queue[_Ahead | None] = asyncio.Queue()
        room_ahead = asyncio.Semaphore(_BATCHES_AHEAD)

        async def start_batches() -> None:
            place: Place | None = self._request.place
            while place:
                listed, place = await self._step(partial(inventory.part, place=place))
                waiting = list(filter(self._is_changed, listed))
                while waiting:
                    await room_ahead.acquire()
                    batch, waiting = waiting[: self._batch_size], waiting[self._batch_size :]
                    batches.put_nowait((batch, asyncio.create_task(self._read(batch))))

        try:
            with Tasks() as tasks:
                listing = tasks.start(start_batches())
                listing.add_done_callback(lambda _: batches.put_nowait(None))
                since = self._request.since
                self.total = await self._step(partial(inventory.estimate, since=since))
                while ahead := await batches.get():
                    batch, pages = ahead[0], await ahead[1]
                    while pages:
                        for page in pages:
                            yield page
                        batch = batch[len(pages) :]
                        pages = await self._read(batch[: self._batch_size]) if batch else []
                    room_ahead.release()
                await listing  # raises if the list broke off
        finally:
            unread = filter(None, (batches.get_nowait() for _ in range(batches.qsize())))
            await _cancel([reading for _, reading in unread])

    async def _open(self, site: Site) -> Inventory:
        key, root = self._request.space_key, None
        if self._request.ancestor:
            root_id = await links.resolve_page_id(site, self._request.ancestor, "ancestor_id")
            root = await site.summary(root_id)
            if root.type in ("comment", "attachment"):
                raise errors.InvalidArgument(f"ancestor_id is of type {root.type}. Name a page.")
            if key and (await site.space(key)).key != root.space.key:
                raise errors.InvalidArgument(
                    f"Page {root.id} is in the space {root.space.key}, not {key}. Leave out"
                    " space_key."
                )
            key = root.space.key
        space = await site.space(key)
        return CloudInventory(space, root) if site.is_cloud else DataCenterInventory(space, root)

    def _is_changed(self, listed: Listed) -> bool:
        modified, since = listed.page.modified, self._request.since
        return not (since and modified) or modified > since

    async def _read(self, batch: list[Listed]) -> list[ExportedPage]:
        pages = await self._step(partial(self._reader.read, batch=batch))
        if chars := sum(len(page.markdown) for page in pages):
            fitting = _CHARS_PER_BATCH * len(pages) // chars
            self._batch_size = min(max(fitting, 1), _PAGES_PER_BATCH)
        return pages

    async def _step(self, work: Callable[[Site], Awaitable[T]]) -> T:
        return await self._patiently(partial(self._visit, work))

    async def _patiently(
        self,
        work: Callable[[], Awaitable[T]],
        passing: tuple[type[Exception], ...] = (*_BUSY, errors.ConfluenceUnavailable),
    ) -> T:
        """Nobody waits for one page, so an export sits out a busy or restarting Confluence."""
        attempts = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(passing),
            wait=_wait,
            stop=lambda state: (
                state.attempt_number >= _MAX_ATTEMPTS
                or state.upcoming_sleep > min(_LONGEST_WAIT, self._call.time_left)
            ),
            reraise=True,
        )
        return await attempts(work)

    async def _visit(self, work: Callable[[Site], Awaitable[T]]) -> T:
        """A visit of its own checks the credentials anew, before any of its pages is passed on."""
        call = replace(self._call, warnings=[])
        try:
            async with self._confluence.visit(call) as site:
                self._call.user = call.user
                return await work(site)
        finally:
            call.room.close()


def _wait(state: tenacity.RetryCallState) -> float:
    failure = state.outcome.exception() if state.outcome else None
    asked = failure.retry_after if isinstance(failure, errors.Throttled) else 0
    return max(asked, _FIRST_WAIT * 2.0 ** (state.attempt_number - 1))


async def _cancel(tasks: list[asyncio.Task[list[ExportedPage]]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)

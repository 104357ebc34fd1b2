"""Runs an export: lists the space, reads a few batches ahead, and gives the pages in order."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import TypeVar

import tenacity

from search_service import errors
from search_service.confluence import links
from search_service.confluence.client import Confluence
from search_service.confluence.inventory import Inventory, Listed, Place
from search_service.confluence.site import IDS_PER_REQUEST, Site
from search_service.reading.export.batch import BatchReader, ExportedPage
from search_service.runtime.call import Call
from search_service.runtime.workers import Workers

T = TypeVar("T")

# Confluence renders a batch's pages one after another, so several small batches beat a large one.
_BATCHES_AHEAD, _PAGES_PER_BATCH = 8, 20
# Where pages are long, a batch has fewer of them, to hold about this much text.
_CHARS_PER_BATCH = 1_000_000
_MAX_ATTEMPTS, _LONGEST_WAIT = 6, 120

_Batch = asyncio.Future[list[ExportedPage]]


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
        self._reader = BatchReader(workers, request.ids_only)
        self._batch_size = IDS_PER_REQUEST if request.ids_only else _PAGES_PER_BATCH
        self._root_id = ""
        # About how many pages there are, once the first has been given.
        self.total = 0

    async def pages(self) -> AsyncGenerator[ExportedPage, None]:
        """Nothing more is fetched while the reader is `_BATCHES_AHEAD` behind."""
        inventory = await self._step(self._open)
        batches: asyncio.Queue[_Batch | None] = asyncio.Queue()
        room_ahead = asyncio.Semaphore(_BATCHES_AHEAD)
        listing = asyncio.create_task(self._start_batches(inventory, batches, room_ahead))
        listing.add_done_callback(lambda _: batches.put_nowait(None))
        try:
            self.total = await self._step(
                partial(inventory.estimate, ancestor_id=self._root_id, since=self._request.since)
            )
            while batch := await batches.get():
                for page in await batch:
                    yield page
                room_ahead.release()
            await listing  # raises if the list broke off
        finally:
            unfinished = [listing, *(batches.get_nowait() for _ in range(batches.qsize()))]
            await _cancel([task for task in unfinished if task])

    async def _open(self, site: Site) -> Inventory:
        key = self._request.space_key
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
            self._root_id, key = root.id, root.space.key
        return Inventory(await site.space(key))

    async def _start_batches(
        self, inventory: Inventory, batches: asyncio.Queue[_Batch | None], room: asyncio.Semaphore
    ) -> None:
        place: Place | None = self._request.place
        while place:
            listed, place = await self._step(partial(inventory.part, place=place))
            waiting = list(filter(self._is_wanted, listed))
            while waiting:
                await room.acquire()
                batch, waiting = waiting[: self._batch_size], waiting[self._batch_size :]
                batches.put_nowait(asyncio.create_task(self._read(batch)))

    def _is_wanted(self, listed: Listed) -> bool:
        page, since = listed.page, self._request.since
        if since and page.modified and page.modified <= since:
            return False
        if not self._root_id or self._root_id in listed.lineage:
            return True
        if not listed.has_all_ancestors:
            raise errors.Forbidden(
                f"Confluence does not show what lies above page {page.id}, so it is unknown whether"
                " it belongs to the subtree. Give the token the scopes for folders, whiteboards"
                " and databases, or export the whole space."
            )
        return False

    async def _read(self, batch: list[Listed]) -> list[ExportedPage]:
        pages = await self._step(partial(self._reader.read, batch=batch))
        if chars := sum(len(page.markdown) for page in pages):
            fitting = _CHARS_PER_BATCH * len(pages) // chars
            self._batch_size = min(max(fitting, 1), _PAGES_PER_BATCH)
        return pages

    async def _step(self, work: Callable[[Site], Awaitable[T]]) -> T:
        """An export is long and nobody waits for one page, so it sits out a busy Confluence."""
        attempts = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type((errors.Throttled, errors.Overloaded)),
            wait=_wait,
            stop=lambda state: (
                state.attempt_number >= _MAX_ATTEMPTS
                or state.upcoming_sleep > min(_LONGEST_WAIT, self._call.time_left)
            ),
            reraise=True,
        )
        return await attempts(self._visit, work)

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
    return max(asked, 2.0 ** (state.attempt_number - 1))


async def _cancel(tasks: list[asyncio.Task[None] | _Batch]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)

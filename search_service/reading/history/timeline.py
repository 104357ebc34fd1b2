"""Finds a page's versions with few requests: from the site's list, or else one by one.

Numbers rise with time, but any version except the current one may have been deleted.
"""

import math
from collections.abc import Awaitable, Callable
from datetime import datetime

from search_service.confluence.model import Batch
from search_service.confluence.versions import Snapshot, Version, VersionRoutes
from search_service.runtime.concurrency import all_of

_MOST_LIST_REQUESTS = 10
# Without a list, each version costs a request.
_PROBES_AT_ONCE, _MOST_PROBES_TO_FIND, _MOST_PROBES_TO_LIST = 4, 40, 20


class Timeline:
    def __init__(
        self, routes: VersionRoutes, current: Version, first: Awaitable[Batch[Version] | None]
    ) -> None:
        """`first` is the start of the site's list, already asked for."""
        self.current = current
        self._routes = routes
        self._first: Awaitable[Batch[Version] | None] | None = first
        self._position = ""
        self._list_requests = 0
        self._listed: list[int] = []
        # None marks a number that no version has.
        self._known: dict[int, Version | None] = {current.number: current}
        # The list has told of every version from this number up.
        self._listed_from = current.number

    def note(self, number: int, found: Snapshot | None) -> None:
        """Takes in the answer to a request for one version."""
        self._known[number] = found.version if found else None

    async def latest_at(self, bound: int | datetime) -> Version | None:
        """The last version with this number or a lower one, or saved by this moment."""

        def is_within(version: Version) -> bool:
            if isinstance(bound, int):
                return version.number <= bound
            return version.when is None or version.when <= bound

        if isinstance(bound, datetime):
            return await self._last(is_within, self.current.number)
        # If no version is that old, the search goes on upward for the earliest that is left.
        return await self._last(is_within, bound) or await self._last(
            is_within, self.current.number
        )

    async def _last(self, is_within: Callable[[Version], bool], highest: int) -> Version | None:
        def bracket() -> tuple[int, int]:
            low = max((at.number for at in self._found() if is_within(at)), default=0)
            later = (at.number for at in self._found() if at.number > low)
            high = min(later, default=low + 1)
            return low, min(high, highest + 1)

        await self._list_while(lambda: bool(self._unknown(*bracket())))
        probes = 0
        while unknown := self._unknown(*bracket()):
            if probes >= _MOST_PROBES_TO_FIND:
                self._routes.site.call.warn(
                    "This site gives no list of versions, and many were deleted. If any from"
                    f" {unknown[-1]} to {unknown[0]} are left, the bounds may be off."
                )
                break
            # Only down to the highest deleted number: mostly, all older ones are deleted too.
            run = [number for at, number in enumerate(unknown) if number == unknown[0] - at]
            some = run[:: math.ceil(len(run) / _PROBES_AT_ONCE)]
            await self._probe(some)
            probes += len(some)
        return self._known.get(bracket()[0])

    def earliest_seen(self) -> Version:
        """The page's earliest version, once `latest_at` has found none."""
        return min(self._found(), key=lambda version: version.number)

    async def newest(self, count: int, *, above: int, top: int) -> tuple[list[Version], int]:
        """Up to `count` versions from `top` down, and the number to go on from: `above` if none."""

        def settled() -> tuple[list[Version], int]:
            unknown = self._unknown(above, top + 1)
            gap = unknown[0] if unknown else above
            found = [at for at in self._found() if gap < at.number <= top]
            found.sort(key=lambda version: -version.number)
            return found[:count], found[count].number if len(found) > count else gap

        def is_short() -> bool:
            found, following = settled()
            return len(found) < count and following > above

        await self._list_while(is_short)
        if is_short():
            await self._probe(self._unknown(above, top + 1)[: min(count, _MOST_PROBES_TO_LIST)])
        return settled()

    def _found(self) -> list[Version]:
        return [version for version in self._known.values() if version]

    def _unknown(self, low: int, high: int) -> list[int]:
        """The numbers between these that may or may not be versions, highest first."""
        numbers = range(min(high, self._listed_from) - 1, low, -1)
        return [number for number in numbers if number not in self._known]

    async def _list_while(self, is_wanted: Callable[[], bool]) -> None:
        while (self._first or self._position) and self._list_requests < _MOST_LIST_REQUESTS:
            if not is_wanted():
                return
            batch = await (self._first or self._routes.listed(self._position))
            self._first, self._position = None, batch.next if batch else ""
            self._list_requests += 1
            if batch:
                self._take(batch)

    def _take(self, batch: Batch[Version]) -> None:
        # A version saved during this call is left out.
        self._known |= {at.number: at for at in batch.items if 0 < at.number < self.current.number}
        self._listed += [version.number for version in batch.items]
        if not self._listed:
            return  # Every page has a version, so this list is not to be believed.
        if not batch.next:
            self._listed_from = 1
        # That Data Center lists the newest first is unverified.
        elif self._listed[0] >= self.current.number:
            self._listed_from = min(self._listed)

    async def _probe(self, numbers: list[int]) -> None:
        found = await all_of(*map(self._routes.snapshot, numbers))
        for number, snapshot in zip(numbers, found, strict=True):
            self.note(number, snapshot)

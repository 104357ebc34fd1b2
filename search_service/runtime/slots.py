"""A limit that callers share fairly: of requests, workers, calls or room for large replies."""

import asyncio
import math
import time
from collections import deque
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Self

from search_service.errors import Overloaded

# A job this many times lighter than its caller's running ones need not queue behind them.
_MUCH_LIGHTER = 4


@dataclass(frozen=True, slots=True)
class Claimant:
    # It may be the caller's credentials, so it is never shown.
    caller: str = field(default="", repr=False)
    is_background: bool = False
    # On the clock of time.monotonic().
    deadline: float = math.inf


@dataclass(eq=False, slots=True)
class Slot:
    """A place that is held or waited for. Releasing it twice is harmless."""

    slots: "FairSlots"
    caller: str = field(repr=False)
    is_background: bool
    weight: float
    granted: asyncio.Future[None] | None = None
    is_held: bool = False

    def release(self) -> None:
        if self.is_held:
            self.slots.give_back(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


@dataclass(slots=True)
class _Queue:
    waiting: deque[Slot] = field(default_factory=deque)
    lightest_is_next: bool = True


class FairSlots:
    """A semaphore under which a light caller hardly notices a heavy one.

    A caller holds fewer than `greed` times the slots that are still free, so a newcomer finds
    some: alone it gets 12 of 15 with a greed of 4, and 2 of 3 with a greed of 1. A freed slot goes
    to the caller who holds the fewest. Within one caller, which may be several clients that look
    alike, the lightest and the oldest job take turns. Background work goes last, and all of it
    together takes at most half of the slots.
    """

    def __init__(self, size: int, greed: int = 4, *, weighs_jobs: bool = False) -> None:
        """With `weighs_jobs`, a caller's much lighter job counts as a newcomer's."""
        self.size = size
        self._greed = greed
        self._weighs_jobs = weighs_jobs
        self._used = 0
        self._used_in_background = 0
        self._held: dict[str, list[Slot]] = {}
        # By caller and whether it is background work. The one served longest ago comes first.
        self._queues: dict[tuple[str, bool], _Queue] = {}

    def try_take(self, claimant: Claimant, weight: float = 1) -> Slot | None:
        slot = Slot(self, claimant.caller, claimant.is_background, weight)
        # Nobody is passed over: a waiter who may have a free slot is given it at once.
        return self._grant(slot) if self._admits(slot) else None

    async def take_in_time(self, claimant: Claimant, busy_with: str, weight: float = 1) -> Slot:
        """Like `take`, but at the claimant's deadline says what the service is busy with."""
        left = claimant.deadline - time.monotonic()
        try:
            async with asyncio.timeout(None if left == math.inf else left):
                return await self.take(claimant, weight)
        except TimeoutError:
            raise Overloaded(
                f"The search service is busy with other {busy_with}, and this call's turn did not"
                " come in time. Try again, with fewer calls at once."
            ) from None

    async def take(self, claimant: Claimant, weight: float = 1) -> Slot:
        if held := self.try_take(claimant, weight):
            return held
        granted = asyncio.get_running_loop().create_future()
        slot = Slot(self, claimant.caller, claimant.is_background, weight, granted)
        self._queues.setdefault((slot.caller, slot.is_background), _Queue()).waiting.append(slot)
        try:
            await granted
        except asyncio.CancelledError:
            if slot.is_held:
                slot.release()
            elif slot.granted:
                self._leave_queue(slot)
            raise
        return slot

    def give_back(self, slot: Slot) -> None:
        slot.is_held = False
        self._used -= 1
        self._used_in_background -= slot.is_background
        self._held[slot.caller].remove(slot)
        if not self._held[slot.caller]:
            del self._held[slot.caller]
        self._wake()

    def resize(self, size: int) -> None:
        self.size = size
        self._wake()

    def _wake(self) -> None:
        while self._used < self.size and (chosen := self._next()):
            granted, chosen.granted = chosen.granted, None
            self._leave_queue(chosen)
            if granted and not granted.cancelled():
                self._grant(chosen)
                granted.set_result(None)

    def _admits(self, slot: Slot) -> bool:
        free, held = self.size - self._used, self._held.get(slot.caller, ())
        if free <= 0 or (slot.is_background and self._used_in_background >= max(self.size // 2, 1)):
            return False
        return len(held) < self._greed * free or (
            self._weighs_jobs and all(slot.weight * _MUCH_LIGHTER < job.weight for job in held)
        )

    def _grant(self, slot: Slot) -> Slot:
        slot.is_held = True
        self._used += 1
        self._used_in_background += slot.is_background
        self._held.setdefault(slot.caller, []).append(slot)
        return slot

    def _next(self) -> Slot | None:
        for key in sorted(self._queues, key=lambda key: (key[1], len(self._held.get(key[0], ())))):
            queue = self._queues[key]
            slot = queue.waiting[0]
            if queue.lightest_is_next or not self._admits(slot):
                slot = min(queue.waiting, key=attrgetter("weight"))
            if self._admits(slot):
                queue.lightest_is_next = not queue.lightest_is_next
                self._queues[key] = self._queues.pop(key)
                return slot
        return None

    def _leave_queue(self, slot: Slot) -> None:
        key = slot.caller, slot.is_background
        self._queues[key].waiting.remove(slot)
        if not self._queues[key].waiting:
            del self._queues[key]

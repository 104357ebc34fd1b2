"""Bounds the bytes in flight, by letting only so many calls of each size run at once.

A call's size is what it has received from Confluence: its texts, jobs and response all grow with
that. A call waits only for a larger class than it holds, so calls cannot wait for each other in a
circle, as they could for a common budget of bytes.
"""

import asyncio
from bisect import bisect_left

from confluence_search.runtime.memory import return_freed_memory
from search_service.runtime.slots import Claimant, FairSlots, Slot

# A call that is larger than each of these needs a place in the next class.
CLASS_BOUNDS = (256 << 10, 1 << 20, 8 << 20)
_TRIM_SECONDS = 0.5


class Memory:
    """What all calls share: places for calls of up to 1 MB, up to 8 MB, and more."""

    def __init__(self) -> None:
        self.classes = (FairSlots(48), FairSlots(8, greed=2), FairSlots(3, greed=1))
        self._is_trim_due = False

    def trim_soon(self) -> None:
        if not self._is_trim_due:
            self._is_trim_due = True
            asyncio.get_running_loop().call_later(_TRIM_SECONDS, self._trim)

    def _trim(self) -> None:
        self._is_trim_due = False
        return_freed_memory()


class Room:
    """One call's place. Without `memory` there is always room."""

    def __init__(self, memory: Memory | None = None, claimant: Claimant | None = None) -> None:
        self._memory = memory
        self._claimant = claimant or Claimant()
        self._received = 0
        self._class = 0
        self._slot: Slot | None = None
        self._moving = asyncio.Lock()

    def try_reserve(self, size: int) -> bool:
        """Whether the call may receive this many more bytes right now."""
        needed = self._class_for(size)
        if self._memory and needed > self._class:
            places = self._memory.classes[needed - 1]
            # While one request waits for a place, another must not take the one it waits for.
            if self._moving.locked():
                return False
            if not (slot := places.try_take(self._claimant)):
                return False
            self._move(needed, slot)
        return True

    async def reserve(self, size: int) -> None:
        """Waits until the call may receive this many more bytes."""
        if self.try_reserve(size):
            return
        async with self._moving:
            needed = self._class_for(size)
            if self._memory and needed > self._class:
                places = self._memory.classes[needed - 1]
                self._move(needed, await places.take_in_time(self._claimant, "large content", size))

    async def receive(self, size: int) -> None:
        await self.reserve(size)
        self._received += size

    def clear(self) -> None:
        """What was received has been passed on."""
        if self._memory and self._class > 1:
            self._memory.trim_soon()
        self._received = 0
        self._move(0, None)

    def close(self) -> None:
        """A request that other calls share can outlive its call, and must not take a place."""
        self.clear()
        self._memory = None

    def _class_for(self, size: int) -> int:
        return bisect_left(CLASS_BOUNDS, self._received + size)

    def _move(self, to_class: int, slot: Slot | None) -> None:
        if self._slot:
            self._slot.release()
        self._class, self._slot = to_class, slot
        if slot and not self._memory:
            slot.release()

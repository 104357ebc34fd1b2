"""The one policy for CPU work, so that no caller holds the event loop against the others.

A job that `cost.py` puts at `INLINE_MS` or less runs in place. A dearer one runs in a process, or
in a thread if it needs this process's dictionaries. A file parser always runs in a process.
"""

import asyncio
from collections.abc import Callable
from typing import Self, TypeVar

from search_service.runtime.call import Call
from search_service.runtime.processes import Processes, input_size
from search_service.runtime.slots import FairSlots

T = TypeVar("T")

INLINE_MS = 10
# Cheap jobs in a row let other callers in each time they add up to this much.
_TURN_MS = 1
TIME_LIMIT_SECONDS = 30.0
MEMORY_LIMIT_BYTES = 2**30
_HUGE_FILE_BYTES = 16 << 20


class Workers:
    """Two sets of processes: slow attachments must not hold up large pages.

    Functions, arguments and results must pickle. Cancelling a call kills its job.
    """

    def __init__(
        self, *, time_limit: float = TIME_LIMIT_SECONDS, memory_limit: int = MEMORY_LIMIT_BYTES
    ) -> None:
        self._pages = Processes(time_limit, memory_limit)
        self._files = Processes(time_limit, memory_limit)
        self._threads = FairSlots(3, greed=1, weighs_jobs=True)
        self._ms_this_turn = 0.0

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(self._pages.close(), self._files.close())

    async def run(self, call: Call, function: Callable[..., T], *args: object, cost: float) -> T:
        """Runs a job in place if it is cheap, and otherwise in a process."""
        if cost <= INLINE_MS:
            return await self._in_place(function, args, cost)
        return await self._pages.run(call.claimant, function, args, cost)

    async def run_here(
        self, call: Call, function: Callable[..., T], *args: object, cost: float
    ) -> T:
        """Like `run`, but in a thread: a process would have to load the dictionaries again."""
        if cost <= INLINE_MS:
            return await self._in_place(function, args, cost)
        with await self._threads.take_in_time(call.claimant, "searches", cost):
            return await asyncio.to_thread(function, *args)

    async def run_isolated(self, call: Call, function: Callable[..., T], *args: object) -> T:
        """Runs a job that might hang, crash or exhaust memory, always in a process."""
        size = input_size(args)
        if size > _HUGE_FILE_BYTES:
            # Its parser needs the memory more than they do.
            self._pages.end_idle()
        return await self._files.run(call.claimant, function, args, size)

    async def _in_place(
        self, function: Callable[..., T], args: tuple[object, ...], cost: float
    ) -> T:
        if self._ms_this_turn > _TURN_MS:
            self._ms_this_turn = 0
            await asyncio.sleep(0)
        self._ms_this_turn += cost
        return function(*args)

"""The one policy for CPU work, so that no caller holds the event loop against the others.

A job that `cost.py` puts at `INLINE_MS` or less runs in place. A dearer one runs in a process, or
in a thread if it needs this process's dictionaries. A file parser always runs in a process.
"""

import asyncio
from collections.abc import Callable
from contextlib import nullcontext
from io import BytesIO
from typing import Self, TypeVar
from zipfile import ZipFile

from search_service.runtime.call import Call
from search_service.runtime.processes import Processes
from search_service.runtime.slots import FairSlots

T = TypeVar("T")

INLINE_MS = 10
# Cheap jobs in a row let other callers in each time they add up to this much.
_TURN_MS = 1
TIME_LIMIT_SECONDS = 30.0
MEMORY_LIMIT_BYTES = 2**30
_HUGE_FILE_BYTES = 16 << 20
# Parsing an office file takes up to 50 times the size of its XML. Files that unpacking makes this
# much larger are parsed one at a time.
_MUCH_UNPACKED_BYTES = 3 << 20
# A ZIP's list of parts is at its end. Reading no more than this keeps the event loop free.
_ZIP_LIST_BYTES = 256 << 10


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
        self._unpacking = FairSlots(1)
        self._ms_this_turn = 0.0

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(self._pages.close(), self._files.close())

    async def run(self, call: Call, function: Callable[..., T], *args: object, cost: float) -> T:
        """Runs a job in place if it is cheap, and otherwise in a process."""
        if cost <= INLINE_MS:
            return await self._in_place(function, args, cost)
        return await self._pages.run(call.claimant, function, args, cost, _input_size(args))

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
        growth = sum(_unpacking_growth(data) for data in args if isinstance(data, bytes))
        size = _input_size(args) + growth
        with (
            await self._unpacking.take_in_time(call.claimant, "large files", size)
            if growth >= _MUCH_UNPACKED_BYTES
            else nullcontext()
        ):
            if size > _HUGE_FILE_BYTES:
                # Its parser needs the memory more than idle page workers do.
                self._pages.end_idle()
            return await self._files.run(call.claimant, function, args, weight=size, size=size)

    async def _in_place(
        self, function: Callable[..., T], args: tuple[object, ...], cost: float
    ) -> T:
        if self._ms_this_turn > _TURN_MS:
            self._ms_this_turn = 0
            await asyncio.sleep(0)
        self._ms_this_turn += cost
        return function(*args)


def _input_size(args: tuple[object, ...]) -> int:
    return sum(len(argument) for argument in args if isinstance(argument, bytes | str))


def _unpacking_growth(data: bytes) -> int:
    """The bytes that a ZIP gains by unpacking: about its XML, since pictures gain none."""
    if not data.startswith(b"PK\x03\x04"):
        return 0
    try:
        parts = ZipFile(BytesIO(data[-_ZIP_LIST_BYTES:])).infolist()
    except Exception:  # Too many parts, or damage, which its parser will report.
        return _MUCH_UNPACKED_BYTES
    return sum(max(part.file_size - part.compress_size, 0) for part in parts)

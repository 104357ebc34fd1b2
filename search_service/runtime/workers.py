"""The one policy for CPU work, so that no caller holds the event loop against the others.

A job that `cost.py` puts at `INLINE_MS` or less runs in place. A dearer one runs in a process, or
in a thread if it needs this process's dictionaries. A file parser always runs in a process.
"""

import asyncio
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool
from typing import Any, Self, TypeVar

from pebble import ProcessExpired, ProcessPool

from search_service.errors import TooLarge, Unreadable
from search_service.runtime.call import Call

T = TypeVar("T")

INLINE_MS = 10
# Cheap jobs in a row let other callers in each time they add up to this much.
_TURN_MS = 1
TIME_LIMIT_SECONDS = 30.0
MEMORY_LIMIT_BYTES = 2 * 2**30
_PROCESSES_PER_POOL = 2
# A process is replaced after this many jobs, which returns the memory that parsers keep.
_JOBS_PER_PROCESS = 500
_NICENESS = 10
# Pebble times a job only once a process has taken it; this bounds the wait for one.
_START_ALLOWANCE_SECONDS = 20


class Workers:
    """Two pools, each started on first use: slow attachments must not hold up large pages.

    Functions, arguments and results must pickle. Cancelling a call kills its job.
    """

    def __init__(
        self, *, time_limit: float = TIME_LIMIT_SECONDS, memory_limit: int = MEMORY_LIMIT_BYTES
    ) -> None:
        self._pages = _Pool(time_limit, memory_limit)
        self._files = _Pool(time_limit, memory_limit)
        self._ms_this_turn = 0.0

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(self._pages.close(), self._files.close())

    async def run(self, call: Call, function: Callable[..., T], *args: object, cost: float) -> T:
        """Runs a job in place if it is cheap, and otherwise in a process."""
        if cost <= INLINE_MS:
            return await self._in_place(function, args, cost)
        return await self._pages.run(function, args)

    async def run_here(
        self, call: Call, function: Callable[..., T], *args: object, cost: float
    ) -> T:
        """Like `run`, but in a thread: a process would have to load the dictionaries again."""
        if cost <= INLINE_MS:
            return await self._in_place(function, args, cost)
        return await asyncio.to_thread(function, *args)

    async def run_isolated(self, call: Call, function: Callable[..., T], *args: object) -> T:
        """Runs a job that might hang, crash or exhaust memory, always in a process."""
        return await self._files.run(function, args)

    async def _in_place(
        self, function: Callable[..., T], args: tuple[object, ...], cost: float
    ) -> T:
        if self._ms_this_turn > _TURN_MS:
            self._ms_this_turn = 0
            await asyncio.sleep(0)
        self._ms_this_turn += cost
        return function(*args)


class _Pool:
    def __init__(self, time_limit: float, memory_limit: int) -> None:
        self._time_limit = time_limit
        self._memory_limit = memory_limit
        self._pool: ProcessPool | None = None
        self._jobs: set[asyncio.Future[Any]] = set()
        # Jobs wait here rather than in the pool, which starts even one that was cancelled.
        self._free = asyncio.Semaphore(_PROCESSES_PER_POOL)

    async def run(self, function: Callable[..., T], args: tuple[object, ...]) -> T:
        try:
            async with self._free, asyncio.timeout(self._time_limit + _START_ALLOWANCE_SECONDS):
                pool = await self._working_pool()
                job = asyncio.wrap_future(pool.schedule(function, args, timeout=self._time_limit))
                self._jobs.add(job)
                job.add_done_callback(self._jobs.discard)
                return await job
        except TimeoutError:
            raise TooLarge(
                f"Reading this content took over {self._time_limit:g} seconds. "
                "Open it in a browser."
            ) from None
        except MemoryError:
            raise TooLarge(
                f"Reading this content needs over {self._memory_limit >> 20} MiB of memory. "
                "Open it in a browser."
            ) from None
        except (ProcessExpired, BrokenProcessPool) as error:
            raise Unreadable(
                "The process reading this content crashed: the content is probably damaged or "
                "too complex. Try once more, then open it in a browser."
            ) from error

    async def _working_pool(self) -> ProcessPool:
        # Pebble gives a pool up for good when an idle process dies.
        if self._pool and not self._pool.active:
            broken, self._pool = self._pool, None
            await _stop(broken)
        if self._pool:
            return self._pool
        pool = self._pool = ProcessPool(
            _PROCESSES_PER_POOL,
            _JOBS_PER_PROCESS,
            initializer=_prepare_process,
            initargs=(self._memory_limit,),
            # Forking is unsafe in a process that runs gRPC.
            context=multiprocessing.get_context("spawn"),
        )
        # Asking starts the processes, which takes too long to do on the event loop.
        await asyncio.to_thread(lambda: pool.active)
        return pool

    async def close(self) -> None:
        for job in self._jobs:
            job.cancel()
        if self._pool:
            await _stop(self._pool)


async def _stop(pool: ProcessPool) -> None:
    pool.stop()  # type: ignore[no-untyped-call]
    await asyncio.to_thread(pool.join)


def _prepare_process(memory_limit: int) -> None:
    # Pebble's handler is Python code, which waits for a running native call to return.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if sys.platform != "win32":
        os.nice(_NICENESS)
    if sys.platform == "linux":
        import resource

        _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
        if ceiling == resource.RLIM_INFINITY or memory_limit < ceiling:
            resource.setrlimit(resource.RLIMIT_DATA, (memory_limit, ceiling))


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)

"""Worker processes that start when needed, are shared fairly, and end when idle."""

import asyncio
import gc
import importlib
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from pebble import ProcessExpired, ProcessPool

from confluence_search.runtime.memory import return_freed_memory
from search_service.errors import TooLarge, Unreadable
from search_service.runtime.concurrency import overlook_failure
from search_service.runtime.slots import Claimant, FairSlots

T = TypeVar("T")

# One caller's jobs take two. The third is for another caller, or for a much lighter job.
PROCESSES = 3
IDLE_SECONDS = 30.0
# A process is replaced after this many jobs, which returns the memory that parsers keep.
_JOBS_PER_PROCESS = 500
_NICENESS = 10
_LARGE_INPUT = 1 << 20
# Pebble times a job only once a process has taken it; this bounds the wait for that.
_START_ALLOWANCE_SECONDS = 20
_FATAL = (TimeoutError, MemoryError, ProcessExpired, BrokenProcessPool)


class Processes:
    """Each process is a Pebble pool of one, so that it can start and end by itself."""

    def __init__(self, time_limit: float, memory_limit: int) -> None:
        self._time_limit = time_limit
        self._memory_limit = memory_limit
        self._slots = FairSlots(PROCESSES, greed=1, weighs_jobs=True)
        self._alive: set[ProcessPool] = set()
        # With the timer that ends each. The last one is used first, so that the rest can end.
        self._idle: list[tuple[ProcessPool, asyncio.TimerHandle]] = []
        self._chores: set[asyncio.Task[object]] = set()

    async def run(
        self,
        claimant: Claimant,
        function: Callable[..., T],
        args: tuple[object, ...],
        weight: float,
        size: int,
    ) -> T:
        """`weight` orders a caller's jobs. `size` is the bytes of the input, once unpacked."""
        with await self._slots.take_in_time(claimant, "conversions", weight):
            idle = self._idle_process()
            process = idle or self._new_process()
            if len(self._alive) == PROCESSES - 1 and not self._idle:
                self._start_spare(function)
            return await self._run_in(process, function, args, size, is_new=not idle)

    def end_idle(self) -> None:
        for process, _ in self._idle:
            self._end(process)

    async def close(self) -> None:
        for process in list(self._alive):
            self._end(process)
        await asyncio.gather(*self._chores, return_exceptions=True)

    async def _run_in(
        self,
        process: ProcessPool,
        function: Callable[..., T],
        args: tuple[object, ...],
        size: int,
        is_new: bool,
    ) -> T:
        is_sound = False
        try:
            async with asyncio.timeout(self._time_limit + _START_ALLOWANCE_SECONDS):
                if is_new:
                    # Asking starts the process, which takes too long to do on the event loop.
                    await asyncio.to_thread(lambda: process.active)
                job = asyncio.wrap_future(
                    process.schedule(function, args, timeout=self._time_limit)
                )
                try:
                    return await job
                finally:
                    is_sound = not job.cancelled() and not isinstance(job.exception(), _FATAL)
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
        finally:
            if is_sound:
                if size > _LARGE_INPUT and process.active:
                    # Pebble keeps the last job's input on both sides, until there is a next job.
                    process.schedule(_tidy_up)
                self._rest(process)
            else:
                self._end(process)

    def _start_spare(self, function: Callable[..., object]) -> None:
        """While the others are busy, the next caller should not wait for a process to load."""
        process = self._new_process()
        self._in_thread(process.schedule, _load, [getattr(function, "__module__", "os")])
        self._rest(process)

    def _new_process(self) -> ProcessPool:
        process = ProcessPool(
            1,
            _JOBS_PER_PROCESS,
            initializer=_prepare_process,
            initargs=(self._memory_limit,),
            # Forking is unsafe in a process that runs gRPC.
            context=multiprocessing.get_context("spawn"),
        )
        self._alive.add(process)
        return process

    def _idle_process(self) -> ProcessPool | None:
        while self._idle:
            process, timer = self._idle.pop()
            timer.cancel()
            # Pebble gives a pool up for good when its idle process dies.
            if process.active:
                return process
            self._end(process)
        return None

    def _rest(self, process: ProcessPool) -> None:
        if process in self._alive:
            timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._end, process)
            self._idle.append((process, timer))

    def _end(self, process: ProcessPool) -> None:
        if process in self._alive:
            self._alive.remove(process)
            self._idle = [entry for entry in self._idle if entry[0] is not process]
            process.stop()  # type: ignore[no-untyped-call]
            self._in_thread(process.join)

    def _in_thread(self, function: Callable[..., object], *args: object) -> None:
        chore = asyncio.create_task(asyncio.to_thread(function, *args))
        self._chores.add(chore)
        chore.add_done_callback(overlook_failure)
        chore.add_done_callback(self._chores.discard)


def _tidy_up() -> None:
    gc.collect()
    return_freed_memory()


def _load(module: str) -> None:
    importlib.import_module(module)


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

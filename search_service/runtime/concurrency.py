"""Running things together without leaving any behind."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

T = TypeVar("T")


def overlook_failure(done: asyncio.Future[Any]) -> None:
    """A result that nobody needs in the end is not an unhandled error."""
    if not done.cancelled():
        done.exception()


class Tasks:
    """Like asyncio.TaskGroup, but a failure waits for whoever awaits that task."""

    def __init__(self) -> None:
        self._tasks: list[asyncio.Task[Any]] = []

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        task.add_done_callback(overlook_failure)
        self._tasks.append(task)
        return task

    def __enter__(self) -> "Tasks":
        return self

    def __exit__(self, *_: object) -> None:
        for task in self._tasks:
            task.cancel()


async def all_of(*work: Coroutine[Any, Any, T]) -> list[T]:
    """Results in order. The first failure cancels the rest."""
    with Tasks() as tasks:
        return await asyncio.gather(*map(tasks.start, work))


@dataclass
class _Flight(Generic[T]):
    task: asyncio.Future[T]
    waiters: int = 0


class SharedFlights(Generic[T]):
    """Callers with the same key share one run, which stops when the last of them leaves."""

    def __init__(self) -> None:
        self._flights: dict[Hashable, _Flight[T]] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._flights and not self._flights[key].task.done()

    async def run(
        self, key: Hashable, work: Callable[[], Awaitable[T]], *, always_finish: bool = False
    ) -> T:
        if key not in self:
            started = self._flights[key] = _Flight(asyncio.ensure_future(work()))
            started.task.add_done_callback(overlook_failure)
            started.task.add_done_callback(lambda _: self._forget(key, started))
        flight = self._flights[key]
        flight.waiters += 1
        try:
            return await asyncio.shield(flight.task)
        finally:
            flight.waiters -= 1
            if not (flight.waiters or always_finish):
                flight.task.cancel()
                self._forget(key, flight)

    def _forget(self, key: Hashable, flight: _Flight[T]) -> None:
        if self._flights.get(key) is flight:
            del self._flights[key]

import asyncio

import pytest

from search_service.runtime.concurrency import SharedFlights, all_of


class Work:
    def __init__(self):
        self.runs, self.cancelled = 0, False
        self.started, self.may_end = asyncio.Event(), asyncio.Event()

    async def __call__(self):
        self.runs += 1
        self.started.set()
        try:
            await self.may_end.wait()
        except asyncio.CancelledError:
            self.cancelled = True
            raise
        return self.runs


async def fail():
    await asyncio.sleep(0)
    raise KeyError


async def leave(task):
    task.cancel()
    await asyncio.wait([task])


async def test_the_first_failure_cancels_the_rest():
    work = Work()
    with pytest.raises(KeyError):
        await all_of(work(), fail())
    await asyncio.sleep(0)
    assert work.cancelled


async def test_a_flight_goes_on_until_its_last_caller_leaves():
    flights, work = SharedFlights(), Work()
    first, second = (asyncio.create_task(flights.run("key", work)) for _ in range(2))
    await work.started.wait()
    await leave(first)
    assert not work.cancelled
    await leave(second)
    assert work.cancelled
    work.may_end.set()
    assert await flights.run("key", work) == 2


async def test_a_flight_that_must_finish_can_be_joined_later():
    flights, work = SharedFlights(), Work()
    first = asyncio.create_task(flights.run("key", work, always_finish=True))
    await work.started.wait()
    await leave(first)
    work.may_end.set()
    assert await flights.run("key", work) == 1
    assert "key" not in flights


async def test_a_failure_reaches_every_caller_and_is_not_kept():
    flights = SharedFlights()
    both = [flights.run("key", fail), flights.run("key", fail)]
    first, second = await asyncio.gather(*both, return_exceptions=True)
    assert isinstance(first, KeyError)
    assert first is second
    assert "key" not in flights

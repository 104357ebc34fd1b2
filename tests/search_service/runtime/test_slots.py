import asyncio
from collections import Counter
from random import Random

import pytest

from search_service.runtime.room import CLASS_BOUNDS, Memory, Room
from search_service.runtime.slots import Claimant, FairSlots

HEAVY, LIGHT, EXPORT = Claimant("heavy"), Claimant("light"), Claimant("export", is_background=True)


def take_all(slots, claimant):
    return list(iter(lambda: slots.try_take(claimant), None))


async def order_served(slots, waiters):
    """Queues each (name, claimant, weight) behind the only slot."""
    order, blocker = [], slots.try_take(Claimant("first"))

    async def use(name, claimant, weight):
        with await slots.take(claimant, weight):
            order.append(name)

    tasks = [asyncio.create_task(use(*waiter)) for waiter in waiters]
    await asyncio.sleep(0)
    blocker.release()
    await asyncio.gather(*tasks)
    return "".join(order)


def test_one_caller_leaves_room_for_the_next():
    slots = FairSlots(15)
    assert [len(take_all(slots, claimant)) for claimant in (HEAVY, LIGHT)] == [12, 3]


def test_background_work_takes_at_most_half():
    slots = FairSlots(15)
    assert len(take_all(slots, EXPORT)) == 7
    assert not slots.try_take(Claimant("another export", is_background=True))


async def test_callers_take_turns_and_background_work_goes_last():
    waiters = [("e", EXPORT, 1), *[("h", HEAVY, 1)] * 4, *[("l", LIGHT, 1)] * 2]
    assert await order_served(FairSlots(1), waiters) == "hlhlhhe"


async def test_within_a_caller_the_lightest_and_the_oldest_take_turns():
    waiters = [*((name, HEAVY, 9) for name in "ABC"), *((name, HEAVY, 1) for name in "xyz")]
    assert await order_served(FairSlots(1), waiters) == "xAyBzC"


@pytest.mark.parametrize("seed", range(10))
async def test_calls_that_grow_and_are_cancelled_neither_deadlock_nor_leak(seed):
    random, memory, holding = Random(seed), Memory(), Counter()

    async def call():
        room = Room(memory, Claimant(random.choice("abc"), is_background=random.random() < 0.2))
        sizes = [random.choice(CLASS_BOUNDS) // random.choice([1, 3]) for _ in range(3)]
        is_large = sum(sizes) > CLASS_BOUNDS[-1]
        try:
            await asyncio.gather(*map(room.receive, sizes))
            holding[is_large] += 1
            assert holding[True] <= memory.classes[-1].size
            try:
                await asyncio.sleep(0)
            finally:
                holding[is_large] -= 1
        finally:
            room.close()

    calls = [asyncio.create_task(call()) for _ in range(200)]
    for doomed in random.sample(calls, 50):
        await asyncio.sleep(0)
        doomed.cancel()
    await asyncio.wait(calls, timeout=20)
    assert all(one.cancelled() or one.result() is None for one in calls)
    for places in memory.classes:
        assert all(places.try_take(Claimant(str(number))) for number in range(places.size))

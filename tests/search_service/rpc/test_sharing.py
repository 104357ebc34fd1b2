"""A heavy caller leaves room for others, and large replies wait for memory."""

import asyncio
import gc
import threading

import grpc
import pytest

from confluence_search.v1 import search_service_pb2 as pb
from search_service.confluence.site import Site
from search_service.demo import Content, DemoConfluence, Fault, Space, Wiki
from search_service.runtime import room
from tests.support.access import (
    HEALTH,
    PAGE,
    as_client,
    calls_in_flight,
    held,
    on_data_center,
    sent,
    until,
)
from tests.support.service import failure_of, service_for


def flood(stub, client, count=20):
    requests = (pb.SearchContentRequest(query=f"{client} pool {n}") for n in range(count))
    return [stub.SearchContent(request, metadata=as_client(client)) for request in requests]


async def test_a_heavy_caller_holds_up_neither_a_read_nor_a_probe(confluence, service):
    confluence.behaviour.faults = [Fault("stall", "pool")]
    calls = flood(service, "heavy")
    await until(lambda: calls_in_flight() == 20 and confluence.in_flight >= 12)
    assert (await service.GetPageContent(PAGE, metadata=as_client("light"))).id == "3008"
    for client in "abc":
        calls += flood(service, client, 2)
    await until(lambda: calls_in_flight() == 26 and confluence.in_flight >= 15)
    assert (await service.CheckConfluence(HEALTH)).ok
    assert confluence.peak_in_flight <= 16
    for call in calls:
        call.cancel()


@on_data_center
async def test_a_heavy_caller_leaves_call_slots_and_probes_need_none(confluence):
    confluence.behaviour.faults = [Fault("stall", "pool")]
    async with service_for(confluence, max_calls=5, confluence_max_concurrency=64) as stub:
        calls = flood(stub, "heavy", 4)
        await until(lambda: calls_in_flight() == 4)
        assert (await failure_of(flood(stub, "heavy", 1)[0]))[0] == "OVERLOADED"
        calls += flood(stub, "light", 1)
        await until(lambda: calls_in_flight() == 5)
        assert (await stub.CheckConfluence(HEALTH)).ok
        for call in calls:
            call.cancel()


@pytest.fixture
async def large(monkeypatch):
    """A site whose pages and files all fall in the largest class."""
    monkeypatch.setattr(room, "CLASS_BOUNDS", (100_000, 110_000, 120_000))
    pages = [
        Content(str(n), space="S", title=str(n), storage="zebra " * 40_000) for n in range(1, 9)
    ]
    text = {"media_type": "text/plain", "data": b"zebra\n" * 40_000}
    files = [
        Content(str(n), "attachment", "S", f"{n}.txt", parent="1", **text) for n in range(11, 19)
    ]
    async with DemoConfluence(Wiki([Space("S", "S")], pages + files)) as site:
        yield site


def read(stub, number, **options):
    return stub.ReadContent(pb.ReadContentRequest(content_id=str(number)), **options)


async def test_large_downloads_wait_for_room_or_get_a_clear_refusal(large, monkeypatch):
    hold = held(large, "/download/")
    async with service_for(large) as stub:
        calls = [read(stub, number) for number in range(11, 17)]
        await until(lambda: len(sent(large, "/download/")) == 2)
        # So that the refusal has ample time to arrive before the deadline.
        monkeypatch.setattr("search_service.runtime.call._SECONDS_TO_ANSWER", 59.9)
        reason, message = await failure_of(read(stub, 17, timeout=60))
        assert (reason, len(sent(large, "/download/"))) == ("OVERLOADED", 2)
        assert "large content" in message
        calls.append(read(stub, 18, metadata=as_client("light")))
        await until(lambda: len(sent(large, "/download/")) == 3)
        hold.set()
        assert all("zebra" in str(reply) for reply in await asyncio.gather(*calls))


async def test_a_large_reply_with_no_room_is_dropped_and_asked_for_again(large):
    hold = held(large, "/download/")
    async with service_for(large, confluence_max_concurrency=3) as stub:
        files = [read(stub, number) for number in (11, 12)]
        await until(lambda: len(sent(large, "/download/")) == 2)
        page = read(stub, 2)
        await until(lambda: any(request.ended for request in sent(large, "content/2")))
        # The page waits without the last request slot.
        assert await stub.ListSpaces(pb.ListSpacesRequest()).code() == grpc.StatusCode.OK
        assert not page.done()
        hold.set()
        assert all("zebra" in str(reply) for reply in await asyncio.gather(page, *files))
    assert len(sent(large, "content/2")) == 2


async def test_a_failed_call_frees_its_download_without_the_collector(large, monkeypatch):
    class Download(bytes):
        def __del__(self):
            freed.set()

        def __reduce__(self):
            return bytes, (b"\0zebra",)

    async def download(*_):
        return Download()

    freed = threading.Event()
    monkeypatch.setattr(Site, "download", download)
    async with service_for(large) as stub:
        gc.disable()
        try:
            assert (await failure_of(read(stub, 11)))[0] == "UNREADABLE"
            # A next job makes the pool let go of the last one.
            monkeypatch.undo()
            await read(stub, 12)
            await until(freed.is_set)
        finally:
            gc.enable()

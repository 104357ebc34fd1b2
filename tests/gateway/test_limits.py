"""Clients that stop reading, and clients that ask for more than their share."""

import asyncio
from contextlib import AsyncExitStack

import pytest
from prometheus_client import REGISTRY

from confluence_search.runtime.wire import CLIENT_KEY
from confluence_search.v1.search_service_pb2 import GetPageContentResponse
from gateway import replies
from gateway.transports import buffers
from tests.support.access import until
from tests.support.gateway import (
    error_text,
    rpc,
    running_gateway,
    stalled_reader,
    stalled_stream,
    tool_call,
)

# Sent twice, a page is more than the kernel will buffer.
PAGE_BYTES = 4 << 20
PAGE = ("get_page_content", {"page_id": "1"})
HANDSHAKE = {
    "protocolVersion": "2024-11-05",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


def held():
    return REGISTRY.get_sample_value("gateway_held_bytes")


def page_call(id=1):
    return tool_call(PAGE[0], id, **PAGE[1])


def large_page():
    return GetPageContentResponse(view_html="x" * PAGE_BYTES)


@pytest.fixture
async def small_gateway(service, monkeypatch):
    """It has room for two pages, and drops nobody until a test shortens a wait."""
    monkeypatch.setattr(buffers, "LIMIT_BYTES", 11 << 20)
    monkeypatch.setattr(buffers, "RESERVE_BYTES", 1 << 20)
    monkeypatch.setattr(buffers, "STALL_SECONDS", 3600)
    monkeypatch.setattr(buffers, "STALL_SECONDS_WHEN_FULL", 3600)
    service.reply = large_page()
    async with running_gateway(service.address, mcp_max_calls=5) as gateway:
        yield gateway


async def test_a_full_gateway_refuses_large_answers_until_a_reader_counts_as_stalled(
    small_gateway, service, monkeypatch
):
    async with AsyncExitStack() as stack:
        readers = []
        for number in 1, 2:
            reader = stalled_reader(small_gateway.url, page_call(), {"User-Agent": number})
            readers.append(await stack.enter_async_context(reader))
            await until(lambda pages=number: held() > pages * PAGE_BYTES)
        for transport in "mcp", "sse":
            refusal = await small_gateway.call(*PAGE, transport=transport)
            assert "Retry shortly" in error_text(refusal)
        service.reply = None
        assert not (await small_gateway.call("list_spaces")).is_error

        service.reply = large_page()
        monkeypatch.setattr(buffers, "STALL_SECONDS_WHEN_FULL", 0)
        assert not (await small_gateway.call(*PAGE)).is_error
        assert [len(await read()) > 2 * PAGE_BYTES for read in readers] == [False, True]
    await until(lambda: held() == 0)


async def test_a_reader_that_stalls_is_dropped_in_time(small_gateway, service, monkeypatch):
    service.may_answer.clear()
    dropped = REGISTRY.get_sample_value("gateway_dropped_readers_total")
    async with stalled_reader(small_gateway.url, page_call()) as read:
        await service.called.wait()
        monkeypatch.setattr(buffers, "STALL_SECONDS", 0.01)
        service.may_answer.set()
        await until(lambda: REGISTRY.get_sample_value("gateway_dropped_readers_total") > dropped)
        assert held() == 0
        assert len(await read()) < 2 * PAGE_BYTES


async def test_a_stalled_stream_holds_no_slots_and_only_its_share_of_memory(small_gateway, service):
    async with stalled_stream(small_gateway.url) as endpoint:
        await small_gateway.post(rpc("initialize", HANDSHAKE, 0), endpoint)
        for number in range(1, 11):
            assert (await small_gateway.post(page_call(number), endpoint)).status == 202
            await until(lambda calls=number: len(service.calls) == calls)
            await until(lambda: REGISTRY.get_sample_value("gateway_calls_in_flight") == 0)
        assert PAGE_BYTES < held() < 3 * PAGE_BYTES
        service.reply = None
        assert not (await small_gateway.call("list_spaces")).is_error
    await until(lambda: held() == 0)


async def test_a_stream_gives_back_what_answered_and_cancelled_calls_held(small_gateway, service):
    async with small_gateway.client("sse") as client:
        for _ in range(3):
            assert not (await client.call_tool(*PAGE)).is_error
        service.may_answer.clear()
        service.called.clear()
        call = asyncio.create_task(client.call_tool(*PAGE))
        await service.called.wait()
        call.cancel()
        await until(lambda: held() == 0)


async def test_a_busy_client_leaves_slots_to_others_and_to_probes(small_gateway, service):
    service.reply = None
    service.may_answer.clear()

    def call(name):
        return small_gateway.post(tool_call("list_spaces"), headers={"User-Agent": name})

    calls = [asyncio.create_task(call("busy")) for _ in range(4)]
    await until(lambda: len(service.calls) == 4)
    assert "its share" in await (await call("busy")).text()
    calls.append(asyncio.create_task(call("light")))
    await until(lambda: len(service.calls) == 5)
    calls.append(asyncio.create_task(small_gateway.probe("/health")))
    await until(lambda: len(service.calls) == 6)
    service.may_answer.set()
    await asyncio.gather(*calls)
    assert service.calls[-1].metadata[CLIENT_KEY] == "probe"


async def test_how_clients_are_told_apart(gateway, service):
    async def clients(*ways):
        """How many the service sees, when each way of connecting makes two calls."""
        service.calls.clear()
        for transport, headers in ways:
            async with gateway.client(transport, headers) as client:
                for _ in range(2):
                    await client.call_tool("list_spaces")
        return len({call.metadata[CLIENT_KEY] for call in service.calls})

    anna, boris = ({"X-Confluence-Authorization": f"Bearer {name}"} for name in ("anna", "boris"))
    assert await clients(("mcp", anna), ("sse", anna), ("mcp", boris)) == 2
    assert (
        await clients(("sse", {}), ("sse", {}), ("mcp-handshake", {}), ("mcp-handshake", {})) == 4
    )
    assert await clients(*(("mcp", {"X-Forwarded-For": name}) for name in "aab")) == 2


async def test_a_burst_of_large_replies_waits_for_clients_that_read(service, monkeypatch):
    monkeypatch.setattr(replies, "UNARY_CALLS", 0)
    monkeypatch.setattr(buffers, "LIMIT_BYTES", 12 * PAGE_BYTES)
    monkeypatch.setattr(buffers, "RESERVE_BYTES", 0)
    monkeypatch.setattr(buffers, "CATCH_UP_SECONDS", 3600)
    monkeypatch.setattr(replies, "TURN_SECONDS", 3600)
    service.reply = large_page()
    async with running_gateway(service.address) as gateway:
        answers = await asyncio.gather(*(gateway.post(page_call()) for _ in range(24)))
        assert all([len(await answer.text()) > 2 * PAGE_BYTES for answer in answers])


async def test_an_answer_over_the_whole_limit_passes_alone(small_gateway, service):
    service.reply = GetPageContentResponse(view_html="x" * buffers.LIMIT_BYTES)
    assert len(await (await small_gateway.post(page_call())).text()) > 2 * buffers.LIMIT_BYTES

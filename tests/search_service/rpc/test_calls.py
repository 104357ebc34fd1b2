"""What surrounds every call: the token, the limits, the metrics and the statuses."""

import aiohttp
import grpc
import pytest
from prometheus_client.parser import text_string_to_metric_families

from confluence_search.runtime.wire import MAX_REQUEST_BYTES
from confluence_search.v1 import search_service_pb2 as pb
from search_service.browsing import pages
from search_service.demo import Fault
from tests.support.access import (
    HEALTH,
    PAGE,
    SEARCH,
    calls_in_flight,
    every_call,
    held,
    on_data_center,
    sent,
    shorten_waits,
    until,
)
from tests.support.processes import free_port
from tests.support.service import failure_of, service_for

pytestmark = on_data_center


async def test_every_rpc_wants_the_token(confluence):
    async with service_for(confluence, grpc_auth_token="s3cret") as stub:
        for offered in [None, "", "Bearer ", "Bearer s3cre", "Basic s3cret", "s3cret"]:
            metadata = [] if offered is None else [("authorization", offered)]
            for call in every_call(stub, "3000", metadata=metadata):
                assert (await failure_of(call()))[0] == "SERVICE_TOKEN_REQUIRED"
            reason, message = await failure_of(stub.CheckConfluence(HEALTH, metadata=metadata))
            assert reason == "SERVICE_TOKEN_REQUIRED"
            assert "s3cret" not in message
        assert not confluence.requests
        for call in every_call(stub, "3000", metadata=[("authorization", "bearer s3cret")]):
            assert (await call()).ByteSize()


async def test_a_call_past_max_calls_is_refused_until_one_ends(confluence):
    confluence.behaviour.faults = [Fault("stall", "/content/100")]
    async with service_for(confluence, max_calls=2) as stub:
        held = [
            stub.GetPageContent(pb.GetPageContentRequest(page_id=id)) for id in ("1001", "1002")
        ]
        await until(lambda: confluence.in_flight == 2)
        reason, message = await failure_of(stub.GetPageContent(PAGE))
        for call in held:
            call.cancel()
        await until(lambda: not confluence.in_flight)
        assert (await stub.GetPageContent(PAGE)).id == "3008"
    assert reason == "OVERLOADED"
    assert "MAX_CALLS" in message


async def test_oversized_input_is_refused_before_confluence_is_asked(confluence, service):
    for call in [
        service.SearchContent(pb.SearchContentRequest(query="a" * 2001)),
        service.SearchByCql(pb.SearchByCqlRequest(cql="a" * 4001)),
        service.ReadContent(pb.ReadContentRequest(content_id="1" * 4001)),
    ]:
        reason, message = await failure_of(call)
        assert reason == "INVALID_ARGUMENT"
        assert "over the limit" in message
    huge = service.SearchContent(pb.SearchContentRequest(query="a" * MAX_REQUEST_BYTES))
    assert await huge.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert not confluence.requests


async def test_a_fault_of_our_own_gives_only_the_request_id(service, monkeypatch):
    async def crash(*_):
        raise ValueError("s3cret")

    monkeypatch.setattr(pages, "get_page", crash)
    call = service.GetPageContent(PAGE, metadata=[("x-request-id", "abc123")])
    reason, message = await failure_of(call)
    assert reason == "INTERNAL"
    assert "abc123" in message
    assert "s3cret" not in message


async def scrape(port):
    async with aiohttp.ClientSession() as http, http.get(f"http://127.0.0.1:{port}") as reply:
        families = text_string_to_metric_families(await reply.text())
    return {
        (sample.name.removeprefix("search_service_"), *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


async def test_metrics_count_what_happened(confluence, monkeypatch):
    shorten_waits(monkeypatch)
    port = free_port()
    async with service_for(confluence, metrics_port=port) as stub:
        before = await scrape(port)
        await stub.SearchContent(SEARCH)
        await stub.SearchContent(SEARCH)
        confluence.behaviour.faults = [Fault("throttle", retry_after=60)]
        await failure_of(stub.GetPageContent(PAGE))
        after = await scrape(port)
    grown = {key: value - before.get(key, 0) for key, value in after.items()}
    assert grown["calls_total", "SearchContent", "ok"] == 2
    assert grown["calls_total", "GetPageContent", "throttled"] == 1
    assert grown["call_seconds_count", "SearchContent"] == 2
    assert grown["confluence_requests_total", "200"] == len(confluence.requests) - 1
    assert grown["confluence_throttled_total",] == 1
    assert grown["page_cache_lookups_total", "hit"] == confluence.stats["bodies"]["storage"]
    assert after["calls_in_flight",] == 0
    with pytest.raises(aiohttp.ClientConnectorError):
        await scrape(port)


async def test_calls_that_share_a_failed_request_each_get_its_error(confluence, service):
    hold, missing = held(confluence, "/404404"), pb.ReadContentRequest(content_id="404404")
    calls = [service.ReadContent(missing) for _ in range(5)]
    await until(lambda: calls_in_flight() == 5 and sent(confluence, "/404404"))
    hold.set()
    assert [(await failure_of(call))[0] for call in calls] == ["NOT_FOUND"] * 5

"""The load that calls put on Confluence, and what faults do to it."""

import asyncio
import itertools
from functools import partial
from unittest.mock import AsyncMock

import grpc
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from prometheus_client import REGISTRY
from tenacity import AsyncRetrying

from confluence_search.v1 import search_service_pb2 as pb
from search_service import errors
from search_service.confluence import transport
from search_service.confluence.client import Confluence
from search_service.confluence.signin.account import Account
from search_service.confluence.signin.credentials import Credentials
from search_service.demo import Fault
from search_service.runtime.call import Call
from search_service.runtime.http import HttpClient, Reply
from search_service.settings import Settings
from tests.support.access import (
    HEALTH,
    PAGE,
    SEARCH,
    calls_in_flight,
    held,
    on_data_center,
    sent,
    shorten_waits,
    until,
    with_token,
)
from tests.support.service import ALICE, failure_of, service_for, settings_for

shared = partial(REGISTRY.get_sample_value, "search_service_confluence_shared_requests_total")


@pytest.fixture
def quick(monkeypatch):
    shorten_waits(monkeypatch)


@on_data_center
async def test_all_calls_share_one_cap(confluence):
    hold = held(confluence, "/search")
    queries = ["отпуск", "vpn access", "release process", "backup schedule", "code review"]
    async with service_for(confluence, confluence_max_concurrency=3) as stub:
        calls = [stub.SearchContent(pb.SearchContentRequest(query=query)) for query in queries]
        await until(lambda: confluence.in_flight == 3)
        hold.set()
        assert all(reply.results for reply in await asyncio.gather(*calls))
    assert confluence.peak_in_flight == 3


@on_data_center
async def test_twins_in_flight_are_sent_once_and_not_remembered(confluence, service):
    hold, before = held(confluence, "/3008"), shared()
    calls = [service.GetPageContent(PAGE) for _ in range(10)]
    await until(lambda: shared() == before + 9)
    hold.set()
    pages = await asyncio.gather(*calls)
    assert {page.id for page in pages} == {"3008"}
    assert len(sent(confluence, "/3008")) == 1
    await service.GetPageContent(PAGE)
    assert len(sent(confluence, "/3008")) == 2


@on_data_center
async def test_a_twin_outlives_the_caller_who_sent_it(confluence, service):
    await service.CheckConfluence(HEALTH)
    hold = held(confluence)
    first, before = service.GetPageContent(PAGE), shared()
    await until(lambda: sent(confluence, "/3008"))
    second = service.GetPageContent(PAGE)
    await until(lambda: shared() > before)
    first.cancel()
    await until(lambda: calls_in_flight() == 1)
    hold.set()
    assert (await second).id == "3008"
    assert [request.status for request in sent(confluence, "/3008")] == [200]


@on_data_center
async def test_a_twin_retries_within_its_own_deadline(confluence, service, monkeypatch):
    await service.CheckConfluence(HEALTH)
    hold, before = held(confluence), shared()
    confluence.behaviour.faults = [Fault("throttle", times=1, retry_after=10)]
    monkeypatch.setattr(
        transport.tenacity, "AsyncRetrying", partial(AsyncRetrying, sleep=AsyncMock())
    )
    hasty = service.GetPageContent(PAGE, timeout=10)
    await until(lambda: sent(confluence, "/3008"))
    patient = service.GetPageContent(PAGE)
    await until(lambda: shared() > before)
    hold.set()
    assert (await patient).id == "3008"
    assert (await failure_of(hasty))[0] == "THROTTLED"


@pytest.mark.parametrize("ending", ["cancel", "deadline"])
async def test_an_ended_call_stops_its_requests(confluence, service, ending):
    await service.CheckConfluence(HEALTH)
    confluence.behaviour.faults = [Fault("stall", "/search")]
    call = service.SearchContent(SEARCH, timeout=0.5 if ending == "deadline" else None)
    await until(lambda: sent(confluence, "/search") or call.done())
    if ending == "cancel":
        call.cancel()
    await until(lambda: all(request.client_gone for request in sent(confluence, "/search")))
    assert await call.code() in (grpc.StatusCode.CANCELLED, grpc.StatusCode.DEADLINE_EXCEEDED)


@on_data_center
@pytest.mark.usefixtures("quick")
@pytest.mark.parametrize(
    ("kind", "reason", "words"),
    [
        ("error", "CONFLUENCE_UNAVAILABLE", "HTTP 500"),
        ("unavailable", "CONFLUENCE_UNAVAILABLE", "HTTP 503"),
        ("reset", "CONFLUENCE_UNAVAILABLE", "connection broke"),
        ("half_body", "CONFLUENCE_UNAVAILABLE", "cut short"),
        ("throttle", "THROTTLED", "429"),
    ],
)
async def test_a_passing_fault_is_retried_and_a_lasting_one_named(
    confluence, service, kind, reason, words
):
    confluence.behaviour.faults = [Fault(kind, "/3008", times=3)]
    assert (await service.GetPageContent(PAGE)).id == "3008"
    confluence.requests.clear()
    confluence.behaviour.faults = [Fault(kind, "/3008")]
    failure = await failure_of(service.GetPageContent(PAGE))
    assert failure[0] == reason
    assert words in failure[1]
    assert len(sent(confluence, "/3008")) == transport.MAX_ATTEMPTS


@on_data_center
async def test_retry_after_zero_has_a_floor(confluence, service):
    confluence.behaviour.faults = [Fault("throttle", "/3008", times=1, retry_after=0)]
    await service.GetPageContent(PAGE)
    refused, retried = sent(confluence, "/3008")
    assert retried.started - refused.started >= transport.MIN_THROTTLE_WAIT


@on_data_center
@pytest.mark.parametrize("struck", ["user/current", "/3008"])
async def test_a_long_retry_after_holds_every_call_back(confluence, service, struck):
    confluence.behaviour.faults = [Fault("throttle", struck, times=1, retry_after=120)]
    call = service.GetPageContent(PAGE)
    assert "120 s" in (await failure_of(call))[1]
    before = len(confluence.requests)
    assert (await failure_of(service.SearchContent(SEARCH)))[0] == "THROTTLED"
    assert len(confluence.requests) == before
    assert len(sent(confluence, struck)) == 1


@on_data_center
@pytest.mark.usefixtures("quick")
async def test_a_throttled_site_gets_fewer_variants(confluence, service):
    request = pb.SearchContentRequest(query=SEARCH.query, score_merge=True, explain=True)
    usual = await service.SearchContent(request)
    confluence.behaviour.faults = [Fault("throttle", times=1)]
    await service.GetPageContent(PAGE)
    reduced = await service.SearchContent(request)
    assert len(usual.searches) > len(reduced.searches) == 2
    assert reduced.results
    assert "fewer variants" in reduced.warnings[0]


@pytest.mark.usefixtures("quick")
async def test_some_variants_failing_is_flagged_and_all_is_an_error(confluence, service):
    confluence.behaviour.faults = [Fault("error", "siteSearch")]
    some = await service.SearchContent(SEARCH)
    assert some.results
    assert "searches failed" in some.warnings[0]
    confluence.behaviour.faults = [Fault("error", "/search")]
    assert (await failure_of(service.SearchContent(SEARCH)))[0] == "CONFLUENCE_UNAVAILABLE"


@pytest.mark.usefixtures("quick")
@pytest.mark.parametrize("site_search", ["or", "missing"])
async def test_a_default_search_sends_a_bounded_number_of_requests(confluence, site_search):
    # On top of the 20 come two to check a space key after a failure, and a plan without siteSearch.
    most = 22 if site_search == "or" else 28
    confluence.behaviour.site_search = site_search
    confluence.behaviour.username_header = False
    token = {"confluence_api_token": ALICE.scoped_token} if confluence.flavour == "cloud" else {}
    links = " ".join(f"{confluence.url}/display/ENG/Page+{number}" for number in range(8))
    requests = [SEARCH, pb.SearchContentRequest(query=f"pool {links}", space_keys=["ENG"])]
    counts = []
    for kind, rate in itertools.product(["reset", "error"], [0.4, 0.7]):
        async with service_for(confluence, **with_token(confluence) | token) as stub:
            confluence.behaviour.faults = [Fault(kind, rate=rate)]
            for request in requests * 2:
                confluence.requests.clear()
                await stub.SearchContent(request).code()
                await until(lambda: not confluence.in_flight)
                counts.append(len(confluence.requests))
    assert 15 < max(counts) <= most


@on_data_center
async def test_a_stall_ends_at_the_timeout_and_is_not_retried(confluence):
    settings = Settings(**settings_for(confluence)).model_copy(update={"confluence_timeout": 0.3})
    confluence.behaviour.faults = [Fault("stall", "/3008")]
    async with (
        HttpClient(settings) as http,
        Confluence(http, settings).visit(Call()) as site,
    ):
        with pytest.raises(errors.ConfluenceUnavailable, match="CONFLUENCE_TIMEOUT"):
            await site.content("3008")
    assert len(sent(confluence, "/3008")) == 1


@on_data_center
async def test_an_endless_reply_is_cut_off(confluence, service):
    confluence.behaviour.faults = [Fault("huge", "/3008")]
    reason, message = await failure_of(service.GetPageContent(PAGE))
    assert reason == "TOO_LARGE"
    assert "48 MB" in message


@on_data_center
async def test_a_download_keeps_its_credentials_at_home(confluence):
    signed = []

    async def redirect(request):
        signed.append(("Authorization" in request.headers, "X-Sso" in request.headers))
        target = next(locations, None)
        return web.Response(status=302, headers={"Location": target}) if target else web.Response()

    async with (
        RawTestServer(redirect) as home,
        RawTestServer(redirect) as away,
        HttpClient(Settings(**settings_for(confluence))) as http,
    ):
        sso = {"confluence_base_url": str(home.make_url("")), "confluence_headers": "X-SSO: s3cret"}
        settings = Settings(**settings_for(confluence) | sso)
        account = Account(Credentials("Bearer token"))
        requester = transport.Requester(transport.Transport(http, settings), account, Call())
        start = home.make_url("/file")
        locations = iter(map(str, [start.with_user("me"), away.make_url("/"), start]))
        await requester.download(str(start), 100)
        assert signed == [(True, True), (True, True), (False, False), (False, False)]
        for broken in ["http://[broken", "file:///file", "https:nowhere"]:
            locations = iter([broken])
            with pytest.raises(errors.NotConfluence):
                await requester.download(str(start), 100)


async def test_a_slow_download_ends_only_on_silence():
    async def trickle(request):
        response = web.StreamResponse()
        await response.prepare(request)
        for _ in range(30):
            await response.write(b"x")
            await asyncio.sleep(0.05)
        if request.path == "/stalls":
            await asyncio.Future()
        return response

    async with RawTestServer(trickle) as site:
        settings = Settings(
            confluence_base_url=str(site.make_url("")), confluence_anonymous=True, no_proxy="*"
        ).model_copy(update={"confluence_timeout": 1})
        async with HttpClient(settings) as http:
            sending = transport.Transport(http, settings)
            requester = transport.Requester(sending, Account(Credentials("")), Call())
            steady, stalled = await asyncio.gather(
                *(requester.download(str(site.make_url(at)), 99) for at in ("/", "/stalls")),
                return_exceptions=True,
            )
    assert steady.body == b"x" * 30
    assert "CONFLUENCE_TIMEOUT" in str(stalled)


@pytest.mark.parametrize(
    ("sent_text", "read"),
    [
        (rb"a\ud83d", "a\ufffd"),
        (rb"\uDE00b \ud83d\ude00", "\ufffdb \U0001f600"),
        (rb"\ud83d\ud83d\ude00\u0416", "\ufffd\U0001f600Ж"),
        (rb"\\ud83d \\\ud83d", "\\ud83d \\\ufffd"),
        (b"a\xed\xa0\xbd", "a\ufffd"),
    ],
)
def test_half_a_surrogate_pair_does_not_fail_a_reply(sent_text, read):
    assert transport.decode(Reply(200, {}, b'["%s"]' % sent_text), list[str]) == [read]

"""A changed password costs at most two failed logins, and an expired session hides nothing."""

import asyncio

import pytest
from aiohttp import web

from confluence_search.v1 import search_service_pb2 as pb
from search_service.confluence.signin import account, session
from search_service.demo import User, auth, bundled_wiki
from tests.support.access import (
    HEALTH,
    PAGE,
    SEARCH,
    calls_in_flight,
    every_call,
    held,
    on_data_center,
    sent,
    until,
)
from tests.support.service import failure_of, service_for

pytestmark = on_data_center
TEXT_FILE = next(file.id for file in bundled_wiki().contents if file.title.endswith(".txt"))


@pytest.fixture(params=["honoured", "unnamed", "ignored", "ignored unnamed", "none"])
def site(request, confluence):
    """Each way in which a site may treat sessions."""
    confluence.behaviour.anonymous_access = True
    confluence.behaviour.username_header = "unnamed" not in request.param
    confluence.sessions.are_honoured = "ignored" not in request.param
    confluence.sessions.are_issued = request.param != "none"
    return confluence


def searches(stub, count=12):
    requests = (pb.SearchContentRequest(query=f"database pool {n}") for n in range(count))
    return [stub.SearchContent(request) for request in requests]


def with_password(site):
    return [request for request in site.requests if "Authorization" in request.headers]


@pytest.mark.parametrize("ending", ["expired", "renewed"])
async def test_a_password_changed_under_load(site, service, monkeypatch, ending):
    assert all(reply.results for reply in await asyncio.gather(*searches(service, 3)))
    hold, calls = held(site), searches(service)
    await until(lambda: calls_in_flight() == len(calls) and site.in_flight)
    monkeypatch.setattr(User, "password", "changed")
    if ending == "expired":
        site.sessions.expire()
    else:
        monkeypatch.setattr(session, "RENEW_SECONDS", 0)
    hold.set()
    await asyncio.gather(*(call.code() for call in calls + searches(service)))
    assert (await failure_of(service.SearchContent(SEARCH)))[0] == "CREDENTIALS_REFUSED"
    assert not (await service.CheckConfluence(HEALTH)).ok
    has_sessions = site.sessions.are_honoured and site.sessions.are_issued
    assert 1 <= site.failed_logins["alice"] <= 2 - (has_sessions and site.behaviour.username_header)


async def test_callers_who_leave_do_not_hide_failed_logins(site, service, monkeypatch):
    await service.SearchContent(SEARCH)
    monkeypatch.setattr(User, "password", "changed")
    monkeypatch.setattr(session, "RENEW_SECONDS", 0)
    site.requests.clear()
    hold = held(site)
    for _ in range(3):
        calls = searches(service, 2)
        await until(lambda: calls_in_flight() == 2 and with_password(site))
        for call in calls:
            call.cancel()
        await until(lambda: not calls_in_flight())
    hold.set()
    await until(lambda: not site.in_flight)
    assert {request.status for request in with_password(site)} == {401}
    assert len(with_password(site)) <= 2


def behind_proxy(site, page):
    """While the event is set, a proxy answers 401. It also replaces Confluence's own 401 pages."""
    refusing, answer = asyncio.Event(), site._answer

    async def answer_through_proxy(*request):
        if refusing.is_set() or (response := await answer(*request)).status == 401:
            return web.Response(status=401, text="{}", content_type=page)
        return response

    site._answer = answer_through_proxy
    return refusing


@pytest.mark.parametrize("page", ["text/html", "application/json"])
async def test_a_proxy_s_passing_401_does_not_switch_a_password_off(
    site, service, monkeypatch, page
):
    monkeypatch.setattr(account, "PASSWORD_PAUSES", (0, 0))
    await service.SearchContent(SEARCH)
    refusing = behind_proxy(site, page)
    refusing.set()
    for _ in range(3):
        await asyncio.gather(*(call.code() for call in searches(service, 3)))
    assert "may be a proxy's" in (await service.CheckConfluence(HEALTH)).error
    refusing.clear()
    assert (await service.CheckConfluence(HEALTH)).ok
    assert (await service.SearchContent(SEARCH)).results


@pytest.mark.parametrize("anonymous_access", [True, False])
async def test_a_proxy_that_hides_failed_logins_costs_no_more(
    confluence, service, monkeypatch, anonymous_access
):
    monkeypatch.setattr(account, "PASSWORD_PAUSES", (0, 0))
    confluence.behaviour.anonymous_access = anonymous_access
    await service.SearchContent(SEARCH)
    behind_proxy(confluence, "text/html")
    monkeypatch.setattr(User, "password", "changed")
    confluence.sessions.expire()
    for _ in range(4):
        await asyncio.gather(*(call.code() for call in searches(service, 3)))
        assert not (await service.CheckConfluence(HEALTH)).ok
    assert confluence.failed_logins["alice"] == 2


@pytest.mark.parametrize("says_so", [True, False])
async def test_a_password_that_is_passed_over_gives_no_anonymous_results(
    confluence, service, monkeypatch, says_so
):
    await service.SearchContent(SEARCH)
    confluence.behaviour.anonymous_access = True
    confluence.sessions.expire()
    monkeypatch.setattr(auth, "_password_login", lambda *_: None)
    answer = confluence._answer

    async def answer_with_reason(*request):
        response = await answer(*request)
        if says_so and "Authorization" in request[2].headers:
            response.headers["X-Seraph-LoginReason"] = "AUTHENTICATED_FAILED"
        return response

    confluence._answer = answer_with_reason
    confluence.requests.clear()
    assert (await failure_of(service.SearchContent(SEARCH)))[0] == "CREDENTIALS_REFUSED"
    assert not says_so or len(with_password(confluence)) == 1


async def test_an_expired_session_changes_no_answer(site, service):
    calls = every_call(service, "3008")
    calls += [lambda: service.SearchContent(SEARCH)]
    expected = [await call() for call in calls]
    for _ in range(3):
        site.sessions.expire()
        assert await asyncio.gather(*(call() for call in calls)) == expected
    site.sessions.expire()
    assert (await service.ReadContent(pb.ReadContentRequest(content_id=TEXT_FILE))).ByteSize()


async def test_a_session_that_expires_before_a_download_is_renewed(confluence, service):
    hold = held(confluence, "/download/")
    call = service.ReadContent(pb.ReadContentRequest(content_id=TEXT_FILE))
    await until(lambda: sent(confluence, "/download/"))
    confluence.behaviour.anonymous_access = True
    confluence.sessions.expire()
    hold.set()
    assert "VPN" in str(await call)
    assert [request.user for request in sent(confluence, "/download/")] == [None, "alice"]


async def test_a_session_carries_requests_side_by_side_at_no_extra_cost(confluence, service):
    hold, calls = held(confluence, "/search"), searches(service, 4)
    await until(lambda: confluence.in_flight > 4)
    hold.set()
    await asyncio.gather(*calls)
    assert with_password(confluence) == sent(confluence, "user/current") == [confluence.requests[0]]


async def test_a_site_that_ignores_sessions_is_soon_sent_none(confluence, service):
    confluence.sessions.are_honoured = False
    await service.SearchContent(SEARCH)
    await service.GetPageContent(PAGE)
    confluence.requests.clear()
    await service.SearchContent(SEARCH)
    assert with_password(confluence) == list(confluence.requests)


async def test_a_gateway_s_cookie_goes_beside_the_session(confluence):
    async with service_for(confluence, confluence_headers="Cookie: sso=1; lang=en") as stub:
        await stub.GetPageContent(PAGE)
    first, last = confluence.requests[0], confluence.requests[-1]
    assert first.headers["Cookie"] == "sso=1; lang=en"
    assert last.headers["Cookie"].startswith("sso=1; lang=en; JSESSIONID=")

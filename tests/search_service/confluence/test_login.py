"""Wrong, changed and lapsed credentials: named, never retried, and never taken for no results."""

import asyncio

import grpc
import pytest

from search_service.confluence.signin import account
from search_service.demo import Fault, bundled_wiki
from tests.support.access import (
    HEALTH,
    PAGE,
    SEARCH,
    WITH_PAT,
    as_caller,
    basic,
    calls_in_flight,
    demo,
    every_call,
    held,
    on_cloud,
    on_data_center,
    sent,
    shorten_waits,
    until,
    with_token,
)
from tests.support.service import ALICE, failure_of, service_for

PUBLIC_PAGE = next(page.id for page in bundled_wiki().contents if page.space == "OFFICE")


async def storm(stub):
    """Many searches and probes at once. Gives the reasons they failed for."""
    searches = asyncio.gather(*(failure_of(stub.SearchContent(SEARCH)) for _ in range(20)))
    probes = await asyncio.gather(*(stub.CheckConfluence(HEALTH) for _ in range(10)))
    reasons = {probe.error_reason.removeprefix("ERROR_REASON_") for probe in probes}
    return reasons | {reason for reason, _ in await searches}


@pytest.mark.parametrize("context_path", ["", "/confluence", "/wiki"])
async def test_a_wrong_password_costs_one_failed_login(context_path):
    async with (
        demo(context_path=context_path) as site,
        service_for(site, confluence_api_token="wrong") as stub,
    ):
        assert await storm(stub) == {"CREDENTIALS_REFUSED"}
        before = len(site.requests)
        assert await storm(stub) == {"CREDENTIALS_REFUSED"}
        _, message = await failure_of(stub.SearchContent(SEARCH))
    assert site.failed_logins == {"alice": 1}
    assert len(site.requests) == before
    assert "leave CONFLUENCE_USERNAME empty" in message
    assert "15 minutes" in message


@on_data_center
async def test_a_refusal_is_heard_even_if_its_caller_has_left(confluence):
    hold = held(confluence)
    async with service_for(confluence, confluence_api_token="wrong") as stub:
        probe = stub.CheckConfluence(HEALTH)
        await until(lambda: confluence.requests)
        probe.cancel()
        await until(lambda: not calls_in_flight())
        hold.set()
        await until(lambda: confluence.requests[0].ended)
        assert not (await stub.CheckConfluence(HEALTH)).ok
    assert [request.status for request in confluence.requests] == [401]


@on_data_center
async def test_a_second_refusal_ends_the_tries(confluence, monkeypatch):
    monkeypatch.setattr(account, "PASSWORD_PAUSES", (0, account.PASSWORD_PAUSES[1]))
    bob = as_caller(basic("bob", "wrong"))
    async with service_for(confluence, confluence_api_token="wrong") as stub:
        stored = [await stub.CheckConfluence(HEALTH) for _ in range(4)]
        own = [await stub.CheckConfluence(HEALTH, metadata=bob) for _ in range(4)]
    assert confluence.failed_logins == {"alice": 2, "bob": 2}
    assert "until a restart" in stored[-1].error
    assert "1440 minutes" in own[-1].error


@on_data_center
async def test_a_password_in_use_is_not_checked_again(confluence, service):
    for _ in range(3):
        await service.SearchContent(SEARCH)
    assert len(sent(confluence, "user/current")) == 1


@pytest.mark.parametrize("anonymous_access", [True, False])
async def test_a_wrong_token_fails_every_call(confluence, anonymous_access):
    confluence.behaviour.anonymous_access = anonymous_access
    confluence.behaviour.revoked.add(ALICE.token)
    async with service_for(confluence, **with_token(confluence)) as stub:
        for call in every_call(stub, PUBLIC_PAGE):
            assert (await failure_of(call()))[0] == "CREDENTIALS_REFUSED"
        assert not (await stub.CheckConfluence(HEALTH)).ok
    assert not sent(confluence, "search")


@pytest.mark.parametrize("anonymous_access", [True, False])
@pytest.mark.parametrize(
    ("confluence", "username_header"),
    [("datacenter", True), ("datacenter", False), ("cloud", False)],
    indirect=["confluence"],
)
async def test_a_token_that_lapses_fails_the_very_next_call(
    confluence, username_header, anonymous_access, monkeypatch
):
    monkeypatch.setattr(account, "TOKEN_PAUSES", (0,))
    confluence.behaviour.anonymous_access = anonymous_access
    confluence.behaviour.username_header = username_header
    async with service_for(confluence, **with_token(confluence)) as stub:
        for call in every_call(stub, PUBLIC_PAGE) + every_call(stub, "3000")[3:]:
            confluence.behaviour.revoked.clear()
            assert (await call()).ByteSize()
            confluence.behaviour.revoked.add(ALICE.token)
            assert (await failure_of(call()))[0] == "CREDENTIALS_REFUSED"


@on_data_center
async def test_a_site_that_names_the_user_needs_no_token_checks(confluence):
    async with service_for(confluence, **WITH_PAT) as stub:
        for call in every_call(stub, PUBLIC_PAGE):
            await call()
    assert len(sent(confluence, "user/current")) == 1


async def test_a_stray_401_fails_one_call_of_a_token(confluence, monkeypatch):
    # The demo's only 401 that leaves the credentials alone is the one about scopes.
    monkeypatch.setattr("search_service.confluence.failures._explanation", lambda reply: "")
    async with service_for(confluence, **with_token(confluence)) as stub:
        confluence.behaviour.faults = [Fault("scope", "/3008", times=1)]
        reason, message = await failure_of(stub.GetPageContent(PAGE))
        assert (await stub.GetPageContent(PAGE)).id == "3008"
    assert reason == "CONFLUENCE_UNAVAILABLE"
    assert "still accepts the token" in message


async def test_a_refused_token_is_tried_again_soon(confluence, monkeypatch):
    monkeypatch.setattr(account, "TOKEN_PAUSES", (0, 30))
    async with service_for(confluence, **with_token(confluence)) as stub:
        for _ in range(2):  # a success starts the count afresh
            confluence.behaviour.revoked.add(ALICE.token)
            assert not (await stub.CheckConfluence(HEALTH)).ok
            confluence.behaviour.revoked.clear()
            assert (await stub.CheckConfluence(HEALTH)).ok
        confluence.behaviour.revoked.add(ALICE.token)
        probes = [await stub.CheckConfluence(HEALTH) for _ in range(2)]
        before = len(confluence.requests)
        probes.append(await stub.CheckConfluence(HEALTH))
    assert "not be sent again for 30 s" in probes[-1].error
    assert len(confluence.requests) == before


@on_cloud
@pytest.mark.parametrize("suffix", ["", "/wiki"])
async def test_a_scoped_token_goes_through_the_api_host(confluence, suffix):
    url = confluence.url.removesuffix("/wiki") + suffix
    async with service_for(
        confluence, confluence_base_url=url, confluence_api_token=ALICE.scoped_token
    ) as stub:
        replies = await asyncio.gather(*(stub.SearchContent(SEARCH) for _ in range(5)))
    assert all(reply.results[0].url.startswith(confluence.url) for reply in replies)
    assert all(request.path.startswith("/ex/confluence/") for request in sent(confluence, "search"))
    assert "Authorization" not in sent(confluence, "tenant_info")[0].headers


@on_cloud
async def test_a_scoped_token_names_an_api_host_that_fails(confluence, monkeypatch):
    shorten_waits(monkeypatch)
    confluence.behaviour.faults = [Fault("unavailable", "/ex/confluence/")]
    async with service_for(confluence, confluence_api_token=ALICE.scoped_token) as stub:
        _, message = await failure_of(stub.SearchContent(SEARCH))
    assert "ATLASSIAN_API_URL" in message
    assert "503" in message


@on_data_center
async def test_a_short_deadline_does_not_end_a_shared_sign_in(confluence, service):
    hold = held(confluence)
    confluence.behaviour.faults = [Fault("error", "user/current", times=1)]
    hasty = service.GetPageContent(PAGE, timeout=0.5)
    await until(lambda: confluence.requests or hasty.done())
    patient = service.GetPageContent(PAGE)
    assert await hasty.code() == grpc.StatusCode.DEADLINE_EXCEEDED
    hold.set()
    assert (await patient).id == "3008"


@on_data_center
async def test_a_missing_context_path_is_named(confluence):
    root = confluence.url.removesuffix("/confluence")
    async with service_for(confluence, confluence_base_url=root) as stub:
        reason, message = await failure_of(stub.SearchContent(SEARCH))
    assert reason == "NOT_CONFLUENCE"
    assert "context path" in message


@on_cloud
async def test_a_bearer_token_goes_through_the_api_host(confluence, monkeypatch):
    shorten_waits(monkeypatch)
    bearer = {"confluence_username": "", "confluence_api_token": ALICE.scoped_token}
    async with service_for(confluence, **bearer) as stub:
        for fault, reason in ("scope", "FORBIDDEN"), ("unavailable", "CONFLUENCE_UNAVAILABLE"):
            confluence.behaviour.faults = [Fault(fault, "/ex/confluence/")]
            assert (await failure_of(stub.SearchContent(SEARCH)))[0] == reason
        confluence.behaviour.faults = []
        assert (await stub.SearchContent(SEARCH)).results[0].url.startswith(confluence.url)
        confluence.behaviour.revoked.add(ALICE.scoped_token)
        assert (await failure_of(stub.SearchContent(SEARCH)))[0] == "CREDENTIALS_REFUSED"

import asyncio

import aiohttp
import pytest

from search_service.demo import USERS, Fault
from tests.support.access import basic, until

ALICE = USERS["alice"]
ME = "/rest/api/user/current"


async def test_revoked_token_goes_on_as_anonymous(dc):
    assert (await dc.get(ME)).headers["X-AUSERNAME"] == "alice"
    dc.demo.behaviour.revoked.add(ALICE.token)
    assert (await dc.get(ME)).status == 401
    dc.demo.behaviour.anonymous_access = True
    assert (await dc.json(ME))["type"] == "anonymous"
    assert await dc.ids("type = page") == ["1", "3", "4"]


async def test_failed_logins_lock_the_account(dc):
    right = basic("alice", ALICE.password)
    assert (await dc.json(ME, login=right))["username"] == "alice"
    for _ in range(3):
        assert (await dc.get(ME, login=basic("alice", "wrong"))).status == 401
    assert (await dc.get(ME, login=right)).headers[
        "X-Seraph-LoginReason"
    ] == "AUTHENTICATION_DENIED"
    dc.demo.behaviour.basic_auth = False
    assert "disabled" in await (await dc.get(ME, login=right)).text()


async def test_cloud_refusals_and_scoped_tokens(cloud):
    wrong, scoped = (basic(ALICE.email, token) for token in ["wrong", ALICE.scoped_token])
    assert (await cloud.get(ME, login=wrong)).status == 403
    assert (await cloud.get("/api/v2/spaces", login=wrong)).status == 404
    assert (await cloud.get(ME, login=scoped)).status == 401
    origin = cloud.demo.url.removesuffix("/wiki")
    cloud_id = (await cloud.json(f"{origin}/_edge/tenant_info", login=None))["cloudId"]
    me = await cloud.json(f"{origin}/ex/confluence/{cloud_id}/wiki{ME}", login=scoped)
    assert me["displayName"] == ALICE.display_name


@pytest.mark.parametrize(
    ("kind", "status"),
    [
        ("throttle", 429),
        ("error", 500),
        ("unavailable", 503),
        ("html", 200),
        ("login_redirect", 302),
        ("firewall", 403),
        ("scope", 401),
    ],
)
async def test_fault_strikes_matching_requests_so_many_times(dc, kind, status):
    dc.demo.behaviour.faults.append(Fault(kind, match="id = 3", times=1))
    assert await dc.ids("id = 4") == ["4"]
    response = await dc.get("/rest/api/search", cql="id = 3")
    assert (response.status, "results" in await response.text()) == (status, False)
    assert await dc.ids("id = 3") == ["3"]


@pytest.mark.parametrize("kind", ["reset", "half_body"])
async def test_broken_connections(dc, kind):
    dc.demo.behaviour.faults.append(Fault(kind))
    with pytest.raises((aiohttp.ClientConnectionError, aiohttp.ClientPayloadError)):
        await dc.json(ME)


@pytest.mark.parametrize("kind", ["stall", "huge"])
async def test_log_shows_that_the_client_gave_up(dc, kind):
    dc.demo.behaviour.faults.append(Fault(kind))
    call = asyncio.create_task(dc.json(ME))
    await until(lambda: dc.demo.in_flight)
    call.cancel()
    await until(lambda: not dc.demo.in_flight)
    assert [request.client_gone for request in dc.demo.requests] == [True]
    assert (dc.demo.in_flight, dc.demo.peak_in_flight) == (0, 1)

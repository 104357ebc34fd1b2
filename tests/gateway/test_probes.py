"""/health, /livez, /readyz and /metrics."""

import asyncio

import pytest
from prometheus_client.parser import text_string_to_metric_families

from confluence_search.runtime.wire import GIT_COMMIT
from confluence_search.v1.search_service_pb2 import CheckConfluenceResponse
from gateway.web import probes
from tests.support.gateway import running_gateway

REFUSED = CheckConfluenceResponse(
    error="https://wiki.test refused anna", error_reason="ERROR_REASON_CREDENTIALS_REFUSED"
)


async def test_concurrent_and_repeated_probes_share_one_check(gateway, service, monkeypatch):
    monkeypatch.setattr(probes, "CACHE_SECONDS", 3600)
    service.reply = CheckConfluenceResponse(ok=True, username="anna")
    answers = await asyncio.gather(*(gateway.probe("/health") for _ in range(10)))
    answers.append(await gateway.probe("/health"))
    healthy = {
        "ok": True,
        "git_commit": GIT_COMMIT,
        "search_service": {"ok": True},
        "confluence": {"ok": True},
    }
    assert answers == [(200, healthy)] * 11
    assert len(service.calls) == 1


async def test_confluence_failing_shows_in_health_alone(gateway, service, monkeypatch):
    monkeypatch.setattr(probes, "CACHE_SECONDS", 0)
    service.reply = REFUSED
    assert [(await gateway.probe(path))[0] for path in ("/health", "/readyz")] == [503, 200]
    service.reply = CheckConfluenceResponse(ok=True)
    assert (await gateway.probe("/health"))[0] == 200


@pytest.mark.parametrize("reply", [REFUSED, CheckConfluenceResponse(ok=True, username="anna")])
@pytest.mark.parametrize(
    ("token", "headers", "shown"),
    [
        (None, {}, False),
        (None, {"Host": "10.1.2.3:8003"}, False),
        ("s3cret", {}, False),
        ("s3cret", {"Authorization": "Bearer wrong"}, False),
        ("s3cret", {"Authorization": "Bearer s3cret", "Host": "10.1.2.3:8003"}, True),
    ],
)
async def test_who_sees_the_user_and_the_site(service, reply, token, headers, shown):
    service.reply = reply
    async with running_gateway(service.address, mcp_auth_token=token) as gateway:
        status, report = await gateway.probe("/health", headers=headers)
    assert status == (200 if reply.ok else 503)
    assert ("anna" in str(report)) is shown
    assert reply.ok or "refused" in report["confluence"]["error"]


async def test_a_stalled_confluence_does_not_hold_the_probe(gateway, service, monkeypatch):
    monkeypatch.setattr(probes, "WAIT_SECONDS", 0.1)
    service.may_answer.clear()
    status, report = await gateway.probe("/health")
    assert (status, report["search_service"]) == (503, {"ok": True})
    assert report["confluence"]["reason"] == "deadline"


async def test_without_the_search_service_the_gateway_is_only_alive(gateway, service):
    await service.kill()
    elsewhere = {"Host": "10.1.2.3"}
    assert (await gateway.probe("/livez", headers=elsewhere))[0] == 200
    assert (await gateway.probe("/readyz", headers=elsewhere))[0] == 503
    status, report = await gateway.probe("/health", headers=elsewhere)
    assert status == 503
    assert report["search_service"]["error"].startswith("The search service is unreachable.")


async def test_metrics_count_calls_and_their_latency(gateway):
    async def totals():
        async with gateway.http.get("/metrics") as response:
            families = text_string_to_metric_families(await response.text())
        values = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
        return [
            values.get(("gateway_tool_calls_total", "invalid_argument", "read_content"), 0),
            values.get(("gateway_tool_call_seconds_count", "read_content"), 0),
        ]

    before = await totals()
    await gateway.call("read_content")
    assert await totals() == [count + 1 for count in before]

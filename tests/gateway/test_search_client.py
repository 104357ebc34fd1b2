"""The gRPC hop: what is sent, what is retried, and how failures are named."""

import asyncio

import grpc
import pytest
import trustme
from structlog.testing import capture_logs

from gateway import replies
from tests.gateway.scripted_service import Failure, scripted_service
from tests.support.gateway import error_text, running_gateway


@pytest.fixture(autouse=True, params=[replies.UNARY_CALLS, 0], ids=["unary", "read in turn"])
def each_way_of_receiving(request, monkeypatch):
    monkeypatch.setattr(replies, "UNARY_CALLS", request.param)


async def test_cancelling_reaches_the_service(gateway, service):
    service.may_answer.clear()
    call = asyncio.create_task(gateway.call("list_spaces"))
    await service.called.wait()
    call.cancel()
    assert await service.cancelled.wait()


async def test_a_call_carries_the_token_and_the_request_id_of_its_one_log_line(service):
    async with running_gateway(service.address, grpc_auth_token="s3cret") as gateway:
        with capture_logs() as logs:
            await gateway.call("search_content", {"query": "salaries"})
    metadata = service.calls[0].metadata
    [line] = [line for line in logs if line["event"] == "tool call"]
    assert metadata["authorization"] == "Bearer s3cret"
    assert "x-confluence-authorization" not in metadata
    assert (line["request_id"], line["outcome"]) == (metadata["x-request-id"], "ok")
    assert "salaries" not in str(logs)


async def test_confluence_being_down_is_passed_on_and_not_retried(gateway, service):
    message = "Confluence недоступен. " * 300
    service.reply = Failure(grpc.StatusCode.UNAVAILABLE, "CONFLUENCE_UNAVAILABLE", message + "!")
    assert error_text(await gateway.call("list_spaces")) == message + "!"
    assert len(service.calls) == 1


async def test_a_wrong_service_token_is_named_and_health_reports_it(gateway, service):
    service.reply = Failure(grpc.StatusCode.UNAUTHENTICATED, "SERVICE_TOKEN_REQUIRED", "no")
    assert "GRPC_AUTH_TOKEN" in error_text(await gateway.call("list_spaces"))
    health = (await gateway.call("confluence_health")).structured_content
    assert health["ok"] is False
    assert "GRPC_AUTH_TOKEN" in health["error"]


async def test_a_deadline_is_named_and_stops_the_service(service):
    service.may_answer.clear()
    async with running_gateway(service.address, mcp_call_timeout=0.1) as gateway:
        # On a busy machine, a call may run out of time before it reaches the service.
        while not service.called.is_set():
            assert "0.1 s (MCP_CALL_TIMEOUT)" in error_text(await gateway.call("list_spaces"))
    await service.cancelled.wait()


async def test_a_dead_service_is_named_and_the_first_call_after_its_return_works(gateway, service):
    await service.kill()
    assert f"at {service.address} is unreachable" in error_text(await gateway.call("list_spaces"))
    await service.start()
    assert not (await gateway.call("list_spaces")).is_error


async def test_calls_are_spread_over_replicas_and_survive_the_death_of_one(service):
    async with (
        scripted_service() as doomed,
        running_gateway(f"ipv4:{service.address},{doomed.address}") as gateway,
        gateway.client() as client,
    ):
        while not (service.calls and doomed.calls):
            await client.call_tool("list_spaces")
        doomed.may_answer.clear()
        doomed.called.clear()
        calls = asyncio.gather(*(client.call_tool("list_spaces") for _ in range(10)))
        await doomed.called.wait()
        await doomed.kill()
        assert [result.is_error for result in await calls] == [False] * 10


async def test_the_channel_ignores_proxy_variables(service, monkeypatch):
    async with scripted_service() as not_a_proxy:
        monkeypatch.setenv("grpc_proxy", f"http://{not_a_proxy.address}")
        async with running_gateway(service.address) as gateway:
            assert not (await gateway.call("list_spaces")).is_error


@pytest.mark.parametrize(("name", "refused"), [("search.test", False), ("other.test", True)])
async def test_tls_checks_the_name_against_the_given_ca(tmp_path, name, refused):
    ca = trustme.CA()
    ca.cert_pem.write_to_path(tmp_path / "ca.pem")
    leaf = ca.issue_cert("search.test")
    pair = (leaf.private_key_pem.bytes(), leaf.cert_chain_pems[0].bytes())
    async with (
        scripted_service(grpc.ssl_server_credentials([pair])) as service,
        running_gateway(
            service.address, grpc_tls_ca_file=tmp_path / "ca.pem", grpc_tls_server_name=name
        ) as gateway,
    ):
        assert (await gateway.call("list_spaces")).is_error is refused

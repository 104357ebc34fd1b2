"""/mcp and /sse: protocol revisions, credentials, cancellation, limits and the drain."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS, LATEST_PROTOCOL_VERSION
from yarl import URL

from gateway.transports import http
from tests.support.gateway import HTTP_TRANSPORTS, error_text, rpc, running_gateway, tool_call

CREDENTIALS = "X-Confluence-Authorization"
HANDSHAKE = {"capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


@asynccontextmanager
async def sse_session(gateway, headers=None):
    """Yields a function that posts a message and returns its answer."""
    async with gateway.http.get("/sse", headers=headers) as stream:

        async def next_data():
            return (await stream.content.readuntil(b"\n\n")).decode().partition("data: ")[2].strip()

        endpoint = await next_data()

        async def ask(message, headers=None):
            assert (await gateway.post(message, endpoint, headers=headers)).status == 202
            return json.loads(await next_data())["result"]

        await ask(rpc("initialize", HANDSHAKE | {"protocolVersion": "2024-11-05"}))
        yield ask


def forwarded(service):
    return [call.metadata.get(CREDENTIALS.lower()) for call in service.calls]


async def test_initialize_works_with_empty_params_and_no_accept_header(gateway):
    response = await gateway.post(rpc("initialize"), skip_auto_headers=["Accept"])
    result = (await response.json())["result"]
    assert result["serverInfo"]["name"] == "confluence-mcp"
    assert "read_content" in result["instructions"]


@pytest.mark.parametrize("revision", HANDSHAKE_PROTOCOL_VERSIONS)
async def test_every_handshake_revision_is_served(gateway, revision):
    response = await gateway.post(rpc("initialize", HANDSHAKE | {"protocolVersion": revision}))
    assert (await response.json())["result"]["protocolVersion"] == revision
    headers = {"MCP-Protocol-Version": revision}
    response = await gateway.post(tool_call("list_spaces"), headers=headers)
    assert (await response.json())["result"]["content"][0]["text"] == '{"results":[]}'


async def test_a_current_client_gets_the_latest_revision(gateway):
    async with gateway.client() as client:
        assert client.protocol_version == LATEST_PROTOCOL_VERSION


async def test_a_client_carries_on_after_a_restart(service):
    async with running_gateway(service.address) as first, first.client("mcp-handshake") as client:
        await client.call_tool("list_spaces")
        first.stop.set()
        await first.serving
        async with running_gateway(service.address, mcp_port=URL(first.url).port):
            assert not (await client.call_tool("list_spaces")).is_error


@pytest.mark.parametrize("path", ["/mcp", "/sse"])
async def test_streams_have_heartbeats(gateway, path, monkeypatch):
    monkeypatch.setattr(http, "HEARTBEAT_SECONDS", 0.01)
    async with gateway.http.get(path) as stream:
        events = [await stream.content.readuntil(b"\n\n") for _ in range(3)]
    assert stream.content_type == "text/event-stream"
    assert events[1:] == [b": heartbeat\n\n"] * 2


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"\xff", b"[" * 100_000, b'{"method":1}'])
async def test_a_malformed_body_is_a_bad_request(gateway, body):
    async with gateway.http.get("/sse") as stream:
        endpoint = (await stream.content.readuntil(b"\n\n")).split()[-1].decode()
        for path in "/mcp", endpoint:
            headers = {"Content-Type": "application/json"}
            assert (await gateway.post(None, path, data=body, headers=headers)).status == 400


async def test_a_message_for_an_unknown_session_is_not_found(gateway):
    assert (await gateway.post(rpc("ping"), "/messages/?session_id=0")).status == 404


@pytest.mark.parametrize("path", ["/mcp", "/messages/"])
@pytest.mark.parametrize("chunked", [None, True])
async def test_an_oversized_request_is_refused(gateway, path, chunked):
    message = tool_call("search_content", query="x" * 300_000)
    assert (await gateway.post(message, path, chunked=chunked)).status == 413


@pytest.mark.parametrize("transport", HTTP_TRANSPORTS)
async def test_caller_credentials_are_forwarded(gateway, service, transport):
    await gateway.call("list_spaces", transport=transport, headers={CREDENTIALS: "Bearer anna"})
    await gateway.call("list_spaces", transport=transport)
    assert forwarded(service) == ["Bearer anna", None]


async def test_on_sse_the_message_header_wins_and_streams_share_nothing(gateway, service):
    async with sse_session(gateway, {CREDENTIALS: "Bearer anna"}) as anna:
        await anna(tool_call("list_spaces"), {CREDENTIALS: "Basic Ym9iOng="})
        await anna(tool_call("list_spaces"))
        async with sse_session(gateway) as nobody:
            await nobody(tool_call("list_spaces"))
    assert forwarded(service) == ["Basic Ym9iOng=", "Bearer anna", None]


@pytest.mark.parametrize(
    "values", [[""], ["Bearer"], ["anna"], ["Bearer токен"], ["Bearer a", "Bearer b"]]
)
async def test_malformed_credentials_never_fall_back(gateway, service, values):
    headers = [(CREDENTIALS, value) for value in values]
    call = tool_call("list_spaces")
    results = [(await (await gateway.post(call, headers=headers)).json())["result"]]
    async with sse_session(gateway, {CREDENTIALS: "Bearer anna"}) as ask:
        results.append(await ask(call, headers))
    async with sse_session(gateway, headers) as ask:
        results.append(await ask(call))
    assert all(each["isError"] and CREDENTIALS in each["content"][0]["text"] for each in results)
    assert service.calls == []


@pytest.mark.parametrize("transport", HTTP_TRANSPORTS)
async def test_cancelling_cancels_the_grpc_call(gateway, service, transport):
    service.may_answer.clear()
    async with gateway.client(transport) as client:
        call = asyncio.create_task(client.call_tool("list_spaces"))
        await service.called.wait()
        call.cancel()
        await service.cancelled.wait()
        service.may_answer.set()
        assert not (await client.call_tool("list_spaces")).is_error


async def test_a_cancellation_reaches_only_its_own_clients_call(gateway, service):
    service.may_answer.clear()
    clients, calls = [], []
    for _ in range(2):
        session_id = (await gateway.post(rpc("initialize"))).headers["Mcp-Session-Id"]
        clients.append({"Mcp-Session-Id": session_id})
        service.called.clear()
        calls.append(
            asyncio.create_task(gateway.post(tool_call("list_spaces"), headers=clients[-1]))
        )
        await service.called.wait()
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
    await gateway.post(cancel, headers=clients[0])
    await service.cancelled.wait()
    service.may_answer.set()
    assert ["result" in await (await call).json() for call in calls] == [False, True]


@pytest.mark.parametrize("transport", ["mcp", "sse"])
async def test_disconnecting_cancels_the_grpc_call(gateway, service, transport):
    async def call():
        if transport == "mcp":
            return await gateway.post(tool_call("list_spaces"))
        async with sse_session(gateway) as ask:
            return await ask(tool_call("list_spaces"))

    service.may_answer.clear()
    connection = asyncio.create_task(call())
    await service.called.wait()
    connection.cancel()
    assert await service.cancelled.wait()


async def test_calls_past_the_limit_are_refused_until_one_ends(service):
    service.may_answer.clear()
    async with running_gateway(service.address, mcp_max_calls=1) as gateway:
        first = asyncio.create_task(gateway.call("list_spaces"))
        await service.called.wait()
        assert "MCP_MAX_CALLS" in error_text(await gateway.call("list_spaces"))
        service.may_answer.set()
        assert not (await first).is_error
        assert not (await gateway.call("list_spaces")).is_error


async def test_streams_past_the_limit_are_refused(service):
    async with (
        running_gateway(service.address, mcp_max_streams=1) as gateway,
        gateway.http.get("/mcp"),
        gateway.http.get("/sse") as refused,
    ):
        assert refused.status == 503
        assert "MCP_MAX_STREAMS" in await refused.text()


@pytest.mark.parametrize("transport", HTTP_TRANSPORTS)
async def test_stopping_answers_calls_in_flight_and_ends_idle_streams(gateway, service, transport):
    service.may_answer.clear()
    async with gateway.client(transport) as client, gateway.http.get("/sse") as idle:
        await client.list_tools()
        call = asyncio.create_task(client.call_tool("list_spaces"))
        await service.called.wait()
        gateway.stop.set()
        assert (await gateway.probe("/readyz"))[0] == 503
        assert (await gateway.post(tool_call("list_spaces"))).status == 503
        service.may_answer.set()
        assert (await call).structured_content == {"results": []}
        assert (await idle.read()).startswith(b"event: endpoint")
        await gateway.serving

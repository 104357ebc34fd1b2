"""Host, Origin and token checks on the MCP routes."""

import asyncio

import pytest
from yarl import URL

from tests.support.gateway import rpc, running_gateway

ROUTES = [("POST", "/mcp"), ("GET", "/mcp"), ("GET", "/sse"), ("POST", "/messages/")]
OWN_RIGHTS = {"require_caller_credentials": True}
ALLOWED = {
    "mcp_allowed_hosts": "mcp.example.test, *.wiki.test, fixed.test:8443",
    "mcp_allowed_origins": "https://chat.example.test/, chrome-extension://*",
}


@pytest.mark.parametrize(
    ("header", "value", "status"),
    [
        ("Host", "localhost:1234", 200),
        ("Host", "[::1]:8003", 200),
        ("Host", "MCP.example.test:8003", 200),
        ("Host", "a.wiki.test", 200),
        ("Host", "fixed.test:8443", 200),
        ("Host", "fixed.test:80", 421),
        ("Host", "localhost.other.test", 421),
        ("Host", "mcp.example.test:1@other.test", 421),
        ("Origin", "http://localhost:6274", 200),
        ("Origin", "https://chat.example.test", 200),
        ("Origin", "chrome-extension://abcdef", 200),
        ("Origin", "http://chat.example.test", 403),
        ("Origin", "http://127.0.0.1.other.test", 403),
        ("Origin", "null", 403),
    ],
)
async def test_hosts_and_origins(service, header, value, status):
    async with running_gateway(service.address, **ALLOWED) as gateway:
        assert (await gateway.post(rpc("ping"), headers={header: value})).status == status


@pytest.mark.parametrize(("method", "path"), ROUTES)
async def test_every_route_refuses_and_names_the_setting(service, method, path):
    async with running_gateway(service.address, mcp_auth_token="s3cret") as gateway:
        for headers, status, setting in [
            ({"Host": "other.test"}, 421, "MCP_ALLOWED_HOSTS"),
            ({"Origin": "https://other.test"}, 403, "MCP_ALLOWED_ORIGINS"),
            ({"Authorization": "Bearer неверный"}, 401, "MCP_AUTH_TOKEN"),
            ({}, 401, "MCP_AUTH_TOKEN"),
        ]:
            async with gateway.http.request(method, path, headers=headers) as response:
                assert response.status == status
                assert setting in await response.text()
                assert ("WWW-Authenticate" in response.headers) == (status == 401)


@pytest.mark.parametrize("transport", ["mcp", "sse"])
async def test_the_token_lets_a_client_in_and_goes_no_further(service, transport):
    async with running_gateway(service.address, mcp_auth_token="s3cret") as gateway:
        headers = {"Authorization": "Bearer s3cret"}
        assert not (
            await gateway.call("confluence_health", transport=transport, headers=headers)
        ).is_error
    assert "s3cret" not in str(service.calls[0].metadata)


async def test_only_an_allowed_origin_gets_cors_headers(service):
    origin = "https://chat.example.test"
    asked = {"Origin": origin, "Access-Control-Request-Headers": "authorization,mcp-method"}
    async with running_gateway(service.address, mcp_auth_token="s3cret", **ALLOWED) as gateway:
        allowed = await gateway.http.options("/mcp", headers=asked)
        other = await gateway.http.options("/mcp", headers={"Origin": "https://other.test"})
        stream = await gateway.http.get(
            "/sse", headers={"Origin": origin, "Authorization": "Bearer s3cret"}
        )
        stream.close()
    assert allowed.status == 204
    assert allowed.headers["Access-Control-Allow-Headers"] == "authorization, mcp-method"
    assert [
        each.headers.get("Access-Control-Allow-Origin") for each in (allowed, stream, other)
    ] == [
        origin,
        origin,
        None,
    ]


async def test_a_header_that_http_cannot_parse_stays_out_of_the_log(gateway, caplog):
    reader, writer = await asyncio.open_connection("127.0.0.1", URL(gateway.url).port)
    writer.write(b"POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization : Bearer s3cret\r\n\r\n")
    assert b" 400 " in await reader.readline()
    writer.close()
    assert "s3cret" not in caplog.text


@pytest.mark.parametrize("transport", ["mcp", "sse"])
@pytest.mark.parametrize(
    ("settings", "other_header", "forwarded"),
    [
        (OWN_RIGHTS, {}, "Bearer anna"),
        (OWN_RIGHTS, {"X-Confluence-Authorization": "Bearer boris"}, "Bearer boris"),
        (OWN_RIGHTS | {"mcp_auth_token": "anna"}, {}, None),
        ({}, {}, None),
    ],
)
async def test_when_plain_authorization_is_a_personal_token(
    service, transport, settings, other_header, forwarded
):
    async with running_gateway(service.address, **settings) as gateway:
        headers = {"Authorization": "Bearer anna"} | other_header
        await gateway.call("confluence_health", transport=transport, headers=headers)
    assert service.calls[0].metadata.get("x-confluence-authorization") == forwarded

"""A gateway on a loopback port, and clients for it."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import dataclass

import aiohttp
import httpx2
from mcp import Client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from gateway.process import bind
from gateway.settings import GatewaySettings
from gateway.web.app import serve_http

HTTP_TRANSPORTS = ["mcp", "mcp-handshake", "sse"]


@dataclass
class Gateway:
    url: str
    http: aiohttp.ClientSession
    # Only a gateway in this process has these.
    stop: asyncio.Event | None = None
    serving: asyncio.Task | None = None

    @asynccontextmanager
    async def client(self, transport="mcp", headers=None):
        # The default of 5 s is too short for a busy machine. pytest-timeout ends a test that hangs.
        options = {"headers": headers, "timeout": None}
        async with httpx2.AsyncClient(**options, trust_env=False, verify=False) as http:
            if transport == "sse":
                connection = sse_client(f"{self.url}/sse", **options, max_sse_event_size=None)
            else:
                connection = streamable_http_client(f"{self.url}/mcp", http_client=http)
            async with Client(
                connection, mode="auto" if transport == "mcp" else "legacy"
            ) as client:
                yield client

    async def call(self, tool, arguments=None, **client_options):
        async with self.client(**client_options) as client:
            return await client.call_tool(tool, arguments)

    async def post(self, message, path="/mcp", **options):
        async with self.http.post(path, json=message, **options) as response:
            await response.read()
            return response

    async def probe(self, path, **options):
        async with self.http.get(path, **options) as response:
            return response.status, await response.json()


@asynccontextmanager
async def running_gateway(address, **settings):
    settings = GatewaySettings(search_service_address=address, **{"mcp_port": 0} | settings)
    with bind(settings) as bound:
        bound.listen()
        url, stop = f"http://127.0.0.1:{bound.getsockname()[1]}", asyncio.Event()
        serving = asyncio.create_task(serve_http(settings, bound, stop))
        try:
            async with aiohttp.ClientSession(url) as http:
                yield Gateway(url, http, stop, serving)
        finally:
            stop.set()
            await serving


@asynccontextmanager
async def gateway_of(process):
    """Clients for a gateway that runs as a process."""
    async with aiohttp.ClientSession(process.url) as http:
        yield Gateway(process.url, http)


def rpc(method, params=None, id=1):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params or {}}


def tool_call(name, id=1, **arguments):
    return rpc("tools/call", {"name": name, "arguments": arguments}, id)


def error_text(result):
    assert result.is_error
    return result.content[0].text

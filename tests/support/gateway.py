"""A gateway on a loopback port, and clients for it."""

import asyncio
import json
import re
import socket
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial

import aiohttp
import httpx2
from mcp import Client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from yarl import URL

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
    async def client(self, transport="mcp", headers=None, auth=None):
        # The default of 5 s is too short for a busy machine. pytest-timeout ends a test that hangs.
        options = {"headers": headers, "auth": auth, "timeout": None}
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


@asynccontextmanager
async def stalled_reader(url, message, headers=None):
    """Posts `message` to /mcp and reads nothing. Yields a function that reads on to the end."""
    async with _narrow_connection(url, "POST /mcp", json.dumps(message), headers) as connection:
        yield partial(_read_to_end, connection)


@asynccontextmanager
async def stalled_stream(url, headers=None):
    """Opens /sse and stops reading. Yields the path for its messages; the handshake is yours."""
    async with _narrow_connection(url, "GET /sse", "", headers) as connection:
        received = b""
        while not (endpoint := re.search(rb"data: (\S+)\n", received)):
            received += await asyncio.get_running_loop().sock_recv(connection, 4096)
        yield endpoint[1].decode()


@asynccontextmanager
async def _narrow_connection(url, request_line, body, headers):
    """A small receive buffer, so that the kernel does not read in the client's place."""
    loop, address = asyncio.get_running_loop(), URL(url)
    headers = {
        "Host": address.host,
        "Connection": "close",
        "Content-Type": "application/json",
        "Content-Length": len(body),
        **(headers or {}),
    }
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    with socket.socket() as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        connection.setblocking(False)
        await loop.sock_connect(connection, (address.host, address.port))
        await loop.sock_sendall(connection, f"{request_line} HTTP/1.1\r\n{head}\r\n{body}".encode())
        yield connection


async def _read_to_end(connection):
    received = bytearray()
    with suppress(ConnectionResetError):
        while chunk := await asyncio.get_running_loop().sock_recv(connection, 1 << 16):
            received += chunk
    return bytes(received)

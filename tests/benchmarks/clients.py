"""Light clients, since the load generator shares the machine with what it measures."""

import itertools
import time
from contextlib import asynccontextmanager

import aiohttp
import grpc
import msgspec

from confluence_search.v1.search_service_pb2_grpc import SearchServiceStub
from gateway.tools.catalog import TOOLS
from tests.support.service import CHANNEL_OPTIONS

_PROTOCOL = "2025-06-18"


class ToolError(Exception):
    """The server's own report that a call failed."""


class WrongAnswer(Exception):
    pass


def expect(condition, message):
    if not condition:
        raise WrongAnswer(message)


class Mcp:
    """Streamable HTTP, with replies as JSON or as an event stream."""

    def __init__(self, http, url):
        self._http, self._url = http, url
        self._ids = itertools.count(1)
        self._headers = {
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
        }

    async def initialize(self):
        me = {"name": "benchmark", "version": "1"}
        hello = {"protocolVersion": _PROTOCOL, "capabilities": {}, "clientInfo": me}
        await self._post(id=0, method="initialize", params=hello)
        self._headers["MCP-Protocol-Version"] = _PROTOCOL
        await self._post(method="notifications/initialized")

    async def send(self, tool, **arguments):
        """The reply as it came, not yet decoded."""
        params = {"name": tool, "arguments": arguments}
        return await self._post(id=next(self._ids), method="tools/call", params=params)

    async def call(self, tool, **arguments):
        reply = await self.send(tool, **arguments)
        if not reply.startswith(b"{"):
            reply = reply.rpartition(b"\ndata:")[2].partition(b"\n")[0]
        message = msgspec.json.decode(reply)
        expect("result" in message, f"{tool}: {message.get('error')}")
        content = message["result"]["content"][0]
        if message["result"].get("isError"):
            raise ToolError(content["text"])
        return msgspec.json.decode(content["text"]) if "text" in content else content

    async def _post(self, **message):
        data = msgspec.json.encode({"jsonrpc": "2.0", **message})
        async with self._http.post(self._url, data=data, headers=self._headers) as response:
            if session := response.headers.get("Mcp-Session-Id"):
                self._headers["Mcp-Session-Id"] = session
            return await response.read()


class Grpc:
    """Our tools by their MCP names and arguments, straight to the search service."""

    def __init__(self, stub):
        self._stub = stub

    async def call(self, tool, **arguments):
        tool = TOOLS[tool]
        reply = await getattr(self._stub, tool.rpc)(tool.request(arguments), timeout=120)
        return tool.result.to_json(reply)


@asynccontextmanager
async def mcp_client(url):
    # The peer closes a connection after five idle seconds, and a call sent just then would fail.
    connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=2)
    async with aiohttp.ClientSession(connector=connector, raise_for_status=True) as http:
        client = Mcp(http, f"{url}/mcp")
        await client.initialize()
        yield client


@asynccontextmanager
async def grpc_client(port):
    async with grpc.aio.insecure_channel(f"127.0.0.1:{port}", options=CHANNEL_OPTIONS) as channel:
        yield Grpc(SearchServiceStub(channel))


async def timed(call):
    """Gives the call's result and its milliseconds."""
    started = time.perf_counter()
    result = await call
    return result, (time.perf_counter() - started) * 1000


def ids_of(reply):
    """The ids in a reply of ours, which must be a whole one."""
    expect(not reply.get("warnings"), f"a partial answer: {reply.get('warnings')}")
    return [hit["id"] for hit in reply["results"]]

"""MCP over stdin and stdout."""

import asyncio
import sys
import threading
from contextlib import suppress
from typing import cast

import anyio
from mcp.server.stdio import stdio_server

from gateway.mcp_server import build_server
from gateway.search_client import SearchClient
from gateway.settings import GatewaySettings
from gateway.tool_calls import ToolCalls
from gateway.traffic import Traffic


async def serve_stdio(settings: GatewaySettings, stop: asyncio.Event) -> None:
    """Serves until stdin closes, or until `stop` is set and the calls in flight are answered."""
    traffic = Traffic(settings)
    # The SDK's own reader of stdin cannot be interrupted, so a signal would not end the process.
    writer, lines = anyio.create_memory_object_stream[str](float("inf"))
    loop = asyncio.get_running_loop()

    def read_stdin() -> None:
        # RuntimeError: the loop has closed.
        with (
            suppress(RuntimeError),
            open(sys.stdin.fileno(), encoding="utf-8", errors="replace", closefd=False) as stdin,
        ):
            for line in stdin:
                loop.call_soon_threadsafe(deliver, line)
            loop.call_soon_threadsafe(writer.close)

    def deliver(line: str) -> None:
        with suppress(anyio.ClosedResourceError):
            writer.send_nowait(line)

    async def drain_when_stopped() -> None:
        await stop.wait()
        await traffic.drain()
        writer.close()

    threading.Thread(target=read_stdin, daemon=True).start()
    async with SearchClient(settings) as client, lines, asyncio.TaskGroup() as tasks:
        server = build_server(ToolCalls(client, traffic))
        draining = tasks.create_task(drain_when_stopped())
        async with stdio_server(cast("anyio.AsyncFile[str]", lines)) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
        draining.cancel()

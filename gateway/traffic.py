"""The calls and streams in progress: how many there may be, and how they end at shutdown."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import anyio
import structlog
from prometheus_client import Gauge

from confluence_search.runtime.wire import DRAIN_SECONDS
from gateway.errors import CallFailed
from gateway.settings import GatewaySettings
from gateway.shares import Shares

log = structlog.get_logger()
_CALLS = Gauge("gateway_calls_in_flight", "Tool calls that await their answer.")
_STREAMS = Gauge("gateway_open_streams", "Open event streams.")


class Traffic:
    def __init__(self, settings: GatewaySettings) -> None:
        self.draining = False
        self._call_shares = Shares(settings.mcp_max_calls)
        self._stream_shares = Shares(settings.mcp_max_streams)
        self._calls: set[asyncio.Task[Any]] = set()
        self._streams: set[anyio.CancelScope] = set()
        _CALLS.set_function(lambda: len(self._calls))
        _STREAMS.set_function(lambda: len(self._streams))

    def admit_call(self, client: str) -> None:
        """Counts the current task, which ends only once its transport has taken the answer."""
        self._take(self._call_shares, client, "MCP_MAX_CALLS")
        task = asyncio.current_task()
        assert task
        self._calls.add(task)
        task.add_done_callback(self._calls.discard)
        task.add_done_callback(lambda _: self._call_shares.give_back(client))

    @contextmanager
    def open_stream(self, client: str) -> Iterator[anyio.CancelScope]:
        """Counts a stream. It waits inside the yielded scope, which `drain` cancels."""
        self._take(self._stream_shares, client, "MCP_MAX_STREAMS")
        until_drained = anyio.CancelScope()
        self._streams.add(until_drained)
        try:
            yield until_drained
        finally:
            self._streams.remove(until_drained)
            self._stream_shares.give_back(client)

    async def drain(self) -> None:
        """Admits nothing new, waits for the calls in flight, then ends the streams."""
        self.draining = True
        log.info("gateway draining", calls=len(self._calls))
        if self._calls:
            await asyncio.wait(self._calls, timeout=DRAIN_SECONDS)
        for stream in self._streams:
            stream.cancel()

    def refuse_if_draining(self) -> None:
        if self.draining:
            raise CallFailed("draining", "The gateway is shutting down. Retry shortly.")

    def _take(self, shares: Shares, client: str, setting: str) -> None:
        self.refuse_if_draining()
        if not shares.has_room(client):
            full = shares.used >= shares.limit
            state = (
                "The gateway is at its" if full else "This client has its share of the gateway's"
            )
            raise CallFailed(
                "overloaded", f"{state} limit of {shares.limit} ({setting}). Retry shortly."
            )
        shares.take(client)

"""Bounds the bytes that wait on clients: requests being read, and answers being written."""

import asyncio
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import structlog
from aiohttp import web
from prometheus_client import Counter, Gauge

from gateway.errors import CallFailed
from gateway.shares import Shares

LIMIT_BYTES = 128 << 20
# Large messages leave this much free, so that ordinary calls go on beside them.
RESERVE_BYTES = 16 << 20
_LARGE_BYTES = 256 << 10
# How long a client may take to send its request, or to take one slice of an answer.
STALL_SECONDS = 30.0
# The same, while another client needs the memory.
STALL_SECONDS_WHEN_FULL = 2.0
# How long the next replies wait behind a large one, while memory is short.
CATCH_UP_SECONDS = 0.25

log = structlog.get_logger()
_HELD = Gauge("gateway_held_bytes", "Bytes of requests and answers that wait on clients.")
_DROPPED = Counter("gateway_dropped_readers", "Connections closed because the client stalled.")


class Buffers:
    def __init__(self) -> None:
        self._shares = Shares(LIMIT_BYTES)
        # Since when each has been waiting for its client, the longest wait first.
        self.waiting: dict[Connection, float] = {}
        self._has_plenty = asyncio.Event()
        self._catch_up_until = 0.0
        _HELD.set_function(lambda: self._shares.used)

    @contextmanager
    def connection(self, request: web.Request, client: str) -> Iterator["Connection"]:
        connection = Connection(self, request, client)
        try:
            yield connection
        finally:
            connection.release_all()

    def take(self, client: str, size: int) -> None:
        """Drops stalled clients to make room. Raises CallFailed if that is not enough."""
        # An answer too large to leave the reserve still passes, when little else is held.
        needed = min(size + RESERVE_BYTES * (size > _LARGE_BYTES), LIMIT_BYTES - RESERVE_BYTES)
        while not self._shares.has_room(client, needed):
            longest, since = next(iter(self.waiting.items()), (None, math.inf))
            if not longest or time.monotonic() - since < STALL_SECONDS_WHEN_FULL:
                raise CallFailed(
                    "overloaded",
                    "The gateway's memory is taken by answers that are still being sent. Retry"
                    " shortly, or ask for less.",
                )
            longest.drop()
        self._shares.take(client, size)
        if size > _LARGE_BYTES and self._is_short:
            self._has_plenty.clear()
            self._catch_up_until = time.monotonic() + CATCH_UP_SECONDS

    def give_back(self, client: str, size: int) -> None:
        self._shares.give_back(client, size)
        if not self._is_short:
            self._has_plenty.set()

    async def let_readers_catch_up(self) -> None:
        """Slows a burst of large replies, so that clients who do read wait and are not refused."""
        if (seconds := self._catch_up_until - time.monotonic()) > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._has_plenty.wait(), seconds)

    @property
    def _is_short(self) -> bool:
        return self._shares.used > self._shares.limit / 3


class Connection:
    """One HTTP request or event stream, and the memory that is held for it."""

    def __init__(self, buffers: Buffers, request: web.Request, client: str) -> None:
        self._buffers = buffers
        self._request = request
        self._client = client
        self._held = 0
        self._is_open = True

    def hold(self, size: int) -> None:
        if self._is_open:
            self._buffers.take(self._client, size)
            self._held += size
        if not self._is_open:  # To make room, `take` may have dropped this very connection.
            self.release_all()

    def release(self, size: int) -> None:
        size = min(size, self._held)
        self._held -= size
        self._buffers.give_back(self._client, size)

    def release_all(self) -> None:
        self._is_open = False
        self.release(self._held)

    def drop(self) -> None:
        """aiohttp then cancels the request's handler."""
        log.warning("dropped a stalled client", client=self._client, held_bytes=self._held)
        _DROPPED.inc()
        self._buffers.waiting.pop(self, None)
        self.release_all()
        if self._request.transport:
            self._request.transport.abort()

    @contextmanager
    def waiting_for_client(self) -> Iterator[None]:
        """Goes around each read or write, and drops the connection if that takes too long."""
        self._buffers.waiting[self] = time.monotonic()
        timer = asyncio.get_running_loop().call_later(STALL_SECONDS, self.drop)
        try:
            yield
        finally:
            timer.cancel()
            self._buffers.waiting.pop(self, None)

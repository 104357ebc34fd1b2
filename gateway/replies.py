"""Receives gRPC replies no faster than the gateway can pass them on.

gRPC takes in a unary reply as soon as it is sent, so a burst of large ones would pile up here,
outside every limit. On the wire, a unary reply is a stream of one message, and a stream is taken
in only when it is read. Until then HTTP/2 flow control keeps it in the service, which slows down.
"""

import asyncio
from collections.abc import Awaitable, Callable
from types import SimpleNamespace
from typing import Any, cast

import grpc
from google.protobuf.message import Message

from confluence_search.v1.search_service_pb2_grpc import SearchServiceStub
from gateway.shares import Shares

Pause = Callable[[], Awaitable[None]]

CHANNEL_OPTIONS: list[tuple[str, Any]] = [
    # Otherwise gRPC widens each stream's window until whole replies fit in it.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 256 * 1024),
]
# A stream costs more time than a unary call, so this many calls at once stay unary.
UNARY_CALLS = 8
# Their replies always fit in a stream's window, so streaming them would hold nothing back.
_SMALL_REPLIES = ("SearchContent", "CheckConfluence")
_READS_AT_ONCE = 4
# A replica that hangs in the middle of a reply must not keep the turn.
TURN_SECONDS = 1


class Replies:
    def __init__(self, channel: grpc.aio.Channel, before_reading: Pause | None) -> None:
        self._before_reading = before_reading
        self._unary = SearchServiceStub(channel)
        streams = SimpleNamespace(
            unary_unary=channel.unary_stream, unary_stream=channel.unary_stream
        )
        self.streaming = SearchServiceStub(cast(grpc.aio.Channel, streams))
        self._unary_calls = Shares(UNARY_CALLS)
        self._turns = asyncio.Semaphore(_READS_AT_ONCE)

    async def call(self, rpc: str, request: Message, client: str, **options: Any) -> Message:
        if rpc in _SMALL_REPLIES:
            return cast(Message, await getattr(self._unary, rpc)(request, **options))
        if not self._unary_calls.has_room(client):
            return await self._read_in_turn(getattr(self.streaming, rpc)(request, **options))
        self._unary_calls.take(client)
        try:
            return cast(Message, await getattr(self._unary, rpc)(request, **options))
        finally:
            self._unary_calls.give_back(client)

    async def _read_in_turn(self, call: grpc.aio.UnaryStreamCall[Message, Message]) -> Message:
        async def read() -> Message:
            [reply] = [message async for message in call]
            return reply

        reading = None
        try:
            # The service sends these together with its reply.
            await call.initial_metadata()
            async with self._turns:
                if self._before_reading:
                    await self._before_reading()
                reading = asyncio.create_task(read())
                await asyncio.wait([reading], timeout=TURN_SECONDS)
            return await reading
        finally:
            call.cancel()
            if reading:
                reading.cancel()

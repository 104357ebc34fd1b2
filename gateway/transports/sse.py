"""The SSE transport: answers flow down GET /sse, and messages come up POST /messages/.

The SDK runs the session. Its own SSE framing is not used, because it cannot pass on the stream's
credentials, and it scans each answer for line breaks, which on a large page stalls other callers.
"""

import math
import secrets
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any

import anyio
import mcp.types as types
import msgspec
from aiohttp import web
from anyio.streams.memory import MemoryObjectSendStream
from mcp.server.lowlevel import Server
from mcp.shared.message import ServerMessageMetadata, SessionMessage
from pydantic import ValidationError

from gateway.callers import Caller, SignInAgain
from gateway.exchange import EXCHANGE_KEY, Exchange
from gateway.traffic import Traffic
from gateway.transports.buffers import Buffers, Connection
from gateway.transports.http import CANCELLED, Send, event_stream, read_json_body
from gateway.transports.splice import spliced

_NO_SESSION = "No such session. Open /sse again, and send its messages to the same replica."
# Held for each request until it is answered: about the largest answer that is no tool's result.
_REQUEST_BYTES = 32 * 1024


@dataclass
class _Session:
    inbox: MemoryObjectSendStream[SessionMessage | Exception]
    caller: Caller
    connection: Connection
    # Credentials that came in an OAuth token and that Confluence has refused.
    dead_credentials: str | None = None
    # Both by request id.
    _unanswered: dict[str, Exchange] = field(default_factory=dict)
    _held: Counter[str] = field(default_factory=Counter)

    def begin(self, request_id: str, caller: Caller, size: int) -> Exchange:
        if request_id in self._unanswered:
            raise web.HTTPBadRequest(text="A request with this id has not been answered yet.")
        self.connection.hold(size)
        self._held[request_id] = size
        self._unanswered[request_id] = Exchange(caller, partial(self._hold, request_id))
        return self._unanswered[request_id]

    def forget(self, request_id: str) -> None:
        self._unanswered.pop(request_id, None)
        self.connection.release(self._held.pop(request_id, 0))

    async def answer(self, message: types.JSONRPCMessage, send: Send) -> None:
        data = msgspec.json.encode(message.model_dump(by_alias=True, exclude_unset=True))
        if not isinstance(message, types.JSONRPCResponse | types.JSONRPCError):
            return await send(_event([data]))
        request_id = str(message.id)
        if not (exchange := self._unanswered.pop(request_id, None)):
            return None  # It was cancelled.
        if exchange.must_sign_in_again:
            self.dead_credentials = exchange.caller.credentials
        held = self._held.pop(request_id)
        result = exchange.take_result()
        await send(_event([data] if result is None else spliced(data, result)))
        return self.connection.release(held)

    def _hold(self, request_id: str, size: int) -> None:
        if request_id in self._unanswered:
            self.connection.hold(size)
            self._held[request_id] += size


class SseTransport:
    def __init__(self, server: Server[Any], traffic: Traffic, buffers: Buffers) -> None:
        self._server = server
        self._traffic = traffic
        self._buffers = buffers
        self._sessions: dict[str, _Session] = {}

    async def get(self, request: web.Request, caller: Caller) -> web.StreamResponse:
        response = web.StreamResponse()
        session_id = secrets.token_hex(16)
        own = caller.told_apart_by(session_id)
        inbox, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
        # Answers queue here, so a client that reads slowly holds memory, but no slot for calls.
        outgoing, outbox = anyio.create_memory_object_stream[SessionMessage](math.inf)

        async def run_session() -> None:
            with outgoing, until_drained:
                options = self._server.create_initialization_options()
                await self._server.run(incoming, outgoing, options)

        with (
            inbox,
            incoming,
            outgoing,
            outbox,
            self._traffic.open_stream(caller.client) as until_drained,
            self._buffers.connection(request, own.client) as connection,
        ):
            session = self._sessions[session_id] = _Session(inbox, own, connection)
            try:
                async with (
                    event_stream(request, response, connection) as send,
                    anyio.create_task_group() as tasks,
                ):
                    tasks.start_soon(run_session)
                    endpoint = f"/messages/?session_id={session_id}"
                    await send([f"event: endpoint\ndata: {endpoint}\n\n".encode()])
                    with outbox:
                        async for item in outbox:
                            await session.answer(item.message, send)
            finally:
                del self._sessions[session_id]
        return response

    async def post(self, request: web.Request, caller: Caller) -> web.Response:
        with self._buffers.connection(request, caller.client) as connection:
            body = await read_json_body(request, connection)
        session = self._sessions.get(request.query.get("session_id", ""))
        if session is None or session.caller.signed_in_as != caller.signed_in_as:
            raise web.HTTPNotFound(text=_NO_SESSION)
        if caller.signed_in_as and caller.credentials == session.dead_credentials:
            raise SignInAgain
        try:
            message = types.jsonrpc_message_adapter.validate_json(body, by_name=False)
        except ValidationError:
            raise web.HTTPBadRequest(text="The body must be one JSON-RPC message.") from None
        context = {}
        if isinstance(message, types.JSONRPCRequest):
            caller = session.caller if caller.credentials is None else caller
            size = len(body) + _REQUEST_BYTES
            context[EXCHANGE_KEY] = session.begin(str(message.id), caller, size)
        elif isinstance(message, types.JSONRPCNotification) and message.method == CANCELLED:
            session.forget(str((message.params or {}).get("requestId")))
        try:
            await session.inbox.send(
                SessionMessage(message, ServerMessageMetadata(request_context=context))
            )
        except (anyio.BrokenResourceError, anyio.ClosedResourceError):
            raise web.HTTPNotFound(text=_NO_SESSION) from None
        return web.Response(status=202, text="Accepted")


def _event(data: Iterable[bytes]) -> Iterable[bytes]:
    return chain([b"event: message\ndata: "], data, [b"\n\n"])

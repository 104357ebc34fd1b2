"""Stateless streamable HTTP on /mcp: the SDK's ASGI handler, hosted on aiohttp."""

import secrets
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, cast
from weakref import WeakValueDictionary

import anyio
import mcp.types as types
import msgspec
from aiohttp import web
from mcp.server.lowlevel import Server
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from gateway.callers import Caller, SignInAgain
from gateway.exchange import EXCHANGE_KEY, SLICE_BYTES, Exchange, Result
from gateway.tool_calls import ToolCalls
from gateway.traffic import Traffic
from gateway.transports.buffers import Buffers, Connection
from gateway.transports.http import CANCELLED, ask_asgi, event_stream, read_json_body, write
from gateway.transports.shortcut import answer_directly, plain_tool_call
from gateway.transports.splice import spliced

_INITIALIZE_DEFAULTS = {
    "protocolVersion": types.DEFAULT_NEGOTIATED_VERSION,
    "capabilities": {},
    "clientInfo": {"name": "unknown", "version": "0"},
}


class _Envelope(msgspec.Struct, omit_defaults=True):
    jsonrpc: str = ""
    method: str = ""
    id: int | str | None = None
    params: dict[str, Any] | None = None

    @property
    def client_info(self) -> object:
        """From revision 2026-07-28, a client has no session and names itself in each request."""
        meta = (self.params or {}).get("_meta")
        return meta.get(types.CLIENT_INFO_META_KEY) if isinstance(meta, dict) else None


class StreamableTransport:
    """Nothing outlives a request, so any replica can serve any call.

    A client that shakes hands still gets a session id, which is never checked. It only tells whose
    call a `notifications/cancelled` means, since all clients number their requests alike.
    """

    def __init__(
        self, server: Server[Any], calls: ToolCalls, traffic: Traffic, buffers: Buffers
    ) -> None:
        self._manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
        self._calls = calls
        self._traffic = traffic
        self._buffers = buffers
        self._cancellable = WeakValueDictionary[tuple[str, str], anyio.CancelScope]()

    async def lifetime(self, app: web.Application) -> AsyncIterator[None]:
        async with self._manager.run():
            yield

    async def get(self, request: web.Request, caller: Caller) -> web.StreamResponse:
        """The server never speaks first, so this stream has only heartbeats."""
        response = web.StreamResponse()
        with (
            self._traffic.open_stream(caller.client) as until_drained,
            self._buffers.connection(request, caller.client) as connection,
        ):
            async with event_stream(request, response, connection) as send:
                await send([b": heartbeat\n\n"])
                with until_drained:
                    await anyio.sleep_forever()
        return response

    async def post(self, request: web.Request, caller: Caller) -> web.StreamResponse:
        with self._buffers.connection(request, caller.client) as connection:
            body = await read_json_body(request, connection)
            message = _peek(body)
            if message.method == "initialize":
                return await self._initialize(request, message)
            exchange = Exchange(caller.told_apart_by(message.client_info), connection.hold)
            response = await self._answer(request, body, message, exchange)
            if exchange.must_sign_in_again:
                raise SignInAgain
            if result := exchange.take_result():
                return await _with_result(request, response, result, connection)
            return response

    async def _initialize(self, request: web.Request, message: _Envelope) -> web.Response:
        """A check by hand sends empty params, which the SDK would reject."""
        message.params = _INITIALIZE_DEFAULTS | (message.params or {})
        body = msgspec.json.encode(message)
        response = await ask_asgi(self._manager.handle_request, request, body)
        response.headers[MCP_SESSION_ID_HEADER] = secrets.token_hex(16)
        return response

    async def _answer(
        self, request: web.Request, body: bytes, message: _Envelope, exchange: Exchange
    ) -> web.Response:
        """aiohttp cancels this when the client disconnects, and that cancels the tool call."""
        scope = anyio.CancelScope()
        session_id = request.headers.get(MCP_SESSION_ID_HEADER)
        if message.method == "tools/call":
            # An HTTP refusal, unlike a tool error, lets a proxy try another replica.
            self._traffic.refuse_if_draining()
            if session_id:
                self._cancellable[session_id, str(message.id)] = scope
        elif message.method == CANCELLED and session_id and message.params:
            call = self._cancellable.get((session_id, str(message.params.get("requestId"))))
            if call:
                call.cancel()
        with scope:
            if plain := plain_tool_call(request, body):
                return await answer_directly(plain, self._calls, exchange)
            extra = {EXCHANGE_KEY: exchange}
            return await ask_asgi(self._manager.handle_request, request, body, extra)
        error = {"code": -32800, "message": "Request cancelled"}
        return web.json_response({"jsonrpc": "2.0", "id": message.id, "error": error})


async def _with_result(
    request: web.Request, answer: web.Response, result: Result, connection: Connection
) -> web.StreamResponse:
    pieces = spliced(cast(bytes, answer.body), result)
    response = web.StreamResponse(headers={"Content-Type": "application/json"})
    if result.size <= SLICE_BYTES:
        whole = b"".join(pieces)
        response.content_length, pieces = len(whole), iter([whole])
    with suppress(ConnectionError):
        await response.prepare(request)
        await write(response, pieces, connection)
    return response


def _peek(body: bytes) -> _Envelope:
    """What is malformed is left for the SDK to refuse."""
    try:
        return msgspec.json.decode(body, type=_Envelope)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return _Envelope()

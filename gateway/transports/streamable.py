"""Stateless streamable HTTP on /mcp: the SDK's ASGI handler, hosted on aiohttp."""

import secrets
from collections.abc import AsyncIterator, MutableMapping
from typing import Any
from weakref import WeakValueDictionary

import anyio
import msgspec
from aiohttp import web
from mcp import types
from mcp.server import Server
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from confluence_search.runtime.wire import CALLER_CREDENTIALS_KEY
from gateway.mcp_server import DEFERRED_RESULT_KEY
from gateway.traffic import Traffic
from gateway.transports.http import caller_credentials, event_stream, read_body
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


class StreamableTransport:
    """Nothing outlives a request, so any replica can serve any call.

    A client that shakes hands still gets a session id, which is never checked. It only tells whose
    call a `notifications/cancelled` means, since all clients number their requests alike.
    """

    def __init__(self, server: Server[Any], traffic: Traffic) -> None:
        self._manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
        self._traffic = traffic
        self._cancellable = WeakValueDictionary[tuple[str, str], anyio.CancelScope]()

    async def lifetime(self, app: web.Application) -> AsyncIterator[None]:
        async with self._manager.run():
            yield

    async def get(self, request: web.Request) -> web.StreamResponse:
        """The server never speaks first, so this stream has only heartbeats."""
        response = web.StreamResponse()
        with self._traffic.open_stream() as until_drained:
            async with event_stream(request, response) as send:
                await send(b": heartbeat\n\n")
                with until_drained:
                    await anyio.sleep_forever()
        return response

    async def post(self, request: web.Request) -> web.Response:
        body = await read_body(request)
        message = _peek(body)
        if message.method == "initialize":
            return await self._initialize(request, message)
        scope = anyio.CancelScope()
        session_id = request.headers.get(MCP_SESSION_ID_HEADER)
        if message.method == "tools/call":
            # An HTTP refusal, unlike a tool error, lets a proxy try another replica.
            self._traffic.refuse_if_draining()
            if session_id:
                self._cancellable[session_id, str(message.id)] = scope
        elif message.method == "notifications/cancelled" and session_id and message.params:
            call = self._cancellable.get((session_id, str(message.params.get("requestId"))))
            if call:
                call.cancel()
        with scope:
            return await self._ask_sdk(request, body)
        error = {"code": -32800, "message": "Request cancelled"}
        return web.json_response({"jsonrpc": "2.0", "id": message.id, "error": error})

    async def _initialize(self, request: web.Request, message: _Envelope) -> web.Response:
        """A check by hand sends empty params, which the SDK would reject."""
        message.params = _INITIALIZE_DEFAULTS | (message.params or {})
        response = await self._ask_sdk(request, msgspec.json.encode(message))
        response.headers[MCP_SESSION_ID_HEADER] = secrets.token_hex(16)
        return response

    async def _ask_sdk(self, request: web.Request, body: bytes) -> web.Response:
        """aiohttp cancels this when the client disconnects, and that cancels the tool call."""
        headers = [(name.lower(), value) for name, value in request.raw_headers]
        if "Accept" not in request.headers:
            headers.append((b"accept", b"*/*"))
        deferred: list[bytes] = []
        scope = {
            "type": "http",
            "method": "POST",
            "headers": headers,
            CALLER_CREDENTIALS_KEY: caller_credentials(request),
            DEFERRED_RESULT_KEY: deferred,
        }
        unread = [{"type": "http.request", "body": body}]
        sent: dict[str, Any] = {}

        async def receive() -> dict[str, Any]:
            if not unread:
                await anyio.sleep_forever()
            return unread.pop()

        # In JSON mode there are two messages: the status with the headers, then the whole body.
        async def send(message: MutableMapping[str, Any]) -> None:
            sent.update(message)

        await self._manager.handle_request(scope, receive, send)
        if deferred:
            answer = spliced(sent["body"], deferred.pop())
            return web.Response(body=answer, content_type="application/json")
        return web.Response(
            status=sent["status"],
            headers={name.decode(): value.decode() for name, value in sent["headers"]},
            body=sent["body"],
        )


def _peek(body: bytes) -> _Envelope:
    """What is malformed is left for the SDK to refuse."""
    try:
        return msgspec.json.decode(body, type=_Envelope)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return _Envelope()

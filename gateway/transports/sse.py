"""The SSE transport: answers flow down GET /sse, and messages come up POST /messages/.

The SDK runs the session. Its own SSE framing is not used, because it cannot pass on the stream's
credentials, and it scans each answer for line breaks, which on a large page stalls other callers.
"""

import secrets
from dataclasses import dataclass
from typing import Any

import anyio
import msgspec
from aiohttp import web
from anyio.streams.memory import MemoryObjectSendStream
from mcp import types
from mcp.server import Server
from mcp.shared.message import ServerMessageMetadata, SessionMessage
from pydantic import ValidationError

from confluence_search.runtime.wire import CALLER_CREDENTIALS_KEY
from gateway.traffic import Traffic
from gateway.transports.http import caller_credentials, event_stream, read_body

_NO_SESSION = "No such session. Open /sse again, and send its messages to the same replica."


@dataclass(frozen=True)
class _Session:
    inbox: MemoryObjectSendStream[SessionMessage | Exception]
    credentials: str | None


class SseTransport:
    def __init__(self, server: Server[Any], traffic: Traffic) -> None:
        self._server = server
        self._traffic = traffic
        self._sessions: dict[str, _Session] = {}

    async def get(self, request: web.Request) -> web.StreamResponse:
        response = web.StreamResponse()
        session_id = secrets.token_hex(16)
        inbox, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
        outgoing, outbox = anyio.create_memory_object_stream[SessionMessage]()

        async def run_session() -> None:
            with outgoing, until_drained:
                options = self._server.create_initialization_options()
                await self._server.run(incoming, outgoing, options)

        with inbox, incoming, outgoing, outbox, self._traffic.open_stream() as until_drained:
            self._sessions[session_id] = _Session(inbox, caller_credentials(request))
            try:
                async with event_stream(request, response) as send, anyio.create_task_group() as tg:
                    tg.start_soon(run_session)
                    endpoint = f"/messages/?session_id={session_id}"
                    await send(f"event: endpoint\ndata: {endpoint}\n\n".encode())
                    with outbox:
                        async for item in outbox:
                            data = item.message.model_dump(by_alias=True, exclude_unset=True)
                            await send(b"event: message\ndata: %b\n\n" % msgspec.json.encode(data))
            finally:
                del self._sessions[session_id]
        return response

    async def post(self, request: web.Request) -> web.Response:
        body = await read_body(request)
        session = self._sessions.get(request.query.get("session_id", ""))
        if session is None:
            raise web.HTTPNotFound(text=_NO_SESSION)
        try:
            message = types.jsonrpc_message_adapter.validate_json(body, by_name=False)
        except ValidationError:
            raise web.HTTPBadRequest(text="The body must be one JSON-RPC message.") from None
        own = caller_credentials(request)
        caller = {CALLER_CREDENTIALS_KEY: session.credentials if own is None else own}
        try:
            await session.inbox.send(
                SessionMessage(message, ServerMessageMetadata(request_context=caller))
            )
        except (anyio.BrokenResourceError, anyio.ClosedResourceError):
            raise web.HTTPNotFound(text=_NO_SESSION) from None
        return web.Response(status=202, text="Accepted")

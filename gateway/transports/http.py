"""What the HTTP routes share: reading a body, calling the SDK's handlers, and writing in pieces."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any

from aiohttp import web
from starlette.types import ASGIApp, Message

from confluence_search.runtime.wire import MAX_REQUEST_BYTES
from gateway.transports.buffers import Connection

CANCELLED = "notifications/cancelled"
HEARTBEAT_SECONDS = 15.0
# Smaller pieces are joined before they are written.
_WRITE_BYTES = 64 * 1024
_STREAM_HEADERS = {
    "Content-Type": "text/event-stream",
    "Cache-Control": "no-cache, no-transform",
    "X-Accel-Buffering": "no",
}

Send = Callable[[Iterable[bytes]], Awaitable[None]]


async def read_json_body(request: web.Request, connection: Connection) -> bytes:
    if request.content_type != "application/json":
        raise web.HTTPUnsupportedMediaType(text="Send Content-Type: application/json.")
    return await read_body(request, connection)


async def read_body(request: web.Request, connection: Connection) -> bytes:
    """A body of undeclared length is held to the same limit by the application."""
    declared = request.content_length or 0
    if declared > MAX_REQUEST_BYTES:
        raise web.HTTPRequestEntityTooLarge(MAX_REQUEST_BYTES, declared)
    size_is_unknown = (
        "Transfer-Encoding" in request.headers or "Content-Encoding" in request.headers
    )
    expected = MAX_REQUEST_BYTES if size_is_unknown else declared
    connection.hold(expected)
    try:
        with connection.waiting_for_client():
            body = await request.read()
    except web.RequestPayloadError:
        raise web.HTTPBadRequest(text="The request's body could not be decoded.") from None
    connection.release(expected - len(body))
    return body


async def ask_asgi(
    app: ASGIApp, request: web.Request, body: bytes, extra: Mapping[str, Any] | None = None
) -> web.Response:
    """Runs a handler of the SDK that answers in one piece. `extra` goes into its scope."""
    headers = [(name.lower(), value) for name, value in request.raw_headers]
    if "Accept" not in request.headers:
        headers.append((b"accept", b"*/*"))
    scope = {
        "type": "http",
        "method": request.method,
        "query_string": request.rel_url.raw_query_string.encode(errors="replace"),
        "headers": headers,
        **(extra or {}),
    }
    unread = [{"type": "http.request", "body": body}]
    sent: dict[str, Any] = {}

    async def receive() -> Message:
        if not unread:
            await asyncio.Future()
        return unread.pop()

    # There are two messages: the status with the headers, then the whole body.
    async def send(message: Message) -> None:
        sent.update(message)

    await app(scope, receive, send)
    return web.Response(
        status=sent["status"],
        headers={name.decode(): value.decode("latin-1") for name, value in sent["headers"]},
        body=sent["body"],
    )


async def write(
    response: web.StreamResponse, pieces: Iterable[bytes], connection: Connection
) -> None:
    """Lets other callers have a turn between large pieces."""
    unsent = b""
    for piece in pieces:
        if len(unsent) >= _WRITE_BYTES:
            with connection.waiting_for_client():
                await response.write(unsent)
            unsent = b""
            await asyncio.sleep(0)
        unsent += piece
    with connection.waiting_for_client():
        await response.write(unsent)


@asynccontextmanager
async def event_stream(
    request: web.Request, response: web.StreamResponse, connection: Connection
) -> AsyncIterator[Send]:
    """Yields a function that sends one event. The block ends early if the client goes away."""
    one_event_at_a_time = asyncio.Lock()

    async def send(event: Iterable[bytes]) -> None:
        async with one_event_at_a_time:
            await write(response, event, connection)

    async def beat() -> None:
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            await send([b": heartbeat\n\n"])

    response.headers.update(_STREAM_HEADERS)
    try:
        with suppress(ConnectionError):
            await response.prepare(request)
        async with asyncio.TaskGroup() as tasks:
            heartbeat = tasks.create_task(beat())
            yield send
            heartbeat.cancel()
    except* ConnectionError:
        if request.transport:
            request.transport.abort()

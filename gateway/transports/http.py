"""What both HTTP transports need: the request's body and credentials, and an event stream."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from aiohttp import web

from confluence_search.runtime.wire import CALLER_CREDENTIALS_KEY, MAX_REQUEST_BYTES

HEARTBEAT_SECONDS = 15.0
# How long a client may take to send its request, or to take one event.
SLOW_CLIENT_SECONDS = 60
_STREAM_HEADERS = {
    "Content-Type": "text/event-stream",
    "Cache-Control": "no-cache, no-transform",
    "X-Accel-Buffering": "no",
}


def caller_credentials(request: web.Request) -> str | None:
    """None only if the header is absent. An empty or repeated one fails the call later."""
    values = request.headers.getall(CALLER_CREDENTIALS_KEY, [])
    return ", ".join(values) if values else None


async def read_body(request: web.Request) -> bytes:
    """A body of undeclared length is held to the same limit by the application."""
    if (request.content_length or 0) > MAX_REQUEST_BYTES:
        raise web.HTTPRequestEntityTooLarge(MAX_REQUEST_BYTES, request.content_length or 0)
    if request.content_type != "application/json":
        raise web.HTTPUnsupportedMediaType(text="Send Content-Type: application/json.")
    try:
        async with asyncio.timeout(SLOW_CLIENT_SECONDS):
            return await request.read()
    except TimeoutError:
        raise web.HTTPRequestTimeout(text="The request's body did not arrive in time.") from None
    except web.RequestPayloadError:
        raise web.HTTPBadRequest(text="The request's body could not be decoded.") from None


@asynccontextmanager
async def event_stream(
    request: web.Request, response: web.StreamResponse
) -> AsyncIterator[Callable[[bytes], Awaitable[None]]]:
    """Yields a function that sends bytes. The block ends early if the client stops reading."""

    async def send(event: bytes) -> None:
        async with asyncio.timeout(SLOW_CLIENT_SECONDS):
            await response.write(event)

    async def beat() -> None:
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            await send(b": heartbeat\n\n")

    response.headers.update(_STREAM_HEADERS)
    try:
        with suppress(ConnectionError):
            await response.prepare(request)
        async with asyncio.TaskGroup() as tasks:
            heartbeat = tasks.create_task(beat())
            yield send
            heartbeat.cancel()
    except* (ConnectionError, TimeoutError):
        if request.transport:
            request.transport.abort()

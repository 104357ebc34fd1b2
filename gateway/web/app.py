"""The routes, and the listener's life from the first connection to the drain."""

import asyncio
import logging
import socket

import structlog
from aiohttp import web
from aiohttp.http import HttpProcessingError

from confluence_search.runtime.wire import MAX_REQUEST_BYTES
from gateway.mcp_server import build_server
from gateway.process import cannot_listen
from gateway.search_client import SearchClient
from gateway.settings import GatewaySettings, local_address
from gateway.tool_calls import ToolCalls
from gateway.traffic import Traffic
from gateway.transports.buffers import Buffers
from gateway.transports.sse import SseTransport
from gateway.transports.streamable import StreamableTransport
from gateway.web.guard import Guard, McpHandler
from gateway.web.probes import Probes

log = structlog.get_logger()
# After the drain, how long the last answers may take to reach their clients.
_FLUSH_SECONDS = 2
# A sealed Cloud token, or the cookies of a sign-in, can outgrow aiohttp's default of 8 KB.
_HEADER_BYTES = 16 * 1024


async def serve_http(settings: GatewaySettings, bound: socket.socket, stop: asyncio.Event) -> None:
    """Listens on the socket until `stop` is set and the calls in flight are answered."""
    logging.getLogger("aiohttp.server").addFilter(_is_not_about_malformed_http)
    traffic, buffers = Traffic(settings), Buffers()
    async with SearchClient(settings, buffers.let_readers_catch_up) as client:
        runner = web.AppRunner(
            _build_app(settings, client, traffic, buffers),
            handler_cancellation=True,
            access_log=None,
            max_line_size=_HEADER_BYTES,
            max_field_size=_HEADER_BYTES,
            shutdown_timeout=_FLUSH_SECONDS,
        )
        await runner.setup()
        try:
            try:
                await web.SockSite(runner, bound, backlog=1024).start()
            except OSError as error:  # Until now, another process could still take the port.
                raise cannot_listen(settings, error) from None
            url = f"http://{local_address(settings.mcp_host, bound.getsockname()[1])}"
            log.info(
                "gateway listening", mcp=f"{url}/mcp", sse=f"{url}/sse", health=f"{url}/health"
            )
            await stop.wait()
            await traffic.drain()
        finally:
            await runner.cleanup()


def _build_app(
    settings: GatewaySettings, client: SearchClient, traffic: Traffic, buffers: Buffers
) -> web.Application:
    app = web.Application(client_max_size=MAX_REQUEST_BYTES)
    calls = ToolCalls(client, traffic, settings.require_caller_credentials)
    server = build_server(calls)
    streamable = StreamableTransport(server, calls, traffic, buffers)
    sse = SseTransport(server, traffic, buffers)
    oauth = None
    if settings.mcp_public_url:
        from gateway.oauth.server import OAuthServer

        oauth = OAuthServer(settings, client, traffic, buffers)
        oauth.add_routes(app.router)
    guard = Guard(settings, oauth)
    probes = Probes(client, traffic, guard)

    app.cleanup_ctx.append(streamable.lifetime)
    app.on_response_prepare.append(guard.add_cors_headers)
    mcp_routes: dict[str, dict[str, McpHandler]] = {
        "/mcp": {"GET": streamable.get, "POST": streamable.post},
        "/sse": {"GET": sse.get},
        "/messages": {"POST": sse.post},
    }
    for path, handlers in mcp_routes.items():
        for resource in map(app.router.add_resource, (path, f"{path}/")):
            resource.add_route("OPTIONS", guard.preflight)
            for method, handler in handlers.items():
                resource.add_route(method, guard.protect(handler))
    app.router.add_get("/health", probes.health)
    app.router.add_get("/livez", probes.livez)
    app.router.add_get("/readyz", probes.readyz)
    app.router.add_get("/metrics", probes.metrics)
    return app


def _is_not_about_malformed_http(record: logging.LogRecord) -> bool:
    """aiohttp would log the offending line, which may be a header with a secret."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))

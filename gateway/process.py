"""What a serving process needs from the operating system: its port, its limits and signals."""

import asyncio
import signal
import socket
import sys
from collections.abc import Awaitable, Callable

from confluence_search.runtime.memory import settle_after_start_up
from confluence_search.runtime.settings import SettingsError
from gateway.local_service import LocalService
from gateway.settings import GatewaySettings

_CHILD_POLL_SECONDS = 0.2
# Above the default limits on calls and streams together, and as much as macOS grants.
_OPEN_FILES = 10_240


def bind(settings: GatewaySettings) -> socket.socket:
    """Takes the port without listening yet, so that a busy one is found before anything starts."""
    settings.refuse_open_listener("MCP_HOST", "MCP_AUTH_TOKEN")
    host, port = settings.mcp_host.strip("[]"), settings.mcp_port
    bound = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        bound.bind((host, port))
    except (OSError, TypeError) as error:
        bound.close()
        raise SettingsError(f"Cannot listen on MCP_HOST={host} MCP_PORT={port}: {error}") from None
    return bound


def run(serve: Callable[[asyncio.Event], Awaitable[None]], child: LocalService | None) -> None:
    """Runs `serve`, and sets its event on SIGTERM, on Ctrl-C or when the child dies."""

    async def main() -> None:
        stop, loop = asyncio.Event(), asyncio.get_running_loop()
        # The loop's own signal handlers do not exist on Windows.
        for number in signal.SIGTERM, signal.SIGINT:
            signal.signal(
                number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(stop.set)
            )

        def watch_child() -> None:
            if child and child.has_exited():
                stop.set()
            elif child:
                loop.call_later(_CHILD_POLL_SECONDS, watch_child)

        watch_child()
        await serve(stop)

    settle_after_start_up()
    asyncio.run(main())
    if child and child.has_exited():
        raise child.exit_error()

"""What a serving process needs from the operating system: its port, its limits and signals."""

import asyncio
import importlib
import os
import socket
import sys
from collections.abc import Awaitable, Callable

from confluence_search.runtime.memory import settle_after_start_up
from confluence_search.runtime.settings import SettingsError
from confluence_search.runtime.signals import on_stop_signal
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
        raise cannot_listen(settings, error) from None
    return bound


def import_http_server() -> None:
    """aiohttp reads the system's certificates on import, for a client that a gateway never uses."""
    before = os.environ.get("SSL_CERT_FILE")
    os.environ["SSL_CERT_FILE"] = os.devnull
    importlib.import_module("aiohttp.web")
    if before is None:
        del os.environ["SSL_CERT_FILE"]
    else:
        os.environ["SSL_CERT_FILE"] = before


def cannot_listen(settings: GatewaySettings, error: Exception) -> SettingsError:
    where = f"MCP_HOST={settings.mcp_host} MCP_PORT={settings.mcp_port}"
    return SettingsError(f"Cannot listen on {where}: {error}")


def run(serve: Callable[[asyncio.Event], Awaitable[None]], child: LocalService | None) -> None:
    """Runs `serve`, and sets its event on SIGTERM, on Ctrl-C or when the child dies."""
    stop, signalled = asyncio.Event(), asyncio.Event()

    def on_signal() -> None:
        signalled.set()
        stop.set()

    async def main() -> None:
        on_stop_signal(on_signal)

        def watch_child() -> None:
            if child and child.has_exited():
                stop.set()
            elif child:
                asyncio.get_running_loop().call_later(_CHILD_POLL_SECONDS, watch_child)

        watch_child()
        await serve(stop)

    settle_after_start_up()
    asyncio.run(main())
    # A service manager signals both processes at once, and the child may well end first.
    if child and child.has_exited() and not signalled.is_set():
        raise child.exit_error()

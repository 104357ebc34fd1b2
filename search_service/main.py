"""The search service as a process."""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import click
import structlog

from confluence_search.runtime.logs import configure_logs
from confluence_search.runtime.memory import settle_after_start_up
from confluence_search.runtime.settings import SettingsError
from confluence_search.runtime.signals import on_stop_signal
from confluence_search.runtime.wire import GIT_COMMIT
from search_service.assembly import assembled
from search_service.rpc.server import listening
from search_service.settings import Settings

log = structlog.get_logger()


@click.command()
@click.option("--demo", is_flag=True, help="Serve the bundled demo wiki instead of a real site.")
@click.option("--doctor", is_flag=True, help="Check the settings against Confluence, and exit.")
@click.option(
    "--supervised",
    is_flag=True,
    help="Print the address once listening, and stop when standard input closes.",
)
def main(demo: bool, doctor: bool, supervised: bool) -> None:
    """Serve confluence_search.v1 over gRPC, with settings from .env or the environment."""
    configure_logs("info")
    try:
        sys.exit(asyncio.run(_run(demo, doctor, supervised)))
    except SettingsError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2)


async def _run(demo: bool, doctor: bool, supervised: bool) -> int:
    async with _demo_settings() if demo else _own_settings(supervised) as settings:
        configure_logs(settings.log_level, queries=settings.log_queries)
        if not doctor:
            settings.refuse_open_listener("GRPC_HOST", "GRPC_AUTH_TOKEN")
        async with assembled(settings) as service:
            if doctor:
                from search_service.doctor import diagnose

                return 0 if await diagnose(service, settings) else 1
            stop = _stop_event(supervised)
            async with listening(service, settings) as address:
                settle_after_start_up()
                log.info("search service is listening", address=address, git_commit=GIT_COMMIT)
                if supervised:
                    click.echo(address)
                await stop.wait()
                log.info("search service is draining")
    return 0


@asynccontextmanager
async def _own_settings(supervised: bool) -> AsyncIterator[Settings]:
    # A supervising gateway has read the same file, and given its warnings.
    yield Settings.load(warn=not supervised)


@asynccontextmanager
async def _demo_settings() -> AsyncIterator[Settings]:
    from search_service.demo import USERS, DemoConfluence, bundled_wiki

    async with DemoConfluence(bundled_wiki()) as site:
        # Whatever is set for a real site must not reach the demo.
        real = (name.upper() for name in Settings.model_fields if name.startswith("confluence_"))
        settings = Settings.load(
            dict.fromkeys(real, "")
            | {"CONFLUENCE_BASE_URL": site.url, "CONFLUENCE_API_TOKEN": USERS["alice"].token},
            warn=False,
        )
        yield settings.model_copy(update={"no_proxy": f"127.0.0.1,{settings.no_proxy}"})


def _stop_event(supervised: bool) -> asyncio.Event:
    stop = asyncio.Event()
    request_stop = on_stop_signal(stop.set)

    def wait_for_end_of_input() -> None:
        while os.read(sys.stdin.fileno(), 1024):
            pass
        request_stop()

    if supervised:
        threading.Thread(target=wait_for_end_of_input, daemon=True).start()
    return stop

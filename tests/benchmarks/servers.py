"""The demo Confluence, our system and mcp-atlassian, each as processes of its own on loopback."""

import subprocess
import sys
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import aiohttp
import click
import psutil

from tests.benchmarks.clients import Mcp, expect, mcp_client
from tests.benchmarks.report import progress
from tests.support.processes import COMMAND, Running, free_port, running, system
from tests.support.service import ALICE

PEER, PEER_VERSION = "mcp-atlassian", "0.23.1"
_PEER_TOOLS = ("search", "get_page", "get_page_children", "get_page_diff", "download_attachment")

peer_option = click.option(
    "--peer",
    "peer_path",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True),
    help=f"An installed {PEER} {PEER_VERSION}. By default uvx installs one.",
)


@dataclass
class Demo:
    running: Running
    port: int
    flavour = "datacenter"

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/confluence"

    async def counts(self):
        """Requests so far, and storage bodies."""
        async with aiohttp.request("GET", f"http://127.0.0.1:{self.port}/_demo/stats") as response:
            stats = await response.json()
        return stats["requests"], stats["bodies"]["storage"]


class GeneratedDemo(Demo):
    async def behave(self, **behaviour):
        """Replaces the whole of the demo's `Behaviour`."""
        await self._control("behave", behaviour)

    async def edit_everything(self):
        """Gives each page a new version, so that nothing cached is of use."""
        await self._control("edit", {})

    async def _control(self, action, fields):
        async with aiohttp.request("POST", f"{self.running.url}/{action}", json=fields) as response:
            response.raise_for_status()


@dataclass
class Server:
    running: Running
    mcp: Mcp
    grpc_port: int | None = None

    def memory(self):
        """Resident megabytes of its processes and their children."""
        total = 0
        for process in self.running.family():
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
        return total / 1e6


def cpu_times(started):
    """CPU milliseconds so far: the first process's own, and all its descendants'."""
    first, *rest = (process.cpu_times() for process in started.family())
    ended = first.children_user + first.children_system
    return 1000 * (first.user + first.system), 1000 * (ended + sum(sum(t[:4]) for t in rest))


@asynccontextmanager
async def generated_demo(markup=()):
    progress("Generating the wiki")
    port, control_port = free_port(), free_port()
    command = [sys.executable, "-m", "tests.benchmarks.wiki", str(port), str(control_port)]
    command += markup
    async with running(command, control_port, pythonpath=Path(__file__).parents[2]) as started:
        yield GeneratedDemo(started, port)


@asynccontextmanager
async def our_server(demo, command=COMMAND, **settings):
    grpc_port = free_port()
    settings |= {"confluence_base_url": demo.url, "confluence_api_token": ALICE.token}
    async with (
        system(command=command, grpc_port=grpc_port, **settings) as started,
        mcp_client(started.url) as client,
    ):
        try:
            yield Server(started, client, grpc_port)
        except Exception as error:
            unusual = [line for line in started.log.splitlines() if '"level": "info"' not in line]
            error.add_note("\n".join(["Our log, without its info lines:", *unusual[-30:]]))
            raise


@asynccontextmanager
async def peer_server(demo, path, tools=_PEER_TOOLS):
    """Set up for speed: one long session, JSON replies, only the tools in use, no update check."""
    port = free_port()
    options = ["--transport=streamable-http", "--host=127.0.0.1", f"--port={port}"]
    async with (
        running(
            [peer_command(path), *options],
            port,
            confluence_url=demo.url,
            confluence_personal_token=ALICE.token,
            allow_global_cred_fallback="true",
            read_only_mode="true",
            enabled_tools=",".join(f"confluence_{tool}" for tool in tools),
            fastmcp_json_response="true",
            fastmcp_check_for_updates="off",
            fastmcp_show_server_banner="false",
        ) as started,
        mcp_client(started.url) as client,
    ):
        yield Server(started, client)


@cache
def peer_command(path):
    """The executable itself, so that uvx's own start-up is not counted against the peer."""
    if path is None:
        where = ["python", "-c", "import sys; print(sys.executable)"]
        python = subprocess.check_output(["uvx", f"--from={PEER}=={PEER_VERSION}", *where])
        path = str(Path(python.decode().strip()).with_name(PEER))
    version = subprocess.check_output([path, "--version"], text=True)
    expect(PEER_VERSION in version.split(), f"{path} is not {PEER_VERSION}: {version}")
    return path

"""The product's own commands as real processes."""

import asyncio
import os
import socket
import sys
import tempfile
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

COMMAND = str(Path(sys.executable).with_name("confluence-mcp"))
SEARCH_SERVICE = (sys.executable, "-m", "search_service")
_INHERITED = ("PATH", "HOME", "LANG", "TMPDIR", "SYSTEMROOT", "SSL_CERT_", "HF_")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def environment(**settings):
    """Only these settings: none of the developer's own, and no proxy."""
    kept = {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}
    return kept | {name.upper(): str(value) for name, value in settings.items()}


@dataclass
class Running:
    process: asyncio.subprocess.Process
    port: int
    log_file: Path

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        return self.log_file.read_text()

    def family(self):
        """The process and all that it started."""
        with suppress(psutil.NoSuchProcess):
            root = psutil.Process(self.process.pid)
            return [root, *root.children(recursive=True)]
        return []


@asynccontextmanager
async def running(command, port, **settings):
    """Runs `command` in an empty folder until it listens on `port`, and kills it afterwards."""
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:  # noqa: ASYNC230
        process = await asyncio.create_subprocess_exec(
            *command, cwd=folder, env=environment(**settings), stdout=log, stderr=log
        )
        started = Running(process, port, Path(folder, "log"))
        try:
            await _until_listening(started)
            yield started
        finally:
            for member in started.family():
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            await process.wait()


def system(*arguments, command=COMMAND, **settings):
    """`confluence-mcp`: the gateway and the search service, on free ports unless given."""
    settings = {"mcp_port": free_port(), "grpc_port": free_port(), **settings}
    return running([command, *arguments], settings["mcp_port"], **settings)


async def _until_listening(started):
    while started.process.returncode is None:
        with suppress(OSError):
            _, writer = await asyncio.open_connection("127.0.0.1", started.port)
            writer.close()
            return
        await asyncio.sleep(0.02)
    raise AssertionError(f"it exited with {started.process.returncode}:\n{started.log}")

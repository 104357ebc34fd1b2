"""The product's own commands as real processes."""

import asyncio
import os
import socket
import sys
import tempfile
from asyncio.subprocess import PIPE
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
        return _family(self.process)


@asynccontextmanager
async def spawned(command, *, output=PIPE, **settings):
    """Starts `command` in an empty folder. Afterwards kills it, with all that it started."""
    with tempfile.TemporaryDirectory() as folder:
        streams = {"stdin": PIPE, "stdout": output, "stderr": output}
        process = await asyncio.create_subprocess_exec(
            *command, cwd=folder, env=environment(**settings), **streams
        )
        try:
            yield process
        finally:
            for member in _family(process):
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            await process.communicate(b"")


async def finish(process):
    """The exit code, stdout and stderr. The pipes close only once any child has ended too."""
    out, err = await asyncio.gather(process.stdout.read(), process.stderr.read())
    return await process.wait(), out.decode(), err.decode()


async def run_to_end(command, **settings):
    async with spawned(command, **settings) as process:
        return await finish(process)


@asynccontextmanager
async def running(command, port, **settings):
    """`spawned`, once it listens on `port`, with its output in a log."""
    with tempfile.NamedTemporaryFile() as log:
        async with spawned(command, output=log, **settings) as process:
            started = Running(process, port, Path(log.name))
            await _until_listening(started)
            yield started


def system(*arguments, command=COMMAND, **settings):
    """`confluence-mcp`: the gateway and the search service, on free ports unless given."""
    settings = {"mcp_port": free_port(), "grpc_port": free_port(), **settings}
    return running([command, *arguments], settings["mcp_port"], **settings)


def _family(process):
    """The process and all that it started. Once it has ended, its id may be another's."""
    if process.returncode is None:
        with suppress(psutil.NoSuchProcess):
            root = psutil.Process(process.pid)
            return [root, *root.children(recursive=True)]
    return []


async def _until_listening(started):
    while started.process.returncode is None:
        with suppress(OSError):
            _, writer = await asyncio.open_connection("127.0.0.1", started.port)
            writer.close()
            return
        await asyncio.sleep(0.02)
    raise AssertionError(f"it exited with {started.process.returncode}:\n{started.log}")

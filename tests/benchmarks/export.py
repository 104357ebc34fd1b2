"""The export beside LlamaIndex's reader, and its memory: `python -m tests.benchmarks.export`."""

import asyncio
import json
import subprocess
import time
from contextlib import suppress

import click
import psutil

from search_service.demo import DemoConfluence, Space, Wiki
from tests.benchmarks import wiki
from tests.benchmarks.clients import expect
from tests.benchmarks.report import progress, table, verdict
from tests.benchmarks.speed import SLOW_SITE
from tests.support.processes import COMMAND, spawned
from tests.support.service import ALICE

READER = "llama-index-readers-confluence==0.8.0"
# The clock starts after the imports. Without max_num_results the reader fails with a TypeError.
_LOAD = """
import json, sys, time
from llama_index.readers.confluence import ConfluenceReader
began = time.perf_counter()
pages = ConfluenceReader(base_url=sys.argv[1], api_token=sys.argv[2], cloud=False).load_data(
    space_key=sys.argv[3], max_num_results=int(sys.argv[4])
)
print(json.dumps([len(pages), time.perf_counter() - began]))
"""
SPACES = {"SLOW": 1000, "SMALL": 2000, "LARGE": 20_000}


def _wiki():
    sizes = [(key, count) for key, count in SPACES.items() for _ in range(count)]
    pages = [wiki.generated_page(10_000 + at, key, 4000) for at, (key, _) in enumerate(sizes)]
    return Wiki([Space(key, key.title()) for key in SPACES], pages)


async def _ours(demo, key):
    """Seconds from starting the command to its end, and the peak MB of all its processes."""
    began, lines, peak = time.perf_counter(), 0, 0
    settings = {"confluence_base_url": demo.url, "confluence_api_token": ALICE.token}
    async with spawned([COMMAND, "export", "--space", key], **settings) as process:
        first = psutil.Process(process.pid)
        while chunk := await process.stdout.read(1 << 18):
            lines += chunk.count(b"\n")
            with suppress(psutil.NoSuchProcess):
                peak = max(
                    peak, sum(one.memory_info().rss for one in [first, *first.children(True)])
                )
        expect((await process.wait(), lines) == (0, SPACES[key]), f"{lines} pages of {key}")
    return time.perf_counter() - began, peak / 1e6


async def _theirs(demo, python):
    arguments = [python, "-c", _LOAD, demo.url, ALICE.token, "SLOW", str(SPACES["SLOW"])]
    count, seconds = json.loads(await asyncio.to_thread(subprocess.check_output, arguments))
    expect(count == SPACES["SLOW"], f"the reader gave {count} pages")
    return seconds


async def _run(python):
    progress("Generating the wiki")
    async with DemoConfluence(_wiki()) as demo:
        sized = [(SPACES[key], *await _ours(demo, key)) for key in ("SMALL", "LARGE")]
        await _ours(demo, "SLOW")  # the demo renders a page slowly the first time
        for name, value in SLOW_SITE.items():
            setattr(demo.behaviour, name, value)
        before = demo.stats["requests"]
        ours, _ = await _ours(demo, "SLOW")
        requests = demo.stats["requests"] - before
        theirs = await _theirs(demo, python)
        their_requests = demo.stats["requests"] - before - requests
    table(
        f"{SPACES['SLOW']:,} pages on the slow site",
        ["Ours, s", "Requests", "ConfluenceReader, s", "Requests", "Ratio", "3 times"],
        [
            [
                f"{ours:.1f}",
                requests,
                f"{theirs:.1f}",
                their_requests,
                f"{theirs / ours:.1f}",
                verdict(theirs >= 3 * ours),
            ]
        ],
    )
    lines = [[f"{count:,}", f"{seconds:.1f}", f"{peak:.0f}"] for count, seconds, peak in sized]
    table("With no delay", ["Pages", "Seconds", "Peak MB, all processes"], lines)


@click.command()
@click.option("--peer", "python", help=f"A Python that has {READER}. By default uvx installs one.")
def main(python):
    """Measure the export command."""
    where = ["uvx", f"--with={READER}", "python", "-c", "import sys; print(sys.executable)"]
    asyncio.run(_run(python or subprocess.check_output(where, text=True).strip()))


if __name__ == "__main__":
    main()

"""The export beside LlamaIndex's reader, and its memory: `python -m tests.benchmarks.export`."""

import asyncio
import json
import subprocess
import time
from contextlib import suppress
from dataclasses import replace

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
KEY = "BIG"
PAGES_ON_SLOW_SITE, PAGES_FOR_MEMORY = 1000, (2000, 20_000)
WANTED_RATIO, MOST_GROWTH = 3, 1.1


def _demo(count):
    """The pages share 200 bodies, since generating each one would take longer than the export."""
    samples = [wiki.generated_page(10_000 + at, KEY, 4000) for at in range(200)]
    pages = [
        replace(samples[at % len(samples)], id=str(10_000 + at), title=f"Page {at}")
        for at in range(count)
    ]
    return DemoConfluence(Wiki([Space(KEY, "Big")], pages))


async def _count_lines(stream):
    lines = 0
    while chunk := await stream.read(1 << 18):
        lines += chunk.count(b"\n")
    return lines


async def _ours(demo, count):
    """Seconds from starting the command to its end, and the peak MB of all its processes."""
    began, peak = time.perf_counter(), 0
    settings = {"confluence_base_url": demo.url, "confluence_api_token": ALICE.token}
    async with spawned([COMMAND, "export", "--space", KEY], **settings) as process:
        first = psutil.Process(process.pid)
        reading = asyncio.create_task(_count_lines(process.stdout))
        while not (await asyncio.wait([reading], timeout=0.25))[0]:
            with suppress(psutil.NoSuchProcess):
                family = [first, *first.children(recursive=True)]
                peak = max(peak, sum(one.memory_info().rss for one in family))
        lines = reading.result()
        expect((await process.wait(), lines) == (0, count), f"{lines} pages of {count}")
    return time.perf_counter() - began, peak / 1e6


async def _theirs(demo, count, python):
    arguments = [python, "-c", _LOAD, demo.url, ALICE.token, KEY, str(count)]
    pages, seconds = json.loads(await asyncio.to_thread(subprocess.check_output, arguments))
    expect(pages == count, f"the reader gave {pages} pages of {count}")
    return seconds


async def _speed(python):
    progress("Exporting from the slow site")
    async with _demo(PAGES_ON_SLOW_SITE) as demo:
        await _ours(demo, PAGES_ON_SLOW_SITE)  # the demo renders a page slowly the first time
        for name, value in SLOW_SITE.items():
            setattr(demo.behaviour, name, value)
        demo.requests.clear()
        ours, _ = await _ours(demo, PAGES_ON_SLOW_SITE)
        our_requests = len(demo.requests)
        theirs = await _theirs(demo, PAGES_ON_SLOW_SITE, python)
        requests = f"{our_requests} / {len(demo.requests) - our_requests}"
    ratio = theirs / ours
    table(
        f"{PAGES_ON_SLOW_SITE:,} pages on the slow site, ours / ConfluenceReader",
        ["Seconds", "Requests", "Times as fast", "Target"],
        [[f"{ours:.1f} / {theirs:.1f}", requests, f"{ratio:.1f}", verdict(ratio >= WANTED_RATIO)]],
    )


async def _memory():
    """Not timed: the demo looks through all its pages for each link that it renders."""
    lines, peaks = [], []
    for count in PAGES_FOR_MEMORY:
        progress(f"Exporting {count:,} pages")
        async with _demo(count) as demo:
            _, peak = await _ours(demo, count)
        peaks.append(peak)
        is_flat = peak <= MOST_GROWTH * peaks[0]
        lines.append([f"{count:,}", f"{peak:.0f}", verdict(is_flat)])
    table("With no delay", ["Pages", "Peak MB, all processes", "Target"], lines)


@click.command()
@click.option("--peer", "python", help=f"A Python that has {READER}. By default uvx installs one.")
def main(python):
    """Measure the export command."""
    where = ["uvx", f"--with={READER}", "python", "-c", "import sys; print(sys.executable)"]
    asyncio.run(_speed(python or subprocess.check_output(where, text=True).strip()))
    asyncio.run(_memory())


if __name__ == "__main__":
    main()

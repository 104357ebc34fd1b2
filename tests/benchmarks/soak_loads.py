"""The soak's heavy loads. Each gives its targets, as (measure, figure, target, whether met)."""

import asyncio
from collections import Counter
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from statistics import median

import aiohttp

from tests.benchmarks import calls, soak_site, wiki
from tests.benchmarks.clients import timed
from tests.benchmarks.report import progress
from tests.benchmarks.soak_cluster import RIGHT, WRONG, outcome
from tests.support.gateway import rpc, stalled_reader, stalled_stream, tool_call

MEMORY_ALLOWED_MB = 1000


def _read_file(number):
    return calls.Call("read_content", {"content_id": str(number)}, [soak_site.FIRST_WORD])


async def _median_ms(caller, some_calls):
    return median([(await timed(call.make(caller)))[1] for call in some_calls])


def _slowdown(name, alone, beside):
    figure = f"{beside / alone:.2f} times ({alone:.0f} to {beside:.0f} ms)"
    return name, figure, "at most 2 times", beside <= 2 * alone


@asynccontextmanager
async def _meanwhile(work):
    running = asyncio.gather(*work, return_exceptions=True)
    try:
        await asyncio.sleep(2)
        yield
    finally:
        running.cancel()
        with suppress(asyncio.CancelledError):
            await running


async def _within_memory(cluster, name, work):
    """Runs `work`, which gives outcomes, and watches the memory of one gateway and one service."""
    task, peak = asyncio.ensure_future(work), [0, 0]
    while not task.done():
        peak = max(peak, cluster.memory(), key=sum)
        await asyncio.wait([task], timeout=0.2)
    for (kind, note), count in Counter(task.result()).most_common(4):
        progress(f"{count} {kind} {note[:150]}")
    counts = Counter(kind for kind, _ in task.result())
    figure = f"{sum(peak):.0f} MB ({peak[1]:.0f} in the gateway)"
    return [
        (f"{name}: memory", figure, "under 1 GB", sum(peak) < MEMORY_ALLOWED_MB),
        (f"{name}: calls", dict(counts), "none wrong", not counts[WRONG]),
    ]


async def slow_site(cluster):
    """40 searches for each service by one caller, and a download that outlasts the timeout."""
    heavy, light, downloader = cluster.callers[0], cluster.callers[4], cluster.callers[8]
    await cluster.behave(latency=0.5)
    download = asyncio.ensure_future(outcome(downloader, _read_file(soak_site.SLOW_FILE)))
    probes = {
        "A read": [calls.read(page) for page in wiki.PAGES[:4]],
        "A search": [calls.search(page) for page in wiki.PAGES[4:8]],
        "A health check": [calls.health()] * 4,
    }
    # The first round fills the caches, so that the other two do the same work.
    for _ in range(2):
        alone = {name: await _median_ms(light, some) for name, some in probes.items()}

    async def search_on(first):
        for page in wiki.PAGES[first::100]:
            await outcome(heavy, calls.search(page))

    async with _meanwhile(map(search_on, range(10, 90))):
        beside = {name: await _median_ms(light, some) for name, some in probes.items()}
    result = await download
    await cluster.behave()
    return [
        *(_slowdown(f"{name} beside 80 searches", alone[name], beside[name]) for name in probes),
        ("38 MiB at 1 MB a second", " ".join(result), RIGHT, result[0] == RIGHT),
    ]


async def conversions(cluster):
    heavy, light = cluster.callers[0], cluster.callers[4]
    tables = list(map(_read_file, soak_site.SMALL_TABLES))
    await cluster.behave(latency=0.05)
    await _median_ms(light, tables[:4])
    alone = await _median_ms(light, tables[4:12])
    async with _meanwhile(outcome(heavy, _read_file(number)) for number in soak_site.LONG_PDFS):
        beside = await _median_ms(light, tables[12:])
    await cluster.behave()
    return [_slowdown("A table beside 40 long PDFs", alone, beside)]


async def large_files(cluster):
    reads = map(outcome, cluster.callers, map(_read_file, soak_site.LARGE_FILES))
    return await _within_memory(cluster, "80 files of 38 MiB", asyncio.gather(*reads))


async def many_bodies(cluster):
    arguments = {"cql": "type = page", "limit": 1000, "expand": "body.view,body.storage"}
    call = calls.Call("search_by_cql", arguments, ['"next_cursor"'])
    searches = asyncio.gather(*(outcome(caller, call) for caller in cluster.callers[:8]))
    return await _within_memory(cluster, "8 CQL searches for 1,000 bodies", searches)


async def stalled_readers(cluster):
    """100 clients and an event stream ask one gateway for a 5 MB page, and read nothing."""
    url = cluster.gateways[0].url
    large = {"name": "get_page_content", "page_id": str(wiki.PAGE_5_MB)}
    me = {"name": "stalled", "version": "1"}
    hello = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": me}

    async def stall():
        async with AsyncExitStack() as stack:
            for number in range(100):
                agent = {"User-Agent": f"stalled/{number}"}
                await stack.enter_async_context(stalled_reader(url, tool_call(**large), agent))
            path = await stack.enter_async_context(stalled_stream(url))
            http = await stack.enter_async_context(aiohttp.ClientSession())
            ready = {"jsonrpc": "2.0", "method": "notifications/initialized"}
            asked = (tool_call(id=number, **large) for number in range(1, 21))
            for message in [rpc("initialize", hello, 0), ready, *asked]:
                (await http.post(url + path, json=message)).release()
            results = []
            for page in wiki.PAGES[:20]:
                await asyncio.sleep(1)
                results.append(await outcome(cluster.callers[0], calls.read(page)))
            return results

    return await _within_memory(cluster, "Reads beside 100 stalled readers", stall())


LOADS = {
    load.__name__: load
    for load in (slow_site, conversions, large_files, many_bodies, stalled_readers)
}

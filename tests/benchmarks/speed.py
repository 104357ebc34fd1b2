"""Speed beside mcp-atlassian, on a generated wiki: `python -m tests.benchmarks.speed`."""

import asyncio
import time
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean

import click

from tests.benchmarks import calls, searches, wiki
from tests.benchmarks.bench import GRPC, OURS, SIDES, Bench, Samples
from tests.benchmarks.clients import expect, grpc_client, timed
from tests.benchmarks.metrics import percentile
from tests.benchmarks.report import progress, table
from tests.benchmarks.servers import (
    PEER,
    cpu_times,
    generated_demo,
    our_server,
    peer_option,
    peer_server,
)
from tests.support.processes import COMMAND, spawned
from tests.support.service import ALICE

CLIENTS = 16
SLOW_SITE = {"latency": 0.12, "storage_body_latency": 0.002, "view_body_latency": 0.015}
# Seconds between small calls. They keep to it however slow the answers are, or a stall would
# hold up only one of them and stay out of the p99.
SMALL_CALL_GAP = 0.025


async def throughput(bench):
    def generated():
        return bench.pages(bench.scaled(240)) + bench.articles(bench.scaled(60))

    def real():
        return list(islice(cycle(wiki.REAL_PAGES), bench.scaled(300)))

    kinds = {
        "Generated pages read": (calls.read, generated, 8),
        "One-request searches": (partial(calls.search, multi_pass=False), generated, 5),
    }
    if bench.has_real_markup:
        kinds["Real pages read"] = (calls.read, real, 8)
    rates, costs = Samples(), Samples()

    async def client(side, queue):
        for call in queue:
            await bench.time(side, call)

    for sides in bench.rounds("throughput"):
        for kind, (build, pick, _) in kinds.items():
            pages = pick()
            for side in sides:
                queue = iter([build(page) for page in pages])
                watched = (bench.peer if side == PEER else bench.ours).running, bench.demo.running
                before = [sum(cpu_times(one)) for one in watched]
                _, took = await timed(
                    asyncio.gather(*(client(side, queue) for _ in range(CLIENTS)))
                )
                rates[side, kind].append(1000 * len(pages) / took)
                for whose, one, start in zip(("server", "demo"), watched, before, strict=True):
                    costs[side, kind, whose].append((sum(cpu_times(one)) - start) / len(pages))
    for kind, (_, _, wanted) in kinds.items():
        ratio = rates.median(OURS, kind) / rates.median(PEER, kind)
        target = f"{wanted} times the peer (is {ratio:.1f})"
        measure = f"{kind} a second, {CLIENTS} clients"
        bench.target(measure, rates.by_side(kind), target, ratio >= wanted)
    lines = [[k, whose, *costs.by_side(k, whose)] for k in kinds for whose in ("server", "demo")]
    table("CPU ms a call under load", ["Call", "Spent by", *SIDES], lines)


async def latency(bench):
    times = Samples()
    await bench.demo.behave(**SLOW_SITE)
    for sides in bench.rounds("latency"):
        for page in bench.russian_pages(bench.scaled(3)):
            for side in sides:
                times[side, "plain"].append(
                    await bench.time(side, calls.search(page, multi_pass=False))
                )
            _, took = await timed(_variants_in_sequence(bench, page))
            times[OURS, "sequence"].append(took)
        for side in (OURS, GRPC):
            for page in bench.russian_pages(bench.scaled(3)):
                for state in ("cold", "warm"):
                    took, *_ = await _default_search(bench, side, calls.search(page), state)
                    times[side, state].append(took)
                await bench.demo.edit_everything()
                before, _ = await bench.demo.counts()
                times[side, "alternatives"].append(await bench.time(side, calls.alternatives(page)))
                times[side, "requests"].append((await bench.demo.counts())[0] - before)
    await bench.demo.behave()
    sequence, plain = times.median(OURS, "sequence"), times.median(OURS, "plain")
    faster, slower = sequence / times.median(OURS, "cold"), times.median(OURS, "warm") / plain
    bench.targets.append(["Slow site: one plain query, ms", *times.by_side("plain"), "", ""])
    target = f"4 times faster than 12 variants in sequence, {sequence:.0f} ms (is {faster:.1f})"
    bench.target("Slow site: cold default search, ms", times.by_side("cold"), target, faster >= 4)
    target = f"under 2 times one plain query (is {slower:.1f})"
    bench.target("Slow site: warm default search, ms", times.by_side("warm"), target, slower < 2)
    ratio = times.median(OURS, "alternatives") / times.median(OURS, "cold")
    requests = max(times[OURS, "requests"])
    target = f"1.25 times a default search (is {ratio:.2f}), 7 requests (is {requests})"
    measure, is_met = "Slow site: cold, three alternatives, ms", ratio <= 1.25 and requests <= 7
    bench.target(measure, times.by_side("alternatives"), target, is_met)


async def _variants_in_sequence(bench, page):
    variants = searches.plain_variants(wiki.question(page))
    expect(len(variants) == searches.MAX_VARIANTS, f"too few variants: {variants}")
    found = [await searches.text_search(bench.ours.mcp, words) for words in variants]
    expect(any(str(page) in ids for ids in found), f"no variant found page {page}")


async def _default_search(bench, side, call, state):
    """Its milliseconds, the gateway's and the service's CPU, and the page bodies that it read."""
    if state == "cold":
        await bench.demo.edit_everything()
    counts, cpu = await bench.demo.counts(), cpu_times(bench.ours.running)
    took = await bench.time(side, call)
    gateway, service = _since(cpu, cpu_times(bench.ours.running))
    requests, bodies = _since(counts, await bench.demo.counts())
    expect(requests, "the search did not ask Confluence")
    expect(bodies >= 10 if state == "cold" else not bodies, f"a {state} search read {bodies} pages")
    return took, gateway, service, bodies


def _since(before, after):
    return [now - then for then, now in zip(before, after, strict=True)]


async def cpu(bench):
    means = Samples()
    columns = ("Wall ms", "Gateway CPU ms", "Search service CPU ms", "Pages read", "CPU ms")
    for _ in bench.rounds("cpu"):
        for side in (OURS, GRPC):
            seen = {"cold": [], "warm": []}
            for page in bench.articles(bench.scaled(40)):
                call = calls.search(page, space_key=wiki.ARTICLE_SPACE)
                for state, figures in seen.items():
                    took, gateway, service, bodies = await _default_search(bench, side, call, state)
                    figures.append((took, gateway, service, bodies, gateway + service))
            # The system counts CPU in ticks of 10 ms, so only a mean over many calls tells.
            for state, figures in seen.items():
                for column, values in zip(columns, zip(*figures, strict=True), strict=True):
                    means[side, state, column].append(fmean(values))
    lines = []
    for state, limit in (("cold", 40), ("warm", 10)):
        measure = f"CPU for a {state} default search over long pages, ms"
        is_met = means.median(OURS, state, "CPU ms") < limit
        bench.target(measure, means.by_side(state, "CPU ms"), f"under {limit}", is_met)
        for side in (OURS, GRPC):
            lines.append([f"{side}, {state}", *(means.cell(side, state, c) for c in columns)])
    table("A default search over long pages", ["", *columns], lines)


async def fairness(bench):
    large_calls = {
        "reading 100 KB": (calls.read(wiki.PAGE_100_KB), SIDES),
        "reading 300 pages of PDF": (calls.read_pdf(wiki.LARGE_PDF), SIDES),
        # The peer would stand still for as long as it takes: see the table of tools.
        "reading 5 MB": (calls.read(wiki.PAGE_5_MB), (OURS, GRPC)),
        "5 MB of HTML": (calls.html(wiki.PAGE_5_MB), (OURS, GRPC)),
    }
    times = Samples()

    async def small_calls(side):
        started = []
        for page in bench.pages(bench.scaled(40)):
            started.append(asyncio.create_task(bench.time(side, calls.cql(page, 1))))
            await asyncio.sleep(SMALL_CALL_GAP)
        return await asyncio.gather(*started)

    async def keep_busy(side, call, until):
        while not until.done():
            await bench.demo.edit_everything()
            if side == OURS:
                # Decoding megabytes here would hold up the small calls' own clock.
                reply = await bench.ours.mcp.send(call.tool, **call.arguments)
                expect(call.expected[0].encode() in reply, f"{call.tool}: {reply[:300]}")
            else:
                await bench.time(side, call)

    # The first large call starts the workers and grows each process's heap.
    for call, _ in large_calls.values():
        await bench.time(OURS, call)
    for sides in bench.rounds("fairness"):
        for side in sides:
            times[side, "alone"] += await small_calls(side)
            for name, (call, able) in large_calls.items():
                if side in able:
                    small = asyncio.create_task(small_calls(side))
                    await keep_busy(side, call, small)
                    times[side, name] += await small
    p99 = Samples()
    p99.update({key: [percentile(values, 99)] for key, values in times.items()})
    bench.targets.append(["A small call alone, p99 ms", *p99.by_side("alone"), "", ""])
    for name in large_calls:
        added = p99.median(OURS, name) - p99.median(OURS, "alone")
        target = f"within 50 of alone (is {added:+.0f})"
        bench.target(f"A small call beside {name}, p99 ms", p99.by_side(name), target, added <= 50)


async def start(bench):
    figures = Samples()
    call = calls.search(wiki.PAGES[1])
    servers = {
        OURS: (partial(our_server, bench.demo), call),
        PEER: (partial(peer_server, bench.demo, bench.peer_path), call.peer),
    }
    for sides in bench.rounds("start"):
        for side in filter(servers.get, sides):
            launch, first_call = servers[side]
            began = time.perf_counter()
            async with launch() as server:
                await first_call.make(server.mcp)
                figures[side, "ms"].append(1000 * (time.perf_counter() - began))
                await asyncio.sleep(1)
                figures[side, "MB"].append(server.memory())
    is_met = figures.median(OURS, "ms") <= figures.median(PEER, "ms")
    bench.target("Start to first answer, ms", figures.by_side("ms"), "at most the peer's", is_met)
    is_met = figures.median(OURS, "MB") < 200
    bench.target("Idle memory after it, MB", figures.by_side("MB"), "under 200", is_met)


def _tool_cases(page, article):
    return {
        "multi_pass=false": calls.search(page, multi_pass=False),
        "default": calls.search(page),
        "default, a 5 MB candidate": calls.search(wiki.PAGE_5_MB),
        "three alternatives": calls.alternatives(page),
        "default, 50 long pages": calls.search(article, 50, space_key=wiki.ARTICLE_SPACE),
        "score_merge=true": calls.search(page, score_merge=True),
        "1 row": calls.cql(page, 1),
        "50 rows": calls.cql(min(page, wiki.PAGES[-50]), 50),
        "2 to 12 KB": calls.read(page),
        "15 to 30 KB": calls.read(article),
        "100 KB": calls.read(wiki.PAGE_100_KB),
        "5 MB (ours gives the first 200,000 characters)": calls.read(wiki.PAGE_5_MB),
        "PDF, 2 pages (the peer only downloads)": calls.read_pdf(wiki.SMALL_PDF),
        "PDF, 300 pages (the peer only downloads)": calls.read_pdf(wiki.LARGE_PDF),
        "HTML, 2 to 12 KB": calls.html(page),
        "HTML, 100 KB": calls.html(wiki.PAGE_100_KB),
        "HTML, 5 MB": calls.html(wiki.PAGE_5_MB),
        "10 children": calls.children(wiki.FEW_CHILDREN),
        "200 children (the peer gives 50)": calls.children(wiki.MANY_CHILDREN),
        "200 children, depth 5": calls.tree(wiki.MANY_CHILDREN),
        "versions": calls.history(page),
        "25 changes": calls.changes(25),
        "1,000 changes": calls.changes(1000),
        f"{len(wiki.SPACES)} spaces": calls.spaces(),
        "": calls.health(),
    }


async def tools(bench):
    """Cold is the first call after every page was edited, and warm is the same call again."""
    times = Samples()
    for sides in bench.rounds("tools"):
        for side in sides:
            cases = _tool_cases(*bench.russian_pages(1), *bench.articles(1))
            for name, call in cases.items():
                await bench.demo.edit_everything()
                for state in ("cold", "warm") if side != PEER or call.peer else ():
                    # A call of seconds is timed once.
                    if max(times[side, name, "cold"], default=0) < 3000:
                        times[side, name, state].append(await bench.time(side, call))
    columns = [(side, state) for side in SIDES for state in ("cold", "warm")]
    lines = [
        [call.tool, name, *(times.cell(side, name, state) for side, state in columns)]
        for name, call in cases.items()
    ]
    table("Every tool, ms", ["Tool", "Input", *(", ".join(column) for column in columns)], lines)


async def commands(bench):
    """Each starts a search service of its own."""
    settings = {"confluence_base_url": bench.demo.url, "confluence_api_token": ALICE.token}
    cases = {
        "--version": ["--version"],
        "search": ["search", wiki.question(wiki.PAGES[1])],
        "export, 11 pages": ["export", "--ancestor", str(wiki.FEW_CHILDREN)],
        "export, 600 long pages": ["export", "--space", wiki.ARTICLE_SPACE],
        "doctor": ["doctor"],
    }
    times = Samples()
    for _ in bench.rounds("commands"):
        for name, arguments in cases.items():
            began = time.perf_counter()
            async with spawned([COMMAND, *arguments], **settings) as process:
                await process.communicate()
            times[name,].append(1000 * (time.perf_counter() - began))
            expect(process.returncode == 0, f"{name} ended with {process.returncode}")
    table("Commands, start to end", ["Command", "ms"], [[name, times.cell(name)] for name in cases])


PARTS = {
    part.__name__: part for part in (throughput, latency, cpu, fairness, start, tools, commands)
}


async def _run(parts, peer_path, rounds, scale, markup):
    async with (
        generated_demo(markup) as demo,
        our_server(demo) as ours,
        peer_server(demo, peer_path) as peer,
        grpc_client(ours.grpc_port) as grpc,
    ):
        bench = Bench(demo, ours, peer, grpc, peer_path, rounds, scale, bool(markup))
        progress("Warming up")
        for page in bench.pages(20):
            for side in SIDES:
                for call in (calls.search(page), calls.read(page), calls.read_pdf(wiki.SMALL_PDF)):
                    await bench.time(side, call)
        for part in parts:
            await PARTS[part](bench)
    if bench.targets:
        table("Targets", ["Measure", *SIDES, "Target", "Result"], bench.targets)


@click.command(context_settings={"show_default": True})
@click.argument("parts", type=click.Choice(list(PARTS)), nargs=-1)
@click.option("--rounds", type=click.IntRange(1), default=3, help="Figures are their medians.")
@click.option("--scale", type=click.FloatRange(0, 4), default=1.0, help="Scales a round's calls.")
@click.option(
    "--markup",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    multiple=True,
    help="A folder with pages as a real Confluence rendered them, as .html files.",
)
@peer_option
def main(parts, rounds, scale, markup, peer_path):
    """Measure speed: the parts named, or all."""
    files = [str(file) for folder in markup for file in sorted(folder.glob("*.html"))]
    asyncio.run(_run(parts or PARTS, peer_path, rounds, scale, files))


if __name__ == "__main__":
    main()

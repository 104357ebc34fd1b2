"""Diffs beside mcp-atlassian, and later portions: `python -m tests.benchmarks.reading`."""

import asyncio
from datetime import UTC, datetime
from random import Random

import click

from search_service.demo import DemoConfluence, Space, Version, Wiki
from tests.benchmarks.bench import OURS, Samples
from tests.benchmarks.clients import expect, timed
from tests.benchmarks.report import progress, table, verdict
from tests.benchmarks.servers import PEER, cpu_times, our_server, peer_option, peer_server
from tests.benchmarks.speed import SLOW_SITE
from tests.support.wikis import attachment, page

DIFFED_KB, LARGE_KB, LATER_PORTIONS = (5, 100, 1000), 5000, 5
# Enough to start every worker process.
WARM_UP_ROUNDS = 2
WORDS = [f"{stem}{number}" for stem in ("alpha", "отпуск", "port") for number in range(300)]


def storage(seed, kilobytes, changed="500"):
    """Sections of prose, a list and a table, with the changed number in the middle."""
    random = Random(seed)

    def text(count):
        return " ".join(random.choices(WORDS, k=count))

    def section(number):
        rows = "".join(f"<tr><td>{text(2)}</td><td>{text(4)}</td></tr>" for _ in range(3))
        return (
            f"<h2>Part {number}</h2><p>{text(30)} <strong>{text(3)}</strong></p><ul><li>{text(8)}"
            f"</li><li>{text(8)}</li></ul><table><tbody><tr><th>Name</th><th>Use</th></tr>{rows}"
            "</tbody></table>"
        )

    sections = [section(number) for number in range(kilobytes)]
    sections.insert(kilobytes // 2, f"<p>The limit is {changed} requests.</p>")
    return "".join(sections)


def edited_page(number, kilobytes):
    before = Version(1, datetime(2026, 1, 1, tzinfo=UTC), storage(number, kilobytes))
    return page(number, storage=storage(number, kilobytes, "750750"), version=2, history=[before])


def large_content(number, kind):
    if kind == "page":
        return page(number, storage=storage(number, LARGE_KB))
    lines = (f"{number},{row},{WORDS[row % len(WORDS)]}\n" for row in range(LARGE_KB * 50))
    data = f"File,Row,Word\n{''.join(lines)}".encode()
    return attachment(number, f"{number}.csv", data, parent="1", media_type="text/csv")


async def diffs(demo, ours, peer, rounds, numbers):
    """Each page is new to both servers. The demo has rendered it once, which is not their work."""
    calls = {
        OURS: lambda id: ours.mcp.call("get_page_history", page_id=id, since="1"),
        PEER: lambda id: peer.mcp.call(
            "confluence_get_page_diff", page_id=id, from_version=1, to_version=2
        ),
    }
    lines = []
    for site, behaviour in (("Slow", SLOW_SITE), ("Instant", dict.fromkeys(SLOW_SITE, 0))):
        for name, seconds in behaviour.items():
            setattr(demo.behaviour, name, seconds)
        for kilobytes in DIFFED_KB:
            progress(f"diffs: {site} site, {kilobytes} KB")
            times = Samples()
            for number in range(-WARM_UP_ROUNDS, rounds):
                demo.put(content := edited_page(next(numbers), kilobytes))
                await ours.mcp.call("read_content", content_id=content.id, version=1)
                for side, call in calls.items():
                    reply, took = await timed(call(content.id))
                    expect("750750" in reply["diff"], f"{side} missed the change: {reply}")
                    times[side,] += [took] if number >= 0 else []
            ratio = times.median(PEER) / times.median(OURS)
            figures = [times.cell(OURS), times.cell(PEER), f"{ratio:.1f}", verdict(ratio >= 2)]
            lines.append([site, kilobytes, *figures])
    table("A diff, ms", ["Site", "KB", OURS, PEER, "Times as fast", "At least 2"], lines)


async def portions(demo, ours, rounds, numbers):
    async def cpu_of(**arguments):
        before = sum(cpu_times(ours.running))
        reply = await ours.mcp.call("read_content", **arguments)
        return reply["next_cursor"], sum(cpu_times(ours.running)) - before

    lines = []
    for kind in ("page", "attachment"):
        progress(f"portions: {kind}")
        costs = Samples()
        for _ in range(rounds):
            demo.put(content := large_content(next(numbers), kind))
            cursor, first = await cpu_of(content_id=content.id)
            costs["first",].append(first)
            for _ in range(LATER_PORTIONS):
                cursor, later = await cpu_of(content_id=content.id, cursor=cursor)
                costs["later",].append(later)
        is_met = costs.median("later") <= costs.median("first") / 5
        lines.append([kind, costs.cell("first"), costs.cell("later"), verdict(is_met)])
    table("CPU ms for a portion of 5 MB", ["Content", "First", "Later", "A fifth"], lines)


async def measure(peer_path, rounds):
    wiki, numbers = Wiki([Space("DOC", "Documents")], [page(1, parent=None)]), iter(range(2, 10**6))
    async with (
        DemoConfluence(wiki, flavour="datacenter") as demo,
        our_server(demo) as ours,
        peer_server(demo, peer_path) as peer,
    ):
        await diffs(demo, ours, peer, rounds, numbers)
        await portions(demo, ours, rounds, numbers)


@click.command(help=__doc__)
@peer_option
@click.option("--rounds", default=5, show_default=True)
def main(peer_path, rounds):
    asyncio.run(measure(peer_path, rounds))


if __name__ == "__main__":
    main()

"""A space's tree beside mcp-atlassian's, by shape: `python -m tests.benchmarks.trees`."""

import asyncio
import json
from random import Random
from statistics import median

import click

from search_service.demo import Content, DemoConfluence, Space, Wiki
from tests.benchmarks.clients import expect, timed
from tests.benchmarks.report import table, verdict
from tests.benchmarks.servers import PEER, our_server, peer_option, peer_server

PAGES = 300
LATENCIES = (0, 0.12)
WANTED_RATIO = 2
# For each page's number, its parent's. The home page is 0.
SHAPES = {
    "13 sections": lambda page: 0 if page <= 13 else 1 + page % 13,
    "4 wide sections": lambda page: 0 if page <= 4 else 1 + page % 4,
    "5 under each page": lambda page: (page - 1) // 5,
    "Random, deep": lambda page: Random(page).randrange(page),
    "Flat": lambda page: 0,
}


def _key(number):
    return f"TREE{number}"


def _wiki():
    contents = []
    for number, parent_of in enumerate(SHAPES.values()):
        first = 100_000_000 + 1000 * number
        for page in range(PAGES):
            parent = str(first + parent_of(page)) if page else None
            title = f"A title of a usual length, number {page}"
            contents.append(Content(str(first + page), "page", _key(number), title, parent=parent))
    return Wiki([Space(_key(number), name) for number, name in enumerate(SHAPES)], contents)


async def _measure(demo, client, tool, **arguments):
    """Milliseconds, requests and characters."""
    demo.requests.clear()
    reply, took = await timed(client.call(tool, **arguments))
    text = json.dumps(reply, separators=(",", ":"))
    expect(text.count('"title"') == PAGES, f"{tool} did not give {PAGES} pages: {text[:300]}")
    return took, len(demo.requests), len(text)


async def _run(peer_path, rounds):
    lines = []
    async with (
        DemoConfluence(_wiki()) as demo,
        our_server(demo) as ours,
        peer_server(demo, peer_path, tools=["get_space_page_tree"]) as peer,
    ):
        for demo.behaviour.latency in LATENCIES:
            for number, shape in enumerate(SHAPES):
                calls = [
                    (ours.mcp, "get_page_children", {"page_id": _key(number), "depth": 20}),
                    (
                        peer.mcp,
                        "confluence_get_space_page_tree",
                        {"space_key": _key(number), "limit": 1000},
                    ),
                ]
                runs = [
                    [await _measure(demo, client, tool, **asked) for client, tool, asked in calls]
                    for _ in range(rounds + 1)
                ][1:]
                our, their = (
                    [*map(median, zip(*side, strict=True))] for side in zip(*runs, strict=True)
                )
                ratio = their[0] / our[0]
                cells = [f"{a:.0f} / {b:.0f}" for a, b in zip(our, their, strict=True)]
                latency = f"{demo.behaviour.latency * 1000:.0f}"
                lines.append(
                    [shape, latency, *cells, f"{ratio:.1f}", verdict(ratio >= WANTED_RATIO)]
                )
    columns = ["Shape", "Latency, ms", "ms", "Requests", "Characters", "Times as fast", "Target"]
    table(f"The tree of {PAGES} pages, ours / {PEER}", columns, lines)


@click.command()
@peer_option
@click.option("--rounds", default=7, help="Calls for each median, after one to warm up.")
def main(peer_path, rounds):
    asyncio.run(_run(peer_path, rounds))


if __name__ == "__main__":
    main()

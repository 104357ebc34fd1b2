"""Search quality on BEIR folders, through MCP: `python -m tests.benchmarks.quality FOLDER...`."""

import asyncio
from functools import partial
from statistics import fmean, median
from typing import NamedTuple

import click

from tests.benchmarks import searches
from tests.benchmarks.beir import load_rows, row_options
from tests.benchmarks.clients import timed
from tests.benchmarks.metrics import Quality, average, judge
from tests.benchmarks.report import progress, table
from tests.benchmarks.servers import PEER, beir_demo, our_server, peer_option, peer_server
from tests.support.processes import COMMAND

SYSTEMS = {
    "peer": (PEER, searches.peer),
    "merge": ("Variant weights alone", searches.plain_merge),
    "single": ("multi_pass=false", partial(searches.ours, multi_pass=False)),
    "default": ("Default", searches.ours),
    "score_merge": ("score_merge=true", partial(searches.ours, score_merge=True)),
    "rerank": ("Default with reranker", searches.ours),
}


class Measured(NamedTuple):
    quality: Quality
    requests: float
    milliseconds: float


async def measure(row, demo, search, label):
    """Asks the row's queries one at a time."""
    before, _ = await demo.counts()
    judged, times = [], []
    for number, (query, gains) in enumerate(row.queries, 1):
        try:
            ranked, took = await timed(search(query))
        except Exception as error:
            error.add_note(f"{row.name}, {label}: {query!r}")
            raise
        judged.append(judge(ranked, gains))
        times.append(took)
        if number % 100 == 0 or number == len(row.queries):
            progress(f"{row.name}, {label}: {number} asked, nDCG@10 {average(judged).ndcg:.3f}")
    after, _ = await demo.counts()
    return Measured(average(judged), (after - before) / len(judged), median(times))


def mean_loss(measured):
    return fmean(1 - one.quality.ndcg for one in measured)


def change(value, base):
    return f"{value / base - 1:+.1%}" if base else "n/a"


async def _run(rows, systems, start):
    results = {name: [] for name in systems}
    for row in rows:
        async with beir_demo(row.folder, row.language) as demo:
            for name in systems:
                label, search = SYSTEMS[name]
                async with start(name, demo) as server:
                    results[name].append(
                        await measure(row, demo, partial(search, server.mcp), label)
                    )
    return results


def _print(rows, results):
    details = []
    for at, row in enumerate(rows):
        for name, measured in results.items():
            quality, requests, took = measured[at]
            figures = [*(f"{value:.3f}" for value in quality), f"{requests:.1f}", f"{took:.0f}"]
            details.append([row.name, len(row.queries), SYSTEMS[name][0], *figures])
    measures = ["nDCG@10", "hit@1", "miss@10", "Requests a search", "Median ms"]
    table("Every measure", ["Set", "Queries", "System", *measures], details)

    lines = [
        [row.name, *(f"{measured[at].quality.ndcg:.3f}" for measured in results.values())]
        for at, row in enumerate(rows)
    ]
    losses = {name: mean_loss(measured) for name, measured in results.items()}
    lines.append(["Mean of (1 − nDCG@10)", *(f"{loss:.3f}" for loss in losses.values())])
    if "peer" in losses:
        lines.append([f"Against {PEER}", *(change(x, losses["peer"]) for x in losses.values())])
    table("nDCG@10", ["Set", *(SYSTEMS[name][0] for name in results)], lines)


@click.command(context_settings={"show_default": True})
@row_options
@click.option("--systems", help=f"A comma list of {', '.join(SYSTEMS)}. All by default.")
@click.option("--rerank-model", help="RERANK_MODEL for the system called rerank.")
@click.option(
    "--command",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True),
    default=COMMAND,
    show_default=False,
    help="The confluence-mcp to run, such as one installed with the rerank extra.",
)
@peer_option
def main(folders, half, queries, systems, rerank_model, command, peer_path):
    """Measure search quality. Each system starts afresh on each row."""
    runnable = [name for name in SYSTEMS if name != "rerank" or rerank_model]
    chosen = systems.split(",") if systems else runnable
    if not set(chosen) <= set(runnable):
        raise click.UsageError(f"Choose from {', '.join(SYSTEMS)}; rerank needs --rerank-model.")

    def start(name, demo):
        if name == "peer":
            return peer_server(demo, peer_path)
        # A slow reranker should show in the latency, not be skipped.
        settings = {"rerank_model": rerank_model, "rerank_timeout": 60} if name == "rerank" else {}
        return our_server(demo, command, **settings)

    rows = load_rows(folders, half, queries)
    _print(rows, asyncio.run(_run(rows, chosen, start)))


if __name__ == "__main__":
    main()

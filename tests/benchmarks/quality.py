"""Search quality on BEIR folders, through MCP: `python -m tests.benchmarks.quality FOLDER...`."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import click

from search_service.demo.behaviour import Behaviour
from tests.benchmarks import searches
from tests.benchmarks.beir import load_rows, row_options
from tests.benchmarks.measuring import measure
from tests.benchmarks.metrics import average
from tests.benchmarks.report import table
from tests.benchmarks.servers import PEER, our_server, peer_option, peer_server
from tests.benchmarks.weak_matches import hints_table
from tests.support.processes import COMMAND


class System(NamedTuple):
    label: str
    search: Callable
    server: str = "ours"


SYSTEMS = {
    "peer": System(PEER, searches.peer, "peer"),
    "peer_fused": System(f"{PEER}, a call a wording", searches.peer_fused, "peer"),
    "merge": System("Variant weights alone", searches.plain_merge),
    "single": System("multi_pass=false", partial(searches.ours, multi_pass=False)),
    "default": System("Default", searches.ours),
    "score_merge": System("score_merge=true", partial(searches.ours, score_merge=True)),
    "rerank": System("Default with reranker", searches.ours, "reranking"),
    "alternatives": System("With alternatives", searches.ours_with_alternatives),
    "alternatives_rerank": System(
        "With alternatives and reranker", searches.ours_with_alternatives, "reranking"
    ),
}
_UNRANKED, _NO_INNER_OR = {"text_is_ranked": False}, {"inner_or_works": False}
_EVERY_WORD, _IGNORED = {"site_search": "and"}, {"site_search": "ignored"}
_NO_USERNAME = {"username_header": False}
_ALL_OTHERS = _UNRANKED | _NO_INNER_OR | _NO_USERNAME
QUIRKS = {
    "None": {},
    "`text ~` unranked": _UNRANKED,
    "Inner `OR` finds nothing": _NO_INNER_OR,
    "No `X-AUSERNAME`": _NO_USERNAME,
    "Those three together": _ALL_OTHERS,
    "`siteSearch` wants every word": _EVERY_WORD,
    "The same, with the first three": _EVERY_WORD | _ALL_OTHERS,
    "`siteSearch` ignored": _IGNORED,
    "Ignored, with the first three": _IGNORED | _ALL_OTHERS,
}


@dataclass
class Tables:
    """Each public method prints one table of docs/quality.md."""

    load_rows: Callable
    # By name, the servers that can be started for a demo.
    servers: dict[str, Callable]
    # The systems to keep to. Empty for all.
    only: list[str]

    async def questions(self):
        names = ["peer", "merge", "single", "default", "score_merge", "rerank"]
        await self._compare("Questions as asked", self.load_rows(), names)

    async def alternatives(self):
        names = ["peer", "peer_fused", "default", "alternatives", "alternatives_rerank"]
        await self._compare("Queries as a model sends them", self.load_rows(by_model=True), names)

    async def quirks(self):
        rows = [row for row in self.load_rows(by_model=True) if row.language == "english"]
        systems = self._runnable(["peer", "default", "alternatives"])
        results = defaultdict(list)
        for row in rows:
            # Only our server remembers what it learns of a site, so only ours has to restart.
            async with row.demo() as demo, self.servers["peer"](demo) as peer:
                servers = self.servers | {"peer": lambda _: nullcontext(peer)}
                for quirk, behaviour in QUIRKS.items():
                    demo.behaviour = Behaviour(**behaviour)
                    for system, measured in (await _measure(row, demo, systems, servers)).items():
                        results[quirk, system].append(measured.quality.ndcg)
        lines = [
            [quirk, *(" / ".join(f"{x:.2f}" for x in results[quirk, one]) for one in systems)]
            for quirk in QUIRKS
        ]
        title = f"nDCG@10 under each quirk, for {' / '.join(row.folder.name for row in rows)}"
        table(title, ["Quirk", *(system.label for system in systems)], lines)

    async def hints(self):
        ours = self.servers["ours"]
        await hints_table("Hints: questions as asked", self.load_rows(), ours)
        await hints_table("Hints: with alternatives", self.load_rows(by_model=True), ours)
        await hints_table("Hints: multi_pass=false", self.load_rows(), ours, multi_pass=False)

    def _runnable(self, names):
        chosen = [SYSTEMS[name] for name in names if name in self.only or not self.only]
        return [system for system in chosen if system.server in self.servers]

    async def _compare(self, title, rows, names):
        systems, results = self._runnable(names), []
        if not (systems and rows):
            return
        for row in rows:
            async with row.demo() as demo:
                results.append(await _measure(row, demo, systems, self.servers))
        labels = [system.label for system in systems]
        qualities = [[measured[system].quality for system in systems] for measured in results]
        qualities.append([average(column) for column in zip(*qualities, strict=True)])
        row_names = [*(row.name for row in rows), "Mean"]
        for at, name in enumerate(["nDCG@10", "hit@1", "miss@10"]):
            lines = [
                [row, *(f"{quality[at]:.3f}" for quality in line)]
                for row, line in zip(row_names, qualities, strict=True)
            ]
            table(f"{title}: {name}", ["Set", *labels], lines)
        costs = [
            [row.name, *(f"{one[s].requests:.1f}, {one[s].milliseconds:.0f}" for s in systems)]
            for row, one in zip(rows, results, strict=True)
        ]
        table(f"{title}: requests a search, and median ms", ["Set", *labels], costs)


async def _measure(row, demo, systems, servers):
    results = {}
    for name in dict.fromkeys(system.server for system in systems):
        async with servers[name](demo) as server:
            for system in (one for one in systems if one.server == name):
                search = partial(system.search, server.mcp)
                results[system] = await measure(row, demo, search, system.label)
    return results


TABLES = ["questions", "alternatives", "quirks", "hints"]


@click.command(context_settings={"show_default": True})
@row_options
@click.option("--table", "wanted", type=click.Choice(TABLES), multiple=True, default=TABLES[:2])
@click.option("--systems", default="", help=f"Only these, from {', '.join(SYSTEMS)}.")
@click.option("--rerank-model", help="RERANK_MODEL for the systems with a reranker.")
@click.option(
    "--command",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True),
    default=COMMAND,
    show_default=False,
    help="The confluence-mcp to run, such as one installed with the rerank extra.",
)
@peer_option
def main(folders, half, queries, wanted, systems, rerank_model, command, peer_path):
    """Measure search quality. Each server starts afresh on each row."""
    servers = {
        "peer": partial(peer_server, path=peer_path),
        "ours": partial(our_server, command=command),
    }
    if rerank_model:
        # A slow reranker should show in the latency, not be skipped.
        servers["reranking"] = partial(
            servers["ours"], rerank_model=rerank_model, rerank_timeout=60
        )
    only = systems.split(",") if systems else []
    if not all(name in SYSTEMS and SYSTEMS[name].server in servers for name in only):
        raise click.UsageError(f"Choose from {', '.join(SYSTEMS)}. Reranking needs --rerank-model.")
    tables = Tables(partial(load_rows, folders, half, queries), servers, only)
    for name in wanted:
        asyncio.run(getattr(tables, name)())


if __name__ == "__main__":
    main()

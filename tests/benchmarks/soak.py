"""500 callers over two replicas of each process: `python -m tests.benchmarks.soak`.

Each heavy load in turn, then a mix of calls on a failing Confluence. Exits 1 on a missed target.
"""

import asyncio
import re
import time
from collections import Counter
from random import Random
from statistics import median
from typing import NamedTuple

import click

from tests.benchmarks import calls, wiki
from tests.benchmarks.metrics import percentile
from tests.benchmarks.report import progress, table, verdict
from tests.benchmarks.soak_cluster import (
    OUTCOMES,
    OWN_TOKEN,
    PARTIAL,
    RIGHT,
    WRONG,
    cluster,
    outcome,
)
from tests.benchmarks.soak_loads import LOADS
from tests.support.service import ALICE

FAILING_SHARE = 0.1
FAULTS = ("error", "unavailable", "throttle", "reset", "half_body")
PERIODS = 10
# The mix comes last, as its 429s make searches send fewer variants for a minute.
PARTS = (*LOADS, "mix")
# Memory has levelled off if the last period's is within this of the seventh's.
GROWTH_ALLOWED = 0.05

# How often each kind of call is made.
_MIX = {
    calls.search: 30,
    lambda page: calls.search(page, multi_pass=False): 10,
    lambda page: calls.search(page, score_merge=True): 4,
    lambda page: calls.cql(page, 1): 8,
    calls.read: 30,
    lambda page: calls.read(wiki.PAGE_100_KB): 1,
    lambda page: calls.read_pdf(wiki.SMALL_PDF): 1,
    calls.html: 8,
    lambda page: calls.children(list(wiki.CHILDREN)[page % 2]): 4,
    lambda page: calls.spaces(): 2,
    lambda page: calls.health(): 2,
}


class Record(NamedTuple):
    tool: str
    outcome: str
    note: str
    ended: float
    milliseconds: float


async def mix(ours, seconds):
    """Every caller calls without pause, while a tenth of the Confluence requests fail."""
    records, memory, pages = [], [], [*wiki.PAGES, *wiki.ARTICLES]
    # Each fault gets its chance only where the ones before it did not strike.
    share = FAILING_SHARE / len(FAULTS)
    faults = [
        {"kind": kind, "rate": share / (1 - at * share), "retry_after": 0}
        for at, kind in enumerate(FAULTS)
    ]
    await ours.behave(faults=faults)
    began = time.monotonic()

    async def call_on(caller, random):
        while (started := time.monotonic() - began) < seconds:
            (build,) = random.choices(list(_MIX), list(_MIX.values()))
            call = build(random.choice(pages))
            result = await outcome(caller, call)
            ended = time.monotonic() - began
            records.append(Record(call.tool, *result, ended, 1000 * (ended - started)))

    async def watch():
        for _ in range(PERIODS):
            samples = []
            for _ in range(5):
                await asyncio.sleep(seconds / PERIODS / 5)
                samples.append(sum(ours.memory()))
            memory.append(median(samples))
            outcomes = dict(Counter(record.outcome for record in records))
            progress(f"{time.monotonic() - began:.0f} s, {memory[-1]:.0f} MB: {outcomes}")

    callers = (call_on(caller, Random(seed)) for seed, caller in enumerate(ours.callers))
    await asyncio.gather(watch(), *callers)
    await ours.behave()
    _print(records, memory, seconds)
    counts = Counter(one.outcome for one in records)
    success, growth = (counts[RIGHT] + counts[PARTIAL]) / len(records), memory[-1] / memory[6] - 1
    leaks = sum(map(_secrets_in, (one.note for one in records)))
    return [
        ("Wrong answers and unclear errors", counts[WRONG], "0", not counts[WRONG]),
        ("Right or flagged partial", f"{success:.2%}", "at least 99%", success >= 0.99),
        (
            "Late memory growth",
            f"{growth:+.1%}",
            f"under {GROWTH_ALLOWED:.0%}",
            growth < GROWTH_ALLOWED,
        ),
        ("Secrets in errors", leaks, "0", not leaks),
    ]


async def _soak(callers, seconds, parts):
    checks = []
    async with cluster(callers) as ours:
        for part in parts:
            progress(part)
            checks += await (mix(ours, seconds) if part == "mix" else LOADS[part](ours))
        log = ours.log
    leaks = _secrets_in(log)
    return [*checks, (f"Secrets in {log.count(chr(10))} log lines", leaks, "0", not leaks)]


def _secrets_in(text):
    return text.count(ALICE.token) + text.count(OWN_TOKEN)


def _summary(records):
    counts, times = Counter(one.outcome for one in records), [one.milliseconds for one in records]
    latency = [f"{percentile(times, percent):.0f}" if times else "n/a" for percent in (50, 99)]
    return [len(records), *(counts[kind] for kind in OUTCOMES), *latency]


def _print(records, memory, seconds):
    columns = ["Calls", *OUTCOMES, "Median ms", "p99 ms"]
    tools = sorted({one.tool for one in records})
    lines = [[tool, *_summary([one for one in records if one.tool == tool])] for tool in tools]
    table("By tool", ["Tool", *columns], [*lines, ["All", *_summary(records)]])

    periods, length = [[] for _ in memory], seconds / PERIODS
    for one in records:
        periods[min(int(one.ended / length), PERIODS - 1)].append(one)
    lines = [
        [f"{(at + 1) * length:g}", *_summary(period), f"{memory[at]:.0f}"]
        for at, period in enumerate(periods)
    ]
    table("Over time", ["Up to second", *columns, "Memory MB"], lines)

    for kind in OUTCOMES[1:]:
        notes = Counter(
            re.sub(r"\d+ (of \d+ )?(?=searches|pages)", "Some ", one.note)
            for one in records
            if one.outcome == kind
        )
        if notes:
            table(f"{kind}: the commonest", ["Message", "Calls"], notes.most_common(5))


@click.command(context_settings={"show_default": True})
@click.option("--clients", type=click.IntRange(80, 2000), default=500)
@click.option("--seconds", type=click.IntRange(1, 3600), default=120, help="Of the mix.")
@click.option("--only", type=click.Choice(PARTS), multiple=True)
def main(clients, seconds, only):
    """Soak the whole system. Memory is that of one gateway and one service, with its workers."""
    checks = asyncio.run(
        _soak(clients, seconds, [part for part in PARTS if part in only or not only])
    )
    lines = [[*figures, verdict(is_met)] for *figures, is_met in checks]
    table("Targets", ["Measure", "Measured", "Target", "Result"], lines)
    raise SystemExit(0 if all(is_met for *_, is_met in checks) else 1)


if __name__ == "__main__":
    main()

"""Many clients on a failing Confluence: `python -m tests.benchmarks.soak`. Exits 1 on a miss."""

import asyncio
import re
import time
from collections import Counter
from random import Random
from statistics import median
from typing import NamedTuple

import aiohttp
import click

from tests.benchmarks import calls, wiki
from tests.benchmarks.clients import ToolError, WrongAnswer
from tests.benchmarks.metrics import percentile
from tests.benchmarks.report import progress, table, verdict
from tests.benchmarks.servers import generated_demo, our_server
from tests.support.service import ALICE

FAILING_SHARE = 0.1
FAULTS = ("error", "unavailable", "throttle", "reset", "half_body")
PERIODS = 10
# Memory has levelled off if the last period's is within this of the seventh's.
GROWTH_ALLOWED = 0.05
RIGHT, PARTIAL, CLEAR_ERROR, WRONG = OUTCOMES = ("Right", "Flagged partial", "Clear error", "Wrong")
_NAMES_THE_CAUSE = re.compile(r"Confluence.*(HTTP|\b(429|50\d)\b|rate|broke|cut short|time)|busy")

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


async def _outcome(client, call):
    try:
        reply = await client.call(call.tool, **call.arguments)
    except ToolError as error:
        return CLEAR_ERROR if _NAMES_THE_CAUSE.search(str(error)) else WRONG, str(error)
    except (WrongAnswer, aiohttp.ClientError, TimeoutError) as error:
        return WRONG, repr(error)
    warnings, lacking = calls.gaps(reply), call.lacking(reply)
    # A warning excuses a search for missing its page, but no other call for a wrong answer.
    if lacking and not (warnings and call.tool == "search_content"):
        return WRONG, f"{call.tool} lacks {lacking[0]}"
    if warnings:
        return PARTIAL, f"{'Without' if lacking else 'With'} the page sought: {warnings[0]}"
    return RIGHT, ""


async def _soak(clients, seconds):
    records, memory, pages = [], [], [*wiki.PAGES, *wiki.ARTICLES]
    async with generated_demo() as demo, our_server(demo) as ours:
        # Each fault gets its chance only where the ones before it did not strike.
        share = FAILING_SHARE / len(FAULTS)
        faults = [
            {"kind": kind, "rate": share / (1 - at * share), "retry_after": 0}
            for at, kind in enumerate(FAULTS)
        ]
        await demo.behave(faults=faults)
        began = time.monotonic()

        async def client(random):
            while (started := time.monotonic() - began) < seconds:
                (build,) = random.choices(list(_MIX), list(_MIX.values()))
                call = build(random.choice(pages))
                outcome = await _outcome(ours.mcp, call)
                ended = time.monotonic() - began
                records.append(Record(call.tool, *outcome, ended, 1000 * (ended - started)))

        async def watch():
            for _ in range(PERIODS):
                samples = []
                for _ in range(5):
                    await asyncio.sleep(seconds / PERIODS / 5)
                    samples.append(ours.memory())
                memory.append(median(samples))
                outcomes = dict(Counter(record.outcome for record in records))
                progress(f"{time.monotonic() - began:.0f} s, {memory[-1]:.0f} MB: {outcomes}")

        await asyncio.gather(watch(), *(client(Random(seed)) for seed in range(clients)))
        return records, memory, ours.running.log


def _summary(records):
    counts, times = Counter(one.outcome for one in records), [one.milliseconds for one in records]
    latency = [f"{percentile(times, percent):.0f}" if times else "n/a" for percent in (50, 99)]
    return [len(records), *(counts[outcome] for outcome in OUTCOMES), *latency]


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

    for outcome in OUTCOMES[1:]:
        notes = Counter(
            re.sub(r"\d+ (of \d+ )?(?=searches|pages)", "Some ", one.note)
            for one in records
            if one.outcome == outcome
        )
        if notes:
            table(f"{outcome}: the commonest", ["Message", "Calls"], notes.most_common(5))


@click.command(context_settings={"show_default": True})
@click.option("--clients", type=click.IntRange(1, 2000), default=200)
@click.option("--seconds", type=click.IntRange(1, 3600), default=300)
def main(clients, seconds):
    """Soak the whole system while a tenth of its Confluence requests fail."""
    records, memory, log = asyncio.run(_soak(clients, seconds))
    _print(records, memory, seconds)
    counts = Counter(one.outcome for one in records)
    success, growth = (counts[RIGHT] + counts[PARTIAL]) / len(records), memory[-1] / memory[6] - 1
    leaks = log.count(ALICE.token) + sum(ALICE.token in one.note for one in records)
    checks = [
        ("Wrong answers and unclear errors", counts[WRONG], "0", not counts[WRONG]),
        ("Right or flagged partial", f"{success:.2%}", "at least 99%", success >= 0.99),
        (
            "Late memory growth",
            f"{growth:+.1%}",
            f"under {GROWTH_ALLOWED:.0%}",
            growth < GROWTH_ALLOWED,
        ),
        (f"Secrets in errors and {log.count(chr(10))} log lines", leaks, "0", not leaks),
    ]
    lines = [[*figures, verdict(is_met)] for *figures, is_met in checks]
    table("Targets", ["Measure", "Measured", "Target", "Result"], lines)
    raise SystemExit(0 if all(is_met for *_, is_met in checks) else 1)


if __name__ == "__main__":
    main()

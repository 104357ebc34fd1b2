"""Asks a row's questions of one system, and sums up the answers."""

from statistics import fmean, median
from typing import NamedTuple

from tests.benchmarks.clients import timed
from tests.benchmarks.metrics import Quality, average, judge
from tests.benchmarks.report import progress


class Measured(NamedTuple):
    quality: Quality
    requests: float
    milliseconds: float


async def measure(row, demo, search, label):
    """One question at a time."""
    before = demo.stats["requests"]
    judged, times = [], []
    for question in row.questions:
        try:
            ranked, took = await timed(search(question))
        except Exception as error:
            error.add_note(f"{row.name}, {label}: {question.query!r}")
            raise
        judged.append(judge(ranked, question.gains))
        times.append(took)
    quality = average(judged)
    progress(f"{row.name}, {label}: {len(judged)} asked, nDCG@10 {quality.ndcg:.3f}")
    return Measured(quality, (demo.stats["requests"] - before) / len(judged), median(times))


def mean_loss(measured):
    return fmean(1 - one.quality.ndcg for one in measured)


def change(value, base):
    return f"{value / base - 1:+.1%}" if base else "n/a"

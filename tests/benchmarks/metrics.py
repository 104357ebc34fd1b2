"""Ranking and latency measures. `gains` maps each relevant id to its grade."""

import math
from statistics import fmean
from typing import NamedTuple

DEPTH = 10


class Quality(NamedTuple):
    ndcg: float
    hit_at_1: float
    miss: float


def judge(ranked, gains):
    """nDCG@10 with linear gains, as trec_eval has it. A repeated id earns nothing."""
    left = dict(gains)
    earned = [left.pop(found, 0) for found in ranked[:DEPTH]]
    ideal = sorted(gains.values(), reverse=True)[:DEPTH]
    return Quality(_discounted(earned) / _discounted(ideal), any(earned[:1]), not any(earned))


def average(qualities):
    return Quality(*map(fmean, zip(*qualities, strict=True)))


def percentile(values, percent):
    """By nearest rank, so it is always a value that was seen."""
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


def _discounted(gains):
    return sum(gain / math.log2(place + 1) for place, gain in enumerate(gains, 1))

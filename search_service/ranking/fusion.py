"""Makes one ranking of those that the wordings of a query give to the same candidates."""

from collections.abc import Sequence

import numpy as np

from search_service.ranking.matches import Floats
from search_service.ranking.scoring import Ranking, Scored

# A page scores what its best wording gives it, and this share of what the others give.
AGREEMENT = 0.4
# A wording weighs its best page's evidence to this power: one that matched nothing weighs nothing.
EVIDENCE_POWER = 1 / 3
# The query weighs this many times an alternative that matched as well.
QUERY_WEIGHT = 1.2
# It weighs up to four times more when it singles out a page, so that vague alternatives cannot
# outvote an exact match. A lead is in the units of term weights, where a telling word has about 3.
CLEAR_LEAD, MOST_GAIN = 1.6, 4
_RIVAL_PLACE = 5


def fuse(rankings: Sequence[Ranking]) -> list[Scored]:
    """Best first. The first ranking is the query's, and the rest are its alternatives'."""
    if len(rankings) == 1:
        return rankings[0].scored
    by_wording = [sorted(ranking.scored, key=lambda one: one.index) for ranking in rankings]
    scores = np.array([[_without_value(one) for one in scored] for scored in by_wording])
    weights = _wording_weights(rankings)
    scores *= weights[:, None]
    best = scores.argmax(axis=0).tolist()
    agreement = (AGREEMENT * (scores.sum(axis=0) - scores.max(axis=0))).tolist()
    # The passage is that of the wording with most to show in it. A likely title often has nothing.
    shown = np.array([ranking.coverage.passage_weights() for ranking in rankings])
    shown_for = (shown * weights[:, None]).argmax(axis=0).tolist()

    fused = []
    for index, by_each in enumerate(zip(*by_wording, strict=True)):
        weight = float(weights[best[index]])
        signals = {name: weight * value for name, value in by_each[best[index]].signals.items()}
        # The only page with the query's exact value comes first, whatever the alternatives find.
        value = by_each[0].signals.get("value", 0)
        signals |= {"value": value, "alternatives": agreement[index]}
        fused.append(
            Scored(
                index,
                {name: amount for name, amount in signals.items() if amount},
                by_each[0 if value else shown_for[index]].passage_at,
                any(one.has_topic_word for one in by_each),
            )
        )
    return sorted(fused, key=lambda one: -one.score)


def _wording_weights(rankings: Sequence[Ranking]) -> Floats:
    """Scaled so that a fused score has the range of a single wording's."""
    weights: Floats = np.array([ranking.evidence for ranking in rankings]) ** EVIDENCE_POWER
    if not weights.any():
        weights += 1
    weights[0] *= QUERY_WEIGHT * min(max(_lead(rankings[0]) / CLEAR_LEAD, 1), MOST_GAIN)
    return weights / float(weights.max() + AGREEMENT * (weights.sum() - weights.max()))


def _lead(ranking: Ranking) -> float:
    """How much more of the query the first page shows than a rival, discounted if it lacks some."""
    shares = ranking.coverage.shares()
    first = shares[ranking.scored[0].index]
    rival = np.sort(shares)[-_RIVAL_PLACE] if len(shares) >= _RIVAL_PLACE else 0
    return float((first - rival) * ranking.coverage.asked_weight * first)


def _without_value(scored: Scored) -> float:
    return scored.score - scored.signals.get("value", 0)

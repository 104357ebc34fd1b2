"""Merges the replies of a search into one list of pages, in which every wording has places."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from search_service.confluence.model import Content
from search_service.search.plan import PlannedSearch

# The place in a reply at which a page earns half of what the first does.
_HALF_CREDIT_AT = 10


@dataclass(frozen=True)
class Reply:
    planned: PlannedSearch
    rows: list[Content]


@dataclass(eq=False)
class Finding:
    """A page that at least one request returned, and how strongly the requests favour it."""

    content: Content
    # For each wording that found it, from 0 to 1: how high that wording's requests put it.
    rank_credit: dict[int, float] = field(default_factory=dict)
    # From 0 to 1: the share of the variants' weight that found it.
    variant_weight: float = 0
    # Whether a request for topic words alone found it.
    is_topical: bool = False


def merged(replies: Sequence[Reply], query_turns: int) -> list[Finding]:
    """The wordings take turns to add their next best page; the query adds `query_turns` a round."""
    by_id: dict[tuple[str, str], Finding] = {}
    ordered_replies: dict[int, int] = defaultdict(int)
    for reply in replies:
        ordered_replies[reply.planned.wording] += reply.planned.is_ordered
    all_weight = sum(reply.planned.weight for reply in replies) or 1
    for reply in replies:
        planned, wording = reply.planned, reply.planned.wording
        share = planned.is_ordered / (ordered_replies[wording] or 1)
        for place, row in enumerate(reply.rows):
            found = by_id.setdefault((row.type, row.id), Finding(row))
            credit = share / (1 + place / _HALF_CREDIT_AT)
            found.rank_credit[wording] = found.rank_credit.get(wording, 0) + credit
            found.variant_weight += planned.weight / all_weight
            found.is_topical |= not planned.has_function_words

    def best_first(wording: int) -> list[Finding]:
        own = [found for found in by_id.values() if wording in found.rank_credit]
        return sorted(own, key=lambda found: (-found.rank_credit[wording], -found.variant_weight))

    of_query = best_first(0)
    turns = [of_query[turn::query_turns] for turn in range(query_turns)]
    turns += map(best_first, sorted(ordered_replies.keys() - {0}))
    return list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*turns)))))

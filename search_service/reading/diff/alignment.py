"""Lines up two sequences in near-linear time, however long or unlike they are."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

# The exact method is quadratic, so it only ever sees this many items of each side.
_WINDOW = 2000
_LEAST_LIKENESS = 0.4
_COMPARISONS_PER_CHANGE, _LEAST_REACH = 5000, 3


class Change(NamedTuple):
    """Items of the old sequence, and those that took their place. One side may be empty."""

    old: range
    new: range


def changes(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Change]:
    """In order. All that lies between two changes is the same on both sides."""
    codes: dict[Hashable, int] = {}
    left, right = ([codes.setdefault(item, len(codes)) for item in side] for side in (old, new))
    found = []
    i = j = 0
    for next_i, next_j in (*_matches(left, right), (len(left), len(right))):
        if next_i > i or next_j > j:
            found.append(Change(range(i, next_i), range(j, next_j)))
        i, j = next_i + 1, next_j + 1
    return found


def _matches(old: list[int], new: list[int]) -> Iterator[tuple[int, int]]:
    i = j = 0
    landmarks = _landmarks(old, new) if max(len(old), len(new)) > _WINDOW else []
    for next_i, next_j in landmarks:
        yield from _matches_within(old, new, Change(range(i, next_i), range(j, next_j)))
        yield next_i, next_j
        i, j = next_i + 1, next_j + 1
    yield from _matches_within(old, new, Change(range(i, len(old)), range(j, len(new))))


def _landmarks(old: list[int], new: list[int]) -> list[tuple[int, int]]:
    """Of the items that occur once on each side, the most that kept their order (patience diff)."""
    in_old, in_new = Counter(old), Counter(new)
    places = {item: j for j, item in enumerate(new) if in_new[item] == 1 == in_old[item]}
    pairs = [(i, places[item]) for i, item in enumerate(old) if item in places]
    run_ends: list[int] = []
    run_lengths = []
    for _, j in pairs:
        length = bisect_left(run_ends, j)
        run_ends[length : length + 1] = [j]
        run_lengths.append(length + 1)
    longest: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(run_lengths), strict=True):
        if length == len(run_ends) - len(longest):
            longest.append(pair)
    return longest[::-1]


def _matches_within(old: list[int], new: list[int], gap: Change) -> Iterator[tuple[int, int]]:
    """Moves a window along both sides, and trusts the first half of what it matches."""
    from rapidfuzz.distance import LCSseq  # only diffs need it, and it takes memory

    i, j, old_end, new_end = gap.old.start, gap.new.start, gap.old.stop, gap.new.stop
    shared_tail = 0
    while i < old_end and j < new_end and old[old_end - 1] == new[new_end - 1]:
        old_end, new_end, shared_tail = old_end - 1, new_end - 1, shared_tail + 1
    while i < old_end and j < new_end:
        left, right = old[i : min(i + _WINDOW, old_end)], new[j : min(j + _WINDOW, new_end)]
        blocks = LCSseq.editops(left, right).as_matching_blocks()
        pairs = [(i + at.a + n, j + at.b + n) for at in blocks for n in range(at.size)]
        if i + len(left) == old_end and j + len(right) == new_end:
            yield from pairs
            break
        pairs = pairs[: (len(pairs) + 1) // 2]
        yield from pairs
        last_i, last_j = pairs[-1] if pairs else (i + _WINDOW - 1, j + _WINDOW - 1)
        # A window with little in common still has to advance, or the time would be quadratic.
        stall = max(0, _WINDOW // 8 - max(last_i - i, last_j - j))
        i, j = last_i + 1 + stall, last_j + 1 + stall
    yield from ((old_end + n, new_end + n) for n in range(shared_tail))


def likely_edits(old: Sequence[set[str]], new: Sequence[set[str]]) -> list[tuple[int, int]]:
    """Which old line became which new one, judged by their words. The pairs never cross."""
    if not (old and new):
        return []
    reach = max(_LEAST_REACH, _COMPARISONS_PER_CHANGE // len(old))
    candidates = []
    for i, before in enumerate(old):
        middle = i * len(new) // len(old)
        for j in range(max(0, middle - reach), min(len(new), middle + reach + 1)):
            likeness = 2 * len(before & new[j]) / (len(before) + len(new[j]) or 1)
            if likeness >= _LEAST_LIKENESS:
                candidates.append((-likeness, abs(j - middle), i, j))
    pairs = [(-1, -1), (len(old), len(new))]
    for _, _, i, j in sorted(candidates):
        at = bisect_left(pairs, (i, j))
        if pairs[at - 1][0] < i < pairs[at][0] and pairs[at - 1][1] < j < pairs[at][1]:
            pairs.insert(at, (i, j))
    return pairs[1:-1]

"""Finds the run of words in each document that holds most of the query."""

from itertools import pairwise

import numpy as np

from search_service.ranking.matches import Floats, Matches, tally

RUN_WORDS = 30
# Valuing runs takes memory for every term at every match, so they are valued this many at a time.
_RUNS_AT_ONCE = 8192


def best_runs(
    matches: Matches, chosen: np.ndarray, title: Floats, weights: Floats
) -> tuple[Floats, list[int | None]]:
    """Each document's best run of `chosen` matches: its value, and the number of its first word."""
    values = _run_values(matches, chosen, title, weights)
    word = matches.word[chosen]
    best = _value(title, weights)
    starts: list[int | None] = [None] * len(title)
    for index, (low, high) in enumerate(pairwise(word.searchsorted(matches.first_word).tolist())):
        if high > low:
            at = low + values[low:high].argmax()
            best[index], starts[index] = values[at], word[at] - matches.first_word[index]
    return best, starts


def _run_values(matches: Matches, chosen: np.ndarray, title: Floats, weights: Floats) -> Floats:
    """For each match, the value of the run that it starts, read under its title and heading."""
    word, term, section = matches.word[chosen], matches.term[chosen], matches.section[chosen]
    strength, in_heading = matches.strength[chosen], matches.in_heading[chosen]
    run_end = word.searchsorted(np.minimum(word + RUN_WORDS, matches.section_end[section]))
    # Only sections with a match matter, so only those are numbered.
    opens_section = np.diff(section, prepend=-1) > 0
    section = opens_section.cumsum() - 1
    document_of = matches.document[chosen][opens_section]
    heading_section, heading_term = section[in_heading], term[in_heading]
    heading_strength, text_strength = strength[in_heading], strength * ~in_heading

    values = np.empty(len(word))
    for low in range(0, len(word), _RUNS_AT_ONCE):
        runs = slice(low, low + _RUNS_AT_ONCE)
        first, last = section[runs][[0, -1]]
        headings = slice(*heading_section.searchsorted([first, last + 1]))
        context = title[document_of[first : last + 1]]
        context += tally(
            heading_section[headings] - first,
            heading_term[headings],
            heading_strength[headings],
            (len(context), len(weights)),
        )
        # Running totals give what any run holds with one subtraction.
        ends = run_end[runs] - low
        reach = slice(low, low + ends[-1])
        totals = np.zeros((ends[-1] + 1, len(weights)), dtype=np.float32)
        totals[np.arange(1, len(totals)), term[reach]] = text_strength[reach]
        totals.cumsum(axis=0, out=totals)
        counts = totals[ends] - totals[: len(ends)]
        counts += context.astype(np.float32)[section[runs] - first]
        values[runs] = _value(counts, weights)
    return values


def _value(counts: np.ndarray, weights: Floats) -> Floats:
    """A word's first appearance counts most."""
    value: Floats = (counts / (counts + np.float32(0.5))) @ weights.astype(np.float32)
    return value

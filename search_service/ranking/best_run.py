"""Finds the run of words in each document that holds most of the query.

A run starts at a match and takes `RUN_WORDS` words, within one section. A term that it has n times
earns n / (n + 0.5) of its weight, so two different terms beat one term repeated. Below, the run at
word 1 has "guest" three times and earns 0.5 × 3/3.5 = 0.43. The run at word 44 has each term once,
and earns 2 × 0.5 × 1/1.5:

>>> from search_service.query.terms import terms_in
>>> from search_service.ranking.document import Document
>>> from search_service.ranking.matches import find_matches
>>> page = Document.of([("Office", "guest " * 3 + "filler " * 40 + "guest network")])
>>> matches = find_matches(terms_in("guest network"), [page], seen=[])
>>> no_title, weights = np.zeros((1, 2)), np.array([0.5, 0.5])
>>> values, starts = best_runs(matches, ~matches.in_title, no_title, weights)
>>> round(float(values[0]), 2), starts
(0.67, [44])
"""

from itertools import pairwise

import numpy as np

from search_service.ranking.matches import Floats, Matches, tally

RUN_WORDS = 30
# Valuing runs takes memory for every term at every match, so they are valued this many at a time.
_RUNS_AT_ONCE = 8192


def best_runs(
    matches: Matches, chosen: np.ndarray, title: Floats, weights: Floats
) -> tuple[Floats, list[int | None]]:
    """Each document's best run of `chosen` matches: its value, and the number of its first word.

    `title` counts each term in each document's title. A run is credited with those, and with the
    terms in its section's heading.
    """
    values = _run_values(matches, chosen, title, weights)
    word = matches.word[chosen]
    best = _value(title, weights)
    starts: list[int | None] = [None] * len(title)
    for index, (low, high) in enumerate(pairwise(word.searchsorted(matches.first_word).tolist())):
        if high > low:
            at = low + values[low:high].argmax()
            best[index], starts[index] = values[at], int(word[at] - matches.first_word[index])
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

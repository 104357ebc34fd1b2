"""Scores candidates against a query: a pure function, whose every signal can be read off."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from search_service.query.parse import Query
from search_service.ranking.document import Document
from search_service.ranking.literals import find_literals
from search_service.ranking.matches import Floats, Ints, Matches, find_matches

# Each signal runs from 0 to 1 before its weight. docs/search.md has the ablation.
WEIGHTS = {
    "text": 1.0,
    "passage": 0.3,
    "adjacent": 0.4,
    "exact": 0.4,
    "confluence": 0.28,
    "variants": 0.05,
}

# BM25F.
SATURATION, LENGTH_NORMALISATION = 3.0, 0.9
TITLE_BOOST, HEADING_BOOST = 5.0, 2.0
# Candidates were picked for having the query's words, so those look commoner among them than
# they are. Rarity is reckoned as if the candidates were one part in this many of the wiki.
WIKI_TO_CANDIDATES = 8
PASSAGE_WORDS = 30


@dataclass(frozen=True)
class Candidate:
    document: Document
    # From 0 to 1: how high Confluence put it, and the share of variant weight that found it.
    confluence: float = 0
    variants: float = 0
    excerpt: str = ""


@dataclass(frozen=True)
class Scored:
    index: int
    signals: dict[str, float]
    # Where in the document's text the best passage starts, if any topic word is in it.
    passage_at: int | None
    has_topic_word: bool

    @property
    def score(self) -> float:
        return sum(self.signals.values())


def rank(query: Query, candidates: Sequence[Candidate]) -> list[Scored]:
    """Best first. Ties keep the order given."""
    if not candidates or not query.terms:
        return [Scored(index, {}, None, False) for index in range(len(candidates))]
    documents = [candidate.document for candidate in candidates]
    seen = (f"{c.document.heading(0)} {c.excerpt}" for c in candidates)
    matches = find_matches(query.terms, documents, seen)
    shape = len(documents), len(query.terms)
    in_title = matches.in_heading & (matches.section == matches.first_section[matches.document])
    title = _counts(matches.document, matches.term, matches.strength * in_title, shape)
    boosts = np.where(matches.in_heading, HEADING_BOOST, 1) * ~in_title
    body = _counts(matches.document, matches.term, matches.strength * boosts, shape)
    weights = _term_weights(query, present=(title + body) > 0)

    is_topic = np.array([not term.is_function_word for term in query.terms])
    topical = is_topic[matches.term]
    passage, passage_word = _best_passages(matches, topical & ~in_title, title, weights)
    starts = [
        int(document.offsets[word]) if word >= 0 else None
        for document, word in zip(documents, passage_word, strict=True)
    ]
    exact, starts = find_literals(query.literals, documents, starts)
    signals = {
        "text": _relative(_bm25f(title, body, documents) @ weights),
        "passage": _relative(passage),
        "adjacent": _adjacent(query, matches, topical, weights, len(documents)),
        "exact": np.array(exact),
        "confluence": np.array([candidate.confluence for candidate in candidates]),
        "variants": np.array([candidate.variants for candidate in candidates]),
    }
    weighted = np.array([WEIGHTS[name] * values for name, values in signals.items()]).T
    has_topic_word = ((title + body) @ is_topic > 0).tolist()
    return [
        Scored(
            index,
            {n: value for n, value in zip(signals, weighted[index].tolist(), strict=True) if value},
            starts[index],
            has_topic_word[index],
        )
        for index in np.argsort(-weighted.sum(axis=1), kind="stable").tolist()
    ]


def score_sections(query: Query, sections: Sequence[tuple[str, str]]) -> list[float]:
    """A score for each (heading, text) of one page, 0 where no topic word is in it."""
    scores = [0.0] * len(sections)
    for scored in rank(query, [Candidate(Document.of([section])) for section in sections]):
        scores[scored.index] = scored.score * scored.has_topic_word
    return scores


def _counts(row: Ints, term: Ints, amount: Floats, shape: tuple[int, int]) -> Floats:
    cells = np.bincount(row * shape[1] + term, amount, minlength=shape[0] * shape[1])
    return cells.reshape(shape).astype(np.float64, copy=False)


def _relative(values: Floats) -> Floats:
    return values / (float(values.max()) or 1)


def _term_weights(query: Query, present: np.ndarray) -> Floats:
    """Rarity among the candidates times rarity in the language, adding up to 1."""
    pages = present.sum(axis=0)
    rarity = np.log1p((WIKI_TO_CANDIDATES * len(present) - pages + 0.5) / (pages + 0.5))
    weights: Floats = rarity * (pages > 0) * [term.weight for term in query.terms]
    return weights / (float(weights.sum()) or 1)


def _bm25f(title: Floats, body: Floats, documents: Sequence[Document]) -> Floats:
    title_length = np.array([document.section_words[0, 1] for document in documents]) + 1.0
    length = np.array([len(document.keys) for document in documents]) + 2.0 - title_length
    # An excerpt stands for a page of unknown length, and must not win for being short.
    whole = np.array([document.is_whole for document in documents])
    length[~whole] = length[whole].mean() if whole.any() else 1
    body_scale = 1 - LENGTH_NORMALISATION + LENGTH_NORMALISATION * length / length.mean()
    title_scale = 0.5 + 0.5 * title_length / title_length.mean()
    count: Floats = body / body_scale[:, None] + TITLE_BOOST * title / title_scale[:, None]
    return count / (count + SATURATION)


def _best_passages(
    matches: Matches, chosen: np.ndarray, title: Floats, weights: Floats
) -> tuple[Floats, list[int]]:
    """Each document's best run of words, read under its title and heading, and where it starts."""

    def value(counts: Floats) -> Floats:
        return (counts / (counts + np.float32(0.5))) @ weights.astype(np.float32)

    word, term, section = matches.word[chosen], matches.term[chosen], matches.section[chosen]
    document, strength = matches.document[chosen], matches.strength[chosen]
    in_heading = matches.in_heading[chosen]
    shape = len(matches.section_end), len(weights)
    context = _counts(section, term, strength * in_heading, shape)
    context += title.repeat(np.diff(matches.first_section), axis=0)
    # A run starts at each match; running totals give what any run holds with one subtraction.
    totals = np.zeros((len(word) + 1, len(weights)), dtype=np.float32)
    totals[np.arange(1, len(word) + 1), term] = strength * ~in_heading
    totals.cumsum(axis=0, out=totals)
    end = word.searchsorted(np.minimum(word + PASSAGE_WORDS, matches.section_end[section]))
    values = value(totals[end] - totals[:-1] + context.astype(np.float32)[section])

    best, starts = value(title), [-1] * len(title)
    bounds = document.searchsorted(np.arange(len(title) + 1)).tolist()
    for index, (low, high) in enumerate(pairwise(bounds)):
        if high > low:
            at = low + values[low:high].argmax()
            best[index], starts[index] = values[at], word[at] - matches.first_word[index]
    return best, starts


def _adjacent(
    query: Query, matches: Matches, topical: np.ndarray, weights: Floats, documents: int
) -> Floats:
    """How much of the query's word order a document repeats, allowing one word in between."""
    if not query.neighbours:
        return np.zeros(documents)
    first, second = np.array(query.neighbours).T
    pair_of = np.full((len(weights), len(weights)), -1)
    pair_of[first, second] = np.arange(len(first))
    word, term, document = matches.word[topical], matches.term[topical], matches.document[topical]
    pair = pair_of[term[:-1], term[1:]]
    found = (pair >= 0) & (np.diff(word) <= 2) & (np.diff(document) == 0)
    counts = _counts(
        document[1:][found], pair[found], np.ones(found.sum()), (documents, len(first))
    )
    pair_weights = weights[first] + weights[second]
    return (counts / (counts + 1)) @ pair_weights / (float(pair_weights.sum()) or 1)

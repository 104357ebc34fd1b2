"""Scores candidates against a query: a pure function, whose every signal can be read off."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from search_service.query.parse import Query
from search_service.ranking import signals
from search_service.ranking.best_run import best_runs
from search_service.ranking.coverage import Coverage, coverage_of
from search_service.ranking.document import Document
from search_service.ranking.literals import find_literals, rare_values
from search_service.ranking.matches import Floats, find_matches

# Each signal runs from 0 to 1 before its weight. docs/quality.md has the ablation.
WEIGHTS = {
    "text": 1.0,
    "title": 0.4,
    "passage": 0.3,
    "adjacent": 0.4,
    "exact": 0.4,
    # More than all the others together, so that the only page with an exact value comes first.
    "value": 4.0,
    "confluence": 0.28,
    "variants": 0.05,
}
# An alternative is often a guess at the title, and has only one request to speak for it.
ALTERNATIVE_WEIGHTS = WEIGHTS | {"title": 1.0, "confluence": 0.2, "value": 0}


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


@dataclass(frozen=True)
class Ranking:
    # Best first. Ties keep the order given.
    scored: list[Scored]
    # The best BM25F score before scaling. Unlike the signals, it compares between queries.
    evidence: float
    coverage: Coverage


def rank(query: Query, candidates: Sequence[Candidate]) -> list[Scored]:
    return ranking_of(query, candidates).scored if candidates else []


def ranking_of(
    query: Query, candidates: Sequence[Candidate], signal_weights: Mapping[str, float] = WEIGHTS
) -> Ranking:
    """There must be at least one candidate."""
    if not query.terms:
        unscored = [Scored(index, {}, None, False) for index in range(len(candidates))]
        return Ranking(unscored, 0, Coverage.of_nothing(len(candidates)))
    documents = [candidate.document for candidate in candidates]
    seen = (f"{c.document.heading(0)} {c.excerpt}" for c in candidates)
    matches = find_matches(query.terms, documents, seen)
    title, body = signals.title_and_body_counts(matches, (len(documents), len(query.terms)))
    rarities = signals.term_rarities(query, title + body)
    weights = rarities * (title + body).any(axis=0)
    found_weight = float(weights.sum())
    weights /= found_weight or 1
    is_topic = np.array([not term.is_function_word for term in query.terms])
    topical = is_topic[matches.term]

    passage, first_words = best_runs(matches, topical & ~matches.in_title, title, weights)
    starts = [
        None if word is None else int(document.offsets[word])
        for document, word in zip(documents, first_words, strict=True)
    ]
    exact, starts = find_literals(query.literals, documents, starts)
    text = signals.bm25f(title, body, weights, documents)
    measured = {
        "text": _relative(text),
        "title": signals.title_likeness(title, rarities / rarities.sum(), documents),
        "passage": _relative(passage),
        "adjacent": signals.adjacency(query, matches, topical, weights, len(documents)),
        "exact": np.array(exact),
        "value": np.array(rare_values(query, documents)),
        "confluence": np.array([candidate.confluence for candidate in candidates]),
        "variants": np.array([candidate.variants for candidate in candidates]),
    }
    weighted = np.array([signal_weights[name] * values for name, values in measured.items()]).T
    named = [
        {name: value for name, value in zip(measured, row, strict=True) if value}
        for row in weighted.tolist()
    ]
    has_topic_word = ((title + body) @ is_topic > 0).tolist()
    order = np.argsort(-weighted.sum(axis=1), kind="stable").tolist()
    return Ranking(
        [Scored(at, named[at], starts[at], has_topic_word[at]) for at in order],
        evidence=float(text.max()) * found_weight,
        coverage=coverage_of(query, matches, rarities, documents, starts),
    )


def score_sections(query: Query, sections: Sequence[tuple[str, str]]) -> list[float]:
    """A score for each (heading, text) of one page, 0 where no topic word is in it."""
    scores = [0.0] * len(sections)
    for scored in rank(query, [Candidate(Document.of([section])) for section in sections]):
        scores[scored.index] = scored.score * scored.has_topic_word
    return scores


def _relative(values: Floats) -> Floats:
    return values / (float(values.max()) or 1)

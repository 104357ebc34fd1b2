"""How much of a query each document's best passage shows, under its title and heading."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from search_service.query.parse import Query
from search_service.query.terms import SIDE_WEIGHT
from search_service.ranking.best_run import RUN_WORDS
from search_service.ranking.document import Document
from search_service.ranking.matches import Floats, Matches


@dataclass(frozen=True)
class Coverage:
    # The query's terms, how much each counts, and whether the asker wrote it as a topic word.
    words: list[str]
    weights: Floats
    is_asked: np.ndarray
    # Whether any of the documents has the term, anywhere.
    is_found: np.ndarray
    # A row for each document and a column for each term, from 0 to 1.
    in_title: Floats
    in_passage: Floats

    @classmethod
    def of_nothing(cls, documents: int) -> "Coverage":
        """For a query with no terms."""
        no_terms, table = np.zeros(0, dtype=bool), np.zeros((documents, 0))
        return cls([], np.zeros(0), no_terms, no_terms, table, table)

    @property
    def asked_weight(self) -> float:
        return float(self.weights @ self.is_asked)

    def crediting(self, words_by_document: Mapping[int, Collection[str]]) -> "Coverage":
        """As if these of `words` were in those documents' titles."""
        in_title = self.in_title.copy()
        for document, words in words_by_document.items():
            in_title[document, [at for at, word in enumerate(self.words) if word in words]] = 1
        return replace(self, in_title=in_title, is_found=self.is_found | in_title.any(axis=0))

    def shares(self) -> Floats:
        """For each document, from 0 to 1. A synonym stands in for a word that was asked."""
        shown = np.maximum(self.in_title, self.in_passage) @ self.weights
        shares: Floats = np.minimum(shown / (self.asked_weight or 1), 1)
        return shares

    def passage_weights(self) -> Floats:
        """For each document, the weight that its passage shows. A word of the title counts half."""
        weights: Floats = np.maximum(self.in_passage - self.in_title / 2, 0) @ self.weights
        return weights

    def missing_everywhere(self) -> list[str]:
        return self._asked(~self.is_found)

    def missing_from(self, document: int) -> list[str]:
        return self._asked(self.in_title[document] + self.in_passage[document] == 0)

    def _asked(self, chosen: np.ndarray) -> list[str]:
        return [self.words[at] for at in np.flatnonzero(chosen & self.is_asked)]


def coverage_of(
    query: Query,
    matches: Matches,
    weights: Floats,
    documents: Sequence[Document],
    passages: Sequence[int | None],
) -> Coverage:
    """`weights` are the terms' own, and `passages` the offsets at which the passages start."""
    topic = {term.identity for term in query.topic}
    is_asked = np.array([term.identity in topic for term in query.terms])
    is_topic = np.array([not term.is_function_word for term in query.terms])
    starts = [d.offsets.searchsorted(at or 0) for d, at in zip(documents, passages, strict=True)]
    first_word = matches.first_word[:-1] + starts
    section = matches.section_end.searchsorted(first_word, side="right")
    distance = matches.word - first_word[matches.document]
    in_passage = (distance >= 0) & (distance < RUN_WORDS)
    in_passage |= matches.in_heading & (matches.section == section[matches.document])

    def strongest(chosen: np.ndarray) -> Floats:
        table = np.zeros((len(documents), len(query.terms)))
        cells = matches.document[chosen], matches.term[chosen]
        np.maximum.at(table, cells, matches.strength[chosen])
        return table

    return Coverage(
        words=[term.word for term in query.terms],
        weights=weights * np.where(is_asked, 1, is_topic / SIDE_WEIGHT),
        is_asked=is_asked,
        is_found=np.bincount(matches.term, minlength=len(query.terms)) > 0,
        in_title=strongest(matches.in_title),
        in_passage=strongest(in_passage & ~matches.in_title),
    )

"""The measures of how well documents match a query. Each gives one number for each document.

`title` and `body` count matches, with a row for each document and a column for each term.
"""

from collections.abc import Sequence

import numpy as np

from search_service.query.parse import Query
from search_service.ranking.document import Document
from search_service.ranking.matches import Floats, Matches, tally

# BM25F.
SATURATION, LENGTH_NORMALISATION = 3.0, 0.9
TITLE_BOOST, HEADING_BOOST = 5.0, 2.0
# Candidates were picked for having the query's words, so those look commoner among them than
# they are. Rarity is reckoned as if the candidates were one part in this many of the wiki.
WIKI_TO_CANDIDATES = 8


def title_and_body_counts(matches: Matches, shape: tuple[int, int]) -> tuple[Floats, Floats]:
    boosts = np.where(matches.in_heading, HEADING_BOOST, 1) * ~matches.in_title
    title = tally(matches.document, matches.term, matches.strength * matches.in_title, shape)
    return title, tally(matches.document, matches.term, matches.strength * boosts, shape)


def term_rarities(query: Query, counts: Floats) -> Floats:
    """Rarity among the candidates times rarity in the language: about 3 for a telling word."""
    pages = (counts > 0).sum(axis=0)
    rarity = np.log1p((WIKI_TO_CANDIDATES * len(counts) - pages + 0.5) / (pages + 0.5))
    rarities: Floats = rarity * [term.weight for term in query.terms]
    return rarities


def title_likeness(title: Floats, weights: Floats, documents: Sequence[Document]) -> Floats:
    """The share of the query that is in the title, times the share of the title in the query."""
    matched = np.minimum(title, 1)
    lengths = np.array([max(document.section_words[0, 1], 1) for document in documents])
    likeness: Floats = (matched @ weights) * np.minimum(matched.sum(axis=1) / lengths, 1)
    return likeness


def bm25f(title: Floats, body: Floats, weights: Floats, documents: Sequence[Document]) -> Floats:
    title_length = np.array([document.section_words[0, 1] for document in documents]) + 1.0
    length = np.array([len(document.keys) for document in documents]) + 2.0 - title_length
    # An excerpt stands for a page of unknown length, and must not win for being short.
    whole = np.array([document.is_whole for document in documents])
    length[~whole] = length[whole].mean() if whole.any() else 1
    body_scale = 1 - LENGTH_NORMALISATION + LENGTH_NORMALISATION * length / length.mean()
    title_scale = 0.5 + 0.5 * title_length / title_length.mean()
    count: Floats = body / body_scale[:, None] + TITLE_BOOST * title / title_scale[:, None]
    return (count / (count + SATURATION)) @ weights


def adjacency(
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
    counts = tally(document[1:][found], pair[found], np.ones(found.sum()), (documents, len(first)))
    pair_weights = weights[first] + weights[second]
    return (counts / (counts + 1)) @ pair_weights / (float(pair_weights.sum()) or 1)

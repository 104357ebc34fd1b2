"""Where a query's terms occur in a set of documents, as parallel arrays with a row per match."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA

from search_service.query.terms import Term
from search_service.ranking.document import Document
from search_service.text import lexicon, words

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

# A relative of a word counts for this much of the word itself.
RELATIVE_STRENGTH = 0.5
# How alike an unknown word and a candidate's word must be to be taken for the same.
_LIKENESS = 0.75
_SIEVE_SIZE = 1 << 16


@dataclass(frozen=True)
class Matches:
    """In reading order. Words and sections are numbered through all the documents."""

    term: Ints
    strength: Floats
    word: Ints
    document: Ints
    section: Ints
    in_heading: NDArray[np.bool_]
    in_title: NDArray[np.bool_]
    # The number of each document's first word, and where each section ends.
    first_word: Ints
    section_end: Ints


def find_matches(
    terms: Sequence[Term], documents: Sequence[Document], seen: Iterable[str]
) -> Matches:
    """`seen` is a sample of the candidates' words, among which to look for what a typo meant."""
    keys = np.concatenate([document.keys for document in documents])
    keys_by_term = [term.keys for term in terms]
    word, term, exact = _locate(keys_by_term, keys)
    # Only a word that no candidate has is taken for a mistake: jargon is in no dictionary either.
    found = np.bincount(term[exact], minlength=len(terms))
    doubtful = [at for at, t in enumerate(terms) if (t.correction or t.spellings) and not found[at]]
    if doubtful:
        vocabulary = sorted(set(words.split(" ".join(seen))))
        for at in doubtful:
            keys_by_term[at] |= _keys_of_what_was_meant(terms[at], vocabulary)
        word, term, exact = _locate(keys_by_term, keys)

    # Numbers and codes that begin alike are not related.
    counts = exact | np.array([one.word.isalpha() for one in terms])[term]
    word, term, exact = word[counts], term[counts], exact[counts]
    first_word = np.cumsum([0] + [len(document.keys) for document in documents])
    first_section = np.cumsum([0] + [len(document.section_words) for document in documents])
    bounds = np.concatenate([document.section_words for document in documents])
    bounds += first_word[:-1].repeat(np.diff(first_section))[:, None]
    section = bounds[:, 0].searchsorted(word, side="right") - 1
    document = first_word.searchsorted(word, side="right") - 1
    in_heading = word < bounds[section, 1]
    return Matches(
        term=term,
        strength=np.where(exact, 1, RELATIVE_STRENGTH),
        word=word,
        document=document,
        section=section,
        in_heading=in_heading,
        in_title=in_heading & (section == first_section[document]),
        first_word=first_word,
        section_end=np.append(bounds[1:, 0], len(keys)),
    )


def tally(row: Ints, column: Ints, amount: Floats, shape: tuple[int, int]) -> Floats:
    """A table of this shape, with each amount added to its cell."""
    cells = np.bincount(row * shape[1] + column, amount, minlength=shape[0] * shape[1])
    return cells.reshape(shape).astype(np.float64, copy=False)


def _locate(
    keys_by_term: Sequence[frozenset[int]], keys: NDArray[np.uint64]
) -> tuple[Ints, Ints, NDArray[np.bool_]]:
    """Positions in `keys` that match a term, which term, and whether as a form or only by root."""
    by_key = {key: at for at, own in reversed(list(enumerate(keys_by_term))) for key in own}
    wanted = np.array(sorted(by_key) or [0], dtype=np.uint64)
    owner = np.array([by_key.get(key, 0) for key in wanted.tolist()])
    # Most words match nothing, and one table lookup on a part of the root rules them out.
    sieve = np.zeros(_SIEVE_SIZE, dtype=bool)
    sieve[wanted >> 48] = True
    word = np.flatnonzero(sieve.take((keys >> 48).view(np.int64)))
    candidates = keys[word]
    # Keys with one root sort together, so a match is the next key up or the next one down.
    above = wanted.searchsorted(candidates).clip(max=len(wanted) - 1)
    nearest = np.where(wanted[above] >> 32 == candidates >> 32, above, above - 1)
    related = wanted[nearest] >> 32 == candidates >> 32
    return word[related], owner[nearest[related]], (wanted[nearest] == candidates)[related]


def _keys_of_what_was_meant(term: Term, vocabulary: Sequence[str]) -> frozenset[int]:
    meant = list(lexicon.forms(term.correction))
    for spelling in term.spellings:
        scorer = OSA.normalized_similarity
        if near := process.extractOne(spelling, vocabulary, scorer=scorer, score_cutoff=_LIKENESS):
            meant.append(near[0])
    return words.keys_of(" ".join(meant))

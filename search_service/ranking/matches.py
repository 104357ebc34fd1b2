"""Where a query's terms occur in a set of documents, as parallel arrays with a row per match.

Words are numbered through all the documents, titles included. Here "guest" is term 0 and "network"
term 1; the first document has words 0 to 3, and the second words 4 to 6:

>>> from search_service.query.terms import terms_in
>>> documents = [
...     Document.of([("Guests", "Join the network")]),
...     Document.of([("Cables", "Networkers only")]),
... ]
>>> matches = find_matches(terms_in("guest network"), documents, seen=[])
>>> matches.word.tolist(), matches.term.tolist(), matches.document.tolist()
([0, 3, 5], [0, 1, 1], [0, 0, 1])

"Guests" is a form of its term and is in a title. "Networkers" only begins like its term:

>>> matches.strength.tolist(), matches.in_title.tolist()
([1.0, 1.0, 0.5], [True, False, False])
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from search_service.query.terms import Term
from search_service.ranking.document import Document
from search_service.ranking.hyphens import other_spellings
from search_service.text import lexicon, words

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

# A relative of a word counts for this much of the word itself.
RELATIVE_STRENGTH = 0.5
# How alike an unknown word and a candidate's word must be to be taken for the same.
_LIKENESS = 0.75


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
    first_word = np.cumsum([0] + [len(document.keys) for document in documents])
    word, term, exact = _locate(keys_by_term, keys)
    respelt_word, respelt_term, respelt_exact = other_spellings(terms, documents, keys, first_word)
    # Only a word that no candidate has is taken for a mistake: jargon is in no dictionary either.
    found = np.bincount(np.append(term[exact], respelt_term), minlength=len(terms))
    doubtful = [at for at, t in enumerate(terms) if (t.correction or t.spellings) and not found[at]]
    if doubtful:
        vocabulary = sorted(set(words.split(" ".join(seen))))
        for at in doubtful:
            keys_by_term[at] |= _keys_of_what_was_meant(terms[at], vocabulary)
        word, term, exact = _locate(keys_by_term, keys)

    counts = exact | np.array([one.has_relatives for one in terms])[term]
    word, term, exact = word[counts], term[counts], exact[counts]
    if len(respelt_word):
        word, term = np.append(respelt_word, word), np.append(respelt_term, term)
        exact = np.append(respelt_exact, exact)
        # Back into reading order, with one row for a word and a term.
        _, rows = np.unique(word * len(terms) + term, return_index=True)
        word, term, exact = word[rows], term[rows], exact[rows]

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
    word = words.likely_places(keys, [wanted])
    candidates = keys[word]
    # Keys with one root sort together, so a match is the next key up or the next one down.
    above = wanted.searchsorted(candidates).clip(max=len(wanted) - 1)
    nearest = np.where(wanted[above] >> 32 == candidates >> 32, above, above - 1)
    related = wanted[nearest] >> 32 == candidates >> 32
    return word[related], owner[nearest[related]], (wanted[nearest] == candidates)[related]


def _keys_of_what_was_meant(term: Term, vocabulary: Sequence[str]) -> frozenset[int]:
    # Here, because most searches have no typo, and it takes memory.
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    meant = list(lexicon.forms(term.correction))
    for spelling in term.spellings:
        scorer = OSA.normalized_similarity
        if near := process.extractOne(spelling, vocabulary, scorer=scorer, score_cutoff=_LIKENESS):
            meant.append(near[0])
    return words.keys_of(" ".join(meant))

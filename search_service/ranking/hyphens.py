"""Finds words that the query spells with a hyphen and a page without one, or the reverse."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from search_service.query.terms import Term
from search_service.ranking.document import Document
from search_service.text import lexicon, words

Ints = NDArray[np.int64]
Keys = NDArray[np.uint64]


class _Spelling(NamedTuple):
    """The keys of its first word and of its second, if it has one, and what may stand between."""

    first: Keys
    second: Keys | None = None
    joints: frozenset[str] = frozenset()


def other_spellings(
    terms: Sequence[Term], documents: Sequence[Document], keys: Keys, first_word: Ints
) -> tuple[Ints, Ints, NDArray[np.bool_]]:
    """The positions in `keys` of such words, their terms, and whether each is surely the term.

    "Wi-Fi" is found at its first half. "Wi Fi" is found too, but less surely.
    """
    wanted = [(at, spelling) for at, term in enumerate(terms) for spelling in _spellings(term)]
    likely = words.likely_places(keys, [spelling.first for _, spelling in wanted])
    found = []
    for term, spelling in wanted:
        places = likely[np.isin(keys[likely], spelling.first)]
        if spelling.second is None:
            found += [(place, term, True) for place in places.tolist()]
            continue
        places = places[np.isin(keys.take(places + 1, mode="clip"), spelling.second)]
        for place, index in zip(places, first_word.searchsorted(places, "right") - 1, strict=True):
            joint = _joint_after(documents[index], place - first_word[index])
            if joint in spelling.joints:
                found.append((place, term, joint != " "))
    word, term_of_word, is_sure = np.array(found, dtype=np.int64).reshape(-1, 3).T
    return word, term_of_word, is_sure.astype(bool)


@lru_cache(maxsize=1000)
def _spellings(term: Term) -> list[_Spelling]:
    spellings = [_Spelling(_keys(lexicon.forms(term.closed_form)))] if term.closed_form else []
    for head, tail in term.halves:
        # "log in" is "login", but "a part" is not "apart".
        joints = frozenset(words.HYPHENS + ("" if lexicon.is_function_word(head) else " "))
        tails = [form[len(head) :] for form in term.forms if form.startswith(head + tail[0])]
        spellings.append(_Spelling(_keys([head]), _keys(tails), joints))
    return spellings


def _keys(forms: Sequence[str]) -> Keys:
    return words.keyed(" ".join(forms))[0]


def _joint_after(document: Document, word: int) -> str:
    """The one character between a word and the next, or "" if there are more or no next."""
    if word + 1 == len(document.offsets):
        return ""
    following = document.offsets[word + 1]
    return document.text[following - 1] if document.text[following - 2].isalnum() else ""

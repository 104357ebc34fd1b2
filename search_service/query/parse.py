"""Turns a question into weighted terms, and the phrases and identifiers to keep whole."""

import re
from dataclasses import dataclass, replace
from itertools import chain, pairwise

from search_service.query import cleanup, verbatim
from search_service.query.glossary import Glossary
from search_service.query.terms import SIDE_WEIGHT, Term, terms_in
from search_service.text import spelling
from search_service.text.quotes import outside_quotes
from search_service.text.words import MARKS, UNSPACED, WORD

MAX_SYNONYMS = 8
# This many Latin words may be an identifier spelt out: "max pool size".
_IDENTIFIER_PARTS = range(2, 5)
# Lucene's standard tokenizer keeps "10.20.1.5" and "nginx.conf" whole, so they are sent whole.
_WORD_OR_IDENTIFIER = re.compile(rf"\w[\w{MARKS}]*(?:\.\w+)*")


@dataclass(frozen=True)
class Query:
    # The asker's words in order, without greetings. Identifiers are whole.
    words: tuple[str, ...]
    # The terms of those words that carry the topic, in order. Identifiers are split.
    topic: tuple[Term, ...]
    # Every distinct term, those of synonyms included.
    terms: tuple[Term, ...]
    # Positions in `terms` of topic words that follow one another.
    neighbours: tuple[tuple[int, int], ...]
    phrases: tuple[str, ...]
    identifiers: tuple[str, ...]
    # The same in other words: synonyms, words run together, words as they were mistyped.
    alternatives: tuple[str, ...]
    # With the layout fixed and greetings gone, for a model to read.
    text: str

    @property
    def literals(self) -> tuple[str, ...]:
        """What a page should have letter for letter."""
        return self.phrases + self.identifiers


def own_words(text: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A text's words outside quotes, and its quoted phrases, with nothing corrected."""
    text = cleanup.normalised(text)
    return tuple(outside_quotes(text).split()), verbatim.phrases(text)


def parse(text: str, glossary: Glossary) -> Query:
    text, mistyped = spelling.fix_layout(cleanup.normalised(text))
    text = cleanup.without_courtesies(text)
    own = terms_in(text)
    words = [term.word for term in own]
    if not (topic := _topical(own)):
        # In a query of nothing else, such as "IT", function words are the topic.
        topic, own = own, [replace(term, is_function_word=False) for term in own]
    identifiers = verbatim.identifiers(text)
    alternatives = [
        *glossary.synonyms(words, _abbreviations(text))[:MAX_SYNONYMS],
        *mistyped[:MAX_SYNONYMS],
        *filter(None, map(verbatim.camel_case_words, identifiers)),
        *_run_together(words),
    ]
    wordings = [_topical(terms_in(other)) for other in alternatives]

    terms = {term.identity: term for term in own + _topical(own)}
    for term in chain(*wordings):
        terms.setdefault(term.identity, replace(term, weight=term.weight * SIDE_WEIGHT))
    kept = set(words)
    written = _WORD_OR_IDENTIFIER.findall(text.lower())
    return Query(
        words=tuple(w for w in written if kept & set(WORD.findall(w)) or UNSPACED.search(w)),
        topic=tuple(topic),
        terms=tuple(terms.values()),
        neighbours=_neighbours([topic, *wordings], list(terms)),
        phrases=verbatim.phrases(text),
        identifiers=identifiers,
        alternatives=tuple(dict.fromkeys(alternatives)),
        text=text,
    )


def _topical(terms: list[Term]) -> list[Term]:
    return [term for term in terms if not term.is_function_word]


def _abbreviations(text: str) -> set[str]:
    """Words that stand out by being in capitals, and a word that stands alone."""
    words = WORD.findall(text)
    if len(words) == 1:
        return {words[0].lower()}
    return set() if text.isupper() else {word.lower() for word in words if word.isupper()}


def _run_together(words: list[str]) -> list[str]:
    if len(words) in _IDENTIFIER_PARTS and all(map(str.isascii, words)):
        return ["".join(words), "_".join(words)]
    return []


def _neighbours(wordings: list[list[Term]], identities: list[int]) -> tuple[tuple[int, int], ...]:
    place = {identity: index for index, identity in enumerate(identities)}
    pairs = {pair for terms in wordings for pair in pairwise(place[t.identity] for t in terms)}
    return tuple(sorted((first, second) for first, second in pairs if first != second))

"""The variants of a query, each a set of words to look for, with its weight in a score merge."""

import re
from dataclasses import dataclass
from itertools import zip_longest

from search_service.confluence.cql import Words
from search_service.query import verbatim
from search_service.query.parse import Query
from search_service.query.terms import Term
from search_service.text import lexicon
from search_service.text.words import UNSPACED, is_russian

FULL_PHRASE_WEIGHT = 3.0
_WEIGHT_BY_LENGTH = {1: 1.0, 2: 2.0}
_LONGER_WEIGHT = 2.5

# More would let words with many forms outweigh the others on a site that does stem them.
_RUSSIAN_FORMS, _ENGLISH_FORMS = 6, 2
# A short query has room for more: its Russian words share this many forms.
_FORMS_IN_ALL = 12
_LONG_WORD = 4
_MAX_HYPHENATED = 3
_MAX_LONG_WORDS = 3
_MAX_WINDOWS = 10
# Fuzzy matching is Confluence's dearest kind, and two slips turn a short word into anything.
_MAX_FUZZY_WORDS, _SHORTEST_FUZZY = 3, 6
_VERSION = re.compile(r"[vV]?(\d+(?:\.\d+)+)")


@dataclass(frozen=True)
class Variant:
    words: Words
    weight: float


def full_phrase(query: Query) -> Words:
    """The question as asked, question words and all: titles have them too."""
    return Words(query.words, query.phrases)


def nouns(query: Query) -> tuple[str, ...]:
    """As lemmas: "ПОРЯДОК СОГЛАСОВАНИЯ ДОКУМЕНТОВ" gives "порядок согласование документ"."""
    return tuple(dict.fromkeys(filter(None, (lexicon.noun_lemma(t.word) for t in query.topic))))


def word_forms(query: Query) -> Words:
    """Any form of any topic word, for a site whose index does not stem the query's language."""
    terms = sorted((t for t in query.terms if not t.is_function_word), key=lambda t: -t.weight)
    # Each word's first form before any word's second, in case the request has to be cut.
    russian_forms = max(_RUSSIAN_FORMS, _FORMS_IN_ALL // (len(terms) or 1))
    by_term = [_forms_to_send(term, russian_forms) for term in terms]
    forms = [form for rank in zip_longest(*by_term) for form in rank if form]
    whole = [word for word in (*query.words, *query.alternatives) if "_" in word]
    whole += [*_closed_forms(query), *UNSPACED.findall(query.text)]
    jargon = [term for term in query.topic if not term.correction]
    fuzzy = [word for term in jargon for word in term.spellings[:2] if len(word) >= _SHORTEST_FUZZY]
    return Words(
        (*dict.fromkeys(whole), *forms),
        query.phrases + _hyphenated(query),
        tuple(dict.fromkeys(fuzzy))[:_MAX_FUZZY_WORDS],
        any_of=True,
    )


def exact_values(query: Query) -> tuple[Words, ...]:
    """Each address, version or code as a phrase, for a request that near misses cannot fill."""
    values = verbatim.exact_values(query.literals, query.text)
    # To an index "v2.4.1" and "2.4.1" are different words.
    spellings = [spelling for value in values for spelling in _with_and_without_v(value)]
    return tuple(Words(phrases=(spelling,)) for spelling in dict.fromkeys(spellings))


def strict_variants(query: Query) -> list[Variant]:
    """Sets of words that a page must all have, most telling first."""
    topic = tuple(term.word for term in query.topic)
    by_rarity = sorted(query.topic, key=lambda term: (-term.weight, -len(term.word)))
    long_words = [term for term in by_rarity if len(term.word) >= _LONG_WORD] or by_rarity
    singles = [
        spelling
        for term in long_words[:_MAX_LONG_WORDS]
        for spelling in (term.word, lexicon.noun_lemma(term.word), term.correction)
        if spelling
    ]
    pairs = [topic[at : at + 2] for at in range(len(topic) - 1)]
    weight_of = {term.word: term.weight for term in query.topic}
    pairs = sorted(pairs, key=lambda pair: -sum(map(weight_of.__getitem__, pair)))[:_MAX_WINDOWS]
    triples = [topic[at : at + 3] for at in range(len(topic) - 2)][:2]

    variants = [_variant(nouns(query))]
    variants += [Variant(Words(phrases=(literal,)), _LONGER_WEIGHT) for literal in query.literals]
    variants += [_variant(tuple(other.split())) for other in query.alternatives]
    variants.append(Variant(Words(tuple(dict.fromkeys(topic))), FULL_PHRASE_WEIGHT))
    variants += [_variant((word,)) for word in _closed_forms(query)]
    variants += [_variant((run,)) for run in UNSPACED.findall(query.text)]
    # Interleaved, so that a low cap leaves some of each kind.
    for row in zip_longest(pairs, [(word,) for word in singles], triples):
        variants += [_variant(words) for words in row if words]
    variants += [Variant(Words(phrases=(cut,)), _WEIGHT_BY_LENGTH[1]) for cut in _hyphenated(query)]
    distinct: dict[frozenset[str], Variant] = {}
    for variant in variants:
        words = frozenset(variant.words.to_lucene().split())
        if words and (words not in distinct or variant.weight > distinct[words].weight):
            distinct[words] = variant
    return list(distinct.values())


def _variant(words: tuple[str, ...]) -> Variant:
    return Variant(Words(words), _WEIGHT_BY_LENGTH.get(len(words), _LONGER_WEIGHT))


def _closed_forms(query: Query) -> list[str]:
    return list(dict.fromkeys(term.closed_form for term in query.topic if term.closed_form))


def _hyphenated(query: Query) -> tuple[str, ...]:
    """As phrases, since an index takes a hyphen for a space: "wifi" gives "wi fi"."""
    by_rarity = sorted(query.topic, key=lambda term: -term.weight)
    cuts = [
        cut for rank in zip_longest(*(term.halves for term in by_rarity)) for cut in rank if cut
    ]
    return tuple(dict.fromkeys(map(" ".join, cuts)))[:_MAX_HYPHENATED]


def _with_and_without_v(value: str) -> tuple[str, ...]:
    version = _VERSION.fullmatch(value)
    return (version[1], f"v{version[1]}") if version else (value,)


def _first_forms(forms: tuple[str, ...], count: int) -> list[str]:
    """A form with "ё" and with "е" counts once, and goes in both spellings."""
    plain = [form.replace("ё", "е") for form in forms]
    chosen = list(dict.fromkeys(plain))[:count]
    return [form for form, spelt in zip(forms, plain, strict=True) if spelt in chosen]


def _forms_to_send(term: Term, russian_forms: int) -> list[str]:
    count = russian_forms if is_russian(term.word) else _ENGLISH_FORMS
    if not (term.correction or term.spellings):
        # A word with no second form goes twice, or a stemming index would give it half the weight.
        return _first_forms(term.forms, count) * (2 if len(term.forms) == 1 else 1)
    corrected = lexicon.forms(term.correction)[: count // 2] if term.correction else ()
    return [*term.forms[: count // 2], *corrected, *term.spellings[1:]]

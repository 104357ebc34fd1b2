"""The variants of a query, each a set of words to look for, with its weight in a score merge."""

from dataclasses import dataclass
from itertools import zip_longest

from search_service.confluence.cql import Words
from search_service.query import lexicon
from search_service.query.parse import Query

FULL_PHRASE_WEIGHT = 3.0
_WEIGHT_BY_LENGTH = {1: 1.0, 2: 2.0}
_LONGER_WEIGHT = 2.5

FORMS_PER_WORD = 6
_LONG_WORD = 4
_MAX_LONG_WORDS = 3
_MAX_WINDOWS = 10
# Fuzzy matching is Confluence's dearest kind, and two slips turn a short word into anything.
_MAX_FUZZY_WORDS, _SHORTEST_FUZZY = 3, 6


@dataclass(frozen=True)
class Variant:
    words: Words
    weight: float


def full_phrase(query: Query) -> Words:
    """The question as asked, question words and all: titles have them too."""
    return Words(query.words, query.phrases)


def nouns(query: Query) -> tuple[str, ...]:
    """ "ПОРЯДОК СОГЛАСОВАНИЯ ДОКУМЕНТОВ" gives "порядок согласование документ"."""
    return tuple(dict.fromkeys(filter(None, (lexicon.noun_lemma(t.word) for t in query.topic))))


def word_forms(query: Query) -> Words:
    """Any form of any topic word, for a site whose index does not stem the query's language."""
    terms = sorted((t for t in query.terms if not t.is_function_word), key=lambda t: -t.weight)
    spellings = []
    for term in terms:
        guessed = [form for guess in term.guesses for form in lexicon.forms(guess)[:3]]
        spellings.append([term.word, *guessed, *term.forms[1:]][:FORMS_PER_WORD])
    # Each word's first form before any word's second, in case the request has to be cut.
    forms = [form for rank in zip_longest(*spellings) for form in rank if form]
    whole = [word for word in (*query.words, *query.alternatives) if "_" in word]
    unknown = [term for term in query.topic if term.is_unknown]
    fuzzy = [word for t in unknown for word in (t.word, *t.guesses[-1:]) if not _is_plain(word)]
    return Words(
        tuple(dict.fromkeys(whole + forms)),
        query.phrases,
        tuple(dict.fromkeys(fuzzy))[:_MAX_FUZZY_WORDS],
        any_of=True,
    )


def strict_variants(query: Query) -> list[Variant]:
    """Sets of words that a page must all have, most telling first."""
    topic = tuple(term.word for term in query.topic)
    by_rarity = sorted(query.topic, key=lambda term: (-term.weight, -len(term.word)))
    long_words = [term for term in by_rarity if len(term.word) >= _LONG_WORD] or by_rarity
    singles = [
        spelling
        for term in long_words[:_MAX_LONG_WORDS]
        for spelling in (term.word, lexicon.noun_lemma(term.word), *term.guesses[:1])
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
    # Interleaved, so that a low cap leaves some of each kind.
    for row in zip_longest(pairs, [(word,) for word in singles], triples):
        variants += [_variant(words) for words in row if words]
    distinct: dict[frozenset[str], Variant] = {}
    for variant in variants:
        words = frozenset(variant.words.to_lucene().split())
        if words and (words not in distinct or variant.weight > distinct[words].weight):
            distinct[words] = variant
    return list(distinct.values())


def rewrite_variant(rewrite: str) -> Variant:
    return _variant(tuple(rewrite.split()))


def _variant(words: tuple[str, ...]) -> Variant:
    return Variant(Words(words), _WEIGHT_BY_LENGTH.get(len(words), _LONGER_WEIGHT))


def _is_plain(word: str) -> bool:
    return len(word) < _SHORTEST_FUZZY or lexicon.is_known(word)

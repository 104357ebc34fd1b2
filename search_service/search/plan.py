"""Which requests a search sends for its candidates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from search_service.confluence import cql
from search_service.confluence.cql import Filters, Words
from search_service.query.parse import Query, own_words
from search_service.search import variants
from search_service.search.quirks import SiteSearch
from search_service.text import lexicon
from search_service.text.words import WORD

_MOST_WORDS_TOGETHER = 5


@dataclass(frozen=True)
class PlannedSearch:
    """One request: a `siteSearch` for one set of words, or a `text` search for any of several."""

    clauses: tuple[Words, ...]
    is_site_search: bool
    # Which wording it is sent for: 0 is the query, and its alternatives follow.
    wording: int = 0
    # In a score merge, what a page earns for being found by it.
    weight: float = 0
    # Whether Confluence's order in the reply says anything about the wording.
    is_ordered: bool = True
    # Whether it can bring a page that shares nothing with the query but "how" or "как".
    has_function_words: bool = False

    def to_cql(self, filters: Filters) -> str:
        if self.is_site_search:
            return cql.site_search(self.clauses[0], filters)
        return cql.text_search(self.clauses, filters)


def for_query(
    query: Query, score_merge_variants: int, is_throttled: bool, site_search: SiteSearch
) -> list[PlannedSearch]:
    """Three requests that each pack many variants. A score merge adds single variants."""
    phrase = _phrase(variants.full_phrase(query), site_search)
    forms = variants.word_forms(query)
    searches = [
        replace(phrase, weight=variants.FULL_PHRASE_WEIGHT),
        # Fuzzy words are documented only for `text`, so they go with the strict variants.
        _any_word(replace(forms, fuzzy=()), site_search),
    ]
    if is_throttled:
        return searches
    strict = variants.strict_variants(query)
    clauses = [one.words for one in strict]
    if not searches[1].is_site_search:
        # `text` already looks for single words. Unranked, they would crowd out pages with several.
        clauses = [words for words in clauses if len(words.words) != 1] or clauses
    clauses.append(Words(fuzzy=forms.fuzzy, any_of=True))
    searches.append(PlannedSearch(variants.exact_values(query) or tuple(clauses), False))
    if site_search is SiteSearch.EVERY_WORD:
        searches += [PlannedSearch((words,), True) for words in _rarest_pairs(query)]
    singles = strict[: max(score_merge_variants - len(searches), 0)]
    return searches + [
        PlannedSearch((one.words,), False, weight=one.weight, is_ordered=False) for one in singles
    ]


def as_typed(text: str, site_search: SiteSearch) -> list[PlannedSearch]:
    """The one request of `multi_pass=false`."""
    words = Words(*own_words(text))
    if site_search is SiteSearch.UNUSABLE:
        # `text` wants every word, so one stray word would find nothing without the second clause.
        return [PlannedSearch((words, replace(words, any_of=True)), False, has_function_words=True)]
    return [_phrase(words, site_search)]


def for_alternatives(
    texts: Sequence[str], first_wording: int, is_throttled: bool, site_search: SiteSearch
) -> list[PlannedSearch]:
    """A request for each, or one for them all while Confluence is rate-limiting."""
    if is_throttled and len(texts) > 1:
        packed = _any_word(Words(*own_words(" ".join(texts))), site_search)
        return [replace(packed, wording=first_wording, is_ordered=False, has_function_words=True)]
    search = _any_word if site_search is SiteSearch.ANY_WORD_WITH_OR else _phrase
    return [
        replace(search(Words(*own_words(text)), site_search), wording=at, has_function_words=True)
        for at, text in enumerate(texts, first_wording)
    ]


def _phrase(words: Words, site_search: SiteSearch) -> PlannedSearch:
    """What the search box would send: the only form known to rank well on a live site."""
    if site_search is SiteSearch.UNUSABLE:
        return PlannedSearch((words, *_most_words(words)), False, has_function_words=True)
    return PlannedSearch((words,), True, has_function_words=True)


def _most_words(words: Words) -> list[Words]:
    """The rarest topic words, less one at a time.

    `text` wants every word, so one stray word finds nothing. And it may be unranked, so that asking
    for any word would bring pages at random.
    """
    written = dict.fromkeys(WORD.findall(" ".join([*words.words, *words.phrases]).lower()))
    topic = [word for word in written if not lexicon.is_function_word(word)]
    rarest = sorted(topic, key=lexicon.frequency)[:_MOST_WORDS_TOGETHER]
    return [Words(some) for some in combinations(rarest, max(len(rarest) - 1, 1))]


def _any_word(words: Words, site_search: SiteSearch) -> PlannedSearch:
    if site_search is SiteSearch.ANY_WORD:
        return PlannedSearch((replace(words, any_of=False),), True)
    return PlannedSearch((replace(words, any_of=True),), site_search is SiteSearch.ANY_WORD_WITH_OR)


def _rarest_pairs(query: Query) -> list[Words]:
    """Where siteSearch wants every word, it still finds and ranks pages for a few at a time."""
    by_rarity = sorted(query.topic, key=lambda term: -term.weight)
    rarest = list(dict.fromkeys(term.word for term in by_rarity))[:3]
    return [Words(pair) for pair in combinations(rarest, 2)]

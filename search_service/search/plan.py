"""Which requests a search sends for its candidates."""

from dataclasses import dataclass, replace

from search_service.confluence import cql
from search_service.confluence.cql import Filters, Words
from search_service.query.parse import Query, own_words
from search_service.search import variants


@dataclass(frozen=True)
class PlannedSearch:
    """One request. It finds pages that match any of the alternatives."""

    alternatives: tuple[Words, ...]
    # siteSearch ranks well and takes any word; `text` wants them all.
    loose: bool
    weight: float = 0
    # How much Confluence's order in the reply counts. At 0, only being in it does.
    trust: float = 1
    # Whether it can bring a page that shares nothing with the query but "how" or "как".
    has_function_words: bool = False

    def to_cql(self, filters: Filters, has_site_search: bool) -> str:
        if self.loose and has_site_search:
            return cql.site_search(self.alternatives[0], filters)
        return cql.text_search(self.alternatives, filters)


def _loose_search(words: Words, weight: float = 0) -> PlannedSearch:
    # The second is for a site without siteSearch, where one stray word would find nothing.
    any_word = Words(words.words, words.phrases, any_of=True)
    return PlannedSearch((words,) if words.any_of else (words, any_word), loose=True, weight=weight)


def as_typed(text: str) -> PlannedSearch:
    return _loose_search(Words(*own_words(text)))


def plan(query: Query, score_merge_variants: int, *, skip_full_phrase: bool) -> list[PlannedSearch]:
    """Requests that each pack many variants; for a score merge, single variants up to the cap."""
    strict = variants.strict_variants(query)
    searches = [
        _loose_search(variants.word_forms(query)),
        PlannedSearch(tuple(variant.words for variant in strict), loose=False),
    ]
    if not skip_full_phrase:
        full_phrase = _loose_search(variants.full_phrase(query), variants.FULL_PHRASE_WEIGHT)
        searches.insert(0, replace(full_phrase, has_function_words=True))
    if values := variants.exact_values(query):
        searches.append(PlannedSearch(values, loose=False))
    singles = strict[: max(score_merge_variants - len(searches), 0)]
    return searches + [
        PlannedSearch((v.words,), loose=False, weight=v.weight, trust=0) for v in singles
    ]


def rewrite_searches(rewrites: list[str]) -> list[PlannedSearch]:
    """Together they count as one of the asker's own requests: a model can be far off."""
    return [
        replace(_loose_search(variant.words, variant.weight), trust=1 / len(rewrites))
        for variant in map(variants.rewrite_variant, rewrites)
    ]

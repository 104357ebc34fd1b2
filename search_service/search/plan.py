"""Which requests a search sends for its candidates."""

from dataclasses import dataclass, replace

from search_service.confluence import cql
from search_service.confluence.cql import Filters, Words
from search_service.query import variants
from search_service.query.parse import Query, own_words


@dataclass(frozen=True)
class Probe:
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


def _loose_probe(words: Words, weight: float = 0) -> Probe:
    # The second is for a site without siteSearch, where one stray word would find nothing.
    any_word = Words(words.words, words.phrases, any_of=True)
    return Probe((words,) if words.any_of else (words, any_word), loose=True, weight=weight)


def as_typed(text: str) -> Probe:
    return _loose_probe(Words(*own_words(text)))


def plan(query: Query, score_merge_variants: int, *, sparing: bool) -> list[Probe]:
    """Three packed requests, or two if `sparing`; for a score merge, variants up to the cap too."""
    strict = variants.strict_variants(query)
    probes = [
        _loose_probe(variants.word_forms(query)),
        Probe(tuple(variant.words for variant in strict), loose=False),
    ]
    if not sparing:
        full_phrase = _loose_probe(variants.full_phrase(query), variants.FULL_PHRASE_WEIGHT)
        probes.insert(0, replace(full_phrase, has_function_words=True))
    singles = strict[: max(score_merge_variants - len(probes), 0)]
    return probes + [Probe((v.words,), loose=False, weight=v.weight, trust=0) for v in singles]


def rewrite_probes(rewrites: list[str]) -> list[Probe]:
    """Together they count as one of the asker's own requests: a model can be far off."""
    return [
        replace(_loose_probe(variant.words, variant.weight), trust=1 / len(rewrites))
        for variant in map(variants.rewrite_variant, rewrites)
    ]

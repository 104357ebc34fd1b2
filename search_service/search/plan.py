"""Which requests a search sends for its candidates."""

from dataclasses import dataclass

from search_service.confluence import cql
from search_service.confluence.cql import Filters, Words
from search_service.query import variants
from search_service.query.parse import Query

# A site that has lately answered 429 gets this many.
THROTTLED_PROBES = 2


@dataclass(frozen=True)
class Probe:
    """One request. It finds pages that match any of the alternatives."""

    alternatives: tuple[Words, ...]
    # siteSearch ranks well and takes any word; `text` wants them all.
    loose: bool
    weight: float = 0
    # Whether Confluence's order in the reply is evidence, or only being in it.
    ranks: bool = True

    def to_cql(self, filters: Filters, has_site_search: bool) -> str:
        if self.loose and has_site_search:
            return cql.site_search(self.alternatives[0], filters)
        return cql.text_search(self.alternatives, filters)


def loose_probe(words: Words, weight: float = 0) -> Probe:
    # The second is for a site without siteSearch, where one stray word would find nothing.
    any_word = Words(words.words, words.phrases, any_of=True)
    return Probe((words,) if words.any_of else (words, any_word), loose=True, weight=weight)


def plan(query: Query, score_merge_variants: int) -> list[Probe]:
    """Three packed requests and, for a score merge, single variants up to the cap."""
    strict = variants.strict_variants(query)
    probes = [
        loose_probe(variants.full_phrase(query), variants.FULL_PHRASE_WEIGHT),
        loose_probe(variants.word_forms(query)),
        Probe(tuple(variant.words for variant in strict), loose=False),
    ]
    singles = strict[: max(score_merge_variants - len(probes), 0)]
    return probes + [Probe((v.words,), loose=False, weight=v.weight, ranks=False) for v in singles]


def rewrite_probes(rewrites: list[str]) -> list[Probe]:
    found = map(variants.rewrite_variant, rewrites)
    return [loose_probe(variant.words, variant.weight) for variant in found]

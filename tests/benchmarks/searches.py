"""The ways to search that are compared. Each gives page ids, best first."""

import asyncio
import re
from collections import Counter
from itertools import chain, zip_longest

from search_service.text import lexicon
from tests.benchmarks.clients import ids_of
from tests.benchmarks.metrics import DEPTH

MAX_VARIANTS = 12
_FUSION_CONSTANT = 60
# mcp-atlassian takes a query with any of these for CQL, or puts it into CQL unescaped.
_BREAKS_PEER = re.compile(r'["\\=~<>]| AND | OR ')


async def ours(client, question, **options):
    return ids_of(await client.call("search_content", query=question.query, **options))


async def ours_with_alternatives(client, question, **options):
    return await ours(client, question, alternatives=list(question.alternatives), **options)


async def peer(client, question):
    return await _peer_search(client, question.query)


async def peer_fused(client, question):
    """A call for each wording, merged by reciprocal rank fusion."""
    scores = Counter()
    for wording in (question.query, *question.alternatives):
        for place, page in enumerate(await _peer_search(client, wording), 1):
            scores[page] += 1 / (_FUSION_CONSTANT + place)
    return [page for page, _ in scores.most_common(DEPTH)]


async def _peer_search(client, query):
    hits = await client.call("confluence_search", query=_BREAKS_PEER.sub(" ", query))
    return [hit["id"] for hit in hits]


async def plain_merge(client, question):
    """Variant weights alone: a page scores the weights of the variants that find it."""
    variants = plain_variants(question.query)
    found = await asyncio.gather(*(text_search(client, words) for words in variants))
    scores = Counter()
    for weight, ids in zip(variants.values(), found, strict=True):
        scores.update(dict.fromkeys(ids, weight))
    return [page for page, _ in scores.most_common(DEPTH)]


def plain_variants(query):
    """Each variant's words and weight. The kinds take turns, so the cap leaves some of each."""
    words = re.findall(r"\w+", query.lower())
    topic = [word for word in words if not lexicon.is_function_word(word)]
    nouns = list(filter(None, map(lexicon.noun_lemma, topic)))
    triples, pairs, singles = (
        [topic[at : at + size] for at in range(len(topic) - size + 1)] for size in (3, 2, 1)
    )
    singles.sort(key=lambda single: -len(single[0]))
    variants = {" ".join(words): 3.0}
    for variant in filter(None, chain([nouns], *zip_longest(triples, pairs, singles))):
        variants.setdefault(" ".join(variant), {1: 1.0, 2: 2.0}.get(len(variant), 2.5))
    return dict(list(variants.items())[:MAX_VARIANTS])


async def text_search(client, words):
    return ids_of(await client.call("search_by_cql", cql=f'type = page AND text ~ "{words}"'))

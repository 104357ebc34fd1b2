"""Finds out by experiment how a site's search behaves.

Atlassian does not document `siteSearch`, and sites differ. On Data Center it takes any of the
words; on Cloud that is unverified, as is `OR` inside it on both. Cloud drops the clause silently in
some positions and ranks `text ~` badly (recorded by the project markfluence).
"""

import re
from collections.abc import Sequence
from enum import Enum, auto

from search_service import errors
from search_service.confluence import cql
from search_service.confluence.cql import Filters, Words
from search_service.confluence.model import Content
from search_service.confluence.site import Site
from search_service.runtime.concurrency import all_of
from search_service.text import lexicon

# A word that no wiki has.
_NONSENSE = "qzxvjkwqpfzh"
_PLAIN_WORD = re.compile(r"\b[^\W\d_]{4,}\b")
_SAMPLE_PAGES, _ROWS_COMPARED = 10, 5


class SiteSearch(Enum):
    """What `siteSearch ~ "a b"` finds on a site."""

    ANY_WORD = auto()
    # It wants every word, but takes "a OR b".
    ANY_WORD_WITH_OR = auto()
    EVERY_WORD = auto()
    # The field is refused, or the clause is ignored.
    UNUSABLE = auto()


async def is_ignored(
    site: Site, filters: Filters, rows: Sequence[Content], *, include_archived: bool = False
) -> bool:
    """Whether nonsense brings mostly the `rows` that a siteSearch with these filters brought."""
    query = cql.site_search(Words((_NONSENSE,)), filters)
    found = await site.search(query, _ROWS_COMPARED, include_archived=include_archived)
    return len({*_ids(found.items)} & {*_ids(rows)}) > len(found.items) / 2


async def words_wanted(site: Site) -> SiteSearch | None:
    """Whether siteSearch takes any word or wants them all. None if that cannot be told."""
    words = await _title_words(site)
    if not words:
        return None
    if await _site_search(site, Words((words[0], _NONSENSE))):
        return SiteSearch.ANY_WORD
    alone, with_or = await all_of(
        _site_search(site, Words((words[0],))),
        _site_search(site, Words((words[0], _NONSENSE), any_of=True)),
    )
    if not alone:
        return None
    return SiteSearch.ANY_WORD_WITH_OR if with_or else SiteSearch.EVERY_WORD


async def describe(site: Site) -> str:
    """For `doctor`: which quirks this site has, and what search does about each."""
    words = await _title_words(site)
    if not words:
        return "No page title has a word to try the site's search with."
    found = [
        await _describe_site_search(site, words[0]),
        await _describe_text_ranking(site, words),
    ]
    if site.checks_login_on_every_call:
        found.append("Replies have no X-AUSERNAME, so each call spends a request on its token.")
    return " ".join(found)


async def _describe_site_search(site: Site, word: str) -> str:
    try:
        rows = await _site_search(site, Words((word,)))
    except errors.InvalidCql:
        return "The site lacks siteSearch, so `text` stands in for it."
    if not rows:
        return f'siteSearch does not find "{word}", a word of a title: is the index up to date?'
    if await is_ignored(site, _everywhere(site), rows):
        return "siteSearch is silently ignored, so `text` stands in for it."
    has_any_word, has_or = await all_of(
        _site_search(site, Words((word, _NONSENSE))),
        _site_search(site, Words((word, _NONSENSE), any_of=True)),
    )
    if has_any_word:
        inner_or = "works" if has_or else "finds nothing, which does no harm"
        return f"siteSearch takes any word, and OR inside it {inner_or}."
    if has_or:
        return "siteSearch wants every word, but OR inside it works and is used."
    return (
        "siteSearch wants every word, and OR inside it finds nothing, so a search sends three more"
        " requests, for pairs of words."
    )


async def _describe_text_ranking(site: Site, words: Sequence[str]) -> str:
    """A ranked search changes its order with the word that is boosted. An unranked one does not."""
    everywhere = _everywhere(site).to_cql()

    async def favouring(favoured: str) -> list[str]:
        clauses = [cql.quote(f"{word}^100" if word == favoured else word) for word in words]
        either = " OR ".join(f"text ~ {clause}" for clause in clauses)
        return _ids((await site.search(f"({either}) AND {everywhere}", _ROWS_COMPARED)).items)

    try:
        first, second = await all_of(favouring(words[0]), favouring(words[-1]))
    except errors.InvalidCql:
        first = second = []
    if len(words) < 2 or len(first) < 2:
        return "Whether `text ~` is ranked could not be told."
    if first == second:
        return "`text ~` seems unranked, which matters only where it stands in for siteSearch."
    return "`text ~` is ranked."


async def _title_words(site: Site) -> list[str]:
    """Words that the index must have: the longest in each of a few pages' titles."""
    pages = await site.search(_everywhere(site).to_cql(), _SAMPLE_PAGES, excerpts=False)
    words = []
    for page in pages.items:
        plain = _PLAIN_WORD.findall(page.title.lower())
        topical = [word for word in plain if not lexicon.is_function_word(word)]
        words += sorted(topical, key=len)[-1:]
    return list(dict.fromkeys(words))


async def _site_search(site: Site, words: Words) -> list[Content]:
    return (await site.search(cql.site_search(words, _everywhere(site)), _ROWS_COMPARED)).items


def _everywhere(site: Site) -> Filters:
    return Filters(spaces=site.allowlist.keys)


def _ids(rows: Sequence[Content]) -> list[str]:
    return [row.id for row in rows]

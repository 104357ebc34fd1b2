"""Notices from a search's replies that siteSearch is not what the plan took it for.

A suspicion is settled by an experiment, whose outcome is remembered, so few searches pay for one.
"""

import asyncio
import math
import time
from collections.abc import Sequence
from contextlib import suppress

from search_service import errors
from search_service.confluence.site import Site
from search_service.search import quirks
from search_service.search.findings import Reply
from search_service.search.quirks import SiteSearch
from search_service.search.request import SearchRequest
from search_service.search.row_words import shown_words
from search_service.text import words

_REMEMBER_SECONDS = 3600


class SiteWatch:
    def __init__(self) -> None:
        self._words_wanted = SiteSearch.ANY_WORD
        self._words_tried_at = self._found_honoured_at = -math.inf

    def site_search(self, site: Site) -> SiteSearch:
        return self._words_wanted if site.has_site_search else SiteSearch.UNUSABLE

    async def review(
        self, site: Site, request: SearchRequest, replies: Sequence[Reply], time_limit: float
    ) -> None:
        """Updates what `site_search` gives. A failed experiment is left to a later search."""
        long_ago = time.monotonic() - _REMEMBER_SECONDS
        unrelated = _unrelated(replies) if self._found_honoured_at < long_ago else None
        is_oddly_empty = self._words_tried_at < long_ago and _is_oddly_empty(replies)
        if not (unrelated or is_oddly_empty):
            return
        with suppress(TimeoutError, errors.ServiceError):
            async with asyncio.timeout(time_limit):
                if unrelated:
                    await self._try_nonsense(site, request, unrelated)
                if is_oddly_empty and site.has_site_search:
                    self._words_wanted = await quirks.words_wanted(site) or self._words_wanted
                    self._words_tried_at = time.monotonic()

    async def _try_nonsense(self, site: Site, request: SearchRequest, reply: Reply) -> None:
        archived = request.includes_archived
        if await quirks.is_ignored(site, request.filters, reply.rows, include_archived=archived):
            site.note_site_search_refused()
        else:
            self._found_honoured_at = time.monotonic()


def _unrelated(replies: Sequence[Reply]) -> Reply | None:
    """A siteSearch reply whose first or last row shows none of the words that were sent."""
    for reply in replies:
        # Where the clause is ignored, one row can have a word by chance.
        judged = reply.rows[:1] + reply.rows[-1:] if reply.planned.is_site_search else []
        if not all(shown_words(row, _words_sent(reply)) for row in judged):
            return reply
    return None


def _is_oddly_empty(replies: Sequence[Reply]) -> bool:
    """Whether the word forms found nothing, other than for being in another language."""
    rows = [row for reply in replies for row in reply.rows[:1]]
    return any(
        not rows or any(shown_words(row, _words_sent(reply)) for row in rows)
        for reply in replies
        if reply.planned.is_site_search and not (reply.rows or reply.planned.has_function_words)
    )


def _words_sent(reply: Reply) -> list[str]:
    sent = reply.planned.clauses[0]
    return words.split(" ".join([*sent.words, *sent.phrases]))

"""Candidates' text: fetched in batches, and kept by caller, page and version."""

import asyncio
from collections.abc import Sequence

import structlog
from cachetools import LRUCache

from search_service import errors
from search_service.confluence.model import Content
from search_service.confluence.site import Site
from search_service.ranking.document import MAX_STORAGE_CHARS, Document
from search_service.runtime import cost, metrics
from search_service.runtime.call import Call
from search_service.runtime.workers import Workers

_HAS_STORAGE = ("page", "blogpost", "comment")


class PageTexts:
    """Only pages that Confluence has just listed for the caller are looked up."""

    def __init__(self, workers: Workers, max_bytes: int) -> None:
        self._workers = workers
        self._cache: LRUCache[object, Document] = LRUCache(
            max_bytes, getsizeof=lambda document: document.size_in_bytes
        )

    async def documents(
        self, site: Site, rows: Sequence[Content], time_limit: float
    ) -> list[Document]:
        """A document for each row, from its excerpt if its text is not to be had."""
        readable = [row for row in rows if row.type in _HAS_STORAGE]
        known = {row.id: text for row in readable if (text := self._cache.get(_key(site, row)))}
        missing = [row.id for row in readable if row.id not in known]
        metrics.PAGE_CACHE.labels("hit").inc(len(known))
        metrics.PAGE_CACHE.labels("miss").inc(len(missing))
        cause = ""
        if missing:
            pages, cause = await _fetch(site, missing, time_limit)
            prepared = await self.prepare(site.call, pages)
            self._keep(site, pages, prepared)
            known |= prepared
            if len(prepared) < len(pages):
                cause = "It was too large or damaged to read."
        if unread := sum(row.id not in known for row in readable):
            site.call.warn(f"{unread} pages were ranked on excerpts, without their text. {cause}")
        return [known.get(row.id) or stand_in(row) for row in rows]

    async def prepare(self, call: Call, pages: Sequence[Content]) -> dict[str, Document]:
        """By id. A page that cannot be read, or not in time, is left out."""
        deadline = asyncio.get_running_loop().time() + call.time_left / 2
        prepared = {}
        for page in pages:
            try:
                prepared[page.id] = await self._document(call, page, deadline)
            except (errors.ServiceError, TimeoutError, ValueError) as failure:
                log = structlog.get_logger()
                log.warning("a page was not read", page=page.id, cause=type(failure).__name__)
        return prepared

    async def _document(self, call: Call, page: Content, deadline: float) -> Document:
        # Never the view, in which macros may have put what lies outside the allowlist.
        markup = (page.storage or "")[:MAX_STORAGE_CHARS]
        if len(markup) < len(page.storage or ""):
            call.warn(f"Only the first {len(markup):,} characters of page {page.id} were searched.")
        async with asyncio.timeout_at(deadline):
            return await self._workers.run(
                call, Document.from_storage, page.title, markup, cost=cost.of_indexing(markup)
            )

    def _keep(self, site: Site, pages: Sequence[Content], prepared: dict[str, Document]) -> None:
        for page in pages:
            document = prepared.get(page.id)
            if document and page.version and document.size_in_bytes <= self._cache.maxsize:
                self._cache[_key(site, page)] = document


def stand_in(row: Content) -> Document:
    """For a page whose text is not to be had."""
    return Document.from_excerpt(row.title, row.excerpt)


async def _fetch(site: Site, ids: Sequence[str], time_limit: float) -> tuple[list[Content], str]:
    """The pages that came with their text, and why any other did not."""
    try:
        async with asyncio.timeout(time_limit):
            fetched = await site.by_ids(ids, ("version", "body.storage"))
    except TimeoutError:
        return [], "Confluence was too slow to send it."
    except errors.CredentialsRefused:
        raise
    except errors.ServiceError as failure:
        return [], str(failure)
    pages = [page for page in fetched.values() if page.storage is not None]
    return pages, "Confluence did not send it."


def _key(site: Site, page: Content) -> object:
    return site.viewer, page.id, page.version, page.title

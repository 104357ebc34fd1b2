"""Candidates' text: fetched in batches, and kept by caller, page and version."""

import asyncio
from collections.abc import Sequence

import structlog
from cachetools import LRUCache

from search_service import errors, metrics
from search_service.confluence.model import Content
from search_service.confluence.site import Site
from search_service.ranking.document import MAX_STORAGE_CHARS, Document
from search_service.workers import Workers, size_of

_HAS_STORAGE = ("page", "blogpost", "comment")
# Preparing this much storage takes about a millisecond.
_CHARS_BETWEEN_PAUSES = 50_000
# Past either, one page would hold up other callers.
_INLINE_CHARS, _INLINE_TAGS = 400_000, 20_000


class PageTexts:
    """Only pages that Confluence has just listed for the caller are looked up."""

    def __init__(self, workers: Workers, max_bytes: int) -> None:
        self._workers = workers
        self._cache: LRUCache[object, Document] = LRUCache(
            max_bytes, getsizeof=lambda document: document.size_in_bytes
        )

    async def documents(
        self, site: Site, rows: Sequence[Content], patience: float
    ) -> tuple[list[Document], list[str]]:
        """A document for each row, from its excerpt if need be, and warnings."""
        readable = [row for row in rows if row.type in _HAS_STORAGE]
        known = {row.id: text for row in readable if (text := self._cache.get(_key(site, row)))}
        missing = [row.id for row in readable if row.id not in known]
        metrics.PAGE_CACHE.labels("hit").inc(len(known))
        metrics.PAGE_CACHE.labels("miss").inc(len(missing))
        cause = ""
        if missing:
            pages, cause = await _fetch(site, missing, patience)
            prepared = await self.prepare(pages, site.requester.time_left / 2)
            self._keep(site, pages, prepared)
            known |= prepared
            if len(prepared) < len(pages):
                cause = "It was too large or damaged to read."
        unread = sum(row.id not in known for row in readable)
        warning = f"{unread} pages were ranked on excerpts, without their text. {cause}"
        documents = [known.get(row.id) or stand_in(row) for row in rows]
        return documents, [warning] if unread else []

    async def prepare(self, pages: Sequence[Content], patience: float) -> dict[str, Document]:
        """By id. A page that cannot be read, or not in time, is left out."""
        deadline = asyncio.get_running_loop().time() + patience
        prepared, since_pause = {}, 0
        for page in pages:
            # A linked page that the index lacks comes rendered, which reads just as well.
            markup = (page.storage or page.view or "")[:MAX_STORAGE_CHARS]
            try:
                prepared[page.id] = await self._document(page.title, markup, deadline)
            except (errors.ServiceError, TimeoutError, ValueError) as failure:
                log = structlog.get_logger()
                log.warning("a page was not read", page=page.id, cause=type(failure).__name__)
            if (since_pause := since_pause + len(markup)) > _CHARS_BETWEEN_PAUSES:
                since_pause = 0
                await asyncio.sleep(0)
        return prepared

    async def _document(self, title: str, markup: str, deadline: float) -> Document:
        if len(markup) <= _INLINE_CHARS and markup.count("<") <= _INLINE_TAGS:
            return Document.from_storage(title, markup)
        async with asyncio.timeout_at(deadline):
            size = size_of(markup)
            return await self._workers.run(Document.from_storage, title, markup, size=size)

    def _keep(self, site: Site, pages: Sequence[Content], prepared: dict[str, Document]) -> None:
        for page in pages:
            document = prepared.get(page.id)
            if document and page.version and document.size_in_bytes <= self._cache.maxsize:
                self._cache[_key(site, page)] = document


def stand_in(row: Content) -> Document:
    """For a page whose text is not to be had."""
    return Document.from_excerpt(row.title, row.excerpt)


async def _fetch(site: Site, ids: Sequence[str], patience: float) -> tuple[list[Content], str]:
    """The pages that came with their text, and why any other did not."""
    try:
        async with asyncio.timeout(patience):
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
    return site.requester.account.credentials.identity, page.id, page.version, page.title

"""Candidates' text: fetched in batches, and kept by caller, page and version."""

import asyncio
from collections.abc import Sequence

from cachetools import LRUCache

from search_service import errors, metrics
from search_service.confluence.model import Content
from search_service.confluence.site import Site
from search_service.ranking.document import MAX_STORAGE_CHARS, Document
from search_service.workers import Workers

_HAS_STORAGE = ("page", "blogpost", "comment")
# Preparing this much storage takes about a millisecond.
_CHARS_BETWEEN_PAUSES = 50_000
# Past this, one page would hold up other callers.
_INLINE_CHARS = 400_000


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
        cause = "Confluence did not send it."
        try:
            if missing:
                async with asyncio.timeout(patience):
                    fetched = await site.by_ids(missing, ("version", "body.storage"))
                known |= await self._keep(site, list(fetched.values()))
        except TimeoutError:
            cause = "Confluence was too slow to send it."
        except errors.CredentialsRefused:
            raise
        except errors.ServiceError as failure:
            cause = str(failure)
        unread = sum(row.id not in known for row in readable)
        warning = f"{unread} pages were ranked on excerpts, without their text. {cause}"
        documents = [
            known.get(row.id) or Document.from_excerpt(row.title, row.excerpt) for row in rows
        ]
        return documents, [warning] if unread else []

    async def prepare(self, page: Content) -> Document:
        storage = (page.storage or "")[:MAX_STORAGE_CHARS]
        if len(storage) <= _INLINE_CHARS:
            return Document.from_storage(page.title, storage)
        return await self._workers.run(
            Document.from_storage, page.title, storage, size=len(storage)
        )

    async def _keep(self, site: Site, pages: Sequence[Content]) -> dict[str, Document]:
        prepared, since_pause = {}, 0
        for page in pages:
            if page.storage is None:
                continue
            document = prepared[page.id] = await self.prepare(page)
            if page.version and document.size_in_bytes <= self._cache.maxsize:
                self._cache[_key(site, page)] = document
            if (since_pause := since_pause + len(page.storage)) > _CHARS_BETWEEN_PAUSES:
                since_pause = 0
                await asyncio.sleep(0)
        return prepared


def _key(site: Site, page: Content) -> object:
    return site.requester.account.credentials.identity, page.id, page.version, page.title

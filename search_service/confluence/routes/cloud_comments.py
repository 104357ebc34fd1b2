"""A Cloud page's comments. v2 lists them one level at a time; the search index has their text."""

from contextlib import suppress
from typing import NamedTuple

from search_service import errors
from search_service.confluence import cql
from search_service.confluence.api import MAX_LISTED, chunks, collect
from search_service.confluence.model import Comment, Content
from search_service.confluence.routes import cloud_names, v2
from search_service.confluence.site import Site
from search_service.runtime.concurrency import Tasks, all_of

_COMMENT_ROUTES = ("footer-comments", "inline-comments")
# The index lags, so the first threads are asked for replies even if it knows of none.
_THREADS_ALWAYS_ASKED, _MAX_REPLY_REQUESTS = 20, 300
_COMMENT_REQUESTS_AT_ONCE = 4


class _Listed(NamedTuple):
    route: str
    item: v2.Item
    comment: Comment


class CloudComments:
    def __init__(self, site: Site) -> None:
        self._site = site

    async def of(self, page: Content) -> list[Comment]:
        with Tasks() as tasks:
            indexing = tasks.start(self._indexed_comments(page))
            lists = await all_of(
                *(self._comments_at(f"{page.type}s/{page.id}/{at}", at) for at in _COMMENT_ROUTES)
            )
            rows = await indexing
        threads = [thread for listed in lists for thread in listed]
        found = list(threads)
        await self._site.call.or_else(
            self._add_replies(threads, found, rows), None, "Some replies could not be read."
        )
        # v2 lists cannot render, so the bodies come from the index (v2 spec).
        for some in chunks(found, _COMMENT_REQUESTS_AT_ONCE):
            await all_of(*(self._render(one, (rows or {}).get(one.item.id)) for one in some))
        return [thread.comment for thread in threads]

    async def _indexed_comments(self, page: Content) -> dict[str, Content] | None:
        query, fields = cql.comments_on(page.id), ("space", "version", *self._site.body_fields)
        with suppress(*cloud_names.INDEX_FAILURES):
            rows = await collect(
                lambda at, size: self._site.search(
                    query, size, fields, at, excerpts=False, include_archived=True
                ),
                MAX_LISTED,
                "",
            )
            return {row.id: row for row in rows.items}
        return None

    async def _comments_at(self, path: str, route: str) -> list[_Listed]:
        batch = await self._site.list_all(f"{v2.ROOT}/{path}", {}, v2.Item)
        if batch.next:
            self._site.call.warn(f"Only the first {len(batch.items)} {route} were read.")
        return [_Listed(route, item, item.to_comment(self._site.url)) for item in batch.items]

    async def _add_replies(
        self, threads: list[_Listed], found: list[_Listed], rows: dict[str, Content] | None
    ) -> None:
        """Each comment costs a request, so this stops once the index knows of no other reply."""

        async def descend(parent: _Listed) -> None:
            path = f"{parent.route}/{parent.item.id}/children"
            for reply in await self._comments_at(path, parent.route):
                parent.comment.replies.append(reply.comment)
                found.append(reply)
                await descend(reply)

        asked = 0
        for some in chunks(threads, _COMMENT_REQUESTS_AT_ONCE):
            is_complete = rows is not None and rows.keys() <= {one.item.id for one in found}
            if is_complete and asked >= _THREADS_ALWAYS_ASKED:
                return
            if asked + len(found) - len(threads) >= _MAX_REPLY_REQUESTS:
                raise errors.TooLarge(f"Only the first {asked} threads have theirs.")
            await all_of(*map(descend, some))
            asked += len(some)

    async def _render(self, listed: _Listed, row: Content | None) -> None:
        comment = listed.comment
        if row and row.version == comment.content.version and row.view is not None:
            comment.content.view, comment.content.author = row.view, row.author
            comment.content.storage = row.storage
        else:
            path = f"{v2.ROOT}/{listed.route}/{listed.item.id}"
            item = await self._site.get_json(path, {"body-format": "view"}, v2.Item)
            comment.content = item.to_content("comment", self._site.url)
            comment.content.author = await cloud_names.author(self._site, item)

"""Cloud: REST v2 wherever v1 is being withdrawn, paged by cursor.

v2 gives no names, so those come from one v1 search by id. Its index lags edits, and a scoped token
may lack a v2 route, so each of the two stands in for the other.
"""

import asyncio
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from search_service import errors
from search_service.confluence import cql
from search_service.confluence.model import Batch, Comment, Content, Ref, Space
from search_service.confluence.routes import v1, v2
from search_service.confluence.site import (
    HIT_FIELDS,
    MAX_LISTED,
    ROWS_PER_REQUEST,
    Below,
    Site,
    chunks,
    collect,
    missing,
)
from search_service.confluence.transport import Params
from search_service.runtime.concurrency import Tasks, all_of

_V2 = "/api/v2"
# v2 has a route for each kind of content, and an id does not tell its kind.
_KINDS = {
    "pages": "page",
    "blogposts": "blogpost",
    "footer-comments": "comment",
    "inline-comments": "comment",
    "attachments": "attachment",
    "folders": "folder",
}
_CLOSED = (errors.NotFound, errors.Forbidden, errors.InvalidArgument)
_BODILESS = ("attachments", "folders")
_COMMENT_ROUTES = ("footer-comments", "inline-comments")
_INDEX_FAILURES = (
    *_CLOSED,
    errors.InvalidCql,
    errors.NotConfluence,
    errors.ConfluenceUnavailable,
    errors.Throttled,
)
# The index lags, so the first threads are asked for replies even if it knows of none.
_THREADS_ALWAYS_ASKED, _MAX_REPLY_REQUESTS = 20, 300
_COMMENT_REQUESTS_AT_ONCE = 4


class _Listed(NamedTuple):
    route: str
    item: v2.Item
    comment: Comment


class Cloud(Site):
    is_cloud = True
    _spaces_path = f"{_V2}/spaces"

    def _paging(self, position: str, limit: int) -> Params:
        return {"cursor": position, "limit": limit} if position else {"limit": limit}

    def _next(self, listing: v1.Listing[Any], position: str) -> str:
        # Only the cursor is taken: the link drops some parameters, and v1's lacks the /wiki.
        return listing.links.parameter_of_next("cursor")

    async def content_with(
        self, content_id: str, below: Below, limit: int, tasks: Tasks
    ) -> tuple[Content, asyncio.Task[Batch[Content]]]:
        guess = Content(content_id, _likely_kind(content_id), "")
        ahead = tasks.start(self._listed(guess, below, limit))
        content = await self.content(content_id)
        if content.type == guess.type:
            return content, ahead
        return content, tasks.start(self._listed(content, below, limit))

    async def _content(self, content_id: str, below: Below | None) -> Content:
        likely = _likely_kind(content_id)
        with Tasks() as tasks:
            indexed = tasks.start(self._indexed([content_id], (*HIT_FIELDS, "childTypes.comment")))
            found = await self._find(content_id, [likely], "view")
            row = next(iter((await indexed).values()), None)
        if not found:
            kinds = {row.type} if row else set(_KINDS.values())
            found = await self._find(content_id, kinds - {likely}, "view")
        if not found:
            return await self._from_index(row)
        route, item = found
        content = item.to_content(_KINDS[route], self.url)
        with Tasks() as tasks:
            placed = tasks.start(self._place(content, route, item, row))
            is_indexed = row and row.version == content.version and row.author
            content.author = row.author if row and is_indexed else await self._author(item)
            await placed
        content.has_comments = bool(row and row.has_comments)
        return content

    async def _from_index(self, row: Content | None) -> Content:
        """A comment or attachment whose own route is closed. A page missing from v2 is gone."""
        if row and row.type in ("comment", "attachment"):
            rendered = await self._indexed([row.id], (*HIT_FIELDS, "body.view"))
            if row.id in rendered:
                return rendered[row.id]
        raise errors.NotFound

    async def _place(
        self, content: Content, route: str, item: v2.Item, row: Content | None
    ) -> None:
        """Fills in where the content is. The row is believed only as far as v2 agrees with it."""
        if not item.space_id:
            owner_id = item.page_id or item.blog_post_id
            # The index may still place a moved page in its old space, too risky with an allowlist.
            is_trusted = row and row.space.key and not self.allowlist
            if row and is_trusted and row.container and owner_id in (row.container.id, None):
                content.container = row.container
                content.place_in(row.space)
            else:
                owner = await self._owner(route, item)
                content.status = content.status or v1.shown_status(owner.status)
                content.place_in(await self._space(owner.space_id))
                content.container = Ref(owner.id, owner.title)
            return
        with Tasks() as tasks:
            known = row.ancestors if row else []
            is_stale = item.parent_id and not (known and known[-1].id == item.parent_id)
            above = tasks.start(self._ancestors(route, item.id)) if is_stale else None
            is_placed = row and row.space.id == item.space_id
            content.place_in(row.space if row and is_placed else await self._space(item.space_id))
            content.ancestors = known if item.parent_id else []
            if above:
                content.ancestors = await self.call.or_else(above, [], "The breadcrumb is missing.")

    async def _find(
        self, content_id: str, kinds: Collection[str], body: str = ""
    ) -> tuple[str, v2.Item] | None:
        """Asks the routes of all these kinds at once."""

        async def ask(route: str) -> v2.Item:
            params = {"body-format": body} if body and route not in _BODILESS else {}
            if body == "view" and route in ("pages", "blogposts"):
                params["include-labels"] = "true"
            return await self.get_json(f"{_V2}/{route}/{content_id}", params, v2.Item)

        with Tasks() as tasks:
            asked = {route: tasks.start(ask(route)) for route in _KINDS if _KINDS[route] in kinds}
            for route, answer in asked.items():
                # A missing scope matters once it is known that the content is of that kind.
                is_needed = len(kinds) == 1 and _KINDS[route] not in ("comment", "attachment")
                with suppress(*([errors.NotFound] if is_needed else _CLOSED)):
                    item = await answer
                    if item.status not in ("trashed", "deleted"):
                        return route, item
        return None

    async def _item(self, content_id: str, kind: str, body: str = "") -> v2.Item:
        if found := await self._find(content_id, [kind], body):
            return found[1]
        raise missing(content_id)

    async def _owner(self, route: str, item: v2.Item) -> v2.Item:
        """The page or blog post that a comment or attachment belongs to."""
        while item.parent_comment_id and not (item.page_id or item.blog_post_id):
            item = await self.get_json(f"{_V2}/{route}/{item.parent_comment_id}", {}, v2.Item)
        if not (owner_id := item.page_id or item.blog_post_id):
            raise errors.NotFound
        return await self._item(owner_id, "page" if item.page_id else "blogpost")

    async def _indexed(self, ids: Sequence[str], fields: Sequence[str]) -> dict[str, Content]:
        with suppress(*_INDEX_FAILURES):
            return await self.by_ids(ids, fields)
        return {}

    async def _summaries(self, ids: Sequence[str]) -> dict[str, Content]:
        """Titles and versions: of pages from v2, which does not lag; of the rest from the index."""
        found: dict[str, Content] = {}
        with suppress(*_CLOSED):
            requests = (
                self.get_json(f"{_V2}/pages", {"id": ",".join(some), "limit": len(some)}, _Items)
                for some in chunks(ids, ROWS_PER_REQUEST)
            )
            for listing in await all_of(*requests):
                found |= {item.id: item.to_content("page", self.url) for item in listing.results}
        return found | await self._indexed([at for at in ids if at not in found], ("version",))

    async def _author(self, item: v2.Item) -> str:
        if item.version and item.version.author_id:
            with suppress(*_CLOSED, errors.ConfluenceUnavailable, errors.Throttled):
                params = {"accountId": item.version.author_id}
                return (await self.get_json("/rest/api/user", params, v1.User)).display_name or ""
        return ""

    async def _space(self, space_id: str | None) -> Space:
        found = await self.list_all(self._spaces_path, {"ids": space_id or ""}, v1.SpaceJson)
        return next((at.to_brief_space() for at in found.items if at.id == space_id), Space())

    async def _ancestors(self, route: str, item_id: str) -> list[Ref]:
        above = await self.get_json(f"{_V2}/{route}/{item_id}/ancestors", {"limit": 250}, _Items)
        rows = await self._summaries([item.id for item in above.results])
        if len(rows) < len(above.results):
            self.call.warn("Confluence did not name everything above this page.")
        return [Ref(at.id, rows[at.id].title if at.id in rows else "") for at in above.results]

    async def _space_key_of(self, content_id: str) -> str:
        if page := await self._find(content_id, ["page"]):
            return (await self._space(page[1].space_id)).key
        return (await self._content(content_id, None)).space.key

    async def _earlier(self, page: Content, number: int, body: str) -> Content:
        params: Params = {"version": number, "body-format": body}
        item = await self.get_json(f"{_V2}/{page.type}s/{page.id}", params, v2.Item)
        old = item.to_content(page.type, self.url)
        old.author = await self._author(item) if body == "view" else ""
        return old

    async def _storage(self, page: Content) -> str:
        item = await self._item(page.id, page.type, "storage")
        return item.to_content(page.type, self.url).storage or ""

    async def _children(self, page_id: str, limit: int, position: str) -> Batch[Content]:
        with suppress(errors.NotFound):
            children = await self._direct_children(f"pages/{page_id}", limit, position)
            if not children.items:
                await self._item(page_id, "page")  # a trashed page answers too
            return children
        with suppress(errors.NotFound):
            return await self._direct_children(f"folders/{page_id}", limit, position)
        await self._content(page_id, None)
        return Batch([])  # it exists, and is of a kind that has none

    async def _below(self, page: Content, kind: Below, limit: int) -> Batch[Content]:
        if kind == "page":
            return await self._direct_children(f"pages/{page.id}", limit, "")
        path = f"{_V2}/{page.type}s/{page.id}/attachments"
        batch = await self.list_all(path, {}, v2.Item, limit)
        return Batch([item.to_content(kind, self.url) for item in batch.items], batch.next)

    async def _direct_children(self, parent: str, limit: int, position: str) -> Batch[Content]:
        # Not `children`: that leaves out folders, and so all that lies in them.
        path = f"{_V2}/{parent}/direct-children"
        batch = await self.list_all(path, {}, v2.Item, limit, position)
        items = [item for item in batch.items if item.status != "trashed"]
        rows = await self._summaries([item.id for item in items if item.type == "page"])
        children = [item.to_content(item.type, self.url) for item in items]
        for child in children:
            if row := rows.get(child.id):
                child.version, child.modified = row.version, row.modified
        return Batch(children, batch.next)

    async def comments(self, page: Content) -> list[Comment]:
        with Tasks() as tasks:
            indexing = tasks.start(self._indexed_comments(page))
            lists = await all_of(
                *(self._comments_at(f"{page.type}s/{page.id}/{at}", at) for at in _COMMENT_ROUTES)
            )
            rows = await indexing
        threads = [thread for listed in lists for thread in listed]
        found = list(threads)
        await self.call.or_else(
            self._add_replies(threads, found, rows), None, "Some replies could not be read."
        )
        # v2 lists cannot render, so the bodies come from the index.
        for some in chunks(found, _COMMENT_REQUESTS_AT_ONCE):
            await all_of(*(self._render(one, (rows or {}).get(one.item.id)) for one in some))
        return [thread.comment for thread in threads]

    async def _indexed_comments(self, page: Content) -> dict[str, Content] | None:
        query, fields = cql.comments_on(page.id), ("space", "version", "body.view")
        with suppress(*_INDEX_FAILURES):
            rows = await collect(
                lambda at, size: self.search(query, size, fields, at, excerpts=False),
                MAX_LISTED,
                "",
            )
            return {row.id: row for row in rows.items}
        return None

    async def _comments_at(self, path: str, route: str) -> list[_Listed]:
        batch = await self.list_all(f"{_V2}/{path}", {}, v2.Item)
        if batch.next:
            self.call.warn(f"Only the first {len(batch.items)} {route} were read.")
        return [_Listed(route, item, item.to_comment(self.url)) for item in batch.items]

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
        else:
            path = f"{_V2}/{listed.route}/{listed.item.id}"
            item = await self.get_json(path, {"body-format": "view"}, v2.Item)
            comment.content = item.to_content("comment", self.url)
            comment.content.author = await self._author(item)

    def _space_filter(self, key: str) -> Params:
        return {"keys": key}

    async def _id_by_title(self, key: str, title: str, posting_day: str) -> str | None:
        if not (space := await self._space_by_key(key)):
            return None
        path = f"{_V2}/{'blogposts' if posting_day else 'pages'}"
        params: Params = {"space-id": space.id, "title": title}
        found = (await self.list_all(path, params, v2.Item)).items
        # Blog posts can share a title.
        found.sort(key=lambda item: not str(item.created_at).startswith(posting_day))
        return found[0].id if found else None

    def _download_path(self, attachment: Content) -> str:
        # The browser's /download/ route refuses API tokens.
        page = attachment.container
        return f"/rest/api/content/{page and page.id}/child/attachment/{attachment.id}/download"


def _likely_kind(content_id: str) -> str:
    return "attachment" if content_id.startswith("att") else "page"


_Items = v1.Listing[v2.Item]

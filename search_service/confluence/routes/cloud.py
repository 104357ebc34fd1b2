"""Cloud: REST v2 wherever v1 is being withdrawn, paged by cursor.

v2 gives no names, so those come from one v1 search by id. Its index lags edits, and a scoped token
may lack a v2 route, so each of the two stands in for the other. The sources that comments name are
listed in this package's docstring.
"""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from search_service import errors
from search_service.confluence.model import CONTAINERS, Batch, Comment, Content, Ref
from search_service.confluence.routes import cloud_names, v1, v2
from search_service.confluence.routes.cloud_comments import CloudComments
from search_service.confluence.site import HIT_FIELDS, Below, Site, missing
from search_service.confluence.transport import Params
from search_service.runtime.concurrency import Tasks

# v2 has a route for each kind of content, and an id does not tell its kind.
_KINDS = {
    "pages": "page",
    "blogposts": "blogpost",
    "footer-comments": "comment",
    "inline-comments": "comment",
    "attachments": "attachment",
    **{f"{kind}s": kind for kind in CONTAINERS},
}
_BODILESS = ("attachment", *CONTAINERS)


class Cloud(Site):
    is_cloud = True
    _spaces_path = f"{v2.ROOT}/spaces"

    def _paging(self, position: str, limit: int) -> Params:
        return {"cursor": position, "limit": limit} if position else {"limit": limit}

    def _next(self, listing: v1.Listing[Any], position: str) -> str:
        # Only the cursor is taken: the link drops some parameters, and v1's lacks the /wiki
        # (markfluence).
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
        # v2 gives one format a request, so the source comes with the names.
        fields = (*HIT_FIELDS, "childTypes.comment", "body.storage")
        with Tasks() as tasks:
            indexed = tasks.start(cloud_names.indexed(self, [content_id], fields))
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
            content.author = (
                row.author if row and is_indexed else await cloud_names.author(self, item)
            )
            await placed
        if row:
            content.has_comments = row.has_comments
            content.storage = row.storage if row.version == content.version else None
        return content

    async def _from_index(self, row: Content | None) -> Content:
        """A comment or attachment whose own route is closed. A page missing from v2 is gone."""
        if row and row.type in ("comment", "attachment"):
            rendered = await cloud_names.indexed(self, [row.id], (*HIT_FIELDS, *self.body_fields))
            if row.id in rendered:
                return rendered[row.id]
        raise errors.NotFound

    async def _place(
        self, content: Content, route: str, item: v2.Item, row: Content | None
    ) -> None:
        """Fills in where the content is. The row is believed only as far as v2 agrees with it."""
        if not item.space_id:
            owner_id = item.page_id or item.blog_post_id
            # The index may still place a moved page in its old space, so an allowlist asks v2.
            is_trusted = row and row.space.key and not self.allowlist
            if row and is_trusted and row.container and owner_id in (row.container.id, None):
                content.container = row.container
                content.place_in(row.space)
            else:
                owner = await self._owner(route, item)
                content.status = content.status or v1.shown_status(owner.status)
                content.place_in(await cloud_names.space(self, owner.space_id))
                content.container = Ref(owner.id, owner.title)
            return
        with Tasks() as tasks:
            known = row.ancestors if row else []
            is_stale = item.parent_id and not (known and known[-1].id == item.parent_id)
            above = tasks.start(cloud_names.ancestors(self, route, item.id)) if is_stale else None
            is_placed = row and row.space.id == item.space_id
            content.place_in(
                row.space if row and is_placed else await cloud_names.space(self, item.space_id)
            )
            content.ancestors = known if item.parent_id else []
            if above:
                content.ancestors = await self.call.or_else(above, [], "The breadcrumb is missing.")

    async def _find(
        self, content_id: str, kinds: Collection[str], body: str = ""
    ) -> tuple[str, v2.Item] | None:
        """Asks the routes of all these kinds at once."""

        async def ask(route: str) -> v2.Item:
            params = {"body-format": body} if body and _KINDS[route] not in _BODILESS else {}
            if body == "view" and route in ("pages", "blogposts"):
                params["include-labels"] = "true"
            return await self.get_json(f"{v2.ROOT}/{route}/{content_id}", params, v2.Item)

        with Tasks() as tasks:
            asked = {route: tasks.start(ask(route)) for route in _KINDS if _KINDS[route] in kinds}
            for route, answer in asked.items():
                # A closed route is an error only if the content is known to be of its kind.
                is_needed = len(kinds) == 1 and _KINDS[route] not in ("comment", "attachment")
                with suppress(*([errors.NotFound] if is_needed else v2.CLOSED)):
                    item = await answer
                    if not item.is_gone:
                        return route, item
        return None

    async def _item(self, content_id: str, kind: str, body: str = "") -> v2.Item:
        if found := await self._find(content_id, [kind], body):
            return found[1]
        raise missing(content_id)

    async def _owner(self, route: str, item: v2.Item) -> v2.Item:
        """The page or blog post that a comment or attachment belongs to."""
        while item.parent_comment_id and not (item.page_id or item.blog_post_id):
            item = await self.get_json(f"{v2.ROOT}/{route}/{item.parent_comment_id}", {}, v2.Item)
        if not (owner_id := item.page_id or item.blog_post_id):
            raise errors.NotFound
        return await self._item(owner_id, "page" if item.page_id else "blogpost")

    async def _earlier(self, page: Content, number: int, body: str) -> Content:
        params: Params = {"version": number, "body-format": body}
        item = await self.get_json(f"{v2.ROOT}/{page.type}s/{page.id}", params, v2.Item)
        old = item.to_content(page.type, self.url)
        old.author = await cloud_names.author(self, item) if body == "view" else ""
        return old

    async def _source(self, page: Content) -> Content:
        item = await self._item(page.id, page.type, "storage")
        return item.to_content(page.type, self.url)

    async def _summary(self, content_id: str) -> Content:
        found = await self._find(content_id, [_likely_kind(content_id)])
        if not found:
            rows = await cloud_names.indexed(self, [content_id], ())
            # No row comes for what is new, and for what is outside the allowlist.
            unseen = ["blogpost", *CONTAINERS, *(["comment"] if self.allowlist else [])]
            kinds = [row.type for row in rows.values()] or unseen
            found = await self._find(content_id, kinds)
        if not found:
            raise errors.NotFound
        route, item = found
        content = item.to_content(_KINDS[route], self.url)
        owner = item if item.space_id else await self._owner(route, item)
        content.status = content.status or v1.shown_status(owner.status)
        content.place_in(await cloud_names.space(self, owner.space_id))
        return content

    async def _children(self, page_id: str, limit: int, position: str) -> Batch[Content]:
        with Tasks() as tasks:
            of_a_page = tasks.start(self._direct_children(f"pages/{page_id}", limit, position))
            parent = await self.summary(page_id)
            if parent.type == "page":
                children = await of_a_page
            elif parent.can_hold("page"):
                children = await self._direct_children(f"{parent.type}s/{page_id}", limit, position)
            else:
                return Batch([])
        for child in children.items:
            child.place_in(parent.space)
        return children

    async def _below(self, page: Content, kind: Below, limit: int) -> Batch[Content]:
        if kind == "page":
            return await self._direct_children(f"{page.type}s/{page.id}", limit, "")
        path = f"{v2.ROOT}/{page.type}s/{page.id}/attachments"
        batch = await self.list_all(path, {}, v2.Item, limit)
        return Batch([item.to_content(kind, self.url) for item in batch.items], batch.next)

    async def _direct_children(self, parent: str, limit: int, position: str) -> Batch[Content]:
        # Not `children`: that leaves out folders, and so all that lies in them (markfluence).
        path = f"{v2.ROOT}/{parent}/direct-children"
        batch = await self.list_all(path, {}, v2.Item, limit, position)
        items = [item for item in batch.items if not item.is_gone]
        rows = await cloud_names.summaries(self, [at.id for at in items if at.type == "page"])
        children = [item.to_content(item.type, self.url) for item in items]
        for child in children:
            if row := rows.get(child.id):
                child.version, child.modified = row.version, row.modified
        return Batch(children, batch.next)

    async def comments(self, page: Content) -> list[Comment]:
        return await CloudComments(self).of(page)

    def _space_filter(self, key: str) -> Params:
        return {"keys": key}

    async def _id_by_title(self, key: str, title: str, posting_day: str) -> str | None:
        if not (space := await self._space_by_key(key)):
            return None
        path = f"{v2.ROOT}/{'blogposts' if posting_day else 'pages'}"
        params: Params = {"space-id": space.id, "title": title}
        found = (await self.list_all(path, params, v2.Item)).items
        # Blog posts can share a title.
        found.sort(key=lambda item: not str(item.created_at).startswith(posting_day))
        return found[0].id if found else None

    def _download_path(self, attachment: Content) -> str:
        # The browser's /download/ route refuses API tokens (mcp-atlassian #1368).
        page = attachment.container
        return f"/rest/api/content/{page and page.id}/child/attachment/{attachment.id}/download"


def _likely_kind(content_id: str) -> str:
    return "attachment" if content_id.startswith("att") else "page"

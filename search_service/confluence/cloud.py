"""Cloud: REST v2 wherever v1 is being withdrawn, paged by cursor.

v2 gives no names, so those come from one v1 search by id. Its index lags edits, so each use of it
has a slower way round through v2.
"""

from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs, urlsplit

from search_service import errors
from search_service.concurrency import Tasks, all_of
from search_service.confluence import v1, v2
from search_service.confluence.model import Batch, Comment, Content, Ref, Space
from search_service.confluence.site import HIT_FIELDS, MAX_LISTED, Site
from search_service.confluence.transport import Params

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
_COMMENT_ROUTES = ("footer-comments", "inline-comments")
# Each comment costs a request for its replies.
_MAX_COMMENTS = 300


class Cloud(Site):
    _spaces_path = f"{_V2}/spaces"

    def _paging(self, position: str, limit: int) -> Params:
        return {"cursor": position, "limit": limit} if position else {"limit": limit}

    def _next(self, listing: v1.Listing[Any], position: str) -> str:
        # Only the cursor is taken: the link drops some parameters, and v1's lacks the /wiki.
        query = urlsplit(listing.links.next or "").query.replace("+", "%2B")
        return parse_qs(query).get("cursor", [""])[0]

    async def _content(self, content_id: str) -> Content:
        with Tasks() as tasks:
            indexed = tasks.start(self._indexed([content_id], HIT_FIELDS))
            route, item = await self._find(content_id, {"body-format": "view"})
            row = (await indexed).get(item.id)
        content = item.to_content(_KINDS[route], self.url)
        if row and row.version == content.version:
            content.author = row.author
        else:
            content.author = await self._author(item)
        if not item.space_id:
            route, item = await self._owner(route, item)
            content.container = Ref(item.id, item.title)
        if row and row.space.id == item.space_id:
            content.space, content.ancestors = row.space, row.ancestors
        else:
            content.space = await self._space(item.space_id)
            if route == "pages" and not content.container:
                content.ancestors = await self._ancestors(item.id)
        return content

    async def _find(self, content_id: str, params: Params) -> tuple[str, v2.Item]:
        routes = ["attachments"] if content_id.startswith("att") else list(_KINDS)
        for route in routes:
            extra: Params = {"include-labels": "true"} if route in ("pages", "blogposts") else {}
            wanted = {} if route in ("attachments", "folders") else {**params, **extra}
            with suppress(errors.NotFound):
                item = await self._get(f"{_V2}/{route}/{content_id}", wanted, v2.Item)
                if item.status not in ("trashed", "deleted"):
                    return route, item
                break
        raise errors.NotFound

    async def _owner(self, route: str, item: v2.Item) -> tuple[str, v2.Item]:
        """The page or blog post that a comment or attachment belongs to."""
        while item.parent_comment_id and not (item.page_id or item.blog_post_id):
            item = await self._get(f"{_V2}/{route}/{item.parent_comment_id}", {}, v2.Item)
        if not (item.page_id or item.blog_post_id):
            raise errors.NotFound
        route = "pages" if item.page_id else "blogposts"
        path = f"{_V2}/{route}/{item.page_id or item.blog_post_id}"
        return route, await self._get(path, {}, v2.Item)

    async def _indexed(self, ids: list[str], fields: tuple[str, ...]) -> dict[str, Content]:
        with suppress(errors.InvalidCql, errors.ConfluenceUnavailable):
            return await self.by_ids(ids, fields)
        return {}

    async def _author(self, item: v2.Item) -> str:
        if item.version and item.version.author_id:
            with suppress(errors.NotFound, errors.Forbidden):
                params = {"accountId": item.version.author_id}
                return (await self._get("/rest/api/user", params, v1.User)).display_name or ""
        return ""

    async def _space(self, space_id: str | None) -> Space:
        space = await self._get(f"{_V2}/spaces/{space_id}", {}, v1.SpaceJson)
        return Space(space.key, space.name)

    async def _ancestors(self, page_id: str) -> list[Ref]:
        above = await self._get(f"{_V2}/pages/{page_id}/ancestors", {"limit": 250}, _Items)
        rows = await self._indexed([item.id for item in above.results], ())
        return [Ref(at.id, rows[at.id].title if at.id in rows else "") for at in above.results]

    async def _space_key_of(self, content_id: str) -> str:
        _, item = await self._find(content_id, {})
        return (await self._space(item.space_id)).key if item.space_id else ""

    async def storage_of(self, page: Content) -> str:
        _, item = await self._find(page.id, {"body-format": "storage"})
        return item.to_content(page.type, self.url).storage or ""

    async def _children(self, page_id: str, limit: int, position: str) -> Batch[Content]:
        with suppress(errors.NotFound):
            return await self._direct_children(f"pages/{page_id}", limit, position)
        with suppress(errors.NotFound):
            return await self._direct_children(f"folders/{page_id}", limit, position)
        await self._find(page_id, {})
        return Batch([])  # it exists, and is of a kind that has no children

    async def child_pages(self, page: Content) -> Batch[Content]:
        return await self._direct_children(f"{page.type}s/{page.id}", MAX_LISTED, "")

    async def _direct_children(self, parent: str, limit: int, position: str) -> Batch[Content]:
        # Not `children`: that leaves out folders, and so all that lies in them.
        path = f"{_V2}/{parent}/direct-children"
        batch = await self._list_all(path, {}, v2.Item, limit, position)
        items = [item for item in batch.items if item.status != "trashed"]
        rows = await self.by_ids([item.id for item in items if item.type == "page"], ("version",))
        children = [item.to_content(item.type, self.url) for item in items]
        for child in children:
            if row := rows.get(child.id):
                child.version, child.modified = row.version, row.modified
        return Batch(children, batch.next)

    async def attachments(self, page: Content) -> Batch[Content]:
        batch = await self._list_all(f"{_V2}/{page.type}s/{page.id}/attachments", {}, v2.Item)
        return Batch([item.to_content("attachment", self.url) for item in batch.items], batch.next)

    async def comments(self, page: Content) -> Batch[Comment]:
        threads: list[Comment] = []
        found: list[tuple[str, v2.Item, Comment]] = []
        level = [(route, f"{page.type}s/{page.id}/{route}", threads) for route in _COMMENT_ROUTES]
        cut_short = ""
        while level:
            batches = await all_of(
                *(self._list_all(f"{_V2}/{path}", {}, v2.Item) for _, path, _ in level)
            )
            deeper = []
            for (route, _, siblings), batch in zip(level, batches, strict=True):
                for item in batch.items:
                    if len(found) == _MAX_COMMENTS:
                        cut_short = item.id
                        break
                    comment = Comment(
                        item.to_content("comment", self.url),
                        (item.properties and item.properties.inline_original_selection) or "",
                        resolved=item.resolution_status == "resolved",
                    )
                    siblings.append(comment)
                    found.append((route, item, comment))
                    deeper.append((route, f"{route}/{item.id}/children", comment.replies))
            level = deeper
        # v2 lists cannot render, so the bodies come from the index.
        rows = await self._indexed([item.id for _, item, _ in found], ("version", "body.view"))
        await all_of(*(self._render(*entry, rows.get(entry[1].id)) for entry in found))
        return Batch(threads, cut_short)

    async def _render(
        self, route: str, item: v2.Item, comment: Comment, row: Content | None
    ) -> None:
        if row and row.version == comment.content.version and row.view is not None:
            comment.content.view, comment.content.author = row.view, row.author
        else:
            item = await self._get(f"{_V2}/{route}/{item.id}", {"body-format": "view"}, v2.Item)
            comment.content = item.to_content("comment", self.url)
            comment.content.author = await self._author(item)

    async def _space_by_key(self, key: str) -> v1.SpaceJson:
        # Unlike CQL, this filter minds case; keys are mostly upper case.
        keys = ",".join(dict.fromkeys([key, key.upper()]))
        found = await self._get(self._spaces_path, {"keys": keys}, v1.Listing[v1.SpaceJson])
        if not found.results:
            raise errors.NotFound
        return found.results[0]

    async def _home_page_id(self, key: str) -> str:
        return (await self._space_by_key(key)).homepage_id or ""

    async def _id_by_title(self, key: str, title: str, posting_day: str) -> str | None:
        try:
            space = await self._space_by_key(key)
        except errors.NotFound:
            return None
        path = f"{_V2}/{'blogposts' if posting_day else 'pages'}"
        found = (await self._get(path, {"space-id": space.id, "title": title}, _Items)).results
        # Blog posts can share a title.
        found.sort(key=lambda item: not (item.created_at or "").startswith(posting_day))
        return found[0].id if found else None

    def _download_path(self, attachment: Content) -> str:
        # The browser's /download/ route refuses API tokens.
        page = attachment.container
        return f"/rest/api/content/{page and page.id}/child/attachment/{attachment.id}/download"


_Items = v1.Listing[v2.Item]

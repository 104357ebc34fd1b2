"""Data Center and Server: REST v1 throughout, paged by offset."""

from typing import Any

from search_service import errors
from search_service.confluence.model import Batch, Comment, Content
from search_service.confluence.routes import v1
from search_service.confluence.site import Below, Site, offset
from search_service.confluence.transport import Params

_CONTENT = "/rest/api/content"
_CONTENT_FIELDS = "body.view,space,version,ancestors,container,metadata.labels"
_COMMENT_FIELDS = "body.view,version,ancestors,extensions.inlineProperties,extensions.resolution"
# An expanded list stops here, whatever its real length.
_EXPANSION_CAP = 25


class DataCenter(Site):
    is_cloud = False
    _spaces_path = "/rest/api/space"

    def _paging(self, position: str, limit: int) -> Params:
        return {"start": offset(position), "limit": limit}

    def _next(self, listing: v1.Listing[Any], position: str) -> str:
        # The `next` link can be missing from a search, or skip rows after a silent cap.
        reached = offset(position) + len(listing.results)
        if listing.total_size is not None:
            return str(reached) if listing.results and reached < listing.total_size else ""
        if not listing.results:
            return listing.links.parameter_of_next("start")  # every row of this page was hidden
        return str(reached) if listing.links.next else ""

    async def _content(self, content_id: str, below: Below | None) -> Content:
        expand = f"{_CONTENT_FIELDS},children.{below}.version" if below else _CONTENT_FIELDS
        if below != "page":
            expand += ",children.comment"
        found = await self.get_json(f"{_CONTENT}/{content_id}", {"expand": expand}, v1.ContentJson)
        if found.status == "trashed":
            raise errors.NotFound
        content = found.to_content(self.url)
        came: v1.Listing[v1.ContentJson] | None = getattr(found.children, below or "", None)
        if below and came and len(came.results) < _EXPANSION_CAP and not came.links.next:
            content.known_children[below] = [row.to_content(self.url) for row in came.results]
        return content

    async def _space_key_of(self, content_id: str) -> str:
        found = await self.get_json(f"{_CONTENT}/{content_id}", {"expand": "space"}, v1.ContentJson)
        return found.space.key if found.space else ""

    async def _earlier(self, page: Content, number: int, body: str) -> Content:
        params: Params = {
            "status": "historical",
            "version": number,
            "expand": f"body.{body},version",
        }
        found = await self.get_json(f"{_CONTENT}/{page.id}", params, v1.ContentJson)
        return found.to_content(self.url)

    async def _storage(self, page: Content) -> str:
        found = await self.get_json(
            f"{_CONTENT}/{page.id}", {"expand": "body.storage"}, v1.ContentJson
        )
        return found.to_content(self.url).storage or ""

    async def _children(self, page_id: str, limit: int, position: str) -> Batch[Content]:
        return await self._child_list(page_id, "page", limit, position)

    async def _below(self, page: Content, kind: Below, limit: int) -> Batch[Content]:
        return await self._child_list(page.id, kind, limit, "")

    async def _child_list(
        self, page_id: str, kind: Below, limit: int, position: str
    ) -> Batch[Content]:
        path = f"{_CONTENT}/{page_id}/child/{kind}"
        batch = await self.list_all(path, {"expand": "version"}, v1.ContentJson, limit, position)
        return Batch([row.to_content(self.url) for row in batch.items], batch.next)

    async def comments(self, page: Content) -> list[Comment]:
        batch = await self.list_all(
            f"{_CONTENT}/{page.id}/child/comment",
            {"expand": _COMMENT_FIELDS, "depth": "all"},
            v1.ContentJson,
        )
        comments = {row.id: self._comment(row) for row in batch.items}
        depths = {row.id: len(row.ancestors) for row in batch.items}
        threads: list[Comment] = []
        for row in batch.items:
            # The parent is the deepest ancestor, in whichever order they are listed.
            above = [ancestor.id for ancestor in row.ancestors if ancestor.id in comments]
            siblings = comments[max(above, key=depths.__getitem__)].replies if above else threads
            siblings.append(comments[row.id])
        if batch.next:
            self.call.warn(f"Only {len(comments)} comments were read. The page has more.")
        return threads

    def _comment(self, row: v1.ContentJson) -> Comment:
        extensions = row.extensions or v1.Extensions()
        inline, resolution = extensions.inline_properties, extensions.resolution
        return Comment(
            row.to_content(self.url),
            anchor=(inline and inline.original_selection) or "",
            resolved=bool(resolution and resolution.status == "resolved"),
        )

    def _space_filter(self, key: str) -> Params:
        return {"spaceKey": key, "expand": "homepage"}

    async def _id_by_title(self, key: str, title: str, posting_day: str) -> str | None:
        params = {"spaceKey": key, "title": title}
        if posting_day:
            params |= {"type": "blogpost", "postingDay": posting_day}
        try:
            found = await self.get_json(_CONTENT, params, v1.Listing[v1.Titled])
        except errors.NotFound:
            return None  # the space is unknown
        return str(found.results[0].id) if found.results else None

    def _download_path(self, attachment: Content) -> str:
        return attachment.download_path

"""Data Center and Server: REST v1 throughout, paged by offset."""

from dataclasses import replace
from typing import Any

from cachetools import TTLCache

from search_service import errors
from search_service.confluence.api import offset
from search_service.confluence.model import ARCHIVED, HISTORICAL, Batch, Comment, Content, Space
from search_service.confluence.routes import v1
from search_service.confluence.site import Below, Site
from search_service.confluence.transport import Params

_CONTENT = "/rest/api/content"
_CONTENT_FIELDS = "space,version,ancestors,container,metadata.labels"
_COMMENT_FIELDS = "version,ancestors,extensions.inlineProperties,extensions.resolution"
# An expanded list stops here, whatever its real length (unverified for each version).
_EXPANSION_CAP = 25
_MOST_SPACES = 10_000
# By site and viewer. Filled only for a site whose spaces come without a status.
_archived_keys: TTLCache[tuple[str, bytes], set[str]] = TTLCache(maxsize=1000, ttl=300)


def is_whole_expansion(children: v1.Listing[Any]) -> bool:
    return len(children.results) < _EXPANSION_CAP and not children.links.next


class DataCenter(Site):
    is_cloud = False
    _spaces_path = "/rest/api/space"

    def _paging(self, position: str, limit: int) -> Params:
        return {"start": offset(position), "limit": limit}

    def _next(self, listing: v1.Listing[Any], position: str) -> str:
        # The `next` link can be missing from a search (elastic/connectors #3320), or skip rows
        # after a silent cap (onyx #11291).
        reached = offset(position) + len(listing.results)
        if listing.total_size is not None:
            return str(reached) if listing.results and reached < listing.total_size else ""
        if not listing.results:
            return listing.links.parameter_of_next("start")  # every row of this page was hidden
        return str(reached) if listing.links.next else ""

    async def _content(self, content_id: str, below: Below | None) -> Content:
        expand = ",".join([*self.body_fields, _CONTENT_FIELDS])
        if below:
            expand += f",children.{below}.version"
        if below != "page":
            expand += ",children.comment"
        try:
            found = await self._existing(content_id, {"expand": expand})
        except errors.NotFound:
            # Each earlier version has an id of its own, which links to it carry. Whether the
            # route then needs the status, and which id it answers with, is unverified.
            found = await self._existing(content_id, {"expand": expand, "status": HISTORICAL})
        content = found.to_content(self.url)
        if found.status == HISTORICAL:
            if content.id != content_id:
                return await self.content(content.id, below, version=content.version)
            content.status = HISTORICAL
            content.known_children = {"page": [], "attachment": []}
        came: v1.Listing[v1.ContentJson] | None = getattr(found.children, below or "", None)
        if below and came and is_whole_expansion(came):
            content.known_children[below] = [row.to_content(self.url) for row in came.results]
        return content

    async def _summary(self, content_id: str) -> Content:
        return (await self._existing(content_id, {"expand": "space"})).to_content(self.url)

    async def _existing(self, content_id: str, params: Params) -> v1.ContentJson:
        found = await self.get_json(f"{_CONTENT}/{content_id}", params, v1.ContentJson)
        if found.status == "trashed":
            raise errors.NotFound
        return found

    async def _with_status(self, space: Space) -> Space:
        # The DC spec gives a space a status; that older versions send it is unverified.
        if space.is_status_known:
            return space
        keys = _archived_keys.get((self.url, self.viewer))
        if keys is None:
            params = {"status": ARCHIVED}
            listed = await self.list_all(self._spaces_path, params, v1.SpaceJson, _MOST_SPACES)
            keys = _archived_keys[self.url, self.viewer] = {at.key for at in listed.items}
        return replace(space, status=ARCHIVED if space.key in keys else "", is_status_known=True)

    async def _earlier(self, page: Content, number: int, body: str) -> Content:
        expand = ",".join([*(self.body_fields if body == "view" else ["body.storage"]), "version"])
        params: Params = {"status": HISTORICAL, "version": number, "expand": expand}
        return (await self._existing(page.id, params)).to_content(self.url)

    async def _source(self, page: Content) -> Content:
        found = await self._existing(page.id, {"expand": "body.storage,version"})
        return found.to_content(self.url)

    async def _children(self, page_id: str, limit: int, position: str) -> Batch[Content]:
        if self.allowlist:
            await self.summary(page_id)
        children = await self._child_list(page_id, "page", "version,space", limit, position)
        await self._settle_status(children.items)
        return children

    async def _below(self, page: Content, kind: Below, limit: int) -> Batch[Content]:
        return await self._child_list(page.id, kind, "version", limit, "")

    async def _child_list(
        self, page_id: str, kind: Below, expand: str, limit: int, position: str
    ) -> Batch[Content]:
        path = f"{_CONTENT}/{page_id}/child/{kind}"
        batch = await self.list_all(path, {"expand": expand}, v1.ContentJson, limit, position)
        return Batch([row.to_content(self.url) for row in batch.items], batch.next)

    async def comments(self, page: Content) -> list[Comment]:
        batch = await self.list_all(
            f"{_CONTENT}/{page.id}/child/comment",
            {"expand": ",".join([*self.body_fields, _COMMENT_FIELDS]), "depth": "all"},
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

"""One call's view of a site. `DataCenter` and `Cloud` hold all that differs between the two.

The methods here keep to the allowlist, so nothing above this class has to remember it.
"""

import asyncio
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

from search_service import errors
from search_service.confluence import cql
from search_service.confluence.address import Address
from search_service.confluence.allowlist import Allowlist
from search_service.confluence.api import MAX_LISTED, Api, chunks, collect, offset
from search_service.confluence.model import HISTORICAL, Batch, Comment, Content, Space
from search_service.confluence.routes import v1
from search_service.confluence.transport import Params, Requester
from search_service.runtime.concurrency import Tasks, all_of

Below = Literal["page", "attachment"]

HIT_FIELDS = ("space", "version", "ancestors", "container", "metadata.labels")
# Both deployments cut a search that expands bodies at this many rows (Atlassian KB 1032258424).
IDS_PER_REQUEST = 50


class Site(Api):
    def __init__(self, requester: Requester, address: Address, allowlist: Allowlist) -> None:
        super().__init__(requester, address)
        self.allowlist = allowlist

    @property
    def body_fields(self) -> tuple[str, ...]:
        """What to expand for a rendered body. The allowlist needs the source to judge macros."""
        return ("body.view", "body.storage") if self.allowlist else ("body.view",)

    async def search(
        self,
        query: str,
        limit: int,
        fields: Sequence[str] = HIT_FIELDS,
        position: str = "",
        *,
        excerpts: bool = True,
        keep: Sequence[str] = (),
        include_archived: bool = False,
    ) -> Batch[Content]:
        """One request. `keep` names top-level fields to pass on as they came, as expansions.

        `include_archived` adds archived spaces. CQL never finds Cloud's archived pages.
        """
        params: Params = {
            "cql": query,
            "expand": ",".join(f"content.{name}" for name in fields),
            "excerpt": "highlight" if excerpts else "none",
            **self._paging(position, limit),
            **({"includeArchivedSpaces": "true"} if include_archived else {}),
        }
        try:
            reply = await self._requester.get(f"{self._root}/rest/api/search", params)
        except errors.InvalidArgument as rejection:
            raise errors.InvalidCql(f"{rejection} Check the CQL's fields and quotes.") from None
        except errors.NotFound:
            raise errors.NotConfluence(
                "Confluence's search route answered 404, so nothing was searched. Run"
                " `confluence-mcp doctor`."
            ) from None
        listing = v1.parse(reply, v1.Listing[v1.SearchRow])
        rows = [row.to_content(self.url) for row in listing.results]
        if keep:
            raw_rows = v1.parse(reply, v1.Listing[dict[str, Any]]).results
            for row, raw in zip(rows, raw_rows, strict=True):
                content = raw.get("content") or {}
                row.expansions = {name: content[name] for name in keep if name in content}
        admitted = [row for row in rows if self.allowlist.admits(row.space.key)]
        if include_archived:
            await self._settle_status(admitted)
        return Batch(admitted, self._next(listing, position), len(reply.body))

    async def first_rows(
        self, query: str, limit: int, at_least: int, *, include_archived: bool = False
    ) -> list[Content]:
        """One request, unless Confluence has more but sends fewer than `at_least` rows."""
        rows = await collect(
            lambda at, _: self.search(query, limit, position=at, include_archived=include_archived),
            at_least,
            "",
        )
        return rows.items[:limit]

    async def by_ids(
        self, ids: Sequence[str], fields: Sequence[str], *, keep: Sequence[str] = ()
    ) -> dict[str, Content]:
        """Through the search index, so content saved in the last minute may be missing."""

        async def fetch(some: Sequence[str]) -> Batch[Content]:
            query, expand = cql.with_ids(some), ("space", *fields)
            return await collect(
                lambda at, size: self.search(
                    query, size, expand, at, excerpts=False, keep=keep, include_archived=True
                ),
                len(some),
                "",
            )

        batches = await all_of(*map(fetch, chunks(ids, IDS_PER_REQUEST)))
        return {row.id: row for batch in batches for row in batch.items}

    async def content(
        self, content_id: str, below: Below | None = None, *, version: int = 0
    ) -> Content:
        """A page, blog post, comment or attachment, freshly rendered. Version 0 is the current."""
        try:
            content = await self._content(content_id, below)
        except errors.NotFound:
            raise missing(content_id) from None
        self.allowlist.require(content.space.key)
        await self._settle_status([content])
        return await self.at_version(content, version) if version else content

    async def summary(self, content_id: str) -> Content:
        """The content's type, title, space and status, without its body."""
        try:
            content = await self._summary(content_id)
        except errors.NotFound:
            raise missing(content_id) from None
        self.allowlist.require(content.space.key)
        await self._settle_status([content])
        return content

    async def content_with(
        self, content_id: str, below: Below, limit: int, tasks: Tasks
    ) -> tuple[Content, asyncio.Task[Batch[Content]]]:
        """The content, and its child pages or attachments: mostly in the same round trip."""
        content = await self.content(content_id, below)
        return content, tasks.start(self._listed(content, below, limit))

    async def children(self, page_id: str, limit: int, position: str = "") -> Batch[Content]:
        try:
            return await self._children(page_id, limit, position)
        except errors.NotFound:
            raise missing(page_id) from None

    async def spaces(self, limit: int, position: str = "") -> Batch[Space]:
        if self.allowlist:
            start = offset(position)
            found, end = await self._admitted_spaces(), start + limit
            spaces = Batch(found[start:end], str(end) if end < len(found) else "")
        else:
            spaces = await self.list_all(self._spaces_path, {}, v1.SpaceJson, limit, position)
        listed = [await self._with_status(space.to_space(self.url)) for space in spaces.items]
        return Batch(listed, spaces.next)

    async def home_page_id(self, key: str) -> str:
        return (await self.space(key)).home_id

    async def space(self, key: str) -> Space:
        self.allowlist.require(key)
        if space := await self._space_by_key(key):
            return await self._with_status(space.to_space(self.url))
        raise errors.NotFound(
            f'No space that this account may see has the key "{key}". Check the key with'
            " list_spaces, or search without a space."
        )

    async def id_by_title(self, key: str, title: str, posting_day: str = "") -> str:
        """A page's id or, given the day it was posted, a blog post's."""
        self.allowlist.require(key)
        if found := await self._id_by_title(key, title, posting_day):
            return found
        raise errors.NotFound(
            f'Space {key} has no page titled "{title}" that this account may see. It may have been'
            " renamed: search for it.",
        )

    # These take content that `content` returned, and so has passed the allowlist.

    async def at_version(self, page: Content, number: int) -> Content:
        """One version of a current page, with the place, labels and files that it has now."""
        if number == page.version:
            return page
        if page.type not in ("page", "blogpost"):
            raise errors.InvalidArgument(
                f"Earlier versions can be read of pages and blog posts, not of this {page.type}."
            )
        old = None
        if 0 < number < page.version:
            with suppress(errors.NotFound):
                old = await self._earlier(page, number, "view")
        if not old or old.version != number:
            raise errors.NotFound(
                f"Page {page.id} has no version {number}; the current one is {page.version}."
                " get_page_history lists its versions."
            )
        return replace(
            page,
            title=old.title,
            url=f"{self.url}/pages/viewpage.action?pageId={page.id}&pageVersion={number}",
            version=number,
            latest_version=page.version,
            modified=old.modified,
            author=old.author,
            status=HISTORICAL,
            view=old.view,
            storage=old.storage,
        )

    async def storage_of(self, page: Content) -> str:
        """The source of the version that `page` is. Empty if it was edited since it was read."""
        if page.status == HISTORICAL:
            source = await self._earlier(page, page.version, "storage")
        else:
            source = await self._source(page)
        return (source.storage or "") if source.version == page.version else ""

    async def attachments(self, page: Content) -> Batch[Content]:
        return await self._listed(page, "attachment", MAX_LISTED)

    @abstractmethod
    async def comments(self, page: Content) -> list[Comment]:
        """Whole threads, footer and inline. A warning says if some are missing."""

    async def download(self, attachment: Content, max_bytes: int) -> bytes:
        path = self._download_path(attachment)
        if not path.startswith("/"):
            raise errors.NotFound("Confluence gives no download address for this attachment.")
        await self.call.room.reserve(attachment.file_size)
        reply = await self._requester.download(self._root + path, max_bytes)
        if "text/html" in reply.headers.get("Content-Type", "") and (
            "html" not in attachment.media_type
        ):
            raise errors.NotConfluence(
                "A web page came back instead of the file, most likely a login page (SSO). Open"
                " the attachment in a browser."
            )
        return reply.body

    # What each deployment does in its own way.

    _spaces_path: str

    @abstractmethod
    async def _content(self, content_id: str, below: Below | None) -> Content:
        """`below` is the list that will be wanted next."""

    @abstractmethod
    async def _earlier(self, page: Content, number: int, body: str) -> Content:
        """`body` is "view" or "storage"."""

    @abstractmethod
    async def _source(self, page: Content) -> Content:
        """The current version with its storage."""

    @abstractmethod
    async def _below(self, page: Content, kind: Below, limit: int) -> Batch[Content]: ...

    @abstractmethod
    async def _summary(self, content_id: str) -> Content: ...

    @abstractmethod
    async def _children(self, page_id: str, limit: int, position: str) -> Batch[Content]:
        """Applies the allowlist itself."""

    @abstractmethod
    def _space_filter(self, key: str) -> Params: ...

    @abstractmethod
    async def _id_by_title(self, key: str, title: str, posting_day: str) -> str | None: ...

    @abstractmethod
    def _download_path(self, attachment: Content) -> str: ...

    async def _with_status(self, space: Space) -> Space:
        """For a deployment whose spaces do not always tell their status."""
        return space

    async def _settle_status(self, contents: Sequence[Content]) -> None:
        for content in contents:
            if not content.space.is_status_known:
                content.place_in(await self._with_status(content.space))

    async def _listed(self, content: Content, kind: Below, limit: int) -> Batch[Content]:
        if kind in content.known_children:
            return Batch(content.known_children[kind])
        return await self._below(content, kind, limit) if content.can_hold(kind) else Batch([])

    async def _admitted_spaces(self) -> list[v1.SpaceJson]:
        """One request on most sites. Those beyond the list's first page are asked for by key."""
        first = await self.list_page(self._spaces_path, {}, v1.SpaceJson, "")
        found = {at.key.lower(): at for at in first.items if self.allowlist.admits(at.key)}
        rest = [key for key in self.allowlist.keys if first.next and key.lower() not in found]
        for space in filter(None, await all_of(*map(self._space_by_key, rest))):
            found[space.key.lower()] = space
        return [space for space in found.values() if self.allowlist.admits(space.key)]

    async def _space_by_key(self, key: str) -> v1.SpaceJson | None:
        # Unlike CQL, the filter may mind case (unverified); keys are mostly upper case.
        for spelling in dict.fromkeys([key, key.upper()]):
            found = await self.list_all(
                self._spaces_path, self._space_filter(spelling), v1.SpaceJson
            )
            for space in found.items:
                if key.lower() in (space.key.lower(), space.current_active_alias.lower()):
                    return space
        return None


def missing(content_id: str) -> errors.NotFound:
    return errors.NotFound(
        f"No content has the id {content_id}, or this account may not see it. Take the id from a"
        " search result."
    )

"""One call's view of a site. `DataCenter` and `Cloud` hold all that differs between the two.

Public methods keep to the allowlist, so nothing above this class has to remember it.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from search_service import errors
from search_service.concurrency import all_of
from search_service.confluence import cql, v1
from search_service.confluence.address import Address
from search_service.confluence.allowlist import Allowlist
from search_service.confluence.model import Batch, Comment, Content, Space
from search_service.confluence.transport import Params, Requester, decode

T = TypeVar("T")

HIT_FIELDS = ("space", "version", "ancestors", "container")
MAX_LISTED = 1000
# Both deployments cut a search that expands bodies at this many rows.
IDS_PER_REQUEST = 50
_ROWS_PER_REQUEST = 200
_MAX_REQUESTS_PER_LIST = 100


class Site(ABC):
    def __init__(self, requester: Requester, address: Address, allowlist: Allowlist) -> None:
        self.requester = requester
        self.allowlist = allowlist
        self.url = address.site_url
        self._root = address.api_root
        self._lists_filled: list[bool] = []

    @property
    def came_up_short(self) -> bool:
        """Whether no list was as long as asked, which is how anonymous access looks."""
        return bool(self._lists_filled) and not any(self._lists_filled)

    async def search(
        self,
        query: str,
        limit: int,
        fields: Sequence[str] = HIT_FIELDS,
        position: str = "",
        *,
        excerpts: bool = True,
        keep: Sequence[str] = (),
    ) -> Batch[Content]:
        """One request. `keep` names top-level fields to pass on as they came, as expansions."""
        params: Params = {
            "cql": query,
            "expand": ",".join(f"content.{name}" for name in fields),
            "excerpt": "highlight" if excerpts else "none",
            **self._paging(position, limit),
        }
        try:
            reply = await self.requester.get(f"{self._root}/rest/api/search", params)
        except errors.InvalidArgument as rejection:
            raise errors.InvalidCql(f"{rejection} Check the CQL's fields and quotes.") from None
        listing = decode(reply, v1.Listing[v1.SearchRow])
        rows = [row.to_content(self.url) for row in listing.results]
        if keep:
            raw_rows = decode(reply, v1.Listing[dict[str, Any]]).results
            for row, raw in zip(rows, raw_rows, strict=True):
                content = raw.get("content") or {}
                row.expansions = {name: content[name] for name in keep if name in content}
        if excerpts:
            self._lists_filled.append(len(rows) >= limit)
        admitted = [row for row in rows if self.allowlist.admits(row.space.key)]
        return Batch(admitted, self._next(listing, position))

    async def first_rows(self, query: str, limit: int, at_least: int) -> list[Content]:
        """One request, unless Confluence has more but sends fewer than `at_least` rows."""
        batch = await self.search(query, limit)
        while batch.next and len(batch.items) < at_least:
            more = await self.search(query, limit - len(batch.items), position=batch.next)
            batch = Batch(batch.items + more.items, more.next)
        return batch.items

    async def by_ids(self, ids: Sequence[str], fields: Sequence[str]) -> dict[str, Content]:
        """Through the search index, so content saved in the last minute may be missing."""

        async def fetch(some: Sequence[str]) -> Batch[Content]:
            query = cql.with_ids(some)
            return await self.search(query, len(some), ("space", *fields), excerpts=False)

        batches = await all_of(
            *(fetch(ids[at : at + IDS_PER_REQUEST]) for at in range(0, len(ids), IDS_PER_REQUEST))
        )
        return {row.id: row for batch in batches for row in batch.items}

    async def content(self, content_id: str) -> Content:
        """A page, blog post, comment or attachment, freshly rendered."""
        try:
            content = await self._content(content_id)
        except errors.NotFound:
            raise missing(content_id) from None
        self.allowlist.require(content.space.key)
        return content

    async def children(self, page_id: str, limit: int, position: str = "") -> Batch[Content]:
        try:
            if self.allowlist:
                self.allowlist.require(await self._space_key_of(page_id))
            return await self._children(page_id, limit, position)
        except errors.NotFound:
            raise missing(page_id) from None

    async def spaces(self, limit: int, position: str = "") -> Batch[Space]:
        async def fetch(position: str, wanted: int) -> Batch[Space]:
            # With an allowlist most rows are dropped, so small requests would mean many.
            size = _ROWS_PER_REQUEST if wanted >= len(self.allowlist.keys) > 0 else wanted
            batch = await self._list(self._spaces_path, {}, v1.SpaceJson, position, size)
            admitted = [space for space in batch.items if self.allowlist.admits(space.key)]
            return Batch([space.to_space(self.url) for space in admitted], batch.next)

        return await collect(fetch, limit, position)

    async def home_page_id(self, key: str) -> str:
        self.allowlist.require(key)
        try:
            return await self._home_page_id(key)
        except errors.NotFound:
            raise errors.NotFound(
                f'No space that this account may see has the key "{key}". Check the key with'
                " list_spaces, or search without a space."
            ) from None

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

    @abstractmethod
    async def child_pages(self, page: Content) -> Batch[Content]: ...

    @abstractmethod
    async def attachments(self, page: Content) -> Batch[Content]: ...

    @abstractmethod
    async def comments(self, page: Content) -> Batch[Comment]:
        """Whole threads, footer and inline."""

    @abstractmethod
    async def storage_of(self, page: Content) -> str: ...

    async def download(self, attachment: Content, max_bytes: int) -> bytes:
        path = self._download_path(attachment)
        if not path.startswith("/"):
            raise errors.NotFound("Confluence gives no download address for this attachment.")
        reply = await self.requester.download(self._root + path, max_bytes)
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
    def _paging(self, position: str, limit: int) -> Params: ...

    @abstractmethod
    def _next(self, listing: v1.Listing[Any], position: str) -> str: ...

    @abstractmethod
    async def _content(self, content_id: str) -> Content: ...

    @abstractmethod
    async def _space_key_of(self, content_id: str) -> str: ...

    @abstractmethod
    async def _children(self, page_id: str, limit: int, position: str) -> Batch[Content]: ...

    @abstractmethod
    async def _home_page_id(self, key: str) -> str: ...

    @abstractmethod
    async def _id_by_title(self, key: str, title: str, posting_day: str) -> str | None: ...

    @abstractmethod
    def _download_path(self, attachment: Content) -> str: ...

    async def _get(self, path: str, params: Params, shape: type[T]) -> T:
        return await self.requester.get_json(self._root + path, params, shape)

    async def _list(
        self, path: str, params: Params, row: type[T], position: str, limit: int
    ) -> Batch[T]:
        shape = v1.Listing[row]  # type: ignore[valid-type]
        listing = await self._get(path, {**params, **self._paging(position, limit)}, shape)
        self._lists_filled.append(len(listing.results) >= limit)
        return Batch(listing.results, self._next(listing, position))

    async def _list_all(
        self, path: str, params: Params, row: type[T], limit: int = MAX_LISTED, position: str = ""
    ) -> Batch[T]:
        return await collect(
            lambda position, wanted: self._list(path, params, row, position, wanted),
            limit,
            position,
        )


async def collect(
    fetch: Callable[[str, int], Awaitable[Batch[T]]], limit: int, position: str
) -> Batch[T]:
    """Follows a list for `limit` items. Short and empty pages occur before its end."""
    items: list[T] = []
    for _ in range(_MAX_REQUESTS_PER_LIST):
        batch = await fetch(position, min(limit - len(items), _ROWS_PER_REQUEST))
        items += batch.items
        position = batch.next
        if not position or len(items) >= limit:
            break
    return Batch(items, position)


def missing(content_id: str) -> errors.NotFound:
    return errors.NotFound(
        f"No content has the id {content_id}, or this account may not see it. Take the id from a"
        " search result."
    )

"""Lists every page and blog post of a space, for an export.

The lists come from Confluence's database. Its search index lags, and leaves out archived pages.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, NamedTuple

import msgspec
from cachetools import TTLCache

from search_service import errors
from search_service.confluence import cql
from search_service.confluence.model import Batch, Content, Ref, Space
from search_service.confluence.routes import v1, v2
from search_service.confluence.site import ROWS_PER_REQUEST, Site, chunks, offset
from search_service.confluence.transport import Params
from search_service.runtime.concurrency import all_of

_FIELDS = "space,version,ancestors,metadata.labels"
# A list that is paged by offset shifts when a page is deleted, so its parts are made to overlap.
_OVERLAP = 10
# What lies above a page is asked again after this long, because it can be moved meanwhile.
ANCESTOR_SECONDS, MOST_ANCESTORS = 60, 5000


class Place(msgspec.Struct, frozen=True, array_like=True):
    """How far the listing has come: to one part of a list, and to one page within it."""

    kind: Literal["page", "blogpost"] = "page"
    by_offset: bool = False
    position: str = ""
    after_id: str = ""


@dataclass
class Listed:
    page: Content
    # Goes on after this page.
    place: Place
    # False if something above the page could not be seen, so that `page.ancestors` stops short.
    has_all_ancestors: bool = True

    @property
    def lineage(self) -> list[str]:
        """The ids of the page and of all above it."""
        return [self.page.id, *(ancestor.id for ancestor in self.page.ancestors)]


class _Node(NamedTuple):
    title: str
    parent: tuple[str, str] | None


class Inventory:
    def __init__(self, space: Space) -> None:
        self.space = replace(space, type="", url="")
        self._nodes: TTLCache[str, _Node] = TTLCache(MOST_ANCESTORS, ANCESTOR_SECONDS)

    async def part(self, site: Site, place: Place) -> tuple[list[Listed], Place | None]:
        """The pages of one request, and the place of the next. None at the end of the space."""
        parents: dict[str, tuple[str, str] | None] = {}
        if site.is_cloud:
            batch, parents = await self._of_cloud(site, place)
        else:
            batch, place = await self._of_data_center(site, place)
        ids = [page.id for page in batch.items]
        seen = ids.index(place.after_id) + 1 if place.after_id in ids else 0
        listed = [
            Listed(page, msgspec.structs.replace(place, after_id=page.id))
            for page in batch.items[seen:]
        ]
        if parents:
            await self._add_ancestors(site, listed, parents)
        if not batch.next:
            return listed, Place("blogpost") if place.kind == "page" else None
        if not (place.by_offset and ids):
            return listed, Place(place.kind, place.by_offset, batch.next)
        start = offset(batch.next) - min(_OVERLAP, len(ids) // 2)
        return listed, Place(place.kind, True, str(start), ids[-1])

    async def estimate(self, site: Site, ancestor_id: str, since: datetime | None) -> int:
        """How many pages the search index counts, or 0."""
        day = since.date().isoformat() if since else ""
        filters = cql.Filters(("page", "blogpost"), [self.space.key], (), ancestor_id, day)
        params: Params = {"cql": filters.to_cql(), "limit": 1, "includeArchivedSpaces": "true"}
        with suppress(errors.ServiceError):
            found = await site.get_json("/rest/api/search", params, v1.Listing[v1.Json])
            return (found.total_size or 0) + bool(ancestor_id and not since)
        return 0

    async def _of_data_center(self, site: Site, place: Place) -> tuple[Batch[Content], Place]:
        # The scan is for pages alone: that every version of it heeds `type` is unverified.
        if place.kind == "page" and not place.by_offset:
            try:
                return await self._scan(site, place.position), place
            except (errors.CredentialsRefused, errors.Throttled):
                raise
            except errors.ServiceError:
                # An older site takes "scan" for an id, and answers 400, 404 or 500.
                if place.position:
                    raise
        place = msgspec.structs.replace(place, by_offset=True)
        batch = await self._by_offset(site, place)
        start = offset(place.position)
        if start and place.after_id and all(page.id != place.after_id for page in batch.items):
            # More was deleted than the overlap covers. A page may come twice, but none is missed.
            place = msgspec.structs.replace(place, position=str(max(start - ROWS_PER_REQUEST, 0)))
            batch = await self._by_offset(site, place)
            if all(page.id != place.after_id for page in batch.items):
                place = msgspec.structs.replace(place, after_id="")
        return batch, place

    async def _scan(self, site: Site, cursor: str) -> Batch[Content]:
        params: Params = {
            "spaceKey": self.space.key,
            "expand": _FIELDS,
            "limit": ROWS_PER_REQUEST,
            **({"cursor": cursor} if cursor else {}),
        }
        found = await site.get_json("/rest/api/content/scan", params, v1.Listing[v1.ContentJson])
        return Batch(self._own(site, found.results), found.links.parameter_of_next("cursor"))

    async def _by_offset(self, site: Site, place: Place) -> Batch[Content]:
        params = {"spaceKey": self.space.key, "type": place.kind, "expand": _FIELDS}
        rows = await site.list_page("/rest/api/content", params, v1.ContentJson, place.position)
        return Batch(self._own(site, rows.items), rows.next)

    def _own(self, site: Site, rows: list[v1.ContentJson]) -> list[Content]:
        pages = (row.to_content(site.url) for row in rows)
        return [page for page in pages if page.space.key == self.space.key]

    async def _of_cloud(
        self, site: Site, place: Place
    ) -> tuple[Batch[Content], dict[str, tuple[str, str] | None]]:
        """The pages, and the type and id of each one's parent."""
        path = f"/api/v2/spaces/{self.space.id}/{place.kind}s"
        rows = await site.list_page(path, {"sort": "id"}, _Item, place.position)
        pages = [item.to_content(place.kind, site.url) for item in rows.items]
        for page in pages:
            page.place_in(self.space)
        self._nodes.update({item.id: item.to_node() for item in rows.items})
        return Batch(pages, rows.next), {item.id: item.to_node().parent for item in rows.items}

    async def _add_ancestors(
        self, site: Site, listed: list[Listed], parents: dict[str, tuple[str, str] | None]
    ) -> None:
        """Cloud names only the parent, so this climbs, a level of all the pages at a time."""
        nodes: dict[str, _Node | None] = {}
        level = set(filter(None, parents.values()))
        while level:
            nodes |= {node_id: self._nodes.get(node_id) for _, node_id in level}
            fetched = await _fetch_nodes(site, sorted(one for one in level if not nodes[one[1]]))
            self._nodes.update(fetched)
            nodes |= fetched
            above = (node.parent for _, node_id in level if (node := nodes[node_id]))
            level = {parent for parent in above if parent and parent[1] not in nodes}
        for one in listed:
            chain: dict[str, Ref] = {}
            parent = parents[one.page.id]
            while parent and parent[1] not in chain and (node := nodes[parent[1]]):
                chain[parent[1]] = Ref(parent[1], node.title)
                parent = node.parent
            if parent:
                chain.setdefault(parent[1], Ref(parent[1], ""))
            one.page.ancestors, one.has_all_ancestors = list(chain.values())[::-1], not parent


class _Item(v2.Item):
    parent_type: str | None = None

    def to_node(self) -> _Node:
        parent = (self.parent_type or "page", self.parent_id) if self.parent_id else None
        return _Node(self.title, parent)


async def _fetch_nodes(site: Site, wanted: list[tuple[str, str]]) -> dict[str, _Node]:
    """Pages come many to a request. Folders and the like have no such route."""

    async def pages(ids: list[str]) -> list[_Item]:
        return (await site.list_all("/api/v2/pages", {"id": ",".join(ids)}, _Item)).items

    async def other(kind: str, node_id: str) -> list[_Item]:
        with suppress(errors.NotFound, errors.Forbidden):
            return [await site.get_json(f"/api/v2/{kind}s/{node_id}", {}, _Item)]
        return []

    page_ids = [node_id for kind, node_id in wanted if kind == "page"]
    answers = await all_of(
        *(pages(list(some)) for some in chunks(page_ids, ROWS_PER_REQUEST)),
        *(other(kind, node_id) for kind, node_id in wanted if kind != "page"),
    )
    return {item.id: item.to_node() for items in answers for item in items}

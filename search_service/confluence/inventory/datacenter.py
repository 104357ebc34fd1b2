"""Data Center's listing: the scan route, or on older sites a list that is paged by offset."""

import msgspec

from search_service import errors
from search_service.confluence.api import ROWS_PER_REQUEST, offset
from search_service.confluence.inventory.source import (
    Inventory,
    Listed,
    Part,
    Place,
    after,
    id_order,
    lineage,
)
from search_service.confluence.model import Batch
from search_service.confluence.routes import v1
from search_service.confluence.site import Site
from search_service.confluence.transport import Params
from search_service.runtime.concurrency import all_of

_CONTENT = "/rest/api/content"
_FIELDS = "space,version,ancestors,metadata.labels"
# A list that is paged by offset shifts when a page is deleted, so its parts are made to overlap.
_OVERLAP = 10
# Walking a subtree takes a request for each page that has children, and holds all its pages at
# once. So it is done only for a subtree of this size, in a space this many times as large.
_MOST_WALKED, _LEAST_TIMES_LARGER = 2000, 20


class _NotSent(list[v1.Titled]):
    """Stands for ancestors that the reply left out, which must not pass for there being none."""


class _Row(v1.ContentJson):
    ancestors: list[v1.Titled] = msgspec.field(default_factory=_NotSent)

    @property
    def has_ancestors_listed(self) -> bool:
        return self.type != "page" or not isinstance(self.ancestors, _NotSent)

    @property
    def may_have_children(self) -> bool:
        below = self.children and self.children.page
        return not below or bool(below.results or below.links.next)


class DataCenterInventory(Inventory):
    async def part(self, site: Site, place: Place) -> Part:
        if self._root and await self._should_walk(site, place):
            if rows := await _walk(site, self._root.id):
                rest = [row for row in rows if id_order(str(row.id)) > id_order(place.after_id)]
                return self._listed(site, rest, Place("subtree")), None
            place = Place()
        batch, place = await self._of_space(site, place)
        listed = list(filter(self._is_in_scope, self._listed(site, batch.items, place)))
        if not batch.next:
            return listed, Place("blogpost") if place.kind == "page" else None
        if not (place.by_offset and batch.items):
            return listed, Place(place.kind, place.by_offset, batch.next)
        start = offset(batch.next) - min(_OVERLAP, len(batch.items) // 2)
        return listed, Place(place.kind, True, str(start), str(batch.items[-1].id))

    async def _should_walk(self, site: Site, place: Place) -> bool:
        """The index's counts only choose the cheaper way. Both ways find the same pages."""
        if place != Place():
            return place.kind == "subtree"
        in_subtree, in_space = await all_of(self.estimate(site), self._count(site, ""))
        return in_subtree <= min(_MOST_WALKED, in_space / _LEAST_TIMES_LARGER)

    async def _of_space(self, site: Site, place: Place) -> tuple[Batch[_Row], Place]:
        # The scan is for pages alone: that every version of it heeds `type` is unverified.
        if place.kind == "page" and not place.by_offset:
            try:
                return await self._scan(site, place.position), place
            except (errors.CredentialsRefused, errors.Throttled):
                raise
            except errors.ServiceError:
                # An older site takes "scan" for an id, and answers 400, 404 or 500. The other list
                # has another order, so it cannot go on from where a scan has come to.
                if place != Place():
                    raise
        place = msgspec.structs.replace(place, by_offset=True)
        batch = await self._by_offset(site, place)
        start = offset(place.position)
        if start and place.after_id and all(str(row.id) != place.after_id for row in batch.items):
            # More was deleted than the overlap covers. A page may come twice, but none is missed.
            place = msgspec.structs.replace(place, position=str(max(start - ROWS_PER_REQUEST, 0)))
            batch = await self._by_offset(site, place)
        return batch, place

    async def _scan(self, site: Site, cursor: str) -> Batch[_Row]:
        params: Params = {
            "spaceKey": self._space.key,
            "expand": _FIELDS,
            "limit": ROWS_PER_REQUEST,
            **({"cursor": cursor} if cursor else {}),
        }
        found = await site.get_json(f"{_CONTENT}/scan", params, v1.Listing[_Row])
        cursor = found.links.parameter_of_next("cursor")
        if found.links.next and not cursor:
            raise errors.NotConfluence("Confluence's list of pages goes on, but has no cursor.")
        return Batch(found.results, cursor)

    async def _by_offset(self, site: Site, place: Place) -> Batch[_Row]:
        """A part has its full length whatever the site's cap, or the overlap could outrun it."""
        params = {"spaceKey": self._space.key, "type": place.kind, "expand": _FIELDS}
        return await site.list_all(_CONTENT, params, _Row, ROWS_PER_REQUEST, place.position)

    def _listed(self, site: Site, rows: list[_Row], place: Place) -> list[Listed]:
        own = [row for row in rows if not row.space or row.space.key == self._space.key]
        listed = after(place, [row.to_content(site.url) for row in own])
        is_placed = {str(row.id): row.has_ancestors_listed for row in own}
        for one in listed:
            one.page.place_in(self._space)
            one.has_all_ancestors = is_placed[one.page.id]
        return listed

    def _is_in_scope(self, listed: Listed) -> bool:
        if self._root and not listed.has_all_ancestors:
            raise errors.NotConfluence(
                f"Confluence does not say what lies above page {listed.page.id}, so it is unknown"
                " whether it belongs to the subtree. Export the whole space."
            )
        return not self._root or self._root.id in lineage(listed.page)


async def _walk(site: Site, root_id: str) -> list[_Row] | None:
    """The page and all below it, in the order of ids. None if they are too many after all."""
    params = {"expand": f"{_FIELDS},children.page"}

    async def children_of(parent: _Row) -> Batch[_Row]:
        path = f"{_CONTENT}/{parent.id}/child/page"
        return await site.list_all(path, params, _Row, _MOST_WALKED)

    found: dict[str, _Row] = {}
    level = [await site.get_json(f"{_CONTENT}/{root_id}", params, _Row)]
    while level:
        found |= {str(row.id): row for row in level}
        lists = await all_of(*(children_of(row) for row in level if row.may_have_children))
        level = [row for rows in lists for row in rows.items if str(row.id) not in found]
        if any(rows.next for rows in lists) or len(found) + len(level) > _MOST_WALKED:
            return None
    return [found[page_id] for page_id in sorted(found, key=id_order)]

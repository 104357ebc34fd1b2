"""Cloud's listing. Each page names only its parent, so what lies above is put together here."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from cachetools import TTLCache

from search_service.confluence.api import ROWS_PER_REQUEST, chunks
from search_service.confluence.inventory.source import (
    ANCESTOR_SECONDS,
    MOST_ANCESTORS,
    Inventory,
    Listed,
    Part,
    Place,
    after,
    id_order,
)
from search_service.confluence.model import Content, Ref, Space
from search_service.confluence.routes import v2
from search_service.confluence.site import Site
from search_service.runtime.concurrency import all_of


class _Address(NamedTuple):
    type: str
    id: str


class _Node(NamedTuple):
    title: str
    parent: _Address | None


class CloudInventory(Inventory):
    def __init__(self, space: Space, root: Content | None) -> None:
        super().__init__(space, root)
        self._nodes: TTLCache[str, _Node] = TTLCache(MOST_ANCESTORS, ANCESTOR_SECONDS)
        self._subtree: list[str] | None = None

    async def part(self, site: Site, place: Place) -> Part:
        if self._root:
            return await self._of_subtree(site, self._root, place.after_id)
        path = f"{v2.ROOT}/spaces/{self._space.id}/{place.kind}s"
        rows = await site.list_page(path, {"sort": "id"}, v2.Item, place.position)
        listed = await self._listed(site, rows.items, place.kind, place)
        if rows.next:
            return listed, Place(place.kind, position=rows.next)
        return listed, Place("blogpost") if place.kind == "page" else None

    async def _of_subtree(self, site: Site, root: Content, after_id: str) -> Part:
        if self._subtree is None:
            below = await _pages_under(site, root.type, root.id) if root.can_hold("page") else []
            own = [root.id] if root.type in ("page", "blogpost") else []
            self._subtree = sorted({*own, *below}, key=id_order)
        ids = [one for one in self._subtree if id_order(one) > id_order(after_id)]
        some, kind = ids[:ROWS_PER_REQUEST], "blogpost" if root.type == "blogpost" else "page"
        items = [one for one in await _by_ids(site, kind, some) if one.space_id == self._space.id]
        items.sort(key=lambda item: id_order(item.id))
        listed = await self._listed(site, items, kind, Place("subtree"))
        return listed, Place("subtree", after_id=some[-1]) if some != ids else None

    async def _listed(
        self, site: Site, items: list[v2.Item], kind: str, place: Place
    ) -> list[Listed]:
        own = {item.id: _node(item) for item in items}
        self._nodes.update(own)
        listed = after(place, [item.to_content(kind, site.url) for item in items])
        above = await self._climb(site, {node.parent for node in own.values() if node.parent})
        for one in listed:
            chain: dict[str, Ref] = {}
            parent = own[one.page.id].parent
            while parent and parent.id not in chain and (node := above[parent.id]):
                chain[parent.id] = Ref(parent.id, node.title)
                parent = node.parent
            if parent:
                chain.setdefault(parent.id, Ref(parent.id, ""))
            one.page.ancestors, one.has_all_ancestors = list(chain.values())[::-1], not parent
            one.page.place_in(self._space)
        return listed

    async def _climb(self, site: Site, level: set[_Address]) -> dict[str, _Node | None]:
        """These and all above them, a level at a time. None for what cannot be seen."""
        nodes: dict[str, _Node | None] = {}
        while level:
            nodes |= {one.id: self._nodes.get(one.id) for one in level}
            fetched = await _fetch_nodes(site, sorted(one for one in level if not nodes[one.id]))
            self._nodes.update(fetched)
            nodes |= fetched
            parents = (node.parent for one in level if (node := nodes[one.id]))
            level = {parent for parent in parents if parent and parent.id not in nodes}
        return nodes


def _node(item: v2.Item) -> _Node:
    parent = _Address(item.parent_type or "page", item.parent_id) if item.parent_id else None
    return _Node(item.title, parent)


async def _pages_under(site: Site, kind: str, parent_id: str) -> list[str]:
    path, params = f"{v2.ROOT}/{kind}s/{parent_id}/descendants", {"depth": v2.DEEPEST_DESCENDANTS}
    ids, deepest, position = [], [], ""
    while True:
        rows = await site.list_page(path, params, v2.Item, position)
        ids += [item.id for item in rows.items if item.type == "page"]
        deepest += [item for item in rows.items if item.depth >= v2.DEEPEST_DESCENDANTS]
        if not (position := rows.next):
            break
    further = await all_of(*(_pages_under(site, item.type, item.id) for item in deepest))
    return ids + [page_id for some in further for page_id in some]


async def _by_ids(site: Site, kind: str, ids: Sequence[str]) -> list[v2.Item]:
    lists = await all_of(
        *(
            site.list_all(f"{v2.ROOT}/{kind}s", {"id": ",".join(some)}, v2.Item)
            for some in chunks(ids, ROWS_PER_REQUEST)
        )
    )
    return [item for found in lists for item in found.items]


async def _fetch_nodes(site: Site, wanted: list[_Address]) -> dict[str, _Node]:
    """Pages come many to a request. Folders and the like have no such route."""

    async def container(address: _Address) -> list[v2.Item]:
        with suppress(*v2.CLOSED):
            return [await site.get_json(f"{v2.ROOT}/{address.type}s/{address.id}", {}, v2.Item)]
        return []

    answers = await all_of(
        _by_ids(site, "page", [one.id for one in wanted if one.type == "page"]),
        *(container(one) for one in wanted if one.type != "page"),
    )
    return {item.id: _node(item) for items in answers for item in items}

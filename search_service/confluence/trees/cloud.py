"""Cloud's trees: flat lists in which each item names its parent, put together here."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from search_service import errors
from search_service.confluence import cql
from search_service.confluence.api import MAX_LISTED, collect
from search_service.confluence.model import CONTAINERS, Batch, Content, Space
from search_service.confluence.routes import v1, v2
from search_service.confluence.trees.source import Node, TreeSource
from search_service.runtime.concurrency import Tasks, all_of

# A larger tree is fetched branch by branch, as far as it will be shown.
_MOST_ITEMS_AT_ONCE = 2 * MAX_LISTED


class CloudTrees(TreeSource):
    async def under(self, page_id: str, levels: int, most: int) -> tuple[Content, list[Node]]:
        node = Node(page_id, "")
        with Tasks() as tasks:
            as_a_page = tasks.start(self._descend(node, levels + 1, _MOST_ITEMS_AT_ONCE))
            page = await self._site.summary(page_id)
            if page.type == "page":
                await as_a_page
        if not page.can_hold("page"):
            return page, []
        if page.type != "page":
            node = Node(page_id, "", page.type)
            await self._descend(node, levels + 1, _MOST_ITEMS_AT_ONCE)
        if not node.is_whole:
            await self._descend(node, 1, most + 1)
        return page, node.children

    async def of_space(self, key: str, levels: int, most: int) -> tuple[Space, list[Node]]:
        """No route lists all of a space: one has its pages, another all that is under a page."""
        space = await self._site.space(key)
        path = f"{v2.ROOT}/spaces/{space.id}/pages"
        if levels:
            with Tasks() as tasks:
                under_home = tasks.start(self._containers_under_home(space))
                pages = await self._site.list_all(path, {}, v2.Item, MAX_LISTED)
                if not pages.next:
                    items = {item.id: item for item in [*pages.items, *await under_home]}
                    await self._add_missing_containers(items)
                    return space, _grown(items.values(), whole_levels=len(items))
        roots = await self._site.list_all(path, {"depth": "root"}, v2.Item, most + 1)
        containers = await self._site.call.or_else(
            self._root_containers(space), [], "Folders at the top of the space may be missing."
        )
        return space, _grown(roots.items, whole_levels=0) + containers

    async def fill(self, nodes: Sequence[Node], levels: int, most: int) -> None:
        async def fill_one(node: Node) -> None:
            with suppress(errors.NotFound):  # deleted a moment ago
                await self._descend(node, levels, most + 1)
                if not node.is_whole and len(node.children) <= most:
                    await self._descend(node, 1, most + 1)

        # Where nothing more will be shown, the first child is enough to know of them.
        await all_of(*map(fill_one, self._affordable(nodes)))

    async def _descend(self, node: Node, levels: int, limit: int) -> None:
        """Replaces the node's children, and keeps what was known below them."""
        levels = min(levels, v2.DEEPEST_DESCENDANTS)
        found = await self._descendants(node, levels, limit)
        if found.next:
            # The spec says "top to bottom". Whether that is level by level is unverified.
            depths = [item.depth for item in found.items]
            levels = depths[-1] - 1 if depths and depths == sorted(depths) else 0
        known = {child.id: child for child in node.children if child.is_whole or child.children}
        grown = _grown(found.items, whole_levels=levels - 1)
        node.children = [new if new.is_whole else known.get(new.id, new) for new in grown]
        node.is_whole = levels > 0

    async def _descendants(self, node: Node, levels: int, limit: int) -> Batch[v2.Item]:
        path = f"{v2.ROOT}/{node.type}s/{node.id}/descendants"
        return await self._site.list_all(path, {"depth": levels}, v2.Item, limit)

    async def _containers_under_home(self, space: Space) -> list[v2.Item]:
        """With the pages among them, so that all siblings have comparable positions."""
        if space.home_id:
            with suppress(errors.NotFound):
                home = Node(space.home_id, "")
                found = await self._descendants(home, v2.DEEPEST_DESCENDANTS, _MOST_ITEMS_AT_ONCE)
                return found.items
        return []

    async def _add_missing_containers(self, items: dict[str, v2.Item]) -> None:
        async def add(parent: Node) -> None:
            with suppress(*v2.CLOSED):
                path = f"{v2.ROOT}/{parent.type}s/{parent.id}"
                item = items[parent.id] = await self._site.get_json(path, {}, v2.Item)
                item.type = parent.type

        asked: set[str] = set()
        while parents := self._affordable(_missing_containers(items, asked)):
            asked |= {parent.id for parent in parents}
            await all_of(*map(add, parents))

    async def _root_containers(self, space: Space) -> list[Node]:
        query, fields = cql.Filters(CONTAINERS, [space.key]).to_cql(), ("space", "ancestors")
        rows = await collect(
            lambda at, size: self._site.search(
                query, size, fields, at, excerpts=False, include_archived=True
            ),
            MAX_LISTED,
            "",
        )
        return [Node(row.id, row.title, row.type) for row in rows.items if not row.ancestors]


def _missing_containers(items: dict[str, v2.Item], asked: set[str]) -> list[Node]:
    kinds = {item.parent_id: item.parent_type for item in items.values()}
    return [
        Node(parent_id, "", kind)
        for parent_id, kind in kinds.items()
        if parent_id and kind in CONTAINERS and parent_id not in items and parent_id not in asked
    ]


def _grown(items: Iterable[v2.Item], whole_levels: int) -> list[Node]:
    """The items as trees. One whose parent is not among them, as when hidden, is at the top."""
    placed = sorted((item for item in items if not item.is_gone), key=_position)
    nodes = {
        item.id: Node(item.id, item.title, item.type or "page", v1.shown_status(item.status))
        for item in placed
    }
    top: list[Node] = []
    for item in placed:
        parent = nodes.get(item.parent_id or "")
        (parent.children if parent else top).append(nodes[item.id])
    level = top
    while level and whole_levels > 0:
        for node in level:
            node.is_whole = True
        level, whole_levels = [child for node in level for child in node.children], whole_levels - 1
    return top


def _position(item: v2.Item) -> float:
    position = item.position if item.child_position is None else item.child_position
    return float("inf") if position is None else position

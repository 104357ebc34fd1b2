"""Data Center's trees. Its `descendant` route has only comments (DC spec), so lists of children
are expanded inside one another. How deep a site does that is unverified."""

from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import quote

from search_service import errors
from search_service.confluence import cql
from search_service.confluence.api import MAX_LISTED, chunks
from search_service.confluence.model import Content, Space
from search_service.confluence.routes import v1
from search_service.confluence.routes.datacenter import is_whole_expansion
from search_service.confluence.site import IDS_PER_REQUEST
from search_service.confluence.trees import small_space
from search_service.confluence.trees.source import Node, TreeSource
from search_service.runtime.concurrency import Tasks, all_of

# Each level can make a reply 25 times as large.
_MOST_NESTED_LEVELS = 4
_SEARCH_FAILURES = (errors.InvalidArgument, errors.NotFound, errors.ConfluenceUnavailable)


class _Children(v1.Json):
    page: "v1.Listing[_Page] | None" = None


class _Page(v1.Json):
    id: str | int
    type: str = "page"
    title: str = ""
    status: str = ""
    children: _Children | None = None

    def to_node(self) -> Node:
        node = Node(str(self.id), self.title, status=v1.shown_status(self.status))
        if below := self.children and self.children.page:
            node.children = [child.to_node() for child in below.results]
            node.is_whole = is_whole_expansion(below)
        return node


class _Row(v1.Json):
    content: _Page | None = None


class DataCenterTrees(TreeSource):
    async def under(self, page_id: str, levels: int, most: int) -> tuple[Content, list[Node]]:
        with Tasks() as tasks:
            children = tasks.start(self._list(_children_path(page_id), levels, most + 1))
            page = await self._site.summary(page_id)
            return page, await children if page.can_hold("page") else []

    async def of_space(self, key: str, levels: int, most: int) -> tuple[Space, list[Node]]:
        async def roots(key: str) -> list[Node]:
            # A shallow or short outline is cheaper from the top. It may also need a cursor, which
            # must count in Confluence's own order.
            wants_all = levels >= _MOST_NESTED_LEVELS and most >= MAX_LISTED
            if wants_all and (top := await small_space.whole_tree(self._site, key)):
                return top
            path = f"/rest/api/space/{quote(key, safe='~@')}/content/page"
            return await self._list(path, levels, most + 1, depth="root")

        with Tasks() as tasks:
            # A key that could be read as part of a path waits until Confluence has confirmed it.
            as_typed = tasks.start(roots(key)) if key.isalnum() else None
            space = await self._site.space(key)
            return space, await (as_typed if as_typed and space.key == key else roots(space.key))

    async def fill(self, nodes: Sequence[Node], levels: int, most: int) -> None:
        unopened = [node for node in nodes if not node.children]
        if len(unopened) > 1:
            await all_of(*(self._open(some, levels) for some in chunks(unopened, IDS_PER_REQUEST)))
        # Left are the pages that the index does not know yet, and those with many children.
        left = []
        for node in nodes:
            if not node.is_whole and len(node.children) <= most:
                left.append((node, most + 1 - len(node.children)))
            most = max(most - len(node.children), 0)
        affordable = len(self._affordable([node for node, _ in left]))
        await all_of(*(self._add_rest(node, levels, count) for node, count in left[:affordable]))

    async def _open(self, nodes: Sequence[Node], levels: int) -> None:
        """The index only finds the pages. Their children come from the database."""
        by_id = {node.id: node for node in nodes}
        params = {
            "cql": cql.with_ids(by_id),
            "expand": f"content.{_nested(levels)}",
            "excerpt": "none",
            "includeArchivedSpaces": "true",
        }
        with suppress(*_SEARCH_FAILURES):
            rows = await self._site.list_page("/rest/api/search", params, _Row, "", len(nodes))
            for found in (row.content.to_node() for row in rows.items if row.content):
                if node := by_id.get(found.id):
                    node.children, node.is_whole = found.children, found.is_whole

    async def _add_rest(self, node: Node, levels: int, count: int) -> None:
        start = len(node.children)
        with suppress(errors.NotFound):  # deleted a moment ago
            rest = await self._list(_children_path(node.id), levels - 1, count, start)
            known = {child.id for child in node.children}
            node.children += [child for child in rest if child.id not in known]
            node.is_whole = len(rest) < count

    async def _list(
        self, path: str, levels: int, limit: int, start: int = 0, **params: str
    ) -> list[Node]:
        if levels:
            params["expand"] = _nested(levels)
        pages = await self._site.list_all(path, params, _Page, limit, str(start))
        return [page.to_node() for page in pages.items]


def _children_path(page_id: str) -> str:
    return f"/rest/api/content/{page_id}/child/page"


def _nested(levels: int) -> str:
    return ".".join(["children.page"] * min(levels, _MOST_NESTED_LEVELS))

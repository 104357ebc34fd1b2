"""A small Data Center space's whole tree in one round trip, whatever its shape.

The space's pages are listed with their ancestors, all parts of the list at once.
"""

from cachetools import TTLCache

from search_service.confluence.api import ROWS_PER_REQUEST
from search_service.confluence.routes import v1
from search_service.confluence.site import Site
from search_service.confluence.trees.source import Node
from search_service.runtime.concurrency import all_of

_PARTS = 2
# By site, viewer and key: the spaces that this did not work for, so that it is seldom wasted.
_unfit: TTLCache[tuple[str, bytes, str], bool] = TTLCache(maxsize=10_000, ttl=3600)


class _Extensions(v1.Json):
    # "none" until someone has arranged the siblings by hand (mcp-atlassian #1319).
    position: int | str = "none"


class _Id(v1.Json):
    id: str | int


class _Page(_Id):
    title: str = ""
    status: str = ""
    ancestors: list[_Id] | None = None
    extensions: _Extensions | None = None

    @property
    def order(self) -> tuple[float, str]:
        position = self.extensions and self.extensions.position
        return position if isinstance(position, int) else float("inf"), self.title.casefold()


async def whole_tree(site: Site, key: str) -> list[Node] | None:
    """The top-level pages, with all below them. None unless the list surely came whole."""
    if (site.url, site.viewer, key) in _unfit:
        return None
    params = {"spaceKey": key, "type": "page", "expand": "ancestors"}
    starts = [str(part * ROWS_PER_REQUEST) for part in range(_PARTS)]
    parts = await all_of(*(site.list_page("/rest/api/content", params, _Page, at) for at in starts))
    pages = [page for part in parts for page in part.items]
    # After a silent cap, a part ends short of where the next one starts.
    is_joined = all(
        part.next == (start if following.items else "")
        for part, following, start in zip(parts, parts[1:], starts[1:], strict=False)
    )
    if is_joined and not parts[-1].next and (top := _grown(pages)) is not None:
        return top
    _unfit[site.url, site.viewer, key] = True
    return None


def _grown(pages: list[_Page]) -> list[Node] | None:
    nodes = {
        page.id: Node(str(page.id), page.title, status=v1.shown_status(page.status), is_whole=True)
        for page in pages
    }
    if len(nodes) < len(pages):  # the list shifted between its parts
        return None
    top: list[Node] = []
    for page in sorted(pages, key=lambda page: page.order):
        if page.ancestors is None or (page.ancestors and page.ancestors[-1].id not in nodes):
            return None
        (nodes[page.ancestors[-1].id].children if page.ancestors else top).append(nodes[page.id])
    return top

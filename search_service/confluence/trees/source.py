"""What a tree is made of, and what each deployment must be able to fetch of it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

from search_service.confluence.model import Content, Space
from search_service.confluence.site import Site

# One call asks for the children of no more than this many pages one by one.
_MOST_SINGLE_PAGES = 60


@dataclass(slots=True, eq=False)
class Node:
    id: str
    title: str
    type: str = "page"
    status: str = ""
    children: list["Node"] = field(default_factory=list)
    # `children` is known to be all that lies directly under it.
    is_whole: bool = False


class TreeSource(ABC):
    """Serves one call.

    `levels` is how many levels are wanted below the returned nodes, and `most` how many nodes will
    be shown. Both only save requests: a source may bring less, and says so with `Node.is_whole`.
    The top level comes up to `most` + 1 nodes, which tells whether it goes on.
    """

    def __init__(self, site: Site) -> None:
        self._site = site
        self._single_pages_left = _MOST_SINGLE_PAGES

    @abstractmethod
    async def under(self, page_id: str, levels: int, most: int) -> tuple[Content, list[Node]]:
        """The page and its children."""

    @abstractmethod
    async def of_space(self, key: str, levels: int, most: int) -> tuple[Space, list[Node]]:
        """The space and what has no parent in it."""

    @abstractmethod
    async def fill(self, nodes: Sequence[Node], levels: int, most: int) -> None:
        """Fetches what lies under nodes that are not whole."""

    def _affordable(self, nodes: Sequence[Node]) -> Sequence[Node]:
        """The first of the nodes that may each still have a request of their own."""
        taken = nodes[: self._single_pages_left]
        self._single_pages_left -= len(taken)
        return taken

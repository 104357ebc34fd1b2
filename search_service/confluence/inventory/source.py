"""What a listing is made of, and what each deployment must be able to list."""

from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

import msgspec

from search_service import errors
from search_service.confluence import cql
from search_service.confluence.model import Content, Space
from search_service.confluence.routes import v1
from search_service.confluence.site import Site
from search_service.confluence.transport import Params

# What lies above a page is asked again after this long, because it can be moved meanwhile.
ANCESTOR_SECONDS, MOST_ANCESTORS = 60, 5000


class Place(msgspec.Struct, frozen=True, array_like=True):
    """How far the listing has come: to one part of a list, and to one page within it.

    The lists are a space's pages, its blog posts, and a subtree's pages in the order of their ids.
    """

    kind: Literal["page", "blogpost", "subtree"] = "page"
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


Part = tuple[list[Listed], Place | None]


class Inventory(ABC):
    """Serves one export, of the space or, given `root`, of that page and all below it."""

    def __init__(self, space: Space, root: Content | None) -> None:
        self._space, self._root = replace(space, type="", url=""), root

    @abstractmethod
    async def part(self, site: Site, place: Place) -> Part:
        """The next few hundred pages, and the place after them, which is None at the end."""

    async def estimate(self, site: Site, since: datetime | None = None) -> int:
        """About how many pages there are to export, or 0 if that is not known."""
        count = await self._count(site, self._root.id if self._root else "", since)
        return count + bool(self._root and not since)

    async def _count(self, site: Site, ancestor_id: str, since: datetime | None = None) -> int:
        day = since.date().isoformat() if since else ""
        filters = cql.Filters(("page", "blogpost"), [self._space.key], (), ancestor_id, day)
        params: Params = {"cql": filters.to_cql(), "limit": 1, "includeArchivedSpaces": "true"}
        with suppress(errors.ServiceError):
            found = await site.get_json("/rest/api/search", params, v1.Listing[v1.Json])
            return found.total_size or 0
        return 0


def lineage(page: Content) -> list[str]:
    """The ids of the page and of all above it."""
    return [page.id, *(ancestor.id for ancestor in page.ancestors)]


def after(place: Place, pages: list[Content]) -> list[Listed]:
    """The pages of a part that follow the place. All of them, if its page is no longer there."""
    ids = [page.id for page in pages]
    seen = ids.index(place.after_id) + 1 if place.after_id in ids else 0
    return [Listed(page, msgspec.structs.replace(place, after_id=page.id)) for page in pages[seen:]]


def id_order(content_id: str) -> tuple[int, str]:
    return len(content_id), content_id

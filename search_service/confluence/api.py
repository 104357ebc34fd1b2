"""One call's use of the REST API: replies as types, and lists page by page.

Nothing here applies the allowlist. A module that sends routes of its own must open the page or the
space through `Site` as well.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, ClassVar, Protocol, TypeVar

from search_service import errors
from search_service.confluence.address import Address
from search_service.confluence.model import Batch
from search_service.confluence.routes import v1
from search_service.confluence.transport import Params, Requester

MAX_LISTED = 1000
ROWS_PER_REQUEST = 200
_MAX_REQUESTS_PER_LIST = 100


class _Identified(Protocol):
    @property
    def id(self) -> object: ...

    @property
    def type(self) -> str: ...


T = TypeVar("T")
Row = TypeVar("Row", bound=_Identified)


class Api(ABC):
    is_cloud: ClassVar[bool]

    def __init__(self, requester: Requester, address: Address) -> None:
        self._requester = requester
        self.call = requester.call
        self.url = address.site_url
        self._root = address.api_root

    @property
    def viewer(self) -> bytes:
        """Stands for the credentials in cache keys, so that no caller gets another's content."""
        return self._requester.account.credentials.identity

    @property
    def is_throttled(self) -> bool:
        return self._requester.account.is_throttled

    @property
    def checks_login_on_every_call(self) -> bool:
        return self._requester.account.is_checked_on_every_call

    @property
    def has_site_search(self) -> bool:
        return self._requester.account.has_site_search

    def note_site_search_refused(self) -> None:
        self._requester.account.note_site_search_refused()

    async def get_json(self, path: str, params: Params, shape: type[T]) -> T:
        return v1.parse(await self._requester.get(self._root + path, params), shape)

    async def list_page(
        self, path: str, params: Params, row: type[T], position: str, limit: int = ROWS_PER_REQUEST
    ) -> Batch[T]:
        shape = v1.Listing[row]  # type: ignore[valid-type]
        listing = await self.get_json(path, {**params, **self._paging(position, limit)}, shape)
        return Batch(listing.results, self._next(listing, position))

    async def list_all(
        self, path: str, params: Params, row: type[Row], limit: int = MAX_LISTED, position: str = ""
    ) -> Batch[Row]:
        return await collect(
            lambda position, wanted: self.list_page(path, params, row, position, wanted),
            limit,
            position,
        )

    @abstractmethod
    def _paging(self, position: str, limit: int) -> Params: ...

    @abstractmethod
    def _next(self, listing: v1.Listing[Any], position: str) -> str: ...


async def collect(
    fetch: Callable[[str, int], Awaitable[Batch[Row]]],
    limit: int,
    position: str,
    most_bytes: float = math.inf,
) -> Batch[Row]:
    """Follows a list for `limit` items, or until the replies add up to `most_bytes`.

    Short, empty and overlapping pages occur before its end (markfluence; onyx #11284).
    """
    items: dict[object, Row] = {}
    size = 0
    for _ in range(_MAX_REQUESTS_PER_LIST):
        batch = await fetch(position, min(limit - len(items), ROWS_PER_REQUEST))
        # A user in search results has no id.
        items |= {(row.type, row.id or id(row)): row for row in batch.items}
        position, size = batch.next, size + batch.size
        if not position or len(items) >= limit or size >= most_bytes:
            break
    return Batch(list(items.values()), position, size)


def chunks(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[at : at + size] for at in range(0, len(items), size)]


def offset(position: str) -> int:
    if position and not (position.isascii() and position.isdecimal() and len(position) < 10):
        raise errors.InvalidArgument("The cursor is not from this site. Start again without it.")
    return int(position or 0)

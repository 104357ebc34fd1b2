"""The routes that tell of a page's versions. They do not check the allowlist: open the page too.

Cloud's are in its v2 spec. Data Center's spec has `?status=historical&version=N`, but no list:
clients use /rest/experimental for that (atlassian-python-api, issue 1102), and a site may lack it.
"""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

from search_service import errors
from search_service.confluence.model import HISTORICAL, Batch
from search_service.confluence.routes import v1, v2
from search_service.confluence.site import Site
from search_service.confluence.transport import Params
from search_service.runtime.concurrency import all_of

# Stands for the number of the current version.
CURRENT = 0
_NO_SUCH_ROUTE = (
    errors.NotFound,
    errors.Forbidden,
    errors.InvalidArgument,
    errors.NotConfluence,
    errors.ConfluenceUnavailable,
)


@dataclass(frozen=True, slots=True)
class Version:
    number: int
    when: datetime | None
    message: str
    # Data Center gives the author's name, and Cloud an account id.
    author: str = ""
    author_id: str = ""


@dataclass(frozen=True, slots=True)
class Snapshot:
    """A page as it was at one version. A body that was not asked for is None."""

    version: Version
    title: str
    view: str | None
    storage: str | None


@dataclass(frozen=True)
class VersionRoutes:
    site: Site
    page_id: str
    page_type: str

    async def listed(self, position: str) -> Batch[Version] | None:
        """A stretch of the list, most likely newest first. None where the site gives no list."""
        try:
            if self.site.is_cloud:
                order: Params = {"sort": "-modified-date"}
                rows = await self.site.list_page(
                    f"{self._v2}/versions", order, v2.Version, position
                )
                return Batch([_from_v2(row) for row in rows.items], rows.next)
            path = f"/rest/experimental/content/{self.page_id}/version"
            found = await self.site.list_page(path, {}, v1.Version, position)
            return Batch([_from_v1(row) for row in found.items], found.next)
        except _NO_SUCH_ROUTE:
            return None

    async def snapshot(self, number: int, *bodies: str) -> Snapshot | None:
        """With the `bodies` "view" and "storage", if named. None if there is no such version."""
        fetch = self._from_cloud if self.site.is_cloud else self._from_data_center
        try:
            found = await fetch(number, bodies)
        except errors.NotFound:
            return None
        # A site that ignores the parameter must not pass the current text off as an old one.
        return found if number in (CURRENT, found.version.number) else None

    @property
    def _v2(self) -> str:
        return f"/api/v2/{self.page_type}s/{self.page_id}"

    async def _from_data_center(self, number: int, bodies: tuple[str, ...]) -> Snapshot:
        params: dict[str, str | int] = {
            "expand": ",".join(["version", *(f"body.{name}" for name in bodies)])
        }
        if number != CURRENT:
            params |= {"status": HISTORICAL, "version": number}
        path = f"/rest/api/content/{self.page_id}"
        found = await self.site.get_json(path, params, v1.ContentJson)
        page = found.to_content(self.site.url)
        return Snapshot(
            _from_v1(found.version or v1.Version()), page.title, page.view, page.storage
        )

    async def _from_cloud(self, number: int, bodies: tuple[str, ...]) -> Snapshot:
        async def fetch(body: str) -> Snapshot:
            params: dict[str, str | int] = {"body-format": body} if body else {}
            params |= {} if number == CURRENT else {"version": number}
            item = await self.site.get_json(self._v2, params, v2.Item)
            page = item.to_content(self.page_type, self.site.url)
            version = _from_v2(item.version or v2.Version())
            return Snapshot(version, page.title, page.view, page.storage)

        # A request gives one body.
        found = dict(zip(bodies or [""], await all_of(*map(fetch, bodies or [""])), strict=True))
        first = next(iter(found.values()))
        return replace(found.get("view", first), storage=found.get("storage", first).storage)


def _from_v1(row: v1.Version) -> Version:
    author = (row.by and row.by.display_name) or ""
    return Version(row.number, _zoned(row.when), row.message or "", author=author)


def _from_v2(row: v2.Version) -> Version:
    when = _zoned(row.created_at)
    return Version(row.number, when, row.message or "", author_id=row.author_id or "")


def _zoned(moment: datetime | None) -> datetime | None:
    return moment.replace(tzinfo=moment.tzinfo or UTC) if moment else None

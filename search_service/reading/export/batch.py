"""Reads one batch of an export: each page's text, and whether it is restricted."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace

from search_service import errors
from search_service.bodies.view import markdown_of
from search_service.confluence import restrictions
from search_service.confluence.inventory.source import Listed, Place, lineage
from search_service.confluence.model import Content
from search_service.confluence.site import Site
from search_service.runtime.concurrency import Tasks
from search_service.runtime.workers import Workers

_ABOUT = ("version", "ancestors", "metadata.labels")
# With the source at hand, no page needs a request of its own for what its view leaves out.
_BODIES = ("body.view", "body.storage")
# A batch of very long pages is cut short once it holds this much text.
_MOST_CHARS = 2_000_000


@dataclass
class ExportedPage:
    content: Content
    place: Place
    restricted: bool = True
    markdown: str = ""
    error: str = ""
    warnings: list[str] = field(default_factory=list)
    # The page and all above it, both when it was listed and when it was read: it may have moved.
    lineage: list[str] = field(default_factory=list)


@dataclass
class BatchReader:
    workers: Workers
    ids_only: bool
    # Raises if Confluence is down or the token has lapsed, which must not be blamed on a page.
    check_site: Callable[[], Awaitable[object]]
    _restrictions: restrictions.Restrictions = field(default_factory=restrictions.Restrictions)

    async def read(self, site: Site, batch: Sequence[Listed]) -> list[ExportedPage]:
        """The first of the pages, as a rule all of them and in one request.

        A page that this request does not bring is asked for by itself.
        """
        ids = [listed.page.id for listed in batch]
        above = {ancestor.id for listed in batch for ancestor in listed.page.ancestors}
        fields = _ABOUT if self.ids_only else (*_ABOUT, *_BODIES)
        with Tasks() as tasks:
            inherited = tasks.start(self._restrictions.of_ancestors(site, above))
            if not (rows := await restrictions.rows_with_restrictions(site, ids, fields)):
                await self.check_site()
            own = await restrictions.own_restrictions(site, ids, rows)
            flags = await inherited | own
        pages, chars = [], 0
        for listed in batch:
            pages.append(await self._page(site, listed, rows.pop(listed.page.id, None)))
            if (chars := chars + len(pages[-1].markdown)) > _MOST_CHARS:
                break
        new_parents = {one for page in pages for one in page.lineage} - flags.keys()
        flags |= await self._restrictions.of_ancestors(site, new_parents)
        if None in flags.values():
            await self.check_site()
        for listed, page in zip(batch, pages, strict=False):
            chain = [flags[one] for one in page.lineage]
            is_unknown = None in chain or not listed.has_all_ancestors
            page.restricted = any(chain) or is_unknown
            if is_unknown and not any(chain):
                page.warnings.append(
                    "Confluence did not say who may see this page or something above it, so it is"
                    " marked as restricted."
                )
        return pages

    async def _page(self, site: Site, listed: Listed, row: Content | None) -> ExportedPage:
        # The search index can be behind the list.
        fresh = row if row and row.version >= listed.page.version else None
        page = ExportedPage(listed.page, listed.place, lineage=lineage(listed.page))
        # Confluence may have been down for just the first attempt.
        for _ in range(0 if self.ids_only else 2):
            site.call.warnings, page.error = [], ""
            try:
                if not fresh or fresh.view is None:
                    fresh = await site.content(listed.page.id)
                if fresh.view is None:
                    raise errors.Unreadable("Confluence sent this page without its text.")
                page.markdown = await markdown_of(site, self.workers, fresh)
                page.warnings = list(site.call.warnings)
                break
            except restrictions.OF_THE_WHOLE_CALL:
                raise
            except errors.ServiceError as failure:
                await self.check_site()
                page.error = str(failure)
                if not isinstance(failure, errors.ConfluenceUnavailable | errors.NotConfluence):
                    break
        if fresh:
            page.lineage += lineage(fresh)
            page.content = replace(
                listed.page,
                title=fresh.title,
                version=fresh.version,
                modified=fresh.modified,
                author=fresh.author,
                labels=fresh.labels,
            )
        return page

"""Reads one batch of an export: each page's text, and whether it is restricted."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from search_service import errors
from search_service.bodies.view import markdown_of
from search_service.confluence import restrictions
from search_service.confluence.inventory import Listed, Place
from search_service.confluence.model import Content
from search_service.confluence.site import Site
from search_service.runtime.concurrency import Tasks
from search_service.runtime.workers import Workers

_ABOUT = ("version", "metadata.labels", *restrictions.FIELDS)
# With the source at hand, no page needs a request of its own for what its view leaves out.
_BODIES = ("body.view", "body.storage")
# These are no fault of one page, so they must not be reported as one.
NOT_THE_PAGES_FAULT = (errors.CredentialsRefused, errors.Throttled, errors.Overloaded)


@dataclass
class ExportedPage:
    content: Content
    place: Place
    restricted: bool = True
    markdown: str = ""
    error: str = ""
    warnings: list[str] = field(default_factory=list)


@dataclass
class BatchReader:
    workers: Workers
    ids_only: bool
    _restrictions: restrictions.Restrictions = field(default_factory=restrictions.Restrictions)

    async def read(self, site: Site, batch: Sequence[Listed]) -> list[ExportedPage]:
        """One request as a rule. A page that it does not bring is asked for by itself."""
        ids = [listed.page.id for listed in batch]
        with Tasks() as tasks:
            above = tasks.start(self._restrictions.of_ancestors(site, (one.page for one in batch)))
            rows = await self._rows(site, ids)
            own = await restrictions.own_restrictions(site, ids, rows)
            flags = await above | own
        pages = []
        for listed in batch:
            site.call.warnings = []
            page = ExportedPage(listed.page, listed.place, warnings=site.call.warnings)
            await self._fill(site, page, rows.pop(listed.page.id, None))
            chain = [flags[one] for one in listed.lineage]
            is_unknown = None in chain or not listed.has_all_ancestors
            page.restricted = any(chain) or is_unknown
            if is_unknown and not any(chain):
                page.warnings.append(
                    "Confluence did not say who may see this page or something above it, so it is"
                    " marked as restricted."
                )
            pages.append(page)
        return pages

    async def _rows(self, site: Site, ids: list[str]) -> dict[str, Content]:
        fields = _ABOUT if self.ids_only else (*_ABOUT, *_BODIES)
        # One page that is huge, or fails to render, fails the request for all of them.
        with suppress(
            errors.TooLarge, errors.ConfluenceUnavailable, errors.InvalidCql, errors.NotConfluence
        ):
            return await site.by_ids(ids, fields, keep=restrictions.KEEP)
        return {}

    async def _fill(self, site: Site, page: ExportedPage, row: Content | None) -> None:
        listed = page.content
        # The search index can be behind the list.
        fresh = row if row and row.version >= listed.version else None
        try:
            if not self.ids_only:
                if not fresh or fresh.view is None:
                    fresh = await site.content(listed.id)
                if fresh.view is None:
                    raise errors.Unreadable("Confluence sent this page without its text.")
                page.markdown = await markdown_of(site, self.workers, fresh)
        except NOT_THE_PAGES_FAULT:
            raise
        except errors.ServiceError as failure:
            page.error = str(failure)
        if fresh:
            page.content = replace(
                listed,
                title=fresh.title,
                version=fresh.version,
                modified=fresh.modified,
                author=fresh.author,
                labels=fresh.labels,
            )

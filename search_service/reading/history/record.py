"""One call's access to a page and its versions, with the likely requests sent ahead."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from search_service import errors
from search_service.confluence import links
from search_service.confluence.model import HISTORICAL, Content
from search_service.confluence.site import Site, missing
from search_service.confluence.versions import CURRENT, Snapshot, VersionRoutes
from search_service.reading.history.timeline import Timeline
from search_service.reading.opening import PAGE_TYPES
from search_service.runtime.concurrency import Tasks


class Record:
    """Nothing that was fetched ahead is given out before the page has passed the allowlist."""

    page: Content
    timeline: Timeline
    # Set if the id was an earlier version's own, as in Data Center's links.
    opened_at = 0

    def __init__(self, site: Site, tasks: Tasks) -> None:
        self.site = site
        self._tasks = tasks

    async def open(self, link: links.Link, *, wanted: set[int]) -> None:
        """`wanted` are the versions whose text will probably be needed, CURRENT among them."""
        if link.kind:
            raise _no_history(link.kind)
        page_id = await links.find_page_id(link, self.site)
        self._send_ahead(page_id, "page", wanted)
        page = await self._page(page_id, rendered=CURRENT in wanted)
        if page.status == HISTORICAL:
            self.opened_at, page = page.version, await self._current_page_of(page)
        if page.type not in PAGE_TYPES:
            raise _no_history(page.type)
        if (page.id, page.type) != (page_id, "page"):
            self._send_ahead(page.id, page.type, wanted)
        if not (current := await self._current):
            raise missing(page_id)
        self.page = page
        self.timeline = Timeline(self._routes, current.version, self._list)
        for number, text in self._texts.items():
            if number < current.version.number:
                self.timeline.note(number, await text)

    async def text_at(self, number: int) -> Content:
        """That version, with both its bodies."""
        page, latest = self.page, self.timeline.current.number
        found = await self._texts[number] if number in self._texts else None
        if number == latest and not found:
            current = await self._current
            has_both = current and current.storage is not None and page.view is not None
            if current and has_both and page.version == latest:
                return replace(page, storage=current.storage)
        asked = CURRENT if number == latest else number
        found = found or await self._routes.snapshot(asked, "view", "storage")
        if not found or found.version.number != number:
            raise errors.ContentChanged(
                f"Version {number} was just deleted or replaced. Call again from the start."
            )
        if found.view is None or found.storage is None:
            raise errors.Unreadable(f"Confluence did not give the text of version {number}.")
        status = page.status if number == latest else HISTORICAL
        return replace(
            page,
            title=found.title,
            version=number,
            status=status,
            view=found.view,
            storage=found.storage,
        )

    def _send_ahead(self, page_id: str, page_type: str, wanted: set[int]) -> None:
        routes = self._routes = VersionRoutes(self.site, page_id, page_type)
        start = self._tasks.start
        self._current = start(routes.snapshot(CURRENT, *["storage"] * (CURRENT in wanted)))
        self._texts: dict[int, asyncio.Task[Snapshot | None]] = {
            number: start(routes.snapshot(number, "view", "storage"))
            for number in wanted - {CURRENT}
        }
        self._list = start(routes.listed(""))

    async def _page(self, page_id: str, *, rendered: bool) -> Content:
        if not rendered:
            with suppress(errors.NotFound):
                if (page := await self.site.summary(page_id)).status != HISTORICAL:
                    return page
        return await self.site.content(page_id)

    async def _current_page_of(self, old: Content) -> Content:
        """Data Center may not say whose version it is: then the title and the time must agree."""
        if old.latest_version:
            return await self.site.content(old.id)
        with suppress(errors.NotFound):
            page_id = await self.site.id_by_title(old.space.key, old.title)
            same = await VersionRoutes(self.site, page_id, old.type).snapshot(old.version)
            if same and same.version.when == old.modified:
                return await self.site.content(page_id)
        raise errors.NotFound(
            f'This is version {old.version} of "{old.title}", and no page of that title has it now.'
            " The page may have been renamed: search for it, and pass its id."
        )


def _no_history(kind: str) -> errors.InvalidArgument:
    return errors.InvalidArgument(
        f"Only pages and blog posts have a history that can be read, not this {kind}."
    )

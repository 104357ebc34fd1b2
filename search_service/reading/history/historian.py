"""Answers get_page_history: a portion of the list of versions and, with `since`, of the diff."""

from dataclasses import dataclass, field, replace
from functools import partial

import msgspec

from search_service.bodies.view import readable_html
from search_service.confluence import links
from search_service.confluence.model import HISTORICAL, Content
from search_service.confluence.site import Site
from search_service.confluence.versions import Version
from search_service.reading.budget import cutting_cost, select, whole
from search_service.reading.context import room_for_text
from search_service.reading.diff.report import diff_of
from search_service.reading.history.listing import listed, version_cost, with_authors
from search_service.reading.history.place import HistoryRequest, Place, first_place, resumed_place
from search_service.reading.history.record import Record
from search_service.reading.structure import Structure
from search_service.reading.texts import Texts, structure_of
from search_service.runtime.concurrency import Tasks, all_of
from search_service.runtime.workers import Workers

_VERSIONS_SHARE_BESIDE_DIFF = 0.3


@dataclass
class History:
    page: Content
    versions: list[Version] = field(default_factory=list)
    from_version: int = 0
    to_version: int = 0
    diff: str = ""
    next_cursor: str = ""


@dataclass
class Historian:
    workers: Workers
    texts: Texts

    async def history(self, site: Site, request: HistoryRequest) -> History:
        link = links.parse_reference(request.reference, site.url, "page_id")
        with Tasks() as tasks:
            record = Record(site, tasks)
            place = await (resumed_place if request.cursor else first_place)(record, link, request)
            diffing = None if place.diff_cursor is None else tasks.start(self._diff(record, place))
            budget = room_for_text(site.call, record.page, [], request.max_chars, is_first=False)
            share = _VERSIONS_SHARE_BESIDE_DIFF if diffing else 1
            versions, next_listed = await listed(record, place, budget * share)
            diff = await diffing if diffing else None
        history = History(record.page, versions)
        if place.has_diff:
            history.from_version, history.to_version = place.base, place.top
        diff_cursor = None
        if diff is not None:
            budget = room_for_text(site.call, record.page, [], request.max_chars, is_first=False)
            budget -= sum(map(version_cost, versions))
            history.diff, diff_cursor = await self._portion(record, diff, place, budget)
        if next_listed > place.base or diff_cursor:
            following = msgspec.structs.replace(
                place, next_listed=next_listed, diff_cursor=diff_cursor
            )
            history.next_cursor = following.encode()
        return history

    async def linked_diff(self, site: Site, link: links.Link) -> tuple[Content, str | Structure]:
        """For read_content: the later version of the two that a link compares, and their diff."""
        with Tasks() as tasks:
            record = Record(site, tasks)
            place = await first_place(record, link, HistoryRequest("", "", "", "", 0))
            diff = await self._diff(record, place)
            top = await record.timeline.latest_at(place.top) or record.timeline.current
            [later] = await with_authors(site, [top])
        site.call.warn(
            f"The link compares versions, so this is what changed from version {place.base} to"
            f" {place.top}. For the page itself, pass its id."
        )
        page = replace(record.page, version=later.number, modified=later.when, author=later.author)
        if later.number != record.timeline.current.number:
            page.status = HISTORICAL
        return page, diff

    async def _diff(self, record: Record, place: Place) -> str | Structure:
        site = record.site

        async def side(number: int) -> tuple[str, str, str]:
            if not number:
                return "", "", ""
            page = await record.text_at(number)
            return page.title, await readable_html(site, self.workers, page), page.storage or ""

        if place.base == place.top:
            return f"No version was saved within these bounds: the page stayed at {place.top}."
        old, new = await all_of(side(place.base), side(place.top))
        return await self.texts.made(site.call, diff_of, site.url, *old, *new)

    async def _portion(
        self, record: Record, diff: str | Structure, place: Place, budget: int
    ) -> tuple[str, str | None]:
        call = record.site.call
        if not (
            isinstance(diff, str) and not place.diff_cursor and (portion := whole(diff, budget))
        ):
            structure = structure_of(diff)
            job = partial(
                select,
                structure,
                cursor=place.diff_cursor or "",
                budget=budget,
                scope=record.page.id,
                with_outline=False,
            )
            portion = await self.workers.run_here(call, job, cost=cutting_cost(structure, budget))
        call.warn(*portion.warnings)
        return portion.markdown, portion.next_cursor or None

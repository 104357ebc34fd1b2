"""Answers get_page_history: a portion of the list of versions and, with `since`, of the diff."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial

import msgspec

from search_service import errors
from search_service.bodies.view import readable_html
from search_service.confluence import links, people
from search_service.confluence.model import HISTORICAL, Content
from search_service.confluence.site import Site
from search_service.confluence.versions import CURRENT, Version
from search_service.reading.budget import cutting_cost, select, whole
from search_service.reading.context import fitting, room_for_text
from search_service.reading.cursor import Natural, other_request, request_digest, sealed, unsealed
from search_service.reading.cutting import json_cost
from search_service.reading.diff.report import diff_of
from search_service.reading.history.bounds import Bound, parse_bound
from search_service.reading.history.record import Record
from search_service.reading.structure import Structure
from search_service.reading.texts import Texts, structure_of
from search_service.runtime.concurrency import Tasks, all_of
from search_service.runtime.workers import Workers

_CURSOR_SCOPE = "history"
_MOST_VERSIONS_LISTED = 100
# What a version's field names, number and time cost as JSON.
_VERSION_FRAME_CHARS = 75
_LONGEST_MESSAGE = 500
_VERSIONS_SHARE_BESIDE_DIFF = 0.3


@dataclass(frozen=True)
class HistoryRequest:
    reference: str
    since: str
    until: str
    cursor: str
    max_chars: int


@dataclass
class History:
    page: Content
    versions: list[Version] = field(default_factory=list)
    from_version: int = 0
    to_version: int = 0
    diff: str = ""
    next_cursor: str = ""


class _Place(msgspec.Struct, array_like=True, frozen=True):
    """The bounds as version numbers, so that time and later edits do not move them."""

    page_id: str
    request_digest: bytes
    base: Natural
    top: Natural
    next_listed: Natural
    """The version that the list goes on from. The list has ended if it is not above `base`."""
    diff_cursor: str | None
    """Empty at the diff's start. None if there is no diff, or no more of it."""
    has_diff: bool


@dataclass
class Historian:
    workers: Workers
    texts: Texts

    async def history(self, site: Site, request: HistoryRequest) -> History:
        link = links.parse_reference(request.reference, site.url, "page_id")
        with Tasks() as tasks:
            record = Record(site, tasks)
            place = await (_resume if request.cursor else _begin)(record, link, request)
            diffing = None if place.diff_cursor is None else tasks.start(self._diff(record, place))
            budget = room_for_text(site.call, record.page, [], request.max_chars, is_first=False)
            share = _VERSIONS_SHARE_BESIDE_DIFF if diffing else 1
            versions, next_listed = await _versions(record, place, budget * share)
            diff = await diffing if diffing else None
        history = History(record.page, versions)
        if place.has_diff:
            history.from_version, history.to_version = place.base, place.top
        diff_cursor = None
        if diff is not None:
            budget = room_for_text(site.call, record.page, [], request.max_chars, is_first=False)
            budget -= sum(map(_version_cost, versions))
            history.diff, diff_cursor = await self._portion(record, diff, place, budget)
        if next_listed > place.base or diff_cursor:
            following = msgspec.structs.replace(
                place, next_listed=next_listed, diff_cursor=diff_cursor
            )
            history.next_cursor = sealed(following, _CURSOR_SCOPE)
        return history

    async def linked_diff(self, site: Site, link: links.Link) -> tuple[Content, str | Structure]:
        """For read_content: the later version of the two that a link compares, and their diff."""
        with Tasks() as tasks:
            record = Record(site, tasks)
            place = await _begin(record, link, HistoryRequest("", "", "", "", 0))
            diff = await self._diff(record, place)
            [later] = await _named(site, [await _numbered(record, place.top)])
        site.call.warn(
            f"The link compares versions, so this is what changed from version {place.base} to"
            f" {place.top}. For the page itself, pass its id."
        )
        page = replace(record.page, version=later.number, modified=later.when, author=later.author)
        if later.number != record.timeline.current.number:
            page.status = HISTORICAL
        return page, diff

    async def _diff(self, record: Record, place: _Place) -> str | Structure:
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
        self, record: Record, diff: str | Structure, place: _Place, budget: int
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


async def _resume(record: Record, link: links.Link, request: HistoryRequest) -> _Place:
    place = unsealed(request.cursor, _CURSOR_SCOPE, _Place)
    asked = request_digest(request.since, request.until)
    if (request.since or request.until) and asked != place.request_digest:
        raise other_request("`since` or `until`")
    sides = {place.base, place.top} - {0} if place.diff_cursor else set()
    await record.open(link, wanted=sides)
    if record.page.id != place.page_id:
        raise other_request("page")
    return place


async def _begin(record: Record, link: links.Link, request: HistoryRequest) -> _Place:
    call, now = record.site.call, datetime.now(UTC)
    since, until = (
        parse_bound("since", request.since, now),
        parse_bound("until", request.until, now),
    )
    follows_link = since is None and until is None
    if follows_link:
        since, until = link.base_version or None, link.version or None
    wanted = set()
    if since is not None:
        wanted = {at for at in (since, until) if at and isinstance(at, int)}
        wanted |= {CURRENT} if until is None else set()
    await record.open(link, wanted=wanted)
    if follows_link:
        since, until = await _bounds_of_link(record, link)
    elif link.is_diff or link.version or record.opened_at:
        call.warn("`since` and `until` were used in place of the version that the link names.")

    current = record.timeline.current.number
    top = current if until is None else await _version_at(record, "until", until)
    base = 0 if since is None else await _version_at(record, "since", since)
    if not top:
        earliest = record.timeline.earliest_seen()
        raise errors.InvalidArgument(
            f"`until` lies before the page's earliest version, {earliest.number}"
            f"{f', saved on {earliest.when:%Y-%m-%d}' if earliest.when else ''}."
        )
    are_reversed = isinstance(since, datetime) and isinstance(until, datetime) and since > until
    if base > top or are_reversed:
        raise errors.InvalidArgument("`since` lies after `until`. Swap them.")
    if since is not None and not base and (earliest := record.timeline.earliest_seen()).number > 1:
        # Comparing with nothing would show all the older text as new.
        base = earliest.number
        call.warn(f"The versions before {base} were deleted, so the diff starts there.")
    digest, has_diff = request_digest(request.since, request.until), since is not None
    return _Place(record.page.id, digest, base, top, top, "" if has_diff else None, has_diff)


async def _bounds_of_link(record: Record, link: links.Link) -> tuple[int | None, int | None]:
    shown, base = link.version or record.opened_at, link.base_version
    if link.base_id:
        other = await record.site.content(link.base_id)
        if other.id != record.page.id and other.status != HISTORICAL:
            raise errors.InvalidArgument("The link compares two pages. Read each by its id.")
        base, shown = sorted((other.version, shown or record.timeline.current.number))
    if shown and not base:
        record.site.call.warn(
            f"The link names version {shown}, so the list ends there. For what changed after it,"
            f' pass since="{shown}".'
        )
    return base or None, shown or None


async def _version_at(record: Record, field: str, bound: Bound) -> int:
    """0 if the page had no version yet."""
    current = record.timeline.current.number
    if isinstance(bound, int) and bound > current:
        raise errors.NotFound(
            f"`{field}` is version {bound}, but the page's current version is {current}. Write a"
            ' day as "2026-03-02", and a period as "30d".'
        )
    found = await record.timeline.latest_at(bound)
    if found and isinstance(bound, int) and found.number != bound:
        record.site.call.warn(f"Version {bound} was deleted, so version {found.number} stands in.")
    return found.number if found else 0


async def _numbered(record: Record, number: int) -> Version:
    return await record.timeline.latest_at(number) or record.timeline.current


async def _versions(record: Record, place: _Place, room: float) -> tuple[list[Version], int]:
    """Those that fit, newest first, and the number to go on from."""
    if place.next_listed <= place.base:
        return [], place.base
    count = max(1, min(int(room // _VERSION_FRAME_CHARS), _MOST_VERSIONS_LISTED))
    found, following = await record.timeline.newest(count, above=place.base, top=place.next_listed)
    found = await _named(record.site, [_shortened(version, room) for version in found])
    shown = fitting(found, _version_cost, room) or found[:1]
    return shown, found[len(shown)].number if len(shown) < len(found) else following


def _shortened(version: Version, room: float) -> Version:
    longest = min(_LONGEST_MESSAGE, int(room / 2))
    if len(version.message) <= longest:
        return version
    return replace(version, message=f"{version.message[:longest]}…")


async def _named(site: Site, versions: list[Version]) -> list[Version]:
    names = await people.names(site, (version.author_id for version in versions))
    return [replace(at, author=at.author or names.get(at.author_id, "")) for at in versions]


def _version_cost(version: Version) -> int:
    return _VERSION_FRAME_CHARS + json_cost([version.author, version.message])

"""Turns the bounds that a request or a link names into version numbers, or resumes a cursor."""

from dataclasses import dataclass
from datetime import UTC, datetime

import msgspec

from search_service import errors
from search_service.confluence import links
from search_service.confluence.model import HISTORICAL
from search_service.confluence.versions import CURRENT
from search_service.reading.cursor import Natural, other_request, request_digest, sealed, unsealed
from search_service.reading.history.bounds import Bound, parse_bound
from search_service.reading.history.record import Record

_CURSOR_SCOPE = "history"


@dataclass(frozen=True)
class HistoryRequest:
    reference: str
    since: str
    until: str
    cursor: str
    max_chars: int


class Place(msgspec.Struct, array_like=True, frozen=True):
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

    def encode(self) -> str:
        return sealed(self, _CURSOR_SCOPE)


async def resumed_place(record: Record, link: links.Link, request: HistoryRequest) -> Place:
    place = unsealed(request.cursor, _CURSOR_SCOPE, Place)
    asked = request_digest(request.since, request.until)
    if (request.since or request.until) and asked != place.request_digest:
        raise other_request("`since` or `until`")
    sides = {place.base, place.top} - {0} if place.diff_cursor else set()
    await record.open(link, wanted=sides)
    if record.page.id != place.page_id:
        raise other_request("page")
    return place


async def first_place(record: Record, link: links.Link, request: HistoryRequest) -> Place:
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
    top = current if until is None else await _version_at(record, until)
    base = 0 if since is None else await _version_at(record, since)
    if not top:
        earliest = record.timeline.earliest_seen()
        raise errors.InvalidArgument(
            f"`until` lies before the page's earliest version, {earliest.number}"
            f"{f', saved on {earliest.when:%Y-%m-%d}' if earliest.when else ''}."
        )
    are_reversed = isinstance(since, datetime) and isinstance(until, datetime) and since >= until
    if base > top or are_reversed:
        raise errors.InvalidArgument("`since` must lie before `until`. Swap them.")
    if since is not None and not base and (earliest := record.timeline.earliest_seen()).number > 1:
        # Comparing with nothing would show all the older text as new.
        base = earliest.number
        call.warn(f"The versions before {base} were deleted, so the diff starts there.")
    digest, has_diff = request_digest(request.since, request.until), since is not None
    return Place(record.page.id, digest, base, top, top, "" if has_diff else None, has_diff)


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


async def _version_at(record: Record, bound: Bound) -> int:
    """0 if the page had no version yet."""
    current = record.timeline.current.number
    if isinstance(bound, int) and bound > current:
        raise errors.NotFound(
            f"There is no version {bound}: the page's current version is {current}. If a day or a"
            ' period was meant, write it as "2026-03-02" or "30d".'
        )
    found = await record.timeline.latest_at(bound)
    if found and isinstance(bound, int) and found.number != bound:
        record.site.call.warn(f"Version {bound} was deleted, so version {found.number} stands in.")
    return found.number if found else 0

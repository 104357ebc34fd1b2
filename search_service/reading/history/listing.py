"""The part of the list of versions that fits one reply."""

from dataclasses import replace

from search_service.confluence import people
from search_service.confluence.site import Site
from search_service.confluence.versions import Version
from search_service.reading.context import fitting
from search_service.reading.cutting import json_cost
from search_service.reading.history.place import Place
from search_service.reading.history.record import Record

_MOST_VERSIONS_LISTED = 100
# What a version's field names, number and time cost as JSON.
_VERSION_FRAME_CHARS = 75
_LONGEST_MESSAGE = 500


async def listed(record: Record, place: Place, room: float) -> tuple[list[Version], int]:
    """Those that fit, newest first, and the number to go on from."""
    if place.next_listed <= place.base:
        return [], place.base
    count = max(1, min(int(room // _VERSION_FRAME_CHARS), _MOST_VERSIONS_LISTED))
    found, following = await record.timeline.newest(count, above=place.base, top=place.next_listed)
    found = await with_authors(record.site, [_shortened(version, room) for version in found])
    shown = fitting(found, version_cost, room) or found[:1]
    return shown, found[len(shown)].number if len(shown) < len(found) else following


def _shortened(version: Version, room: float) -> Version:
    longest = min(_LONGEST_MESSAGE, int(room / 2))
    if len(version.message) <= longest:
        return version
    return replace(version, message=f"{version.message[:longest]}…")


async def with_authors(site: Site, versions: list[Version]) -> list[Version]:
    names = await people.names(site, (version.author_id for version in versions))
    return [replace(at, author=at.author or names.get(at.author_id, "")) for at in versions]


def version_cost(version: Version) -> int:
    return _VERSION_FRAME_CHARS + json_cost([version.author, version.message])

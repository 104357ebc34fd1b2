"""Whether viewing a page is restricted, by itself or by anything above it."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

import msgspec
from cachetools import TTLCache

from search_service import errors
from search_service.confluence.inventory.source import ANCESTOR_SECONDS, MOST_ANCESTORS
from search_service.confluence.model import Content
from search_service.confluence.site import Site
from search_service.runtime.concurrency import all_of

# Atlassian's description of Cloud's v1 lists these. On Data Center they are unverified, so a row
# without them is asked about separately.
_FIELDS = ("restrictions.read.restrictions.user", "restrictions.read.restrictions.group")
# These are no fault of one page or one route, so nothing stands in for the request.
OF_THE_WHOLE_CALL = (errors.CredentialsRefused, errors.Throttled, errors.Overloaded)


class _People(msgspec.Struct):
    results: list[object]
    size: int = 0


class _Subjects(msgspec.Struct):
    user: _People
    group: _People


class _Restriction(msgspec.Struct):
    """Every field is required: a list that was not expanded must not pass for an empty one."""

    restrictions: _Subjects

    @property
    def is_set(self) -> bool:
        subjects = self.restrictions.user, self.restrictions.group
        return any(people.results or people.size for people in subjects)


class Restrictions:
    def __init__(self) -> None:
        self._of_ancestors: TTLCache[str, bool] = TTLCache(MOST_ANCESTORS, ANCESTOR_SECONDS)

    async def of_ancestors(self, site: Site, ids: Iterable[str]) -> dict[str, bool | None]:
        known = {one: self._of_ancestors.get(one) for one in ids}
        missing = sorted(one for one, flag in known.items() if flag is None)
        rows = await rows_with_restrictions(site, missing)
        found = await own_restrictions(site, missing, rows)
        self._of_ancestors.update({one: flag for one, flag in found.items() if flag is not None})
        return known | found


async def rows_with_restrictions(
    site: Site, ids: list[str], fields: Sequence[str] = ()
) -> dict[str, Content]:
    """What a search finds of these. Nothing if it fails, as one huge or broken page makes it do."""
    try:
        return await site.by_ids(ids, (*fields, *_FIELDS), keep=["restrictions"])
    except OF_THE_WHOLE_CALL:
        raise
    except errors.ServiceError:
        return {}


async def own_restrictions(
    site: Site, ids: list[str], rows: Mapping[str, Content]
) -> dict[str, bool | None]:
    """None where Confluence would not say. `rows` are from `rows_with_restrictions`."""
    found = {one: _expanded(rows[one]) if one in rows else None for one in ids}
    unknown = [one for one in ids if found[one] is None]
    return found | dict(
        zip(unknown, await all_of(*(_ask(site, one) for one in unknown)), strict=True)
    )


def _expanded(row: Content) -> bool | None:
    with suppress(msgspec.ValidationError, LookupError, TypeError):
        return msgspec.convert(row.expansions["restrictions"]["read"], _Restriction).is_set
    return None


async def _ask(site: Site, content_id: str) -> bool | None:
    path = f"/rest/api/content/{content_id}/restriction/byOperation/read"
    params = {"expand": "restrictions.user,restrictions.group"}
    try:
        return (await site.get_json(path, params, _Restriction)).is_set
    except OF_THE_WHOLE_CALL:
        raise
    except errors.ServiceError:
        return None

"""Whether viewing a page is restricted, by itself or by anything above it."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

import msgspec
from cachetools import TTLCache

from search_service import errors
from search_service.confluence.inventory import ANCESTOR_SECONDS, MOST_ANCESTORS
from search_service.confluence.model import Content
from search_service.confluence.site import Site
from search_service.runtime.concurrency import all_of

# For Site.by_ids. Atlassian's description of Cloud's v1 lists them; on Data Center they are
# unverified, so a row without them is asked about separately.
FIELDS = ("restrictions.read.restrictions.user", "restrictions.read.restrictions.group")
KEEP = ("restrictions",)


class _People(msgspec.Struct):
    results: list[object]


class _Subjects(msgspec.Struct):
    user: _People
    group: _People


class _Restriction(msgspec.Struct):
    """Every field is required: a list that was not expanded must not pass for an empty one."""

    restrictions: _Subjects

    @property
    def is_set(self) -> bool:
        return bool(self.restrictions.user.results or self.restrictions.group.results)


class Restrictions:
    def __init__(self) -> None:
        self._of_ancestors: TTLCache[str, bool] = TTLCache(MOST_ANCESTORS, ANCESTOR_SECONDS)

    async def of_ancestors(self, site: Site, pages: Iterable[Content]) -> dict[str, bool | None]:
        ids = {ancestor.id for page in pages for ancestor in page.ancestors}
        known = {one: self._of_ancestors.get(one) for one in ids}
        missing = sorted(one for one in ids if known[one] is None)
        rows = {}
        with suppress(errors.InvalidCql, errors.ConfluenceUnavailable):
            rows = await site.by_ids(missing, FIELDS, keep=KEEP)
        found = await own_restrictions(site, missing, rows)
        self._of_ancestors.update({one: flag for one, flag in found.items() if flag is not None})
        return known | found


async def own_restrictions(
    site: Site, ids: list[str], rows: Mapping[str, Content]
) -> dict[str, bool | None]:
    """None where Confluence would not say. `rows` are what a search with FIELDS has found."""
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
    except (errors.CredentialsRefused, errors.Throttled):
        raise
    except errors.ServiceError:
        return None

"""Looks up what Cloud's REST v2 gives by id only: titles, people and spaces."""

from collections.abc import Sequence
from contextlib import suppress

from cachetools import TTLCache

from search_service import errors
from search_service.confluence import people
from search_service.confluence.api import ROWS_PER_REQUEST, chunks
from search_service.confluence.model import Content, Ref, Space
from search_service.confluence.routes import v1, v2
from search_service.confluence.site import Site
from search_service.runtime.concurrency import all_of

# After any of these, v2 is asked in place of the search index.
INDEX_FAILURES = (
    *v2.CLOSED,
    errors.InvalidCql,
    errors.NotConfluence,
    errors.ConfluenceUnavailable,
    errors.Throttled,
)
# By site, viewer and id. A newly archived space shows as late as it does in search: in a minute.
_spaces: TTLCache[tuple[str, bytes, str | None], Space] = TTLCache(maxsize=10_000, ttl=60)


async def indexed(site: Site, ids: Sequence[str], fields: Sequence[str]) -> dict[str, Content]:
    with suppress(*INDEX_FAILURES):
        return await site.by_ids(ids, fields)
    return {}


async def summaries(site: Site, ids: Sequence[str]) -> dict[str, Content]:
    """Titles and versions: of pages from v2, which does not lag; of the rest from the index."""
    found: dict[str, Content] = {}
    with suppress(*v2.CLOSED):
        requests = (
            site.get_json(f"{v2.ROOT}/pages", {"id": ",".join(some), "limit": len(some)}, v2.Items)
            for some in chunks(ids, ROWS_PER_REQUEST)
        )
        for listing in await all_of(*requests):
            found |= {item.id: item.to_content("page", site.url) for item in listing.results}
    return found | await indexed(site, [at for at in ids if at not in found], ("version",))


async def author(site: Site, item: v2.Item) -> str:
    account_id = (item.version and item.version.author_id) or ""
    return (await people.names(site, [account_id])).get(account_id, "")


async def space(site: Site, space_id: str | None) -> Space:
    if known := _spaces.get((site.url, site.viewer, space_id)):
        return known
    found = await site.list_all(f"{v2.ROOT}/spaces", {"ids": space_id or ""}, v1.SpaceJson)
    for row in found.items:
        if row.id == space_id:
            known = _spaces[site.url, site.viewer, space_id] = row.to_brief_space()
    return known or Space()


async def ancestors(site: Site, route: str, item_id: str) -> list[Ref]:
    above = await site.get_json(f"{v2.ROOT}/{route}/{item_id}/ancestors", {"limit": 250}, v2.Items)
    rows = await summaries(site, [item.id for item in above.results])
    if len(rows) < len(above.results):
        site.call.warn("Confluence did not name everything above this page.")
    return [Ref(at.id, rows[at.id].title if at.id in rows else "") for at in above.results]

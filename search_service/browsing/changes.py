"""list_changes: what was created or edited lately, newest first."""

from collections.abc import Sequence
from dataclasses import dataclass

from search_service import errors
from search_service.bodies.excerpts import restate_excerpts
from search_service.browsing.authorship import Authorship
from search_service.confluence import cql, cursors, links
from search_service.confluence.api import collect
from search_service.confluence.model import Batch, Content
from search_service.confluence.site import Site
from search_service.confluence.user_search import Person, find_person, myself
from search_service.runtime.concurrency import Tasks, all_of
from search_service.runtime.workers import Workers

_MYSELF = ("me", "я", "currentuser()")


@dataclass(frozen=True)
class ChangesRequest:
    since: str
    spaces: Sequence[str]
    ancestor: str
    types: Sequence[str]
    by: str
    mentions: str
    limit: int
    cursor: str


@dataclass(frozen=True)
class Changes:
    rows: Batch[Content]
    # What was looked for, in words.
    scope: str


async def list_changes(site: Site, workers: Workers, request: ChangesRequest) -> Changes:
    spaces = site.allowlist.narrow(request.spaces)
    ancestor_id = request.ancestor and await links.resolve_page_id(
        site, request.ancestor, "ancestor_id"
    )
    filters = _filters_cql(cql.Filters(request.types, spaces, (), ancestor_id, request.since))
    with Tasks() as tasks:
        ancestor = tasks.start(site.summary(ancestor_id)) if ancestor_id else None
        by, mentioned = await all_of(
            _person(site, request.by, "by"), _person(site, request.mentions, "mentions")
        )
        people = {"contributor": by, "mention": mentioned}
        clauses = [f"{field} = {cql.quote(who.id)}" for field, who in people.items() if who]
        query = " AND ".join([filters, *clauses]) + " ORDER BY lastmodified DESC"
        searching = tasks.start(_search(site, query, request, by))
        under = await ancestor if ancestor else None
        rows = await searching
    await _restate_comments(site, workers, rows.items)
    if under and set(request.types) & {"comment", "attachment"}:
        site.call.warn("Under ancestor_id, Confluence may find only pages. Try space_keys.")
    scope = [", ".join(request.types), f"since {request.since}"]
    scope += [f"spaces {', '.join(spaces)}"] if spaces else []
    scope += [f'under "{under.title}"'] if under else []
    scope += [f"by {by.name}"] if by else []
    scope += [f"mentioning {mentioned.name}"] if mentioned else []
    return Changes(Batch(rows.items, cursors.of(rows.next, query)), "; ".join(scope))


async def _search(
    site: Site, query: str, request: ChangesRequest, by: Person | None
) -> Batch[Content]:
    # A page's excerpt would be its first lines, which say nothing of what changed.
    excerpts = "comment" in request.types
    position = cursors.position(request.cursor, query)
    authorship = Authorship(site, by, request.since) if by else None

    async def fetch(at: str, size: int) -> Batch[Content]:
        found = await site.search(
            query, size, position=at, excerpts=excerpts, include_archived=True
        )
        if authorship:
            return Batch(await authorship.own_edits(found.items), found.next)
        return found

    try:
        rows = await collect(fetch, request.limit, position)
    except (errors.InvalidCql, errors.ConfluenceUnavailable):
        # Data Center 9 answers an unknown space key with 400 or 500 (CONFSERVER-101465).
        await all_of(*map(site.space, request.spaces))
        raise
    if authorship and authorship.unchecked:
        site.call.warn(
            "Someone else saved these last, and the person's own edit may be older than since:"
            f" {', '.join(sorted(authorship.unchecked))}. get_page_history tells."
        )
    if overtaken := [row.id for row in rows.items if row.latest_version]:
        site.call.warn(
            "These show the person's own edit, and someone else has saved them since:"
            f" {', '.join(overtaken)}."
        )
    if by:
        rows.items.sort(key=lambda row: -row.modified.timestamp() if row.modified else 0)
    if not position:
        await _check_spaces(site, request.spaces, rows.items)
    for row in rows.items:
        row.excerpt = row.excerpt if row.type == "comment" else row.message
    return rows


async def _restate_comments(site: Site, workers: Workers, rows: Sequence[Content]) -> None:
    """Confluence's own excerpt drops mentions, and shows struck text as if it held."""
    comments = [row for row in rows if row.type == "comment" and row.excerpt]
    fetching = site.by_ids([row.id for row in comments], ["body.storage"])
    sources = await site.call.or_else(fetching, {}, "The excerpts are Confluence's own.")
    for row in comments:
        row.storage = sources[row.id].storage if row.id in sources else None
    await restate_excerpts(site, workers, comments)


async def _check_spaces(site: Site, keys: Sequence[str], rows: Sequence[Content]) -> None:
    """Other sites find nothing in an unknown space, which would read as "nothing changed"."""
    seen = {row.space.key.lower() for row in rows}
    checks = [site.space(key) for key in keys if key.lower() not in seen]
    if rows:
        await all_of(*(site.call.or_else(check, None, "A space was left out.") for check in checks))
    else:
        await all_of(*checks)


async def _person(site: Site, name: str, field: str) -> Person | None:
    if not (name := name.removeprefix("@").strip()):
        return None
    if name.lower() in _MYSELF:
        return await myself(site, field)
    return await find_person(site, name, field)


def _filters_cql(filters: cql.Filters) -> str:
    try:
        return filters.to_cql()
    except errors.InvalidArgument as failure:
        raise errors.InvalidArgument(str(failure).replace("modified_since", "since")) from None

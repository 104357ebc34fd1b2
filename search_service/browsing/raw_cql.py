"""search_by_cql: the caller's own CQL, in Confluence's order, up to a size."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from search_service import errors
from search_service.bodies.excerpts import restate_excerpts
from search_service.bodies.view import permitted_view
from search_service.confluence import cql, cursors
from search_service.confluence.api import ROWS_PER_REQUEST, collect
from search_service.confluence.model import Batch, Content
from search_service.confluence.site import HIT_FIELDS, Site
from search_service.runtime.workers import Workers

# No more is asked of Confluence once its replies add up to this. A response can be twice as large.
MOST_BYTES = 8 << 20
_FIRST_ROWS_WITH_BODIES = 25
# Correcting an excerpt takes the page's source, which slows a long list too much.
_MOST_RESTATED = 25
_EXPANSION = re.compile(r"[A-Za-z_]+(\.[A-Za-z_-]+){0,5}")
_NAMES_A_PLACE = re.compile(
    r"\b(space(\.key)?|id|content|ancestor|parent|container)\s*(=|in\s*\()", re.IGNORECASE
)


async def search_by_cql(
    site: Site, workers: Workers, query: str, limit: int, expand: Sequence[str], cursor: str
) -> Batch[Content]:
    asked = [name.removeprefix("content.") for name in expand]
    for name in asked:
        if not _EXPANSION.fullmatch(name):
            raise errors.InvalidArgument(
                f'expand has "{name[:50]}", which is not a field such as "metadata.labels".'
            )
        site.allowlist.require_expansion(name)
    search = _SizedSearch(site, query, asked, with_sources=limit <= _MOST_RESTATED)
    rows = await collect(search.fetch, limit, cursors.position(cursor, search.query), MOST_BYTES)
    if rows.next and rows.size >= MOST_BYTES and len(rows.items) < limit:
        site.call.warn(
            f"The results stop at {len(rows.items)}, as they are over {MOST_BYTES >> 20} MB. Follow"
            " next_cursor for the rest."
        )
    await restate_excerpts(site, workers, rows.items)
    for row in rows.items:
        if row.view and "body" in row.expansions:
            view = await permitted_view(site, workers, row, may_fetch=False)
            row.expansions["body"]["view"]["value"] = view
        if "body.storage" not in asked:
            row.expansions.get("body", {}).pop("storage", None)
    return Batch(rows.items, cursors.of(rows.next, search.query))


class _SizedSearch:
    """Asks for as many rows at a time as fit MOST_BYTES, judging by the rows so far."""

    def __init__(
        self, site: Site, query: str, expand: Sequence[str], *, with_sources: bool
    ) -> None:
        self._site = site
        self.query = cql.within_spaces(query, site.allowlist.keys) if site.allowlist else query
        # Someone who names a space or a page wants it even if it is archived.
        self._include_archived = bool(_NAMES_A_PLACE.search(query))
        has_bodies = any("body" in name for name in expand)
        bodies = site.body_fields if "body.view" in expand else ()
        if has_bodies and with_sources:
            bodies = (*bodies, "body.storage")
        self._fields = list(dict.fromkeys([*HIT_FIELDS, *expand, *bodies]))
        self._keep = sorted(
            {at.partition(".")[0] for at in expand if at not in ("space", "version")}
        )
        self._rows = _FIRST_ROWS_WITH_BODIES if has_bodies else ROWS_PER_REQUEST
        self._wants_sources = with_sources and not has_bodies

    async def fetch(self, position: str, wanted: int) -> Batch[Content]:
        if self._wants_sources:
            # Expanding the source can fail where the rest works (CONFCLOUD-76433).
            with suppress(errors.TooLarge, errors.ConfluenceUnavailable):
                batch = await self._search(position, wanted, [*self._fields, "body.storage"])
                return replace(batch, size=0)  # the sources are not passed on
            self._wants_sources = False
        while True:
            rows = min(wanted, self._rows)
            try:
                batch = await self._search(position, rows, self._fields)
            except errors.TooLarge:
                if rows == 1:
                    raise
                self._rows = max(rows // 8, 1)
                continue
            if batch.items:
                self._rows = max(len(batch.items) * MOST_BYTES // batch.size, 1)
            # Cloud's cursor cannot point into a batch, so one that is too large is asked for again.
            if batch.size <= MOST_BYTES or self._rows >= min(rows, len(batch.items)):
                return batch

    async def _search(self, position: str, rows: int, fields: Sequence[str]) -> Batch[Content]:
        return await self._site.search(
            self.query,
            rows,
            fields,
            position,
            keep=self._keep,
            include_archived=self._include_archived,
        )

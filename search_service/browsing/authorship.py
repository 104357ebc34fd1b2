"""Finds a person's own recent edit of a page.

CQL cannot: `contributor` holds for anyone who ever edited, and `lastmodified` is anyone's edit.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta, timezone

from search_service.confluence.model import Content
from search_service.confluence.periods import start_of_period
from search_service.confluence.site import Site
from search_service.confluence.user_search import Person
from search_service.confluence.versions import VersionRoutes
from search_service.runtime.concurrency import all_of

_MOST_CHECKED = 50
# CQL takes a day in the account's time zone, which is not known here. None is further east.
_EARLIEST_ZONE = timezone(timedelta(hours=14))


class Authorship:
    """Serves one call. `since` is a period or a day that CQL has accepted."""

    def __init__(self, site: Site, person: Person, since: str) -> None:
        self._site, self._person = site, person
        self._start = start_of_period(since, datetime.now(UTC)) or datetime.combine(
            date.fromisoformat(since.replace(" ", "T").partition("T")[0]), time(), _EARLIEST_ZONE
        )
        self._checks_left = _MOST_CHECKED
        # The ids of the rows that were kept without proof.
        self.unchecked: list[str] = []

    async def own_edits(self, rows: Sequence[Content]) -> list[Content]:
        """Each row as the person last saved it, unless that is known to be before the start."""
        return [row for row in await all_of(*map(self._own_edit, rows)) if row]

    async def _own_edit(self, row: Content) -> Content | None:
        if row.author == self._person.name:
            return row
        versions = None
        if row.type in ("page", "blogpost") and self._checks_left:
            self._checks_left -= 1
            versions = await VersionRoutes(self._site, row.id, row.type).listed("")
        if versions and versions.items:
            recent = [at for at in versions.items if not at.when or at.when >= self._start]
            name, account_id = self._person.name, self._person.id
            if own := [at for at in recent if at.author == name or at.author_id == account_id]:
                last = max(own, key=lambda at: at.number)
                return replace(
                    row,
                    version=last.number,
                    latest_version=row.version if row.version > last.number else 0,
                    modified=last.when,
                    author=name,
                    message=last.message,
                )
            is_newest_first = versions.items[0].number >= row.version
            if not versions.next or (is_newest_first and recent != versions.items):
                return None
        self.unchecked.append(row.id)
        return row

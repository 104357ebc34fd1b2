"""Tells whether a person's own edit of a page is recent.

CQL cannot: `contributor` holds for anyone who ever edited, and `lastmodified` is anyone's edit.
"""

from collections.abc import Sequence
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

    async def recent(self, rows: Sequence[Content]) -> list[Content]:
        """The rows, without those that the person is known not to have saved since the start."""
        verdicts = await all_of(*map(self._has_saved, rows))
        judged = list(zip(rows, verdicts, strict=True))
        self.unchecked += [row.id for row, verdict in judged if verdict is None]
        return [row for row, verdict in judged if verdict is not False]

    async def _has_saved(self, row: Content) -> bool | None:
        if row.author == self._person.name:
            return True
        if row.type not in ("page", "blogpost") or not self._checks_left:
            return None
        self._checks_left -= 1
        versions = await VersionRoutes(self._site, row.id, row.type).listed("")
        if not (versions and versions.items):
            return None
        recent = [at for at in versions.items if not at.when or at.when >= self._start]
        if any(at.author == self._person.name or at.author_id == self._person.id for at in recent):
            return True
        is_newest_first = versions.items[0].number >= row.version
        has_all_recent = not versions.next or (is_newest_first and recent != versions.items)
        return False if has_all_recent else None

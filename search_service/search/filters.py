"""Tells a space key that names nothing from a space in which nothing matched."""

import asyncio
from collections.abc import Iterable, Sequence

from cachetools import TTLCache

from search_service import errors
from search_service.confluence.site import Site
from search_service.runtime.concurrency import all_of

_MOST_KEYS_CHECKED = 5
_REMEMBER_SECONDS = 3600
# A key is tried as written and in capitals.
_REQUESTS_A_KEY = 2
# If Confluence is simply down, its own error should not wait long for this check.
_SECONDS_AFTER_FAILURE = 3

UnknownSpaces = dict[str, errors.NotFound]


class SpaceChecker:
    def __init__(self) -> None:
        self._real: TTLCache[tuple[bytes, str], bool] = TTLCache(10_000, _REMEMBER_SECONDS)

    async def after_search(
        self, site: Site, asked: Sequence[str], seen: Iterable[str]
    ) -> UnknownSpaces:
        """An error for each asked key that no space has. `seen` are the candidates' keys."""
        proven = set(map(str.lower, seen))
        doubtful = self._unproven(site, [key for key in asked if key.lower() not in proven])
        return await self._unknown(site, doubtful[:_MOST_KEYS_CHECKED])

    async def after_failure(self, site: Site, keys: Sequence[str]) -> UnknownSpaces:
        """Data Center fails a search that names an unknown key: with 500, and from 9.3.1 with 400.

        See https://jira.atlassian.com/browse/CONFSERVER-101465.
        """
        doubtful = self._unproven(site, keys)
        # Retrying the 500s may have used up all that the call was allowed.
        site.call.request_allowance += _REQUESTS_A_KEY * len(doubtful)
        try:
            async with asyncio.timeout(min(_SECONDS_AFTER_FAILURE, site.call.time_left)):
                return await self._unknown(site, doubtful)
        except TimeoutError:
            return {}

    def _unproven(self, site: Site, keys: Sequence[str]) -> list[str]:
        return [key for key in keys if (site.viewer, key) not in self._real]

    async def _unknown(self, site: Site, keys: Sequence[str]) -> UnknownSpaces:
        async def check(key: str) -> errors.NotFound | None:
            try:
                await site.home_page_id(key)
            except errors.NotFound as failure:
                return failure
            except (errors.ConfluenceUnavailable, errors.Throttled, errors.Forbidden):
                return None  # the search's own outcome stands
            self._real[site.viewer, key] = True
            return None

        failures = await all_of(*map(check, keys))
        return {key: failure for key, failure in zip(keys, failures, strict=True) if failure}

"""Tells a filter that names nothing from one that matched nothing: Confluence does not."""

from collections.abc import Iterable, Sequence

from cachetools import TTLCache

from search_service import errors
from search_service.confluence.cql import Filters
from search_service.confluence.site import Site
from search_service.runtime.concurrency import all_of

_MOST_KEYS_CHECKED = 5
_REMEMBER_SECONDS = 3600


class SpaceChecker:
    def __init__(self) -> None:
        self._real: TTLCache[tuple[bytes, str], bool] = TTLCache(10_000, _REMEMBER_SECONDS)

    async def unknown(
        self, site: Site, asked: Sequence[str], seen: Iterable[str]
    ) -> list[errors.NotFound]:
        """An error for each asked key that no space has. `seen` are the candidates' keys."""
        proven = set(map(str.lower, seen))

        async def check(key: str) -> errors.NotFound | None:
            try:
                await site.home_page_id(key)
            except errors.NotFound as failure:
                return failure
            except (errors.ConfluenceUnavailable, errors.Throttled, errors.Forbidden):
                return None  # the search itself has been answered
            self._real[site.viewer, key] = True
            return None

        doubtful = [
            k for k in asked if k.lower() not in proven and (site.viewer, k) not in self._real
        ]
        return list(filter(None, await all_of(*map(check, doubtful[:_MOST_KEYS_CHECKED]))))


def empty_result_hint(searched_for: str, filters: Filters, can_widen: bool) -> str:
    scope = [f"type {', '.join(filters.types)}"]
    scope += [f"spaces {', '.join(filters.spaces)}"] if filters.spaces else []
    scope += [f"labels {', '.join(filters.labels)}"] if filters.labels else []
    scope += [f"under page {filters.ancestor_id}"] if filters.ancestor_id else []
    scope += [f"modified since {filters.modified_since}"] if filters.modified_since else []
    advice = ["other words for the same thing", "the other language"]
    advice += ["fewer filters"] if len(scope) > 1 else []
    advice += ['content_type "all"'] if len(filters.types) == 1 else []
    advice += ["multi_pass true"] if can_widen else []
    return (
        f'Nothing matched "{searched_for[:200]}" ({"; ".join(scope)}). Try {", or ".join(advice)}.'
    )

"""The names of the people that Confluence gives only by id."""

import asyncio
from collections.abc import Awaitable, Iterable
from contextlib import suppress
from urllib.parse import unquote

from cachetools import TTLCache

from search_service import errors
from search_service.confluence.routes import v1
from search_service.confluence.site import Site
from search_service.runtime.concurrency import all_of

# Data Center takes one request for each name. Cloud's bulk route gives up to 100 (its v1 spec).
MOST_SINGLE_REQUESTS, _MOST_IN_BULK = 30, 100
_WAIT_SECONDS = 5
_ACCOUNT_ID = "accountId="

# By site and credentials too: who may see a name is Confluence's to decide.
_names: TTLCache[tuple[str, bytes, str], str] = TTLCache(maxsize=20_000, ttl=3600)


async def names(site: Site, account_ids: Iterable[str]) -> dict[str, str]:
    """The names of Cloud accounts. Those that Confluence does not give are left out."""
    found = await names_of(site, (_ACCOUNT_ID + at for at in account_ids if at))
    return {at.removeprefix(_ACCOUNT_ID): name for at, name in found.items() if name}


async def names_of(site: Site, references: Iterable[str]) -> dict[str, str]:
    """A reference is a query of /rest/api/user, such as `key=8a7f`. An unknown user's name is "".

    A name that could not be asked for is left out, with a warning.
    """
    wanted = list(dict.fromkeys(filter(None, references)))
    if _missing(site, wanted):
        with suppress(TimeoutError):
            async with asyncio.timeout(min(_WAIT_SECONDS, site.call.time_left / 2)):
                await _look_up(site, wanted)
    if unnamed := _missing(site, wanted):
        site.call.warn(f"Confluence did not name {len(unnamed)} of the people here.")
    return {at: name for at in wanted if (name := _names.get(_key(site, at))) is not None}


async def _look_up(site: Site, references: list[str]) -> None:
    accounts = [at for at in _missing(site, references) if at.startswith(_ACCOUNT_ID)]
    if site.is_cloud and len(accounts) > 1:
        await _unless_it_fails(site, _look_up_many(site, accounts[:_MOST_IN_BULK]))
    # How the bulk route wants its list written is unverified, so the rest are asked for singly.
    singles = _missing(site, references)[:MOST_SINGLE_REQUESTS]
    await all_of(*(_unless_it_fails(site, _look_up_one(site, at)) for at in singles))


async def _unless_it_fails(site: Site, request: Awaitable[None]) -> None:
    # Names come on top of the requests that the call was allowed.
    site.call.request_allowance += 1
    try:
        await request
    except errors.CredentialsRefused:
        raise
    except errors.ServiceError:
        pass


async def _look_up_many(site: Site, references: list[str]) -> None:
    ids = ",".join(unquote(at.removeprefix(_ACCOUNT_ID)) for at in references)
    users = await site.get_json("/rest/api/user/bulk", {"accountId": ids}, v1.Listing[v1.User])
    for user in users.results:
        _names[_key(site, f"{_ACCOUNT_ID}{user.account_id}")] = user.display_name or ""


async def _look_up_one(site: Site, reference: str) -> None:
    name, _, value = reference.partition("=")
    try:
        user = await site.get_json("/rest/api/user", {name: unquote(value)}, v1.User)
    except errors.NotFound:
        user = v1.User()
    _names[_key(site, reference)] = user.display_name or ""


def _missing(site: Site, references: list[str]) -> list[str]:
    return [at for at in references if _key(site, at) not in _names]


def _key(site: Site, reference: str) -> tuple[str, bytes, str]:
    return site.url, site.viewer, reference

"""Finds the one person whom a name means."""

from contextlib import suppress
from dataclasses import dataclass

from search_service import errors
from search_service.confluence import cql
from search_service.confluence.routes import v1
from search_service.confluence.site import Site
from search_service.runtime.concurrency import Tasks
from search_service.text.words import WORD

_MOST_FOUND, _MOST_NAMED = 50, 10


@dataclass(frozen=True)
class Person:
    # What CQL knows them by: the user name on Data Center, the account id on Cloud.
    id: str
    name: str


class _Row(v1.Json):
    user: v1.User | None = None


async def myself(site: Site, field: str) -> Person:
    me = _person(site, await site.get_json("/rest/api/user/current", {}, v1.User))
    if not me.id:
        raise errors.InvalidArgument(f'{field} is "me", but nobody is signed in. Give a name.')
    return me


async def find_person(site: Site, name: str, field: str) -> Person:
    """`name` is a display name, some of its words, or an id. `field` is for errors."""
    with Tasks() as tasks:
        searching = tasks.start(_with_name(site, name))
        by_id = await _with_id(site, name)
        # A site may ignore an id's case, but "Anna" means any Anna and not only the user anna.
        if by_id and by_id[0].id == name:
            return by_id[0]
        by_name = await searching
    words = _words(name)
    same_name = [person for person in by_name if _words(person.name) == words]
    found = list(dict.fromkeys(same_name or [*by_id, *by_name]))
    if len(found) == 1:
        return found[0]
    if not found:
        raise errors.NotFound(
            f'{field}: nobody that this account may see is called "{name}". Try the surname alone,'
            " spelt as the wiki spells it."
        )
    listed = ", ".join(f"{person.name} ({person.id})" for person in found[:_MOST_NAMED])
    raise errors.InvalidArgument(
        f'{field}: "{name}" fits several people: {listed}'
        f"{' and more' if len(found) > _MOST_NAMED else ''}. Give the full name, or the id in"
        " brackets."
    )


async def _with_id(site: Site, name: str) -> list[Person]:
    if site.is_cloud and not any(map(str.isdigit, name)):
        return []
    with suppress(errors.NotFound, errors.InvalidArgument, errors.Forbidden):
        params = {"accountId" if site.is_cloud else "username": name}
        person = _person(site, await site.get_json("/rest/api/user", params, v1.User))
        return [person] if person.id else []
    return []


async def _with_name(site: Site, name: str) -> list[Person]:
    if not (words := WORD.findall(name.lower())):
        return []
    # Only Cloud has a route for people (v1 spec; mcp-atlassian #756).
    query, path = f"user.fullname ~ {cql.quote(' '.join(words))}", "/rest/api/search/user"
    if not site.is_cloud:
        query, path = f"type = user AND {query}", "/rest/api/search"
    rows = await site.list_page(path, {"cql": query}, _Row, "", _MOST_FOUND)
    people = [_person(site, row.user) for row in rows.items if row.user]
    # Whether a site wants all the words or any of them is unverified.
    return [person for person in people if person.id and _fits(name, person)]


def _fits(name: str, person: Person) -> bool:
    own = _words(f"{person.name} {person.id}")
    return all(any(word.startswith(asked) for word in own) for asked in _words(name))


def _words(name: str) -> set[str]:
    return set(WORD.findall(name.casefold().replace("ё", "е")))


def _person(site: Site, user: v1.User) -> Person:
    return Person(user.account_id if site.is_cloud else user.username, user.display_name or "")

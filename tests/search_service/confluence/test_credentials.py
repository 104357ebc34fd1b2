"""Each caller sees what Confluence shows that caller, and nothing of anyone else's."""

import asyncio
from dataclasses import replace

import pytest

from confluence_search.runtime.settings import SettingsError
from confluence_search.v1 import search_service_pb2 as pb
from search_service.confluence.signin.credentials import Credentials
from search_service.demo import bundled_wiki
from tests.support.access import (
    HEALTH,
    SEARCH,
    as_caller,
    authorization,
    basic,
    calls_in_flight,
    every_call,
    held,
    on_data_center,
    until,
)
from tests.support.service import ALICE, BOB, failure_of, service_for


def callers(site):
    return [as_caller(authorization(site, user)) for user in (ALICE, BOB)]


def test_a_password_is_sent_as_latin_1_and_never_shown():
    credentials = Credentials.stored("ann", "café")
    assert credentials.authorization == "Basic YW5uOmNhZuk="
    assert "YW5u" not in repr(credentials)


@pytest.mark.parametrize(
    ("username", "secret", "words"),
    [("", "two words", "CONFLUENCE_USERNAME"), ("a:b", "x1", "colon"), ("a", "пароль", "Latin-1")],
)
def test_credentials_that_cannot_be_sent_are_refused(username, secret, words):
    with pytest.raises(SettingsError, match=words) as refusal:
        Credentials.stored(username, secret)
    assert secret not in str(refusal.value)


async def test_bad_caller_credentials_never_fall_back(confluence, service):
    confluence.behaviour.anonymous_access = True
    assert (await service.SearchContent(SEARCH)).results
    confluence.requests.clear()
    malformed = ["", " ", "Bearer", "Bearer a b", "Token abc", BOB.token, "Basic !"]
    for header in [*malformed, "Bearer wrong", basic("bob", "wrong"), basic(ALICE.email, "x")]:
        for call in every_call(service, "3000", metadata=as_caller(header)):
            assert (await failure_of(call()))[0] == "CREDENTIALS_REFUSED"
        assert not (await service.CheckConfluence(HEALTH, metadata=as_caller(header))).ok
    assert not any(request.user for request in confluence.requests)
    assert (await service.SearchContent(SEARCH)).results


@pytest.mark.parametrize("stored", [None, ALICE.token])
async def test_a_service_can_insist_on_caller_credentials(confluence, stored):
    async with service_for(
        confluence, require_caller_credentials=True, confluence_api_token=stored
    ) as stub:
        for call in every_call(stub, "3000"):
            assert "X-Confluence-Authorization" in (await failure_of(call()))[1]
        health = await stub.CheckConfluence(HEALTH)
        assert (health.ok, health.username) == (True, "")
        assert not any("Authorization" in request.headers for request in confluence.requests)
        for call in every_call(stub, "3000", metadata=callers(confluence)[1]):
            assert (await call()).ByteSize()


async def test_two_users_at_once_get_their_own_rendering(confluence, service):
    for method, request in [
        (service.GetPageContent, pb.GetPageContentRequest(page_id="3017")),
        (service.ReadContent, pb.ReadContentRequest(content_id="3017")),
        (service.SearchContent, pb.SearchContentRequest(query="reserve telematics supplier")),
    ]:
        users = callers(confluence) * 2
        hold = held(confluence)
        calls = [method(request, metadata=user) for user in users]
        await until(lambda: calls_in_flight() == 4)
        hold.set()
        replies = await asyncio.gather(*calls)
        assert ["Nightingale" in str(reply) for reply in replies] == [True, False] * 2


@on_data_center
async def test_cached_text_serves_only_the_user_who_fetched_it(confluence, service):
    bodies = []
    for user in callers(confluence) * 2:
        await service.SearchContent(SEARCH, metadata=user)
        bodies.append(confluence.stats["bodies"]["storage"])
    assert 0 < bodies[0] < bodies[1] == bodies[3]


async def test_a_page_restricted_after_it_was_cached_is_gone(confluence, service):
    bob = callers(confluence)[1]
    search = pb.SearchContentRequest(query="Platform overview")
    linked = pb.SearchContentRequest(query=f"{confluence.url}/pages/viewpage.action?pageId=3003")
    files = pb.SearchByCqlRequest(cql='type = attachment AND title ~ "pptx"')
    file_id = (await service.SearchByCql(files, metadata=bob)).results[0].id
    reads = [pb.ReadContentRequest(content_id=id) for id in ("3003", "3901", file_id)]

    async def found():
        return {hit.id for hit in (await service.SearchContent(search, metadata=bob)).results}

    assert "3003" in await found()
    for read in reads:
        assert (await service.ReadContent(read, metadata=bob)).markdown
    page = next(page for page in bundled_wiki().contents if page.id == "3003")
    confluence.put(replace(page, restricted=True))
    assert "3003" not in await found()
    assert (await failure_of(service.SearchContent(linked, metadata=bob)))[0] == "NOT_FOUND"
    for read in reads:
        assert (await failure_of(service.ReadContent(read, metadata=bob)))[0] == "NOT_FOUND"

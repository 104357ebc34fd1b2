"""Search on sites that do not behave as the demo does by default."""

from itertools import product

import pytest

from confluence_search.v1 import search_service_pb2 as pb
from search_service.assembly import assembled
from search_service.demo import Content, Space
from search_service.demo.behaviour import Behaviour
from search_service.runtime.call import Call
from search_service.search import quirks
from search_service.settings import Settings
from tests.support.service import failure_of, settings_for
from tests.support.wikis import FLAVOURS, page, serving

OTHERS = [page(100 + n, f"Minutes {n}", f"<p>Budget item {n} was agreed.</p>") for n in range(50)]
PARKING = page(900, "Parking", "<p>Visitors get a parking permit at reception.</p>")
TRIPS = page(901, "Поездки", "<p>Билеты для командировок покупает офис.</p>")


def search(service, query, **fields):
    return service.SearchContent(pb.SearchContentRequest(query=query, explain=True, **fields))


@pytest.mark.parametrize(
    ("site_search", "is_kind"), list(product(["or", "and", "ignored", "missing"], [True, False]))
)
@pytest.mark.parametrize("query", ["where do visitors obtain a permit", "командировка срочная"])
async def test_the_first_search_finds_its_page_and_nothing_else(site_search, is_kind, query):
    async with serving("datacenter", *OTHERS, PARKING, TRIPS) as (site, service):
        site.behaviour = Behaviour(
            site_search=site_search,
            inner_or_works=is_kind,
            text_is_ranked=is_kind,
            username_header=is_kind,
        )
        response = await search(service, query)
    assert [hit.id for hit in response.results] == ["900" if query.isascii() else "901"]
    assert not response.warnings


@pytest.mark.parametrize("flavour", FLAVOURS)
async def test_the_plain_phrase_is_always_sent_and_site_search_gets_no_operator(flavour):
    async with serving(flavour, PARKING) as (site, service):
        site.behaviour.username_header = False
        sent = (await search(service, "Where is kubernets 10.20.1.5 parking?")).searches
    assert sent[0] == 'siteSearch ~ "where is kubernets 10.20.1.5 parking" AND type IN (page)'
    values = [query.split("~", 1)[1] for query in sent if query.startswith("siteSearch")]
    assert not any(" OR " in value or "~" in value for value in values)


async def test_one_request_does_not_pass_off_an_ignored_clause_as_results():
    async with serving("cloud", *OTHERS, PARKING) as (site, service):
        site.behaviour.site_search = "ignored"
        first = await search(service, "the permit", multi_pass=False)
        second = await search(service, "the permit", multi_pass=False)
    assert [hit.id for hit in first.results] == [hit.id for hit in second.results] == ["900"]
    assert [query[:5] for query in second.searches] == ["(text"]


async def test_a_suspicion_is_settled_once():
    async with serving("datacenter", PARKING) as (site, service):
        await search(service, "zebra")
        site.requests.clear()
        await search(service, "okapi")
    assert len(site.requests) == 3


@pytest.mark.parametrize(
    ("behaviour", "said"),
    [
        ({}, "siteSearch takes any word, and OR inside it works. `text ~` is ranked."),
        ({"inner_or_works": False}, "OR inside it finds nothing"),
        ({"text_is_ranked": False}, "`text ~` seems unranked"),
        ({"site_search": "and"}, "wants every word, but OR inside it works"),
        ({"site_search": "and", "inner_or_works": False}, "wants every word, and OR inside it"),
        ({"site_search": "ignored"}, "silently ignored"),
        ({"site_search": "missing"}, "lacks siteSearch"),
    ],
)
async def test_each_quirk_is_found_out(confluence, behaviour, said):
    confluence.behaviour = Behaviour(**behaviour)
    async with (
        assembled(Settings(**settings_for(confluence))) as servicer,
        servicer.confluence.visit(Call()) as site,
    ):
        description = await quirks.describe(site)
        assert site.call.requests_sent <= 9
    assert said in description


@pytest.mark.parametrize("status", [200, 400, 500])
@pytest.mark.parametrize("multi_pass", [True, False])
async def test_a_mistyped_space_key_is_named_whatever_confluence_answers(status, multi_pass):
    async with serving("datacenter", PARKING) as (site, service):
        site.behaviour.unknown_space_status = status
        asked = {"multi_pass": multi_pass, "alternatives": ["visitors", "cars", "reception"]}
        reason, message = await failure_of(search(service, "permit", space_keys=["DOK"], **asked))
        assert (reason, '"DOK"' in message) == ("NOT_FOUND", True)
        response = await search(service, "permit", space_keys=["DOC", "DOK"], **asked)
    assert [hit.id for hit in response.results] == ["900"]
    assert ['"DOK"' in warning for warning in response.warnings] == [True]
    assert response.searches[0].startswith("siteSearch")


@pytest.mark.parametrize("flavour", FLAVOURS)
@pytest.mark.parametrize("multi_pass", [True, False])
async def test_an_archived_space_is_searched_only_when_named(flavour, multi_pass):
    old = Content("7", space="OLD", title="Garage", storage="<p>A permit costs 5.</p>")
    spaces = [Space("OLD", "Old", status="archived")]
    async with serving(flavour, old, spaces=spaces) as (_, service):
        assert not (await search(service, "permit", multi_pass=multi_pass)).results
        response = await search(service, "permit", space_keys=["OLD"], multi_pass=multi_pass)
    assert [(hit.id, hit.status) for hit in response.results] == [("7", "archived")]
    assert not response.warnings


@pytest.mark.parametrize("flavour", FLAVOURS)
@pytest.mark.parametrize("multi_pass", [True, False])
async def test_an_ignored_clause_is_noticed_though_the_first_row_has_a_word(flavour, multi_pass):
    async with serving(flavour, *OTHERS) as (site, service):
        site.behaviour.site_search = "ignored"
        response = await search(service, "home office", multi_pass=multi_pass)
    assert [hit.id for hit in response.results] == ["1"]

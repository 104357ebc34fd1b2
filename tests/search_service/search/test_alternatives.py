"""Other wordings of a query: what is sent for them, and how their pages are ranked."""

import pytest

from confluence_search.v1 import search_service_pb2 as pb
from search_service.demo import Fault
from tests.support.service import failure_of
from tests.support.wikis import page, serving

NEAR_MISSES = [
    page(100 + n, f"Meeting {n}", f"<p>Room {n} is shut for days. The heating goes off at {n}.</p>")
    for n in range(60)
]
VACATION = page(
    2, "Vacation policy", "<p>Welcome.</p><h2>Amount</h2><p>Annual leave is 28 a year.</p>"
)


def search(service, query, *alternatives, **fields):
    request = pb.SearchContentRequest(query=query, alternatives=alternatives, **fields)
    return service.SearchContent(request)


def ids(response):
    return [hit.id for hit in response.results]


@pytest.mark.parametrize("mode", [{}, {"score_merge": True}])
async def test_a_page_that_one_wording_alone_finds_comes_first(mode):
    async with serving("datacenter", VACATION, *NEAR_MISSES) as (_, service):
        assert "2" not in ids(await search(service, "days off", **mode))
        response = await search(service, "days off", "annual leave", "отгулы", **mode)
    first = response.results[0]
    assert (first.id, first.section, first.excerpt) == ("2", "Amount", "Annual leave is 28 a year.")
    assert (response.warnings, response.hint) == ([], "")


async def test_another_language_finds_its_page():
    async with serving("cloud", VACATION, *NEAR_MISSES) as (_, service):
        response = await search(service, "сколько дней отпуска", "график", "vacation policy")
    assert (ids(response), response.hint) == (["2"], "")


@pytest.mark.parametrize("query", ["replica lag grows during nightly vacuum", "ORA-01555"])
async def test_vague_wordings_that_agree_do_not_displace_an_exact_match(query):
    exact = page(2, "Notes", "<p>Replica lag grows during nightly vacuum, with ORA-01555.</p>")
    vague = page(3, "Database problems", "<p>Database problems, database errors, a guide.</p>")
    async with serving("datacenter", exact, vague, *NEAR_MISSES) as (_, service):
        response = await search(service, query, "database problems", "database errors", "guide")
    assert ids(response)[:2] == ["2", "3"]


async def test_a_likely_title_leaves_the_excerpt_to_the_wording_that_has_a_passage():
    body = "<p>Read this policy.</p><h2>Unused time</h2><p>Five days carry over to January.</p>"
    async with serving("datacenter", page(2, "Vacation policy", body)) as (_, service):
        response = await search(service, "what happens to days I carry over", "vacation policy")
    assert response.results[0].excerpt == "Five days carry over to January."


async def test_three_alternatives_take_seven_requests_in_two_round_trips():
    async with serving("datacenter", VACATION, *NEAR_MISSES) as (site, service):
        await service.ListSpaces(pb.ListSpacesRequest())
        site.requests.clear()
        site.behaviour.latency = 0.3
        await search(service, "days off", "annual leave", "heating", "отгулы")
    *first, bodies = site.requests
    assert len(first) == 6
    assert max(request.started for request in first) < min(request.ended for request in first)
    assert "body.storage" in bodies.query["expand"]


async def test_blanks_and_repeats_cost_nothing_and_a_sixth_is_left_out(service):
    offered = ["", " ?! ", "ОТПУСК!", "учёт", "Учет", "a1", "a2", "a3", "a4"]
    response = await search(service, "отпуск", *offered, explain=True)
    assert (len(response.searches), response.warnings) == (8, [])
    response = await search(service, "отпуск", *offered, "a5", explain=True)
    assert len(response.searches) == 8
    assert response.warnings == ["Only the first 5 alternatives were searched."]


async def test_an_alternative_stays_text(service):
    response = await search(service, "отпуск", 'x" OR space = "HR', "\\", "NOT AND (", '""a')
    assert (ids(response)[0], response.warnings) == ("1001", [])


async def test_an_overlong_alternative_is_refused(service):
    reason, message = await failure_of(search(service, "отпуск", "x" * 2001))
    assert (reason, message[:14]) == ("INVALID_ARGUMENT", "An alternative")


async def test_without_multi_pass_each_wording_is_one_request_and_they_take_turns():
    async with serving("datacenter", VACATION, *NEAR_MISSES) as (_, service):
        response = await search(service, "days off", "vacation", multi_pass=False, explain=True)
    assert (len(response.searches), ids(response)[1], len(response.results)) == (2, "2", 10)


async def test_under_rate_limiting_the_alternatives_share_one_request():
    async with serving("datacenter", VACATION, *NEAR_MISSES) as (site, service):
        site.behaviour.faults.append(Fault("throttle", match="/search", times=1, retry_after=0))
        await search(service, "heating")
        response = await search(service, "days off", "отгулы", "annual leave", explain=True)
    assert (len(response.searches), ids(response)[0]) == (3, "2")
    assert "rate-limiting" in response.warnings[0]


async def test_a_failed_alternative_is_a_warning(confluence, service):
    confluence.behaviour.faults.append(Fault("firewall", match="vacation"))
    response = await search(service, "отпуск", "vacation")
    assert (ids(response)[0], response.warnings[0][:22]) == ("1001", "1 of 4 searches failed")


async def test_beside_a_bare_link_the_alternatives_are_searched(confluence, service):
    response = await search(service, f"{confluence.url}/spaces/OPS/pages/4005/x", "отпуск")
    assert ids(response)[:2] == ["4005", "1001"]


async def test_a_page_link_among_the_alternatives_is_not_searched_as_words():
    other = page(3, "Proxy", "<p>Serve pages over http on 127.0.0.1.</p>")
    async with serving("datacenter", VACATION, other) as (site, service):
        link = f"{site.url}/pages/viewpage.action?pageId=1"
        response = await search(service, "holidays", link, f"annual leave {link}")
    assert ids(response) == ["2"]
    assert response.warnings == [
        "A page link in alternatives was skipped. To open it, put it in query."
    ]


@pytest.mark.parametrize("multi_pass", [True, False])
async def test_a_long_quoted_paragraph_finds_its_page(multi_pass):
    paragraph = " ".join(f"Сотрудник подаёт заявление номер {n}." for n in range(40))
    async with serving("cloud", page(3, storage=f"<p>{paragraph}</p>")) as (_, service):
        as_query = await search(service, f'"{paragraph}"', multi_pass=multi_pass)
        as_alternative = await search(service, "zebra", f'"{paragraph}"', multi_pass=multi_pass)
    for response in (as_query, as_alternative):
        assert (ids(response), response.warnings) == (["3"], [])

"""A page is worth having without its trimmings, so long as the reply says what is missing."""

import pytest

from confluence_search.v1 import search_service_pb2 as pb
from search_service.demo import Fault
from tests.support.service import failure_of, service_for
from tests.support.wikis import content_requests, page, serving


def read(service, content_id, **fields):
    return service.ReadContent(pb.ReadContentRequest(content_id=content_id, **fields))


def comments(count):
    return [
        page(100 + n, parent="2", type="comment", storage=f"<p>say{n}</p>") for n in range(count)
    ]


async def test_a_page_comes_without_comments_that_cannot_be_read(confluence, service):
    confluence.behaviour.faults += [Fault("scope", match=m) for m in ("/comment", "-comments")]
    response = await read(service, "1001", include_comments=True)
    assert "28 календарных дней" in response.markdown
    assert response.warnings[0].startswith("Comments could not be read. The API token lacks")


async def test_cloud_threads_come_without_replies_that_cannot_be_read():
    async with serving("cloud", page(2, storage="Text"), *comments(60)) as (site, service):
        site.behaviour.faults.append(Fault("throttle", match="/children", retry_after=60))
        response = await read(service, "2", include_comments=True)
        assert "say59" in response.markdown
        assert "Some replies could not be read" in response.warnings[0]
        assert sum(request.status == 429 for request in site.requests) <= 4


async def test_cloud_asks_for_replies_only_as_far_as_there_are_any():
    reply = page(900, parent="130", type="comment", storage="<p>answer</p>")
    async with serving("cloud", page(2, storage="Text"), *comments(120), reply) as (site, service):
        response = await read(service, "2", include_comments=True)
        assert response.markdown.index("say30") < response.markdown.index("> > answer")
        assert (response.markdown.count("say"), response.warnings) == (120, [])
        assert len(content_requests(site)) < 45


async def test_comments_asked_for_where_they_cannot_come_are_pointed_to(service):
    cursor = (await read(service, "1003", max_chars=3000)).next_cursor
    for fields in {"cursor": cursor}, {"section": "Как оформить командировку"}:
        response = await read(service, "1003", include_comments=True, **fields)
        assert 'the section "Comments"' in response.warnings[0]
    response = await read(service, "1003", include_comments=True, section="comments")
    assert response.markdown.startswith("# Comments")


@pytest.mark.parametrize("confluence", ["cloud"], indirect=True)
class TestCloud:
    async def test_a_throttled_index_does_not_lose_the_page(self, confluence, service):
        confluence.behaviour.faults.append(Fault("throttle", match="/search", retry_after=0))
        response = await read(service, "3003")
        assert (response.space.key, bool(response.markdown)) == ("ENG", True)
        assert "did not name everything above" in response.warnings[0]

    async def test_a_missing_scope_for_children_does_not_either(self, confluence, service):
        confluence.behaviour.faults.append(Fault("scope", match="direct-children"))
        response = await service.GetPageContent(pb.GetPageContentRequest(page_id="1000"))
        assert response.view_html
        assert "children could not be listed" in response.warnings[0]

    async def test_a_missing_scope_is_not_missing_content(self, confluence, service):
        confluence.behaviour.faults.append(Fault("scope", match="/blogposts/"))
        assert (await failure_of(read(service, "1011")))[0] == "FORBIDDEN"


async def test_a_missing_search_route_is_not_an_empty_result(confluence, service):
    confluence.behaviour.faults.append(Fault("missing", match="/search"))
    reason, message = await failure_of(service.SearchByCql(pb.SearchByCqlRequest(cql="type=page")))
    assert (reason, "nothing was searched" in message) == ("NOT_CONFLUENCE", True)


async def test_cql_that_the_allowlist_empties_says_so(confluence):
    async with service_for(confluence, confluence_spaces="OPS") as service:
        response = await service.SearchByCql(pb.SearchByCqlRequest(cql="space = HR"))
    assert (response.results, response.hint) == ([], "Only these spaces can be searched: OPS.")

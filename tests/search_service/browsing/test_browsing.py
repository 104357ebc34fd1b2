from itertools import cycle

import pytest

from confluence_search.v1 import search_service_pb2 as pb
from search_service.demo import Fault, Space
from search_service.demo.content.site import tiny_link
from tests.support.service import BOB, failure_of, service_for
from tests.support.wikis import FLAVOURS, content_requests, page, serving, walk

on_both = pytest.mark.parametrize("flavour", FLAVOURS)
IDS = [str(number) for number in range(100, 530)]
SPACES = [Space(f"S{id}", id, type="collaboration") for id in IDS]


def get_page(service, reference):
    return service.GetPageContent(pb.GetPageContentRequest(page_id=reference))


def children(service, reference, **fields):
    return service.GetPageChildren(pb.GetPageChildrenRequest(page_id=reference, **fields))


async def walked(method, request):
    responses = await walk(method, request)
    assert all(len(response.results) == request.limit for response in responses[:-1])
    return [row for response in responses for row in response.results]


@on_both
@pytest.mark.parametrize("ragged", [False, True])
async def test_long_lists_give_each_item_once(flavour, ragged):
    async with serving(flavour, *map(page, IDS), spaces=SPACES) as (site, service):
        site.behaviour.omit_next_link = True
        if ragged:
            site.behaviour.page_sizes = cycle([60, 0, 7] if flavour == "cloud" else [60, 7])
        for limit in (1000, 130):
            asked = pb.GetPageChildrenRequest(page_id="1", limit=limit)
            rows = await walked(service.GetPageChildren, asked)
            assert [(row.id, row.version.number) for row in rows] == [(id, 1) for id in IDS]
            rows = await walked(service.ListSpaces, pb.ListSpacesRequest(limit=limit))
            assert [row.key for row in rows] == ["DOC", *(space.key for space in SPACES)]
            asked = pb.SearchByCqlRequest(cql="parent = 1", limit=limit, expand=["body.storage"])
            assert sorted(row.id for row in await walked(service.SearchByCql, asked)) == IDS
        assert [child.id for child in (await get_page(service, "1")).children] == IDS


async def test_data_center_goes_on_after_an_empty_page_of_spaces():
    async with serving("datacenter", spaces=SPACES[:3]) as (site, service):
        site.behaviour.page_sizes = iter([2, 0])
        assert len((await service.ListSpaces(pb.ListSpacesRequest())).results) == 4


@on_both
async def test_a_few_allowed_spaces_among_many_take_few_requests(flavour):
    keys = ["DOC", "S300", "S529"]
    async with serving(flavour, spaces=SPACES, confluence_spaces=",".join(keys)) as (site, service):
        rows = await walked(service.ListSpaces, pb.ListSpacesRequest(limit=2))
        assert [row.key for row in rows] == keys
        assert len(content_requests(site)) == 6


async def test_a_cursor_fits_only_its_own_list(service):
    cursor = (await children(service, "1000", limit=1)).next_cursor
    for call in (
        children(service, "2000", cursor=cursor),
        children(service, "1000", cursor="курсор"),
        service.ListSpaces(pb.ListSpacesRequest(cursor=cursor)),
    ):
        reason, message = await failure_of(call)
        assert (reason, message[:6]) == ("INVALID_ARGUMENT", "cursor")


async def test_a_page_comes_with_its_place_in_the_tree(confluence, service):
    home, child = await get_page(service, "2000"), await get_page(service, "2001")
    assert "2001" in [row.id for row in home.children]
    assert [(ref.id, ref.title) for ref in child.ancestors] == [("2000", home.title)]
    assert (child.space.key, child.version.number) == ("OFFICE", 5)
    assert child.version.when.ToJsonString() == "2025-10-06T08:57:00Z"
    assert "<p>" in child.view_html


async def test_folders_lead_to_the_pages_in_them():
    contents = [page(2, "Outer", type="folder"), page(3, "Inner", parent="2", type="folder")]
    async with serving("cloud", *contents, page(4, parent="3")) as (_, service):
        below = [(await children(service, id)).results for id in "1234"]
        assert [[row.type for row in rows] for rows in below] == [
            ["folder"],
            ["folder"],
            ["page"],
            [],
        ]
        titles = [ref.title for ref in (await get_page(service, "4")).ancestors]
        assert titles == ["Home", "Outer", "Inner"]
        assert "get_page_children" in (await failure_of(get_page(service, "2")))[1]


async def test_a_blog_post_has_a_body_and_no_children(service):
    assert (await get_page(service, "1011")).view_html
    assert not (await children(service, "1011")).results


@on_both
async def test_trashed_missing_and_restricted_pages_are_errors(flavour):
    contents = [page(2, status="trashed"), page(3, restricted=True)]
    async with serving(flavour, *contents) as (site, _), service_for(site, BOB) as service:
        assert not (await children(service, "1")).results
        for id in "234":
            for call in (get_page, children):
                reason, message = await failure_of(call(service, id))
                assert reason == "NOT_FOUND"
                assert f"id {id}" in message


@on_both
async def test_cql_excerpts_say_what_the_page_says(flavour):
    edited = page(2, storage="<p>The limit is <s>500</s>750.</p>")
    async with serving(flavour, edited) as (site, service):
        request = pb.SearchByCqlRequest(cql="id = 2")
        [hit] = (await service.SearchByCql(request)).results
        assert "~~500~~" in hit.excerpt
        assert not hit.expansions
        site.behaviour.faults = [Fault("error", "body.storage")]
        assert len((await service.SearchByCql(request)).results) == 1


async def test_cql_expansions(service):
    expand = ["ancestors", "content.metadata.labels", "body.view"]
    request = pb.SearchByCqlRequest(cql="id = 2001", expand=expand)
    [hit] = (await service.SearchByCql(request)).results
    assert set(hit.expansions) == {"ancestors", "metadata", "body"}
    assert hit.expansions["metadata"]["labels"]["results"][0]["name"] == "приёмная"
    assert (hit.space.key, hit.version.number) == ("OFFICE", 5)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"cql": "nonsense ~"}, "INVALID_CQL"),
        ({"cql": " "}, "INVALID_ARGUMENT"),
        ({"cql": "type = page", "expand": ["a&b"]}, "INVALID_ARGUMENT"),
        ({"cql": "type = page", "limit": -1}, "INVALID_ARGUMENT"),
    ],
)
async def test_bad_cql_requests(service, fields, reason):
    assert (await failure_of(service.SearchByCql(pb.SearchByCqlRequest(**fields))))[0] == reason


def every_use_of(service, link):
    """Lazily, each call that takes an id."""
    yield get_page(service, link)
    yield service.ReadContent(pb.ReadContentRequest(content_id=link))
    yield children(service, link)
    yield service.SearchContent(pb.SearchContentRequest(query="words", ancestor_id=link))


@on_both
async def test_every_link_form_in_every_parameter(flavour):
    contents = [
        page(2, "C++ и Go"),
        page(3, storage="<p>words</p>", parent="2"),
        page(4, "News", parent=None, type="blogpost"),
    ]
    title = "C%2B%2B+%D0%B8+Go"
    links = {
        "2": [
            "/pages/viewpage.action?pageId=2",
            "/spaces/DOC/pages/2/Old+title?focusedCommentId=77#comment-77",
            f"/display/DOC/{title}",
            f"/pages/viewpage.action?spaceKey=doc&title={title}",
            tiny_link("2"),
            "/spaces/DOC/pages/edit-v2/2",
            "/pages/resumedraft.action?draftId=2",
        ],
        "1": ["/spaces/DOC/overview", "/spaces/doc", "/display/DOC"],
        "4": ["/spaces/DOC/blog/2026/01/15/4/News", "/display/DOC/2026/01/15/News"],
    }
    async with serving(flavour, *contents) as (site, service):
        for id, paths in links.items():
            expected = [await call for call in every_use_of(service, id)]
            assert expected[0].id == id
            for link in (site.url + path for path in paths):
                assert [await call for call in every_use_of(service, link)] == expected, link
                found = await service.SearchContent(pb.SearchContentRequest(query=link))
                assert found.results[0].id == id
        for path in ("/display/DOC/Renamed", "/display/NONE/Title", "/display/NONE"):
            assert (await failure_of(get_page(service, site.url + path)))[0] == "NOT_FOUND"


@on_both
async def test_a_link_to_another_site_is_neither_fetched_nor_read_as_an_id(flavour):
    async with serving(flavour) as (ours, service), serving(flavour) as (other, _):
        for call in every_use_of(service, f"{other.url}/pages/viewpage.action?pageId=1"):
            assert "another site" in (await failure_of(call))[1]
        assert not other.requests
        assert not content_requests(ours)

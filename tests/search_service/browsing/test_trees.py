import json
from itertools import repeat
from random import Random

import pytest

from confluence_search.v1 import search_service_pb2 as pb
from gateway.tools.catalog import GET_PAGE_CHILDREN
from search_service.demo import Content, Space
from tests.support.service import BOB, failure_of, service_for
from tests.support.wikis import FLAVOURS, content_requests, page, serving, walk

on_both = pytest.mark.parametrize("flavour", FLAVOURS)


def tree(service, reference, depth=10, **fields):
    request = pb.GetPageChildrenRequest(page_id=reference, depth=depth, **fields)
    return service.GetPageChildren(request)


def shape(rows):
    """Ids, nested. A plus marks has_more."""
    return {row.id + "+" * row.has_more: shape(row.children) for row in rows}


def flat(rows, parent="1"):
    for row in rows:
        yield row, parent
        yield from flat(row.children, row.id)


def grown(count, parent_of):
    """Pages 2, 3 and so on, each under the page that `parent_of` gives for its number."""
    return [
        page(id, f"A title of about forty characters, no. {id}", parent=str(parent_of(id)))
        for id in range(2, count + 2)
    ]


def assert_true_to(pages, rows):
    """Children are the first of the real ones, and has_more says whether there are others."""
    for row, _ in flat(rows):
        real = [child.id for child in pages if child.parent == row.id]
        assert [child.id for child in row.children] == real[: len(row.children)]
        assert row.has_more == (len(row.children) < len(real)), row.id


SHAPES = {
    "sections": lambda id: 1 if id < 15 else 2 + id % 13,
    "flat": lambda id: 1,
    "wide sections": lambda id: 1 if id < 6 else 2 + id % 4,
    "binary": lambda id: id // 2,
    "random": lambda id: Random(id).randrange(1, id),
}


@on_both
@pytest.mark.parametrize("name", SHAPES)
async def test_300_pages_take_one_small_reply_and_few_requests(flavour, name):
    pages = grown(300, SHAPES[name])
    async with serving(flavour, *pages) as (site, service):
        for reference in ("1", "DOC"):
            site.requests.clear()
            response = await tree(service, reference, depth=30)
            rows = response.results if reference == "1" else response.results[0].children
            assert {(row.id, parent) for row, parent in flat(rows)} == {
                (one.id, one.parent) for one in pages
            }
            assert_true_to(pages, response.results)
            assert (response.warnings, response.next_cursor) == ([], "")
            assert len(content_requests(site)) <= 12
            text = json.dumps(GET_PAGE_CHILDREN.result.to_json(response), separators=",:")
            assert len(text) < 30_000


@pytest.mark.parametrize("name", SHAPES)
async def test_a_small_space_takes_one_round_trip_on_data_center(name):
    async with serving("datacenter", *grown(300, SHAPES[name])) as (site, service):
        await tree(service, "DOC", depth=30)
        asked = sorted(one.path.rpartition("/")[2] for one in content_requests(site))
        assert asked == ["content", "content", "space"]


@pytest.mark.parametrize(("count", "cap"), [(400, 200), (250, 100), (150, 100)])
async def test_a_space_that_does_not_come_whole_is_listed_only_once(count, cap, monkeypatch):
    monkeypatch.setattr("search_service.confluence.trees.small_space._unfit", {})
    pages = grown(count, SHAPES["sections"])
    async with serving("datacenter", *pages) as (site, service):
        site.behaviour.page_sizes = repeat(cap)
        for _ in range(2):
            assert len(list(flat((await tree(service, "DOC")).results))) == count + 1
        assert sum(one.path.endswith("/content") for one in site.requests) == 2


async def test_cloud_is_not_asked_for_the_space_on_every_call():
    async with serving("cloud", page(2)) as (site, service):
        await tree(service, "1", depth=1)
        site.requests.clear()
        assert shape((await tree(service, "1", depth=1)).results) == {"2": {}}
        assert len(content_requests(site)) == 3


@on_both
async def test_any_depth_and_limit_tell_the_truth(flavour):
    random = Random(1)
    pages = grown(120, lambda id: random.choice([1, 2, id - 1, random.randrange(1, id)]))
    async with serving(flavour, *pages) as (_, service):
        for depth, limit in [(2, 1000), (3, 1000), (2, 40), (5, 7), (12, 90), (3, 1)]:
            request = pb.GetPageChildrenRequest(page_id="1", depth=depth, limit=limit)
            responses = await walk(service.GetPageChildren, request) if limit > 1 else []
            for response in responses or [await service.GetPageChildren(request)]:
                assert_true_to(pages, response.results)
                assert len(list(flat(response.results))) <= limit
            top = [row.id for response in responses for row in response.results]
            assert limit == 1 or top == [one.id for one in pages if one.parent == "1"]


@on_both
async def test_depth_and_limit_mark_where_there_is_more(flavour):
    pages = [page(2), page(3), page(4, parent="2"), page(5, parent="4"), page(6, parent="2")]
    async with serving(flavour, *pages) as (_, service):
        cut = await tree(service, "1", depth=2)
        assert shape(cut.results) == {"2": {"4+": {}, "6": {}}, "3": {}}
        assert not cut.warnings
        full = await tree(service, "1", limit=3)
        assert shape(full.results) == {"2+": {"4+": {}}, "3": {}}
        assert "has_more" in full.warnings[0]
        assert (await failure_of(tree(service, "1", depth=-1)))[0] == "INVALID_ARGUMENT"


@on_both
async def test_a_chain_deeper_than_any_route_goes(flavour):
    pages = grown(60, lambda id: id - 1)
    async with serving(flavour, *pages) as (_, service):
        response = await tree(service, "1", depth=10_000)
        assert len(list(flat(response.results))) == 50
        assert_true_to(pages, response.results)


@on_both
async def test_a_tree_too_large_to_fetch_at_once(flavour, monkeypatch):
    monkeypatch.setattr("search_service.confluence.trees.cloud._MOST_ITEMS_AT_ONCE", 10)
    monkeypatch.setattr("search_service.confluence.trees.cloud.MAX_LISTED", 10)
    pages = grown(70, lambda id: 1 if id < 16 else id % 14 + 2 if id < 50 else id - 20)
    folder = page(100, parent=None, type="folder")
    async with serving(flavour, *pages, folder, page(101, parent="100")) as (_, service):
        assert len(list(flat((await tree(service, "1")).results))) == 70
        whole = await tree(service, "DOC")
        assert {row.id for row, _ in flat(whole.results)} >= {"101", *(one.id for one in pages)}
        assert_true_to(pages, (await tree(service, "1", limit=30)).results)


@on_both
async def test_pages_that_the_index_does_not_know_yet(flavour):
    pages = grown(130, lambda id: id // 2)
    async with serving(flavour, *pages[:50]) as (site, service):
        site.behaviour.index_lags = True
        for new in pages[50:]:
            site.put(new)
        rows = (await tree(service, "1")).results
        assert len(list(flat(rows))) == len(pages)
        assert_true_to(pages, rows)


async def test_a_site_that_expands_only_one_level():
    pages = grown(100, lambda id: max(id // 3, 1))
    async with serving("datacenter", *pages) as (site, service):
        site.behaviour.deepest_expansion = 1
        rows = (await tree(service, "1")).results
        assert len(list(flat(rows))) == len(pages)
        assert_true_to(pages, rows)


@on_both
async def test_a_space_has_more_than_its_home_page(flavour):
    pages = [page(2), page(3, "Loose", parent=None), page(4, parent="3"), page(5, parent="4")]
    numbered = Content("9", space="2024", title="Old"), Content("10", space="2024", parent="9")
    spaces = [Space("2024", "Old"), Space("NEW", "Empty")]
    async with serving(flavour, *pages, *numbered, spaces=spaces) as (site, service):
        for reference in (
            "DOC",
            "doc",
            f"{site.url}/display/DOC",
            f"{site.url}/spaces/DOC/overview",
        ):
            found = await tree(service, reference, depth=2)
            assert shape(found.results) == {"1": {"2": {}}, "3": {"4": {"5": {}}}}
        one_level = await tree(service, "DOC", depth=1)
        assert [row.id for row in one_level.results] == ["2"]
        assert '"Loose" (3)' in one_level.warnings[0]
        assert shape((await tree(service, "2024")).results) == {"9": {"10": {}}}
        for depth in (1, 2, 10):
            assert not (await tree(service, "NEW", depth)).results
            reason, message = await failure_of(tree(service, "NONE", depth))
            assert (reason, '"NONE"' in message) == ("NOT_FOUND", True)


@on_both
async def test_a_space_with_only_a_home_page_says_so(flavour):
    async with serving(flavour) as (_, service):
        found = await tree(service, "DOC", depth=1)
        assert found.warnings == ["The space's home page (1) has no pages under it."]


@pytest.mark.parametrize("kind", ["folder", "whiteboard", "database", "embed"])
async def test_what_else_can_be_a_parent_on_cloud(kind):
    inside = [page(2, "Board", type=kind), page(3, parent="2"), page(4, type=kind)]
    outside = [page(5, parent=None, type=kind), page(6, parent="5", type=kind), page(7, parent="6")]
    async with serving("cloud", *inside, *outside) as (_, service):
        whole = await tree(service, "DOC")
        assert shape(whole.results) == {"1": {"2": {"3": {}}, "4": {}}, "5": {"6": {"7": {}}}}
        assert [row.type for row, _ in flat(whole.results)] == ["", kind, "", kind, kind, kind, ""]
        for depth in (1, 2):
            assert shape((await tree(service, "2", depth)).results) == {"3": {}}
        child = await service.GetPageContent(pb.GetPageContentRequest(page_id="3"))
        assert [above.title for above in child.ancestors] == ["Home", "Board"]


async def test_a_page_whose_parent_is_hidden_is_still_in_its_space():
    pages = [page(2, status="trashed"), page(3, parent="2"), page(4, parent="3")]
    async with serving("cloud", *pages) as (_, service):
        assert shape((await tree(service, "DOC")).results) == {"1": {}, "3": {"4": {}}}


@on_both
async def test_a_tree_keeps_to_rights_and_the_allowlist(flavour):
    pages = [page(2), page(3, parent="2", restricted=True), page(4, parent="3")]
    other = Content("9", space="HR", title="Secret"), Content("10", space="HR", parent="9")
    async with (
        serving(flavour, *pages, *other, spaces=[Space("HR", "People")]) as (site, _),
        service_for(site, BOB, confluence_spaces="DOC") as service,
    ):
        assert shape((await tree(service, "DOC")).results) == {"1": {"2": {}}}
        assert (await failure_of(tree(service, "3")))[0] == "NOT_FOUND"
        for reference in ("9", "HR"):
            assert (await failure_of(tree(service, reference)))[0] == "SPACE_NOT_ALLOWED"

import pytest

from confluence_search.v1 import search_service_pb2 as pb
from search_service.demo import Content, Space
from tests.support.wikis import attachment, page, serving

OLD = Space("OLD", "Old", status="archived")
IN_OLD = [
    Content("20", space="OLD", title="Old home"),
    Content("21", space="OLD", title="Travel rules", parent="20", storage="<p>Taxis.</p>"),
    Content("22", "comment", "OLD", parent="21", storage="<p>Agreed.</p>"),
]


async def statuses(service, parent, child, *parts):
    """What each tool says of the child, and reading of its parts."""
    found = [await service.GetPageContent(pb.GetPageContentRequest(page_id=child))]
    found += (await service.GetPageContent(pb.GetPageContentRequest(page_id=parent))).children
    for depth in (1, 2):
        request = pb.GetPageChildrenRequest(page_id=parent, depth=depth)
        found += (await service.GetPageChildren(request)).results
    for id in (child, *parts):
        found.append(await service.ReadContent(pb.ReadContentRequest(content_id=id)))
    found.append(await service.GetPageHistory(pb.GetPageHistoryRequest(page_id=child)))
    found += [
        row async for row in service.ExportContent(pb.ExportContentRequest(ancestor_id=child))
    ]
    assert len(found) == 7 + len(parts)
    return {one.status for one in found}


@pytest.mark.parametrize(
    ("flavour", "space_status"), [("cloud", True), ("datacenter", True), ("datacenter", False)]
)
async def test_content_of_an_archived_space_is_archived(flavour, space_status):
    async with serving(flavour, page(2), *IN_OLD, spaces=[OLD]) as (site, service):
        site.behaviour.space_status = space_status
        assert await statuses(service, "20", "21", "22") == {"archived"}
        assert await statuses(service, "1", "2") == {""}
        spaces = await service.ListSpaces(pb.ListSpacesRequest())
        assert {one.key: one.status for one in spaces.results} == {"DOC": "", "OLD": "archived"}
        tree = await service.GetPageChildren(pb.GetPageChildrenRequest(page_id="OLD", depth=2))
        assert tree.results[0].status == tree.results[0].children[0].status == "archived"
        for response in (
            await service.SearchByCql(pb.SearchByCqlRequest(cql="space = OLD AND type = page")),
            await service.ListChanges(
                pb.ListChangesRequest(since="2020-01-01", space_keys=["OLD"])
            ),
        ):
            assert [(hit.status, hit.space.status) for hit in response.results] == [
                ("archived", "archived")
            ] * 2
        found = await service.SearchContent(
            pb.SearchContentRequest(query="taxis", space_keys=["OLD"])
        )
        assert [(hit.id, hit.status) for hit in found.results] == [("21", "archived")]


async def test_raw_cql_leaves_archived_spaces_out_unless_it_names_a_place():
    async with serving("datacenter", *IN_OLD, spaces=[OLD]) as (_, service):
        for cql, ids in [("type = page", ["1"]), ("id = 21", ["21"]), ("parent=20", ["21"])]:
            found = await service.SearchByCql(pb.SearchByCqlRequest(cql=cql))
            assert [hit.id for hit in found.results] == ids


async def test_an_archived_page_on_cloud():
    contents = page(2, "Travel rules", "<p>Taxis.</p>", status="archived"), attachment(3, "a.txt")
    async with serving("cloud", *contents) as (_, service):
        assert await statuses(service, "1", "2", "att3") == {"archived"}

"""Sites that differ from the usual one: their address, their replies, their routes."""

import json

import pytest

from confluence_search.v1 import search_service_pb2 as pb
from search_service.confluence.api import collect
from search_service.confluence.model import Batch, Content
from search_service.confluence.routes import v1, v2
from search_service.demo import DemoConfluence, Fault, bundled_wiki
from search_service.errors import NotConfluence
from search_service.runtime.http import Reply
from tests.support.service import failure_of, service_for
from tests.support.wikis import attachment, content_requests, page, serving


def read(service, reference, **fields):
    return service.ReadContent(pb.ReadContentRequest(content_id=reference, **fields))


@pytest.mark.parametrize(
    ("flavour", "context", "left_off"),
    [
        *(("datacenter", context, "") for context in ("", "/wiki", "/a/b", "/x", "/pages")),
        ("cloud", "/wiki", ""),
        ("cloud", "/wiki", "/wiki"),
    ],
)
async def test_any_context_path(flavour, context, left_off):
    async with (
        DemoConfluence(bundled_wiki(), flavour=flavour, context_path=context) as site,
        service_for(site, confluence_base_url=site.url.removesuffix(left_off)) as service,
    ):
        for content_id in ("3003", "4802"):
            first = await read(service, content_id)
            assert first.url.startswith(f"{site.url}/")
            assert await read(service, first.url) == first


def with_one_null(value):
    """Copies of some JSON, each with another field set to null."""
    if isinstance(value, list):
        yield from ([changed] for changed in with_one_null(value[0]))
    elif isinstance(value, dict):
        for key, inner in value.items():
            if key not in ("id", "key", "name"):
                yield value | {key: None}
            yield from (value | {key: changed} for changed in with_one_null(inner))


def parsed(data, shape):
    return v1.parse(Reply(200, {}, json.dumps(data).encode()), shape)


def test_any_field_but_an_identifier_may_be_null():
    text = 'JSON in a page: {"a": null}'
    common = {"id": "7", "type": "page", "status": "current", "title": text}
    common |= {"_links": {"webui": "/x/B", "download": "/d"}, "body": {"view": {"value": "v"}}}
    content = common | {
        "space": {"key": "OPS", "type": "global", "_links": {"webui": "/display/OPS"}},
        "version": {"number": 3, "when": "2026-03-02T10:15:00.000+01:00", "by": {}},
        "ancestors": [{"id": "4", "title": "Home"}],
        "metadata": {"mediaType": "text/plain", "labels": {"results": [{"name": "vpn"}]}},
        "extensions": {"position": "none", "fileSize": 1, "resolution": {"status": "open"}},
    }
    row = {"content": content, "title": "t", "url": "/x/B", "entityType": "content"}
    titles = {parsed(data, v1.SearchRow).to_content("").title for data in with_one_null(row)}
    assert titles == {text, "", "t"}
    items = (parsed(data, v2.Item) for data in with_one_null(common | {"version": {"number": 1}}))
    assert {item.to_content("page", "").title for item in items} == {text, ""}


def test_a_list_without_results_is_not_an_empty_one():
    with pytest.raises(NotConfluence):
        parsed({"results": None}, v1.Listing[v1.SearchRow])


async def test_a_row_that_comes_on_two_pages_is_listed_once():
    pages = {"": ("12", "next"), "next": ("23", "")}

    async def fetch(position, _):
        ids, following = pages[position]
        return Batch([Content(id, "page", "") for id in ids], following)

    assert [row.id for row in (await collect(fetch, 10, "")).items] == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("reference", "on_datacenter", "on_cloud"),
    [("1001", 1, 3), ("1011", 1, 5), ("1902", 1, 5), ("att4802", 2, 3)],
    ids=["page", "blog post", "comment", "attachment"],
)
async def test_requests_for_a_read(confluence, service, reference, on_datacenter, on_cloud):
    await read(service, reference)
    expected = on_cloud if confluence.flavour == "cloud" else on_datacenter
    assert len(content_requests(confluence)) == expected


async def test_a_page_and_its_attachments_take_one_round_trip(confluence, service):
    await service.CheckConfluence(pb.CheckConfluenceRequest())
    confluence.behaviour.latency = 0.2
    assert (await read(service, "1001")).attachments
    requests = content_requests(confluence)
    assert max(entry.started for entry in requests) < min(entry.ended for entry in requests)


FAMILY = [
    page(2, "Parent", author="bob"),
    page(3, "Folder", parent="2", type="folder"),
    page(4, "Child", "<p>words</p>", parent="3", labels=["a"]),
    page(5, "News", "<p>news</p>", parent=None, type="blogpost"),
    page(6, storage="<p>asked</p>", parent="4", type="comment", anchor="words", author="bob"),
    page(7, storage="<p>answered</p>", parent="6", type="comment"),
    attachment(8, "a.txt", parent="5"),
]


async def everything(service):
    reads = [await read(service, id, include_comments=True) for id in [*"45678", "att8"]]
    return [*reads, await service.GetPageChildren(pb.GetPageChildrenRequest(page_id="3"))]


async def test_cloud_reads_the_same_before_the_index_catches_up():
    async with serving("cloud", *FAMILY) as (site, service):
        expected = str(await everything(service)).replace(site.url, "")
    async with serving("cloud", *FAMILY[:2]) as (site, service):
        site.behaviour.index_lags = True
        for content in FAMILY[2:]:
            site.put(content)
        assert str(await everything(service)).replace(site.url, "") == expected


async def test_cloud_does_not_believe_a_stale_index():
    async with serving("cloud", *FAMILY) as (site, service):
        site.behaviour.index_lags = True
        site.put(page(4, "Moved", "<p>new</p>", parent="1", author="bob"))
        moved = await read(service, "4")
        assert (moved.title, moved.markdown, moved.author) == ("Moved", "new", "Bob Miller")
        assert moved.breadcrumb == ["Home"]
        children = await service.GetPageChildren(pb.GetPageChildrenRequest(page_id="1"))
        assert {child.id: child.version.number for child in children.results} == {"2": 1, "4": 2}
        site.put(page(4, status="trashed"))
        assert (await failure_of(read(service, "4")))[0] == "NOT_FOUND"


@pytest.mark.parametrize("kind", ["missing", "scope"])
async def test_cloud_reads_the_same_without_the_rarer_routes(kind):
    async with serving("cloud", *FAMILY) as (site, service):
        expected = await everything(service)
        routes = ["v2/attachments/", "v2/pages?id", "api/user?", "comments/6?", "comments/7?"]
        site.behaviour.faults = [Fault(kind, route) for route in routes]
        assert await everything(service) == expected
        assert (await failure_of(read(service, "99")))[0] == "NOT_FOUND"


async def test_cloud_reads_a_page_while_search_is_closed():
    async with serving("cloud", *FAMILY) as (site, service):
        site.behaviour.faults = [Fault("scope", "/rest/api/search")]
        child = await read(service, "4")
        assert (child.markdown, child.space.key, child.author) == ("words", "DOC", "Alice Orlova")

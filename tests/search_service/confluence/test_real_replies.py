"""Replies of real sites, and Atlassian's descriptions, against which the demo proves nothing."""

import json

import pytest

from search_service import errors
from search_service.confluence.failures import failure_of
from search_service.confluence.routes import v1, v2
from search_service.convert.markdown import to_markdown
from search_service.runtime.http import Reply
from tests.support import openapi
from tests.support.outside import SHARED, needs_shared

pytestmark = needs_shared
SITE = "https://wiki.example.org"
RECORDED = SHARED / "recorded"
# By the start of a file's name. A new recording fails until it has a line here.
SHAPES = {
    "cloud-v1-comments": v1.ContentJson,
    "cloud-v1-content-search": v1.ContentJson,
    "cloud-v1-page": v1.ContentJson,
    "cloud-v1-search": v1.SearchRow,
    "cloud-v1-spaces": v1.SpaceJson,
    "cloud-v2": v2.Item,
    "dc-child": v1.ContentJson,
    "dc-content": v1.ContentJson,
}


def recordings(pattern):
    return pytest.mark.parametrize("path", sorted(RECORDED.rglob(pattern)), ids=lambda p: p.stem)


@recordings("*.json")
def test_a_recorded_reply_gives_what_it_holds(path):
    raw = json.loads(path.read_bytes())
    reply = Reply(
        raw.get("statusCode", 200), {"Content-Type": "application/json"}, path.read_bytes()
    )
    if reply.status != 200:
        kind = errors.InvalidArgument if reply.status == 400 else errors.ConfluenceUnavailable
        assert isinstance(failure_of(reply, ""), kind)
        return
    [shape] = [shape for name, shape in SHAPES.items() if path.name.startswith(name)]
    if "results" in raw:
        listing = v1.parse(reply, v1.Listing[shape])
        rows, sent = listing.results, raw["results"]
        goes_on = any(map(listing.links.parameter_of_next, ["cursor", "start"]))
        assert goes_on == ("next" in raw.get("_links", {}))
    else:
        rows, sent = [v1.parse(reply, shape)], [raw]
    assert rows
    for row, fields in zip(rows, sent, strict=True):
        if shape is v1.SpaceJson:
            found = row.to_space(SITE)
            assert (found.key, found.name) == (fields["key"], fields["name"])
        else:
            found = row.to_content("page", SITE) if shape is v2.Item else row.to_content(SITE)
            own = fields.get("content", fields)
            assert (found.id, found.title) == (own["id"], own["title"])
            assert found.version == own.get("version", {}).get("number", 0)
        assert bool(found.status) == (fields.get("status") == "archived")
        assert found.url.startswith(f"{SITE}/")


@recordings("*.html")
def test_a_recorded_page_becomes_markdown(path):
    markdown = to_markdown(path.read_text(), SITE)
    assert markdown.strip()
    assert not any(markup in markdown for markup in ("<div class", "<span class", "<script"))


@pytest.mark.parametrize(
    ("flavour", "path", "query", "fault"),
    [
        ("cloud", "/wiki/rest/api/content/1", {}, "has no GET"),
        ("cloud", "/wiki/api/v2/pages/1/children", {}, "deprecated"),
        ("cloud", "/wiki/api/v2/pages/1/descendants", {"depth": "11"}, "no depth=11"),
        ("cloud", "/wiki/api/v2/pages", {"body-format": "view"}, "no body-format=view"),
        ("cloud", "/wiki/rest/api/search", {}, "needs cql"),
        ("datacenter", "/rest/api/space", {"cursor": "a"}, "no cursor"),
    ],
)
def test_the_check_of_requests_finds_each_kind_of_fault(flavour, path, query, fault):
    [found] = openapi.faults(flavour, "GET", path, list(query.items()))
    assert fault in found

"""CONFLUENCE_SPACES against macros that bring in other spaces' content."""

import pytest

from confluence_search.v1 import search_service_pb2 as pb
from search_service.confluence.allowlist import Allowlist
from search_service.convert.fence import fenced
from search_service.convert.storage_html import StorageHtml
from search_service.demo import Content, Space
from tests.search_service.convert.markup import (
    macro,
    page_link,
    read,
    rendered,
    search,
    serving_view,
)
from tests.support.wikis import FLAVOURS, page, serving

FOREIGN = "<table><tr><td><p>Nightingale</p></td></tr></table>"


def fence(view, storage):
    return fenced(view, storage, Allowlist(["DOC", "HR"]).admits, StorageHtml())


def include(title, key="", **parameters):
    return macro("include", _=page_link(title, key), **parameters)


@pytest.mark.parametrize("flavour", FLAVOURS)
@pytest.mark.parametrize("is_marked", [True, False])
async def test_no_tool_passes_a_report_on(flavour, is_marked):
    names = ("detailssummary", "contentbylabel", "blog-posts", "table-excerpt-include", "acme")
    storage = "<p>Digest</p>" + "".join(macro(name, cql='label = "pay"') for name in names)
    view = "<p>Digest</p>" + "".join(
        rendered(at, FOREIGN) if is_marked else FOREIGN for at in names
    )
    comment = page(3, storage=storage, parent="2", type="comment")
    served = serving_view(flavour, view, storage, comment, confluence_spaces="DOC")
    async with served as (site, service):
        cql = pb.SearchByCqlRequest(cql="id IN (2, 3)", expand=["body.view"])
        replies = [
            await read(service),
            await read(service, "3"),
            (await read(service, include_comments=True)).partition("# Comments")[2],
            await service.GetPageContent(pb.GetPageContentRequest(page_id="2")),
            *(await service.SearchByCql(cql)).results,
            await search(service, "digest"),
            await search(service, f"{site.url}/pages/viewpage.action?pageId=2"),
        ]
    assert len(replies) == 8
    for reply in map(str, replies):
        assert "Digest" in reply
        assert "Nightingale" not in reply


@pytest.mark.parametrize("flavour", FLAVOURS)
async def test_old_versions_diffs_and_exports_are_fenced_by_their_own_source(flavour):
    outside = Content("9", space="FIN", title="Budget", storage="<p>Nightingale</p>")
    inside = page(3, "Shared", "<p>Bluebottle</p>")
    old = page(2, storage="<p>Then</p>" + include("Budget", "FIN"))
    digest = page(2, storage=include("Shared"), version=2, history=[old.as_version()])
    other = page(4, storage=include("Budget", "FIN"))
    settings = {"spaces": [Space("FIN", "Finance")], "confluence_spaces": "DOC"}
    async with serving(flavour, outside, inside, digest, other, **settings) as (_, service):
        earlier = await read(service, version=1)
        diff = await service.GetPageHistory(pb.GetPageHistoryRequest(page_id="2", since="1"))
        export = [
            at async for at in service.ExportContent(pb.ExportContentRequest(space_key="DOC"))
        ]
    assert earlier.startswith("Then")
    assert "Bluebottle" in diff.diff
    for reply in map(str, (earlier, diff, export)):
        assert "left out" in reply
        assert "Nightingale" not in reply


@pytest.mark.parametrize(
    "storage",
    [
        "",
        include("Budget", "FIN"),
        include("FIN:Budget"),
        include("FIN:Budget", "DOC"),
        include("A") + include("B"),
        f"<![CDATA[{include('A')}]]>",
        f"<!-- {include('A')} -->",
        macro("include"),
        macro("include", _="FIN:Budget", decoy=page_link("A")),
        macro("include", _="FIN:Budget", __=page_link("A")),
        include("A", spaceKey="FIN"),
    ],
)
def test_an_include_that_is_not_proved_inside_is_left_out(storage):
    kept = fence("<p>Own</p>" + rendered("include", FOREIGN), "<p>Own</p>" + storage)
    assert "Own" in kept
    assert "left out" in kept
    assert "Nightingale" not in kept


@pytest.mark.parametrize(
    ("name", "parameters", "passes"),
    [
        ("include", {"_": page_link("A")}, True),
        ("excerpt-include", {"_": page_link("A", "hr")}, True),
        ("include-plus", {"_": page_link("A")}, False),
        ("children", {"depth": "2"}, True),
        ("children", {"page": page_link("A", "FIN")}, False),
        ("children", {"excerptType": "simple"}, False),
        ("blog-posts", {"spaces": '<ri:space ri:space-key="HR" />'}, True),
        ("blog-posts", {"spaces": "@self, FIN"}, False),
        ("blog-posts", {"spaces": "@all"}, False),
        ("blog-posts", {}, False),
        ("contentbylabel", {"cql": 'label = "a or b" and space = currentSpace()'}, True),
        ("contentbylabel", {"cql": "space in (&quot;DOC&quot;,HR) AND label in (a, b)"}, True),
        ("contentbylabel", {"cql": 'space in ("DOC", "FIN")'}, False),
        ("contentbylabel", {"cql": "space = DOC or label = a"}, False),
        ("contentbylabel", {"cql": "label = a or label = b and space = DOC"}, False),
        ("contentbylabel", {"cql": "not space = DOC"}, False),
        ("contentbylabel", {"cql": "space != DOC"}, False),
        ("contentbylabel", {"cql": 'title ~ "space = DOC"'}, False),
        ("detailssummary", {"cql": "label = a", "spaces": "DOC"}, False),
    ],
)
def test_output_passes_only_with_proof(name, parameters, passes):
    assert ("Nightingale" in fence(rendered(name, FOREIGN), macro(name, **parameters))) == passes


def test_a_report_that_links_outside_is_not_believed():
    view = rendered("blog-posts", '<a href="/wiki/spaces/FIN/blog/7">Nightingale</a>')
    assert "Nightingale" not in fence(view, macro("blog-posts", spaces="DOC"))


@pytest.mark.parametrize(
    "around", ["<p>{}</p>", "<a>{}</a>", "<ul><li>{}</li></ul>", "<h2>{}</h2>"]
)
def test_output_that_html_would_move_out_of_its_macro_is_left_out(around):
    output = "<div><h2>Nightingale</h2><li><a href='/x'>Nightingale</a></li></div>"
    view = around.format(rendered("include", output, tag="span")) + "<p>Own</p>"
    kept = fence(view, include("Budget", "FIN"))
    assert "Nightingale" not in kept
    assert kept.endswith("<p>Own</p>")


def test_macros_inside_an_admitted_include_or_panel_are_judged_too():
    report = rendered("detailssummary", FOREIGN)
    view = rendered("include", f"Shared {report}") + rendered("info", f"Own {report}")
    kept = fence(view, include("A") + macro("info", macro("detailssummary")))
    assert "Shared" in kept
    assert "Own" in kept
    assert "Nightingale" not in kept


def test_contents_do_not_list_the_headings_that_were_left_out():
    view = '<div class="toc-macro">Nightingale</div>' + rendered("include", FOREIGN)
    assert "Nightingale" not in fence(view, include("Budget", "FIN"))


@pytest.mark.parametrize("is_marked", [True, False])
def test_storage_does_not_show_a_body_that_the_server_withheld(is_marked):
    gate = macro("acme-gate", macro("info", "<p>Salary bands</p>"))
    storage = macro("tabs", f"<p>Open to all</p>{gate}") + gate
    wrapped = rendered if is_marked else lambda _, inner: inner
    refusal = wrapped("acme-gate", "Ask for access")
    kept = fence(wrapped("tabs", f"<p>Open to all</p>{refusal}") + refusal, storage)
    assert "Open to all" in kept
    assert "Salary" not in kept


@pytest.mark.parametrize(
    "storage",
    [
        "",
        '<ac:adf-extension><ac:adf-node type="extension"/></ac:adf-extension>',
        "<ac:layout>" * 200 + macro("acme") + "</ac:layout>" * 200,
    ],
)
async def test_an_unmarked_view_does_not_pass_on_a_source_that_proves_nothing(storage):
    async with serving_view("cloud", FOREIGN, storage, confluence_spaces="DOC") as (_, service):
        markdown = await read(service)
    assert "left out" in markdown
    assert "Nightingale" not in markdown


def test_an_apps_own_body_stays_and_what_it_added_goes():
    storage = macro("tabs", "<p>Own</p>")
    assert fence(rendered("tabs", "<b>Own</b>"), storage) == "<div><div><p>Own</p></div></div>"
    kept = fence(rendered("tabs", f"Own {FOREIGN}"), storage)
    assert "<p>Own</p>" in kept
    assert "left out" in kept
    assert "Nightingale" not in kept

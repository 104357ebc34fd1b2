"""Reads of pages whose view lacks something that their storage has."""

import base64
import json
import re
from pathlib import Path

import pytest

from confluence_search.v1 import search_service_pb2 as pb
from tests.search_service.convert.markup import (
    app_frame,
    macro,
    mention,
    page_link,
    read,
    rendered,
    serving_view,
)
from tests.support.wikis import FLAVOURS, attachment, content_requests

CASES = Path(__file__).with_name("cases")
SHOWN = {
    "app-macro-body": "| Depot | Opens |\n| --- | --- |\n| Tartu | 06:30 |",
    "app-macro-source": "```\nRotate the key every **45 days**.\n```",
    "cell-colour": "| Billing | [red cell] |\n| Search | [green cell] |",
    "chart-cloud": "[chart macro, shown as its source]\n\n| Month | Tickets |",
    "diagram-dc": "[drawio diagram office-lan: read_content reads its [attachment](http",
    "image-caption": 'a.png "read_content shows this picture")\n\nPress the red lever first',
    "page-tree": "[page tree: get_page_children lists the pages]",
    "plantuml-cloud": "Kiosk -> Ledger: settle",
    "plantuml-svg": "```\n@startuml\nKiosk -> Ledger: settle\n@enduml\n```",
    "strike-span": "Use port ~~8080~~ 9443.",
}


def case(name):
    return [(CASES / f"{name}.{form}").read_text() for form in ("view.html", "storage.xhtml")]


async def markdown_of(view, storage, flavour="cloud", **settings):
    async with serving_view(flavour, view, storage, **settings) as (_, service):
        return await read(service)


@pytest.mark.parametrize("settings", [{}, {"confluence_spaces": "DOC"}])
@pytest.mark.parametrize("name", SHOWN)
async def test_a_page_says_what_a_person_sees(name, settings):
    flavour = "datacenter" if name in ("diagram-dc", "page-tree", "plantuml-svg") else "cloud"
    assert SHOWN[name] in await markdown_of(*case(name), flavour, **settings)


async def test_an_empty_page_says_so():
    async with serving_view("cloud", *case("empty-body")) as (_, service):
        reply = await service.ReadContent(pb.ReadContentRequest(content_id="2"))
    assert "empty" in " ".join(reply.warnings)


async def test_any_app_is_filled_by_the_same_rule():
    tabs = macro("tab", f"<p>Ask {mention('bob')}</p>", title="Linux") + macro(
        "tab", f"<p>See {page_link('Set up')}</p>" + macro("warning", "<p>Reboot</p>"), name="Mac"
    )
    storage = macro("acme-tabs", tabs) + macro("formula", body="", equation="e = mc^2")
    markdown = await markdown_of(app_frame("acme-tabs") + app_frame("formula"), storage)
    assert markdown.startswith("**Linux**\n\nAsk @Bob Miller\n\n**Mac**\n\nSee [Set up](http")
    assert "/display/DOC/Set+up)\n\n> **Warning**\n>\n> Reboot" in markdown
    assert markdown.endswith("```\ne = mc^2\n```")


async def test_macros_of_one_name_get_their_own_bodies():
    storage = "".join(
        macro("note-app", f"<p>{at}</p>", macro_id=at) for at in ("one", "two", "six")
    )
    view = app_frame("note-app", "six") + app_frame("note-app", "one") + app_frame("note-app")
    assert await markdown_of(view, storage) == (
        "six\n\none\n\n[note-app macro: shown only in a browser]"
    )


async def test_a_macro_of_an_included_page_does_not_take_this_pages_body():
    view = rendered("include", app_frame("box")) + app_frame("box")
    storage = macro("include", _=page_link("Other")) + macro("box", "<p>Own</p>")
    assert await markdown_of(view, storage) == "[box macro: shown only in a browser]\n\nOwn"


@pytest.mark.parametrize("settings", [{}, {"confluence_spaces": "DOC"}])
@pytest.mark.parametrize(
    ("view", "storage"),
    [
        (app_frame("show-if"), macro("show-if", "<p>Secret</p>", group="admins")),
        (app_frame("secure-content"), macro("secure-content", plain="Secret")),
        (app_frame("gate"), macro("gate", "<p>Secret</p>", users="bob")),
        (app_frame("gate"), macro("gate", "<p>Secret</p>", who=mention("bob"))),
        (app_frame("box"), macro("box", macro("hide-if", "<p>Secret</p>"))),
        (app_frame("box"), macro("box", macro("excerpt", "<p>Secret</p>", hidden="true"))),
        (app_frame("sql"), macro("sql", token="Secret")),
        (rendered("gate"), macro("gate", "<p>Secret</p>")),
        ("<p>Open</p>", macro("show-if", "<p>Secret</p>")),
    ],
)
async def test_storage_never_shows_what_a_macro_withholds(view, storage, settings):
    assert "Secret" not in await markdown_of(view, storage, **settings)


async def test_a_macro_that_the_server_rendered_is_left_as_it_is():
    view = f"<p>{rendered('box', '<div>Rendered</div>', tag='span')}</p>"
    assert await markdown_of(view, macro("box", "<p>Stored</p>")) == "Rendered"


async def test_a_diagram_gives_its_name_and_not_its_settings():
    settings = json.dumps({"diagramName": "Сеть 2", "owningPageId": 7}).encode()
    hidden = f'<div style="display:none">{base64.b64encode(settings).decode()}</div>'
    markdown = await markdown_of(rendered("drawio", hidden), "", "datacenter")
    assert markdown.startswith("[drawio diagram Сеть 2: read_content reads its [attachment](http")
    assert markdown.endswith("/download/attachments/7/%D0%A1%D0%B5%D1%82%D1%8C%202)]")


@pytest.mark.parametrize("flavour", FLAVOURS)
async def test_the_link_in_a_diagrams_note_reads_the_diagram(flavour):
    cells = b'<root><mxCell id="1" value="Edge router" vertex="1"/></root>'
    drawing = b"<mxfile><diagram><mxGraphModel>%b</mxGraphModel></diagram></mxfile>" % cells
    file = attachment(3, "Сеть (2)", drawing, media_type="application/vnd.jgraph.mxfile")
    storage = macro("drawio", diagramName="Сеть (2)")
    async with serving_view(flavour, app_frame("drawio"), storage, file) as (_, service):
        (link,) = re.findall(r"\((http.*)\)", await read(service))
        assert "Edge router" in await read(service, link)


async def test_each_picture_gets_its_own_caption():
    image = '<ac:image><ri:attachment ri:filename="a.png"/>{}</ac:image>'
    storage = image.format("") + image.format("<ac:caption><p>Second</p></ac:caption>")
    markdown = await markdown_of(case("image-caption")[0] * 2, storage)
    assert markdown.count("Second") == 1
    assert markdown.endswith("Second")


@pytest.mark.parametrize("flavour", FLAVOURS)
async def test_only_a_page_with_gaps_costs_a_request_for_its_storage(flavour):
    ordinary = rendered("info", "Text") + rendered("box", "Text") + case("image-caption")[0]
    counts = []
    for view in ("<p>Text</p>", ordinary, app_frame("box")):
        async with serving_view(flavour, view, macro("box", "<p>Text</p>")) as (site, service):
            await read(service)
            counts.append(len(content_requests(site)))
    assert counts[1] == counts[0]
    assert counts[2] == counts[0] + (flavour == "datacenter")

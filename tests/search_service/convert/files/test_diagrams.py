import json
import zlib
from base64 import b64encode
from html import escape
from urllib.parse import quote

import pytest

from search_service.convert.files import diagrams
from search_service.errors import TooLarge
from tests.support.files import converted, markdown_of

MODEL = """<mxGraphModel><root><mxCell id="0"/><mxCell id="1" parent="0"/>
<mxCell id="z" value="Зона" vertex="1" parent="1"/>
<mxCell id="a" value="Edge&lt;br&gt;router" style="html=1" vertex="1" parent="z"/>
<UserObject id="b" label="%host% &amp; co" placeholders="1" host="db">
<mxCell vertex="1"/></UserObject>
<mxCell id="e" edge="1" source="a" target="b"/><mxCell id="l" value="5432" vertex="1" parent="e"/>
<mxCell id="f" edge="1" source="a" style="startArrow=classic;endArrow=none"/>
</root></mxGraphModel>"""
WORDS = (
    "# Net\n\nShapes:\n\n- Зона\n- Edge router (in Зона)\n- db & co\n\n"
    "Connections:\n\n- Edge router → db & co: 5432\n- Edge router ← (loose end)"
)


def drawio(model):
    return f'<mxfile><diagram name="Net">{model}</diagram></mxfile>'


def compressed(model):
    return b64encode(zlib.compress(quote(model).encode(), wbits=-15)).decode()


@pytest.mark.parametrize("name", ["a.drawio", "a.drawio.xml", "Network v1.2"])
@pytest.mark.parametrize("model", [MODEL, compressed(MODEL)], ids=["plain", "compressed"])
def test_drawio_gives_its_shapes_and_connections(model, name):
    file = converted(f'\ufeff<?xml version="1.0" encoding="UTF-8"?>\r\n{drawio(model)}', name)
    assert file.markdown == WORDS
    assert "not its layout" in file.warnings[0]


def test_a_page_that_inflates_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(diagrams, "MAX_DOWNLOAD_BYTES", 100)
    with pytest.raises(TooLarge):
        converted(drawio(compressed(MODEL)), "a.drawio")


@pytest.mark.parametrize("name", ["a.gliffy", "Flow"])
@pytest.mark.parametrize("has_pages", [False, True])
def test_gliffy_gives_its_shapes_and_connections(name, has_pages):
    def shape(id, words, **fields):
        text = {"id": id + 10, "graphic": {"Text": {"html": f"<p><span>{words}</span></p>"}}}
        return {"id": id, "graphic": None, "children": [text], **fields}

    ends = {
        "startConstraint": {"StartPositionConstraint": {"nodeId": 0}},
        "endConstraint": {"EndPositionConstraint": {"nodeId": 1}},
    }
    line = shape(2, "pays", graphic={"Line": {"startArrow": 0, "endArrow": 2}}, constraints=ends)
    scene = {"objects": [shape(0, "Shop"), shape(1, "Bank"), line]}
    file = {"contentType": "application/gliffy+json"}
    file |= {"pages": [{"scene": scene}]} if has_pages else {"stage": scene}
    assert markdown_of(json.dumps(file), name) == (
        "Shapes:\n\n- Shop\n- Bank\n\nConnections:\n\n- Shop → Bank: pays"
    )


def test_svg_gives_each_text_once():
    svg = """<svg xmlns="http://www.w3.org/2000/svg"><title>Plan</title><style>.a{}</style>
    <text><tspan x="0">10</tspan><tspan x="0">20</tspan></text>
    <switch><foreignObject><div>Edge router</div></foreignObject><text>Edge...</text>
    </switch></svg>"""
    assert markdown_of(svg, "a.svg") == "- Plan\n- 10 20\n- Edge router"


def test_svg_from_drawio_gives_the_diagram_that_it_holds():
    assert markdown_of(f'<svg content="{escape(drawio(compressed(MODEL)))}"/>', "a.svg") == WORDS

"""DOCX, RTF and OpenDocument text."""

from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import docx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from search_service.convert.files.package import zipped
from search_service.convert.markdown import to_markdown
from tests.support.files import converted, markdown_of, png, saved

RAISED, LOWERED = (f'<w:vertAlign w:val="{kind}script"/>' for kind in ("super", "sub"))
CASES = Path(__file__).with_name("cases")


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(settings):
    return (
        f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{settings}</w:ffData></w:fldChar></w:r>'
        '<w:r><w:fldChar w:fldCharType="end"/></w:r>'
    )


def document_of(*paragraphs):
    document = docx.Document()
    document.styles.add_style("Power", WD_STYLE_TYPE.CHARACTER).font.superscript = True
    for xml in paragraphs:
        document.element.body[-1].addprevious(parse_xml(f"<w:p {nsdecls('w')}>{xml}</w:p>"))
    return document


def with_parts(data, changes):
    """The file with each part replaced by, or passed through, its change."""
    with ZipFile(BytesIO(data)) as package:
        parts = {name: package.read(name) for name in package.namelist()}
    for name, change in changes.items():
        parts[name] = change(parts[name]) if callable(change) else change
    return zipped(parts)


@pytest.mark.parametrize(
    ("xml", "html"),
    [
        (run("10") + run("1", RAISED) + run("2", RAISED), "10<sup>12</sup>"),
        (run("H") + run("2", LOWERED) + run("O"), "H<sub>2</sub>O"),
        (run("m") + run("3", '<w:rStyle w:val="Power"/>'), "m<sup>3</sup>"),
        (run("10") + run("6", '<w:position w:val="8"/>'), "10<sup>6</sup>"),
        (run("a ") + run("nudged word", '<w:position w:val="-6"/>'), "a nudged word"),
        (run("500", "<w:dstrike/>") + run("750"), "<s>500</s>750"),
        (run("500", '<w:strike w:val="0"/>'), "500"),
        ("<w:r><w:t>10</w:t><w:noBreakHyphen/><w:t>20</w:t></w:r>", "10-20"),
        ('<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>' + run("18"), "≥18"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0FB"/></w:r>', "✗"),
        ('<w:r><w:sym w:font="Unheard of" w:char="F041"/></w:r>', "[symbol]"),
        (run("5 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"), "5 μg"),
        (run("# __init__ &lt;b&gt; *"), "# __init__ &lt;b&gt; *"),
        (
            field('<w:ddList><w:result w:val="1"/><w:listEntry w:val="No"/>'
                  '<w:listEntry w:val="Yes"/></w:ddList>'),
            "Yes",
        ),
    ],
)  # fmt: skip
def test_a_document_has_the_notation_of_a_page(xml, html):
    assert markdown_of(saved(document_of(xml)), "a.docx") == to_markdown(f"<p>{html}</p>", "")


def test_check_boxes_show_their_state():
    ticked = field('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>') + run("Yes")
    empty = field('<w:checkBox><w:default w:val="0"/></w:checkBox>') + run("No")
    assert markdown_of(saved(document_of(ticked, empty)), "a.docx") == "[x] Yes\n\n[ ] No"


def test_lines_keep_their_indent():
    lines = run("a:") + "<w:r><w:br/></w:r>" + run("  b:"), "<w:r><w:tab/></w:r>" + run("c")
    assert markdown_of(saved(document_of(*lines)), "a.docx") == "a:  \n  b:\n\n    c"


def test_hidden_and_deleted_text_is_left_out_with_a_warning():
    changed = f"<w:del><w:r><w:delText>30</w:delText></w:r></w:del><w:ins>{run('60')}</w:ins>"
    file = converted(saved(document_of(changed + run("0", "<w:vanish/>"))), "a.docx")
    assert file.markdown == "60"
    assert ["tracked" in file.warnings[0], "hides" in file.warnings[1]] == [True, True]


def test_a_document_keeps_its_order_and_ends_with_comments_and_margins():
    document = docx.Document()
    document.add_heading("Регламент", 1)
    document.add_paragraph("One", "List Number")
    document.add_comment(document.add_paragraph("Two", "List Number").runs, "Why?", author="Ann")
    table = document.add_table(3, 2)
    for cell, text in zip(table._cells, ["Host", "Port", "db", "1", "", "2"], strict=True):
        cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    state = table.add_row().cells
    state[0].text = "mail"
    state[1]._tc.get_or_add_tcPr().append(parse_xml(f'<w:shd {nsdecls("w")} w:fill="00B050"/>'))
    document.add_picture(BytesIO(png()))
    footer = document.sections[0].footer
    link = footer.part.relate_to("https://example.com/terms", "x/hyperlink", is_external=True)
    footer.paragraphs[0]._p.append(
        parse_xml(f'<w:hyperlink {nsdecls("w", "r")} r:id="{link}">{run("Terms")}</w:hyperlink>')
    )
    assert markdown_of(saved(document), "a.docx") == (
        "# Регламент\n\n1. One\n2. Two\n\n"
        "| Host | Port |\n| --- | --- |\n| db | 1 |\n| db | 2 |\n| mail | [green cell] |\n\n"
        "[Picture]\n\n"
        '# Review comments\n\n- Ann, on "Two": Why?\n\n'
        "# Headers and footers\n\n[Terms](https://example.com/terms)"
    )


@pytest.mark.parametrize(
    ("kind", "pattern", "labels"),
    [
        ("lowerLetter", "%1)", ["d)", "e)"]),
        ("upperRoman", "%1.", ["IV.", "V."]),
        ("decimal", "Step %1:", ["Step 4:", "Step 5:"]),
        ("russianLower", "%1)", ["г)", "д)"]),
    ],
)
def test_list_items_keep_their_labels(kind, pattern, labels):
    numbering = (
        f'<w:numbering {nsdecls("w")}><w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0">'
        f'<w:start w:val="4"/><w:numFmt w:val="{kind}"/><w:lvlText w:val="{pattern}"/></w:lvl>'
        '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>'
    )
    item = '<w:pPr><w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr></w:pPr>' + run("x")
    data = with_parts(saved(document_of(item, item)), {"word/numbering.xml": numbering.encode()})
    assert markdown_of(data, "a.docx") == "\n".join(f"- {label} x" for label in labels)


def test_a_footnote_is_numbered_where_it_is_cited():
    notes = f'<w:footnotes {nsdecls("w")}><w:footnote w:id="7"><w:p>{run("Net")}</w:p></w:footnote>'
    link = (
        '<Relationship Id="n" Target="footnotes.xml" Type="http://schemas.openxmlformats.org/'
        'officeDocument/2006/relationships/footnotes"/></Rel'
    )
    data = with_parts(
        saved(document_of(run("500") + '<w:r><w:footnoteReference w:id="7"/></w:r>')),
        {
            "word/footnotes.xml": f"{notes}</w:footnotes>".encode(),
            "word/_rels/document.xml.rels": lambda xml: xml.replace(b"</Rel", link.encode()),
        },
    )
    assert markdown_of(data, "a.docx") == "500[1]\n\n# Footnotes\n\n[1] Net"


def test_a_text_box_is_read_once():
    box = f"<w:txbxContent><w:p>{run('m')}{run('2', RAISED)}</w:p></w:txbxContent>"
    xml = (
        '<w:r><mc:AlternateContent xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility'
        f'/2006"><mc:Choice Requires="wps"><w:drawing>{box}</w:drawing></mc:Choice>'
        f"<mc:Fallback><w:pict>{box}</w:pict></mc:Fallback></mc:AlternateContent></w:r>"
    )
    assert markdown_of(saved(document_of(xml)), "a.docx") == to_markdown("m<sup>2</sup>", "")


@pytest.mark.parametrize(
    "chunk",
    [
        b"Lifts",
        rb"{\rtf1 Lifts\par}",
        b"MIME-Version: 1.0\nContent-Type: text/html\n\n<p>Lifts</p>",
        saved(document_of(run("Lifts"))),
    ],
    ids=["text", "rtf", "mht", "docx"],
)
def test_an_embedded_file_of_each_kind_is_read(chunk):
    data = with_parts((CASES / "docx-altchunk.docx").read_bytes(), {"word/chunk.html": chunk})
    assert markdown_of(data, "a.docx").strip("`\n") == "Lifts"


def test_rtf_keeps_raised_and_struck_text():
    data = rb"{\rtf1 10{\super 6} H\sub 2\nosupersub O {\strike no} 1\super 2\plain 3\par}"
    html = "10<sup>6</sup> H<sub>2</sub>O <s>no</s> 1<sup>2</sup>3"
    assert markdown_of(data, "a.rtf") == to_markdown(html, "")


def open_document(kind, body):
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{uri}:1.0"'
        for name, uri in [(n, n) for n in ("office", "text", "style", "table", "presentation")]
        + [("draw", "drawing")]
    )
    looks = {"up": 'text-position="super 58%"', "out": 'text-line-through-style="solid"'}
    styles = "".join(
        f'<style:style style:name="{name}" style:family="text">'
        f"<style:text-properties style:{look}/></style:style>"
        for name, look in looks.items()
    )
    content = (
        f"<office:document-content {names}><office:automatic-styles>{styles}"
        f"</office:automatic-styles><office:body><office:{kind}>{body}</office:{kind}>"
        "</office:body></office:document-content>"
    )
    media_type = f"application/vnd.oasis.opendocument.{kind}"
    return zipped({"mimetype": media_type.encode(), "content.xml": content.encode()})


@pytest.mark.parametrize(
    ("kind", "around", "heading"),
    [
        ("text", "{}", ""),
        (
            "spreadsheet",
            '<table:table table:name="A"><table:table-row><table:table-cell>{}</table:table-cell>'
            "</table:table-row></table:table>",
            "# Sheet",
        ),
        (
            "presentation",
            "<draw:page><draw:frame><draw:text-box>{}</draw:text-box></draw:frame></draw:page>",
            "# Slide 1\n",
        ),
    ],
)
def test_open_document_keeps_raised_and_struck_text_and_comments(kind, around, heading):
    paragraph = (
        '<text:p><text:span text:style-name="out">5</text:span>10'
        '<text:span text:style-name="up">6</text:span>'
        "<office:annotation><text:p>Why?</text:p></office:annotation></text:p>"
    )
    markdown = markdown_of(open_document(kind, around.format(paragraph)), "a.odt")
    assert markdown.startswith(heading)
    assert to_markdown("<s>5</s>10<sup>6</sup> [Comment: Why?]", "") in markdown


def test_open_document_says_that_it_shows_hidden_rows():
    row = '<table:table-row table:visibility="collapse"><table:table-cell><text:p>7</text:p>'
    body = f"<table:table>{row}</table:table-cell></table:table-row></table:table>"
    file = converted(open_document("spreadsheet", body), "a.ods")
    assert ("| 7 |" in file.markdown, "Hidden" in file.warnings[0]) == (True, True)


@pytest.mark.parametrize(
    ("mark", "text"),
    [
        ("<w:del/>", "<w:del><w:r><w:delText>Old</w:delText></w:r></w:del>"),
        ("<w:moveFrom/>", f"<w:moveFrom>{run('Old')}</w:moveFrom>"),
        ("<w:vanish/>", run("Old", "<w:vanish/>")),
    ],
)
def test_a_list_item_that_is_gone_takes_no_number(mark, text):
    item = '<w:pPr><w:pStyle w:val="ListNumber"/><w:rPr>{}</w:rPr></w:pPr>{}'.format
    document = document_of(item("", run("Stop")), item(mark, text), item("", run("Start")))
    assert markdown_of(saved(document), "a.docx") == "1. Stop\n\n2. Start"


def test_a_watermark_is_named():
    document = document_of(run("Policy"))
    shape = '<shape xmlns="urn:schemas-microsoft-com:vml"><textpath string="DRAFT"/></shape>'
    header = document.sections[0].header.paragraphs[0]
    header._p.append(parse_xml(f"<w:r {nsdecls('w')}><w:pict>{shape}</w:pict></w:r>"))
    assert markdown_of(saved(document), "a.docx").endswith("footers\n\n[Watermark: DRAFT]")


def test_rtf_strikes_out_a_tracked_deletion():
    file = converted(rb"{\rtf1 Fee {\deleted\revauthdel1 500}{\revised 750}}", "a.rtf")
    assert file.markdown == "Fee ~~500~~750"
    assert "tracked changes" in file.warnings[0]


def test_rtf_that_is_cut_short_says_so():
    assert "cut short" in converted(rb"{\rtf1 Fee 7", "a.rtf").warnings[0]

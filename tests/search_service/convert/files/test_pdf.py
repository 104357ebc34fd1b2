from search_service.convert.files import pdf as pdf_reader
from search_service.convert.markdown import to_markdown
from tests.support.files import converted, markdown_of
from tests.support.pdf import drawn_pdf, pdf, table_at, text_at

ROLES = [["Role", "Read", "Write"], ["Guest", "yes", ""], ["Robot", "", "-1.5"], ["Bo", "no", "no"]]


def page_of(*drawn, **options):
    return markdown_of(drawn_pdf("".join(drawn), **options), "a.pdf").removeprefix("# Page 1\n\n")


def test_pages_without_text_are_named_and_the_rest_is_read():
    file = converted(pdf("# First\nread-\nonly", "", "", "Last", ""), "a.PDF")
    scan = "[No text on this page: a scan, or blank]"
    assert file.markdown == (
        f"# Page 1\n\n\\# First  \nread-only\n\n# Page 2\n\n{scan}\n\n# Page 3\n\n{scan}\n\n"
        f"# Page 4\n\nLast\n\n# Page 5\n\n{scan}"
    )
    assert file.warnings == ["Scans are not read, and these pages have no text: 2-3, 5."]


def test_a_table_keeps_its_empty_cells_and_the_text_around_it():
    assert page_of(text_at(40, 760, "Rights"), table_at(700, ROLES), text_at(300, 30, "7")) == (
        "Rights\n\n| Role | Read | Write |\n| --- | --- | --- |\n| Guest | yes |  |\n"
        "| Robot |  | -1.5 |\n| Bo | no | no |\n\n7"
    )


def test_a_table_that_lost_a_character_is_not_used(monkeypatch):
    lossy = "|Role|Read|Write|\n|---|---|---|\n|Guest|yes||\n|Robot||1.5|\n|Bo|no|no|"
    monkeypatch.setattr(pdf_reader.anydoc, "to_markdown_bytes", lambda *_, **__: lossy)
    file = converted(drawn_pdf(table_at(700, ROLES)), "a.pdf")
    assert "Robot -1.5" in file.markdown
    assert "plain lines" in file.warnings[0]


def test_pages_past_the_time_for_layout_come_as_lines_with_a_warning(monkeypatch):
    monkeypatch.setattr(pdf_reader, "_LAYOUT_SECONDS", -1)
    file = converted(drawn_pdf(table_at(700, ROLES)), "a.pdf")
    assert "Guest yes" in file.markdown
    assert "no time" in file.warnings[-1]


def test_raised_and_lowered_digits_are_marked():
    raised = text_at(40, 700, "Cap 10"), text_at(73, 704, "12", 6), text_at(83, 700, "rows")
    lowered = text_at(40, 650, "CO"), text_at(55, 648, "2", 6)
    html = "Cap 10<sup>12</sup> rows<br>CO<sub>2</sub>"
    assert page_of(*raised, *lowered) == to_markdown(html, "")


def test_text_with_a_line_through_it_is_struck():
    drawn = "40 703 m 57 703 l S ", text_at(40, 700, "500"), text_at(62, 700, "750 is the price")
    assert page_of(*drawn) == "~~500~~ 750 is the price"


def test_links_comments_fields_and_pictures_leave_notes():
    annotations = (
        "<</Subtype/Link/Rect[39 698 60 710]/A<</S/URI/URI(https://example.com)>>>>"
        "<</Subtype/StrikeOut/Rect[39 678 70 690]/Contents(Too old)>>"
        "<</Subtype/Widget/FT/Tx/Rect[0 0 9 9]/T(Name)/V(Ann)>>"
    )
    picture = "q 300 0 0 300 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID a EI Q "
    page = page_of(
        text_at(40, 700, "Site"), text_at(40, 680, "2019"), picture, annotations=annotations
    )
    assert page.split("\n\n")[1:] == [
        "[Link: Site → https://example.com]",
        "[Struck out above: 2019]",
        "[Comment: Too old]",
        "[Form field Name: Ann]",
        "[Pictures on this page are not read]",
    ]

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from search_service.convert.markdown import to_markdown
from tests.support.files import converted, markdown_of
from tests.support.pdf import drawn_pdf, pdf, table_at, text_at

PLACES = st.tuples(st.integers(0, 6), st.integers(0, 9))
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


GRID = "| Role | Read | Write |\n| --- | --- | --- |\n| Guest | yes |  |\n| Robot |  | -1.5 |"


def test_a_table_drawn_sideways_or_column_by_column_reads_the_same():
    assert page_of("0 1 -1 0 800 0 cm ", table_at(700, ROLES[:3])) == GRID
    assert page_of("0 -1 1 0 -200 700 cm ", table_at(700, ROLES[:3])) == GRID
    columns = (
        text_at(40 + 120 * across, 700 - 16 * down, row[across])
        for across in range(3)
        for down, row in enumerate(ROLES[:3])
    )
    assert page_of(*columns) == GRID


def test_wrapped_cells_stay_in_their_rows_and_numbers_under_their_title():
    drawn = [
        (40, 700, "Item"), (160, 700, "Sum"), (280, 700, "Why"),
        (40, 680, "Office"), (40, 668, "rent"), (220, 680, "5"), (280, 680, "Due on the"),
        (280, 668, "first"),
        (40, 648, "Tax"), (280, 648, "None"),
    ]  # fmt: skip
    assert page_of(*(text_at(*one) for one in drawn)) == (
        "| Item | Sum | Why |\n| --- | --- | --- |\n| Office rent | 5 | Due on the first |\n"
        "| Tax |  | None |"
    )


def test_lists_and_prose_in_two_columns_are_not_tables():
    listing = table_at(700, [["1.", "Stop"], ["2.", "Wait"], ["3.", "Start"]])
    line = "a line of prose in one column"
    prose = (text_at(x, 600 - 12 * n, line) for x in (40, 300) for n in range(8))
    assert "|" not in page_of(listing, *prose)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.dictionaries(PLACES, st.integers(1, 4), min_size=1, max_size=25))
def test_no_layout_drops_or_repeats_a_word(places):
    words = [f"w{chr(97 + at)}z" for at in range(len(places))]
    drawn = (
        text_at(40 + 45 * across, 700 - 9 * down, word, 4 + 3 * size)
        for word, ((across, down), size) in zip(words, places.items(), strict=True)
    )
    assert sorted(re.findall("w.z", page_of(*drawn))) == words


def test_raised_and_lowered_digits_are_marked():
    raised = text_at(40, 700, "Cap 10"), text_at(73, 704, "12", 6), text_at(83, 700, "rows")
    lowered = text_at(40, 650, "CO"), text_at(55, 648, "2", 6)
    html = "Cap 10<sup>12</sup> rows<br>CO<sub>2</sub>"
    assert page_of(*raised, *lowered) == to_markdown(html, "")


def test_text_with_a_line_through_it_is_struck():
    drawn = "40 703 m 57 703 l S ", text_at(40, 700, "500"), text_at(62, 700, "750 is the price")
    assert page_of(*drawn) == "~~500~~ 750 is the price"


def test_an_underline_is_no_strike_but_a_reviewer_s_mark_is():
    mark = "<</Subtype/StrikeOut/Rect[39 678 63 689]/QuadPoints[39 689 63 689 39 678 63 678]>>"
    drawn = "40 699 m 57 699 l S ", text_at(40, 700, "500"), text_at(40, 680, "2019 2020")
    assert page_of(*drawn, annotations=mark) == "500  \n~~2019~~ 2020"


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

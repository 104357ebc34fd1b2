import re

import pypdfium2
from hypothesis import given, settings
from hypothesis import strategies as st

from search_service.convert.markdown import to_markdown
from tests.support.files import converted, markdown_of, saved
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


def lines_at(xs, ys):
    across = (f"{xs[0]} {y} m {xs[-1]} {y} l " for y in ys)
    return "".join([*across, *(f"{x} {ys[0]} m {x} {ys[-1]} l " for x in xs), "S "])


# Titles in the middle of their columns, text at the left and numbers at the right.
UNEVEN = "".join(
    text_at(*one)
    for one in [
        (90, 700, "Item"), (210, 700, "Sum"), (330, 700, "Why"),
        (40, 680, "Office"), (40, 668, "rent"), (260, 680, "5"), (280, 680, "Due"),
        (40, 648, "Tax"), (280, 648, "None"),
    ]
)  # fmt: skip


def test_a_table_s_lines_say_which_cell_a_word_is_in():
    drawn = lines_at([35, 155, 275, 395], [715, 695, 662, 640]), UNEVEN, text_at(40, 620, "End")
    table = (
        "| Item | Sum | Why |\n| --- | --- | --- |\n| Office rent | 5 | Due |\n| Tax |  | None |"
    )
    assert page_of(*drawn) == page_of("0 1 -1 0 800 0 cm ", *drawn) == f"{table}\n\nEnd"


def test_a_cell_without_a_line_below_is_merged():
    lines = lines_at([35, 155, 275], [712, 696, 664]), "155 680 m 275 680 l S "
    rows = table_at(700, [["Team", "Who"], ["Core", "Ann"], ["", "Bo"]])
    assert page_of(*lines, rows).endswith("| Core | Ann |\n| Core | Bo |")


def test_without_lines_values_that_are_not_under_their_titles_keep_their_places():
    fence, titles, office, rent, tax, _ = page_of(UNEVEN).splitlines()
    assert (fence, rent) == ("```", "rent")
    assert titles.index("Sum") < office.index("5") < office.index("Due") == tax.index("None")


def test_a_frame_round_the_page_and_joined_boxes_are_not_tables():
    frame = lines_at([20, 300, 580], [780, 60, 20]), text_at(40, 700, "Text")
    stamp = text_at(40, 40, "Sheet"), text_at(320, 40, "1")
    assert "|" not in page_of(*frame, *stamp)
    boxes = "30 690 60 25 re 130 590 60 25 re 60 690 m 60 600 l 130 600 l S "
    assert "|" not in page_of(boxes, text_at(40, 700, "Web"), text_at(140, 600, "Base"))


def test_lists_and_prose_in_two_columns_are_not_tables():
    listing = (text_at(40, 700 - 16 * n, f"{n}.") + text_at(70, 700 - 16 * n, "Go") for n in (1, 2))
    line = "a line of prose in one column"
    prose = (text_at(x, 600 - 12 * n, line) for x in (40, 300) for n in range(8))
    assert page_of(*listing, *prose).split("  \n") == ["1\\. Go", "2\\. Go", *[line] * 16]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.dictionaries(PLACES, st.integers(1, 4), min_size=1, max_size=25), st.booleans())
def test_no_layout_drops_or_repeats_a_word(places, is_ruled):
    words = [f"w{chr(97 + at)}z" for at in range(len(places))]
    drawn = (
        text_at(40 + 45 * across, 700 - 9 * down, word, 4 + 3 * size)
        for word, ((across, down), size) in zip(words, places.items(), strict=True)
    )
    lines = lines_at([35, 125, 215, 260], [715, 688, 661, 634]) if is_ruled else ""
    assert sorted(re.findall("w.z", page_of(lines, *drawn))) == words


def test_raised_and_lowered_digits_are_marked():
    raised = text_at(40, 700, "Cap 10"), text_at(73, 704, "12", 6), text_at(83, 700, "rows")
    lowered = text_at(40, 650, "CO"), text_at(55, 648, "2", 6)
    html = "Cap 10<sup>12</sup> rows<br>CO<sub>2</sub>"
    assert page_of(*raised, *lowered) == to_markdown(html, "")


def test_text_with_a_line_through_it_is_struck():
    drawn = "40 703 m 57 703 l S ", text_at(40, 700, "500"), text_at(62, 700, "750 is the price")
    assert page_of(*drawn) == page_of("0 1 -1 0 800 0 cm ", *drawn) == "~~500~~ 750 is the price"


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


def test_a_page_reads_the_same_turned_or_imported_into_another():
    picture = "q 300 0 0 300 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID a EI Q "
    data = drawn_pdf(lines_at([35, 155, 275, 395], [715, 695, 662, 640]) + UNEVEN + picture)
    expected = markdown_of(data, "a.pdf")
    with pypdfium2.PdfDocument(data) as source, pypdfium2.PdfDocument.new() as holder:
        group = source.page_as_xobject(0, holder).as_pageobject()
        group.transform(pypdfium2.PdfMatrix().scale(0.9, 0.9).translate(30, 40))
        page = holder.new_page(600, 800)
        page.insert_obj(group)
        page.gen_content()
        assert markdown_of(saved(holder), "a.pdf") == expected
        for degrees in (90, 180, 270):
            source[0].set_rotation(degrees)
            assert markdown_of(saved(source), "a.pdf") == expected


def test_a_table_in_the_first_of_a_page_s_columns_is_found():
    line = "a line of prose that fills one of two columns"
    left, right = ([text_at(x, 780 - 12 * n, line) for n in range(20)] for x in (40, 350))
    assert GRID in page_of(*left, table_at(520, ROLES[:3]), *right)

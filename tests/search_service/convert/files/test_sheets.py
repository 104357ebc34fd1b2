from datetime import date
from io import BytesIO
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from search_service.convert.files import grid, number_formats
from search_service.convert.markdown import to_markdown
from search_service.errors import TooLarge
from tests.support.files import converted, markdown_of, png, workbook


def rows_of(fill, **options):
    """The cells of the table's rows, with the header."""
    lines = markdown_of(workbook(fill, **options), "a.xlsx").splitlines()
    return [line[2:-2].split(" | ") for line in lines if line[:1] == "|" and "---" not in line]


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (1.08, "0%", "108%"),
        (1234.5, '#,##0.00 "₽"', "1,234.50 ₽"),
        (-5, "0;(0)", "(5)"),
        (-5, "0;[Red]0", "-5"),
        (-5, '0 "₽";[Red]0 "₽"', "-5 ₽"),
        (-5, "0 [$₽-419];[RED]0 [$₽-419]", "-5 ₽"),
        (-5, "0;[Red]-0", "-5"),
        (-5, "0_);[Red](0)", "(5)"),
        (1234567890, r"000\-000\-000\ 00", "012-345-678 90"),
        (1234567, '0.0,,"M"', "1.2M"),
        (0.75, "# ?/?", "3/4"),
        (1.5, "[h]:mm", "36:00:00"),
        (date(2026, 3, 2), "dd.mm.yy", "2026-03-02"),
        (0.1 + 0.2, "General", "0.3"),
        (12345678901, "General", "12345678901"),
        (False, "General", "FALSE"),
        ("007", "@", "007"),
    ],
)
def test_a_value_is_shown_in_its_format(value, code, shown):
    assert rows_of(lambda b, s: s.write("C5", value, b.add_format({"num_format": code}))) == [
        [shown]
    ]


def test_dates_count_from_1904_where_the_workbook_says_so():
    def fill(book, sheet):
        sheet.write("A1", date(2026, 3, 2), book.add_format({"num_format": "d.m.y"}))

    assert rows_of(fill, date_1904=True) == [["2026-03-02"]]


def test_numbers_stay_in_their_cells_when_some_formats_show_nothing(monkeypatch):
    monkeypatch.setattr(number_formats, "_AT_ONCE", 3)

    def fill(book, sheet):
        formats = [book.add_format({"num_format": code}) for code in (";;;", "0.0")]
        for row in range(20):
            sheet.write(row, 0, row)
            sheet.write(row, 1, row, formats[row % 2])

    assert rows_of(fill)[1:] == [[str(n), f"{n}.0" if n % 2 else ""] for n in range(2, 20)]


@pytest.mark.parametrize("inline_strings", [False, True])
def test_fonts_have_the_notation_of_a_page(inline_strings):
    def fill(book, sheet):
        struck, raised = book.add_format({"font_strikeout": 1}), book.add_format({"font_script": 1})
        sheet.write("A1", 500, struck)
        sheet.write_rich_string("B1", struck, "500", "750")
        sheet.write_rich_string("C1", "10", raised, "6")
        sheet.write("D1", "ü", book.add_format({"font_name": "Wingdings"}))
        sheet.write("E1", "a|b\r\n__c__")

    cells = ["<s>500</s>", "<s>500</s>750", "10<sup>6</sup>", "✓"]
    last = "a\\|b<br>" + to_markdown("__c__", "")
    assert rows_of(fill, constant_memory=inline_strings) == [
        [*(to_markdown(cell, "") for cell in cells), last]
    ]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.text("ab |\\`*<&#\n", max_size=8), min_size=1, max_size=6))
def test_no_text_breaks_out_of_its_cell(texts):
    def fill(_, sheet):
        sheet.write_row("A1", ["Text", "End"])
        for row, text in enumerate(texts, 1):
            sheet.write_row(row, 0, [text, "end"])

    html = MarkdownIt().enable("table").render(markdown_of(workbook(fill), "a.xlsx"))
    assert html.count("<td>end</td>\n</tr>") == len(texts)


def test_titles_go_above_the_column_names_and_merged_cells_are_spelled_out():
    def fill(book, sheet):
        sheet.merge_range("B2:E2", "Rota", book.add_format())
        sheet.write_row("B4", ["Team", None, "May", "June"])
        sheet.merge_range("B5:B6", "Ops", book.add_format())
        sheet.merge_range("D5:E5", "Ann", book.add_format())
        sheet.write_row("D6", ["Bo", "Cy"])
        sheet.write_blank("XFD1048575", None, book.add_format({"bold": True}))
        book.add_worksheet("Blank")

    assert markdown_of(workbook(fill), "a.xlsx") == (
        "# Sheet: A\n\nRota\n\n| Team | May | June |\n| --- | --- | --- |\n"
        "| Ops | Ann | [← merged] |\n| Ops | Bo | Cy |"
    )


def test_a_colour_is_noted_where_it_is_all_that_a_cell_says():
    def fill(book, sheet):
        red, stripe = (book.add_format({"bg_color": rgb}) for rgb in ("#FF0000", "#DDEEFF"))
        sheet.write_row("A1", ["Service", "State"])
        sheet.write("A2", "Mail")
        sheet.write_blank("B2", None, red)
        sheet.write_row("A3", ["Chat", None], stripe)

    assert rows_of(fill)[1:] == [["Mail", "[red cell]"], ["Chat", ""]]


def test_what_is_hidden_is_shown_and_named():
    def fill(book, sheet):
        sheet.write_column("A1", ["Seen", "Filtered"])
        sheet.set_row(1, options={"hidden": True})
        rates = book.add_worksheet("Rates")
        rates.write("A1", 7)
        rates.hide()

    file = converted(workbook(fill), "a.xlsx")
    assert file.markdown.endswith("| Filtered |\n\n# Sheet: Rates (hidden)\n\n| 7 |\n| --- |")
    assert file.warnings == ["Rows or columns that are hidden or filtered out are shown too (A)."]


def test_what_lies_over_the_cells_is_read_or_noted():
    def fill(book, sheet):
        sheet.write_url("A1", "https://example.com/a#b", string="Site")
        sheet.write_comment("B1", "Two\nlines")
        sheet.write_formula("C1", "=1/0", value="#DIV/0!")
        sheet.insert_textbox("A5", "Draft only")
        sheet.insert_image("A9", "a.png", {"image_data": BytesIO(png()), "description": "Logo"})
        chart = book.add_chart({"type": "pie"})
        chart.add_series({"values": "=A!$C$1:$C$1"})
        sheet.insert_chart("A12", chart)

    markdown = markdown_of(workbook(fill), "a.xlsx")
    assert "| [Site](https://example.com/a#b) | [Note: Two<br>lines] | #DIV/0! |" in markdown
    assert {"Draft only", "[Picture: Logo]"} < set(markdown.splitlines())
    assert "[A chart" in markdown


def test_cells_far_apart_cost_nothing():
    def fill(_, sheet):
        sheet.write_row("A1", [1, 2])
        sheet.write("XFD1048576", 3)

    assert rows_of(fill) == [["1", "2", ""], ["", "", "3"]]


def test_a_table_of_too_many_cells_is_refused(monkeypatch):
    monkeypatch.setattr(grid, "MAX_SHEET_CELLS", 8)
    with pytest.raises(TooLarge, match="over 8 cells"):
        rows_of(lambda _, sheet: [sheet.write(at, at, 1) for at in range(3)])


def test_the_old_format_says_what_it_loses():
    data = Path(__file__).with_name("cases").joinpath("xls.xls").read_bytes()
    assert "strike-through" in converted(data, "a.xls").warnings[0]


def test_a_formula_shows_its_result_but_not_a_script_s_stand_in_for_one():
    def fill(_, sheet):
        sheet.write_formula("A1", "=2+3")
        sheet.write_formula("B1", "=2+3", value=5)
        sheet.write_formula("C1", '=HYPERLINK("https://example.com","Site")', value="Site")
        sheet.write("D1", 0)

    assert rows_of(fill) == [["[Not calculated: `=2+3`]", "5", "[Site](https://example.com)", "0"]]


def test_a_printed_header_follows_the_table():
    def fill(_, sheet):
        sheet.write("A1", "Budget")
        sheet.set_header('&C&"Arial,Bold"&14Draft')
        sheet.set_footer("&RPage &P")

    assert markdown_of(workbook(fill), "a.xlsx").endswith("|\n\n[Printed on each page: Draft]")

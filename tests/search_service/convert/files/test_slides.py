from datetime import date
from io import BytesIO

import pptx
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_CHART_TYPE

from search_service.convert.markdown import to_markdown
from tests.support.files import markdown_of, png, saved

TITLE_AND_TEXT, COMPARISON, TITLE_ONLY, BLANK = 1, 4, 5, 6


def deck_of(*layouts):
    deck = pptx.Presentation()
    return deck, *(deck.slides.add_slide(deck.slide_layouts[layout]) for layout in layouts)


def test_each_slide_has_a_heading_its_shapes_in_reading_order_and_its_notes():
    deck, first, second, _, last = deck_of(TITLE_AND_TEXT, BLANK, BLANK, TITLE_ONLY)
    first.shapes.title.text = "План\vна год"
    frame = first.placeholders[1].text_frame
    frame.text = "Goal\nDetail"
    frame.paragraphs[1].level = 1
    first.notes_slide.notes_text_frame.text = "Say this"
    table = second.shapes.add_table(2, 1, 0, 500, 100, 100).table
    table.cell(0, 0).text, table.cell(1, 0).text = "Year", "2026"
    second.shapes.add_group_shape().shapes.add_textbox(0, 0, 100, 100).text = "Grouped"
    last.shapes.add_picture(BytesIO(png()), 0, 0)
    last.shapes.title.text = "Spare"
    last.element.set("show", "0")
    assert markdown_of(saved(deck), "a.pptx") == (
        "# Slide 1: План на год\n\n- Goal\n  - Detail\n\n> **Speaker notes**\n>\n> Say this\n\n"
        "# Slide 2\n\nGrouped\n\n| Year |\n| --- |\n| 2026 |\n\n# Slide 3\n\n"
        "# Slide 4 (hidden): Spare\n\n[Picture: image.png]"
    )


def test_a_slide_has_the_notation_of_a_page():
    deck, slide = deck_of(BLANK)
    paragraph = slide.shapes.add_textbox(0, 0, 9, 9).text_frame.paragraphs[0]
    runs = [
        ("5", {"strike": "sngStrike"}),
        ("10", {"baseline": "0"}),
        ("6", {"baseline": "30000"}),
        (" CO", {}),
        ("2", {"baseline": "-25000"}),
        ("ü", {}),
    ]
    for text, looks in runs:
        run = paragraph.add_run()
        run.text = text
        run.font._element.attrib.update(looks)
    run.font.name = "Wingdings"
    html = "<h1>Slide 1</h1><s>5</s>10<sup>6</sup> CO<sub>2</sub>✓"
    assert markdown_of(saved(deck), "a.pptx") == to_markdown(html, "")


def test_a_chart_gives_its_data_in_its_formats():
    deck, slide = deck_of(BLANK)
    shares, points = CategoryChartData(number_format="0.0%"), XyChartData()
    shares.categories = [date(2026, 3, 2), date(2026, 3, 3)]
    shares.add_series("Share", [None, 0.125])
    points.add_series("A").add_data_point(1, 20)
    points.add_series("B").add_data_point(3, 40)
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9, 9, shares)
    slide.shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, 0, 9, 9, 9, points)
    markdown = markdown_of(saved(deck), "a.pptx")
    assert "| 2026-03-02 |  |\n| 2026-03-03 | 12.5% |" in markdown
    assert "|  | A | B |\n| --- | --- | --- |\n| 1 | 20 |  |\n| 3 |  | 40 |" in markdown


def test_a_shape_that_is_a_link_gives_its_address():
    deck, slide = deck_of(BLANK)
    button = slide.shapes.add_textbox(0, 0, 9, 9)
    button.text, button.click_action.hyperlink.address = "Open", "https://example.com"
    assert markdown_of(saved(deck), "a.pptx").endswith("Open\n\n[Link: https://example.com]")


def test_shapes_that_are_nearly_level_are_read_from_the_left():
    deck, slide = deck_of(BLANK)
    cm = 360_000
    for x, y, text in ((9, 4.9, "50"), (1, 5, "10"), (9, 1, "Pro"), (1, 1.1, "Basic")):
        slide.shapes.add_textbox(x * cm, int(y * cm), cm, cm).text = text
    assert markdown_of(saved(deck), "a.pptx").split()[3:] == ["Basic", "Pro", "10", "50"]


def test_a_resized_placeholder_stays_under_its_title():
    deck, slide = deck_of(COMPARISON)
    words = ["Plan", "Pros", "fast", "Cons", "costly"]
    for placeholder, text in zip(slide.placeholders, words, strict=True):
        placeholder.text = text
    slide.placeholders[2].top = 2_000_000
    assert sorted(words, key=markdown_of(saved(deck), "a.pptx").index) == words


def test_a_cell_whose_colour_is_all_it_says_names_it():
    deck, slide = deck_of(BLANK)
    table = slide.shapes.add_table(1, 2, 0, 0, 100, 100).table
    table.cell(0, 0).text = "Billing"
    table.cell(0, 1).fill.solid()
    table.cell(0, 1).fill.fore_color.rgb = RGBColor(255, 0, 0)
    assert "| Billing | [red cell] |" in markdown_of(saved(deck), "a.pptx")

import random
from datetime import date
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import docx
import pptx
import pytest
import xlsxwriter
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from search_service.convert import attachments
from search_service.convert.attachments import attachment_markdown, check_supported
from search_service.convert.formats import MAX_TEXT_CHARS
from search_service.errors import TooLarge, Unreadable
from tests.support.pdf import pdf


def read(data, filename):
    return attachment_markdown(data, filename, "application/octet-stream")


def saved(document):
    buffer = BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def workbook(**sheets):
    buffer = BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "dd.mm.yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.write_blank("XFD1048575", None, book.add_format({"bold": True}))
            for address, values in rows.items():
                sheet.write_row(address, values)
    return buffer.getvalue()


def word_document():
    document = docx.Document()
    document.add_heading("Регламент", 1)
    document.add_paragraph("# not a heading")
    document.add_paragraph("One", "List Number")
    document.add_paragraph("Two", "List Number")
    table = document.add_table(3, 2)
    for cell, text in zip(table._cells, ["Host", "Port", "db", "1", "", "2"], strict=True):
        cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    last = document.add_paragraph("Point", "List Bullet")
    last._p.addnext(
        parse_xml(
            f"<w:sdt {nsdecls('w')}><w:sdtContent><w:p><w:ins><w:r><w:t>Inserted</w:t></w:r>"
            "</w:ins><w:del><w:r><w:delText>Gone</w:delText></w:r></w:del></w:p>"
            "</w:sdtContent></w:sdt>"
        )
    )
    document.sections[0].footer.paragraphs[0].text = "Internal"
    return saved(document)


def presentation():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = "План"
    frame = slide.placeholders[1].text_frame
    frame.text = "Goal\nDetail"
    frame.paragraphs[1].level = 1
    slide.notes_slide.notes_text_frame.text = "Say this"
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    table = shapes.add_table(2, 1, 0, 500, 100, 100).table
    table.cell(0, 0).text, table.cell(1, 0).text = "Year", "2026"
    shapes.add_group_shape().shapes.add_textbox(0, 0, 100, 100).text = "Grouped"
    return saved(deck)


def test_pdf_has_a_heading_for_each_page():
    assert read(pdf("# First\nread-\nonly", ""), "a.PDF") == (
        "# Page 1\n\n\\# First  \nread-only\n\n# Page 2\n\n[No text on this page: a scan, or blank]"
    )


def test_docx_keeps_document_order():
    assert read(word_document(), "a.docx") == (
        "# Регламент\n\n\\# not a heading\n\n1. One\n2. Two\n\n"
        "| Host | Port |\n| --- | --- |\n| db | 1 |\n| ↑ | 2 |\n\n- Point\n\nInserted\n\n"
        "# Headers and footers\n\nInternal"
    )


def test_xlsx_shows_values_without_empty_rows_and_columns():
    rows = {"B2": ["Item", None, "Sum", "Due"], "B9": ["a|b\nc", None, 0.1 + 0.2, date(2026, 3, 2)]}
    assert read(workbook(Смета=rows, Blank={}, More={"A1": [0, True, 12345678901]}), "a.xlsx") == (
        "# Sheet: Смета\n\n| Item | Sum | Due |\n| --- | --- | --- |\n"
        "| a\\|b<br>c | 0.3 | 2026-03-02 |\n\n"
        "# Sheet: More\n\n| 0 | TRUE | 12345678901 |\n| --- | --- | --- |"
    )


def test_pptx_has_slides_tables_and_notes():
    assert read(presentation(), "a.pptx") == (
        "# Slide 1: План\n\n- Goal\n  - Detail\n\n> **Speaker notes**\n>\n> Say this\n\n"
        "# Slide 2\n\nGrouped\n\n| Year |\n| --- |\n| 2026 |"
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
@pytest.mark.parametrize(
    "text",
    [
        "# Настройка сервера\n  порт: 80, ещё № 5",
        "Да",
        "имя;сумма\nИванов;12,5",
        "2026-03-02 INFO started\n" * 400 + "2026-03-02 ERROR Ошибка\n" + "INFO ok\n" * 400 + ".",
    ],
    ids=["prose", "short", "csv", "log"],
)
def test_text_is_decoded_and_fenced(text, encoding):
    assert read(text.replace("\n", "\r\n").encode(encoding), "a.txt") == f"```\n{text}\n```"


def test_markdown_stays_markdown_and_a_fence_in_text_stays_text():
    assert read(b"# Title\n", "a.md") == "# Title"
    assert attachment_markdown(b"```", "NOTES", "text/plain; charset=utf-8") == "````\n```\n````"


LOCK = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'1' * 64}>/U<{'2' * 64}>>>"
LOCKED_OFFICE = b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")
REFUSALS = {
    "scan.pdf": (pdf("", ""), "probably a scan"),
    "locked.pdf": (pdf("Secret", trailer=LOCK), "locked with a password"),
    "locked.xlsx": (LOCKED_OFFICE, "locked with a password"),
    "broken.pdf": (b"<html>", "is damaged"),
    "broken.docx": (b"PK\x03\x04", "is damaged"),
    "renamed.pptx": (workbook(A={}), "not really a PPTX"),
    "blank.docx": (saved(docx.Document()), "holds no text"),
    "empty.txt": (b"", "empty file"),
    "binary.log": (bytes(range(256)) + bytes(99), "is not text"),
    "photo.png": (b"\x89PNG", "unsupported type"),
}


@pytest.mark.parametrize("filename", REFUSALS)
def test_each_kind_of_unreadable_file_has_its_message(filename):
    data, message = REFUSALS[filename]
    with pytest.raises(Unreadable, match=message):
        read(data, filename)


def test_a_type_can_be_refused_before_download():
    check_supported("report", "application/pdf")
    with pytest.raises(Unreadable, match=r'"old.doc" \(application/msword\)'):
        check_supported("old.doc", "application/msword")


def test_a_zip_bomb_is_refused(monkeypatch):
    monkeypatch.setattr(attachments, "MAX_UNPACKED_BYTES", 2**20)
    buffer = BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as package:
        package.writestr("word/document.xml", bytes(2**21))
    with pytest.raises(TooLarge, match="unpacks to over 1 MiB"):
        read(buffer.getvalue(), "a.docx")


def test_a_huge_sparse_sheet_is_refused():
    with pytest.raises(TooLarge, match="sheet spans"):
        read(workbook(A={"A1": [1], "Z1048576": [2]}), "a.xlsx")


def test_too_much_text_is_refused():
    with pytest.raises(TooLarge, match="characters of text"):
        read(b"a " * (MAX_TEXT_CHARS // 2 + 1), "a.log")


@pytest.mark.parametrize(
    ("filename", "data"),
    [("a.docx", word_document()), ("a.pptx", presentation()), ("a.xlsx", workbook(A={"A1": [1]}))],
    ids=["docx", "pptx", "xlsx"],
)
def test_a_truncated_file_is_reported_as_damaged(filename, data):
    for size in random.Random(1).sample(range(1, len(data)), 5):
        with pytest.raises(Unreadable, match="is damaged"):
            read(data[:size], filename)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
def test_text_that_looks_like_no_language_keeps_its_encoding(encoding):
    text = " ".join(f"код{number}x{number}" for number in range(2000))
    assert attachment_markdown(text.encode(encoding), "codes.md", "") == text

"""Attachments made for one test, and what they convert to."""

from io import BytesIO

import xlsxwriter
from PIL import Image

from search_service.convert.files.dispatch import convert_file


def converted(data, filename, encoding=""):
    data = data.encode() if isinstance(data, str) else data
    return convert_file(data, filename, "application/octet-stream", encoding)


def markdown_of(data, filename):
    return converted(data, filename).markdown


def saved(document, *format, **options):
    """The bytes of a Word document, a presentation or a picture."""
    buffer = BytesIO()
    document.save(buffer, *format, **options)
    return buffer.getvalue()


def png():
    return saved(Image.new("RGB", (8, 8), "red"), "png")


def workbook(fill, **options):
    """`fill` gets the workbook and its first sheet."""
    buffer = BytesIO()
    with xlsxwriter.Workbook(buffer, options) as book:
        fill(book, book.add_worksheet("A"))
    return buffer.getvalue()

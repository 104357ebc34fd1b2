"""Which files are read, and how the others are refused."""

import json
import random
import socket
from pathlib import Path

import docx
import pptx
import pytest

from search_service.convert.files import package
from search_service.convert.files.dispatch import convert_file
from search_service.convert.files.kinds import Kind, kind_of
from search_service.convert.files.package import zipped
from search_service.convert.files.result import MAX_TEXT_CHARS
from search_service.errors import TooLarge, Unreadable
from tests.support.files import converted, markdown_of, png, saved
from tests.support.pdf import pdf

CASES = Path(__file__).with_name("cases")
EXPECTED = json.loads((CASES / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_file_says_what_its_program_shows(name):
    markdown = markdown_of((CASES / name).read_bytes(), name)
    assert [text for text in EXPECTED[name]["must_contain"] if text not in markdown] == []
    assert [text for text in EXPECTED[name]["must_not_contain"] if text in markdown] == []


LOCK = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'1' * 64}>/U<{'2' * 64}>>>"
LOCKED_OFFICE = b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")
LOCKED_ODT = {
    "mimetype": b"application/vnd.oasis.opendocument.text",
    "META-INF/manifest.xml": b"<manifest><file-entry><encryption-data/></file-entry></manifest>",
    "content.xml": b"\x93\x01",
}
REFUSALS = {
    "scan.pdf": (pdf("", ""), "probably a scan"),
    "locked.pdf": (pdf("Secret", trailer=LOCK), "locked with a password"),
    "locked.xlsx": (LOCKED_OFFICE, "locked with a password"),
    "locked.odt": (zipped(LOCKED_ODT), "locked with a password"),
    "broken.pdf": (b"<html>", "is damaged"),
    "broken.docx": (b"PK\x03\x04", "is damaged"),
    "broken.png": (png()[:45], "is damaged"),
    "broken.drawio": (b"<mxfile><diagram>AAAA</diagram></mxfile>", "is damaged"),
    "blank.docx": (saved(docx.Document()), "holds no text"),
    "blank.pptx": (saved(pptx.Presentation()), "holds no text"),
    "blank.csv": (b"\r\n \r\n", "holds no text"),
    "icon.svg": (b"<svg><path/></svg>", "holds no text"),
    "empty.txt": (b"", "empty file"),
    "binary.log": (bytes(range(256)) + bytes(99), "is not text"),
    "backup.zip": (b"PK", "unsupported type"),
    "backup": (b"\x1f\x8b\0", "unsupported type"),
}


@pytest.mark.parametrize("filename", REFUSALS)
def test_each_kind_of_unreadable_file_has_its_message(filename):
    data, message = REFUSALS[filename]
    with pytest.raises(Unreadable, match=message):
        converted(data, filename)


@pytest.mark.parametrize(
    ("filename", "media_type", "kind"),
    [
        ("report", "application/pdf", Kind.DOCUMENT),
        ("Prices.CSV", "application/vnd.ms-excel", Kind.CSV),
        ("NOTES", "Text/Plain; charset=utf-8", Kind.TEXT),
        ("Node.js", "application/vnd.jgraph.mxfile", Kind.DIAGRAM),
        ("Flow", "application/gliffy+json", Kind.DIAGRAM),
        ("Flow.drawio.png", "image/png", Kind.PICTURE),
        ("Network v1.2", "application/octet-stream", Kind.UNNAMED),
    ],
)
def test_the_kind_is_known_before_the_download(filename, media_type, kind):
    assert kind_of(filename, media_type) is kind


@pytest.mark.parametrize("filename", ["a.7z", "a.mp4", "a.heic", "a.exe"])
def test_other_types_are_refused_before_the_download(filename):
    with pytest.raises(Unreadable, match=f'"{filename}" .* unsupported type'):
        kind_of(filename, "application/octet-stream")


def test_content_counts_for_more_than_the_name():
    assert "12.5%" in markdown_of((CASES / "xlsx-percent.xlsx").read_bytes(), "renamed.pptx")
    assert markdown_of(pdf("Words"), "no extension") == "# Page 1\n\nWords"
    assert converted(png(), "no extension").image
    assert "| Key |" in markdown_of("<table><tr><th>Key<tr><td>A-1</table>", "Jira export.xls")
    export = "MIME-Version: 1.0\nContent-Type: text/html; charset=UTF-8\n\n<h1>Отпуск</h1>"
    assert markdown_of(export, "Page export.doc") == "# Отпуск"


def test_a_scan_is_never_sent_to_a_hosted_service(monkeypatch):
    connections = []
    monkeypatch.setattr(socket, "socket", lambda *arguments: connections.append(arguments))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *arguments: connections.append(arguments))
    assert convert_file(pdf("1", ""), "a.pdf", "").warnings
    assert connections == []


def test_a_zip_bomb_is_refused(monkeypatch):
    monkeypatch.setattr(package, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(TooLarge, match="unpacks to over 1 MiB"):
        converted(package.zipped({"word/document.xml": bytes(2**21)}), "a.docx")


def test_too_much_text_is_refused():
    with pytest.raises(TooLarge, match="characters of text"):
        converted(b"a " * (MAX_TEXT_CHARS // 2 + 1), "a.log")


@pytest.mark.parametrize("name", ["docx-strike.docx", "pptx-link.pptx", "xlsx-note.xlsx"])
def test_a_truncated_file_is_reported_as_damaged(name):
    data = (CASES / name).read_bytes()
    for size in random.Random(1).sample(range(1, len(data)), 5):
        with pytest.raises(Unreadable, match="is damaged"):
            converted(data[:size], name)

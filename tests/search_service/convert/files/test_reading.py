"""Attachments through gRPC and the workers, against the demo Confluence."""

from io import BytesIO

import pytest
from PIL import Image

from confluence_search.v1 import search_service_pb2 as pb
from tests.support.files import saved, workbook
from tests.support.pdf import pdf
from tests.support.service import failure_of
from tests.support.wikis import FLAVOURS, attachment, page, serving, walk

PEOPLE = [["Name", "Room"], *([f"Person{number}", number] for number in range(3000))]


def sheets(book, first):
    for at, row in enumerate(PEOPLE):
        first.write_row(at, 0, row)
    book.add_worksheet("Rates").write("A1", 1.08, book.add_format({"num_format": "0%"}))


FILES = {
    "log.txt": ("Сервер перезапущен\n" * 300).encode("koi8-r"),
    "people.csv": "".join(f"{name};{room}\r\n" for name, room in PEOPLE).encode(),
    "people.xlsx": workbook(sheets),
    "scan.pdf": pdf("First", "", "Third"),
    "wide.bmp": saved(Image.new("RGB", (4000, 10)), "bmp"),
    "backup.zip": b"PK",
}
IDS = {name: str(number) for number, name in enumerate(FILES, 10)}


def request(name, **fields):
    return pb.ReadContentRequest(content_id=IDS[name], **fields)


def served(flavour):
    files = (attachment(IDS[name], name, data, media_type="") for name, data in FILES.items())
    return serving(flavour, page(2), *files)


async def test_the_encoding_is_named_and_can_be_overridden():
    async with served("datacenter") as (_, service):
        guessed = await service.ReadContent(request("log.txt"))
        assert (guessed.encoding, "Сервер перезапущен" in guessed.markdown) == ("koi8-r", True)
        portions = await walk(
            service.ReadContent, request("log.txt", encoding="cp1251", max_chars=2000)
        )
        assert len(portions) > 1
        assert all("уЕТЧЕТ" in portion.markdown for portion in portions)
        reason, _ = await failure_of(service.ReadContent(request("log.txt", encoding="klingon")))
        assert reason == "INVALID_ARGUMENT"


async def test_sections_and_queries_work_in_files():
    async with served("datacenter") as (_, service):
        rates = await service.ReadContent(request("people.xlsx", section="Sheet: Rates"))
        assert rates.markdown == "# Sheet: Rates\n\n| 108% |\n| --- |"
        third = await service.ReadContent(request("scan.pdf", section="Page 3"))
        assert third.markdown == "# Page 3\n\nThird"
        assert any("Scans are not read" in warning for warning in third.warnings)
        for name, header in (("people.csv", "Name;Room"), ("people.xlsx", "| Name | Room |")):
            found = (await service.ReadContent(request(name, query="Person2500"))).markdown
            assert found.index(header) < found.index("Person2500")


@pytest.mark.parametrize("flavour", FLAVOURS)
async def test_a_picture_is_downloaded_once_and_an_archive_never(flavour):
    async with served(flavour) as (site, service):
        prefix = "att" if flavour == "cloud" else ""
        picture, archive = (
            pb.ReadContentRequest(content_id=prefix + IDS[n]) for n in ("wide.bmp", "backup.zip")
        )
        image = (await service.ReadContent(picture)).image
        assert Image.open(BytesIO(image.data)).size == (image.width, image.height) == (2000, 5)
        assert image.media_type == "image/png"
        site.requests.clear()
        assert (await service.ReadContent(picture)).image == image
        assert "unsupported type" in (await failure_of(service.ReadContent(archive)))[1]
        assert [entry for entry in site.requests if "download" in entry.path] == []

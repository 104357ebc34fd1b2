"""Values, hyphens, "ё" and scripts without spaces, from the query to Confluence and back."""

from contextlib import asynccontextmanager

import pytest

from confluence_search.v1 import search_service_pb2 as pb
from search_service.demo import DemoConfluence, Space, Wiki
from search_service.query.glossary import Glossary
from search_service.query.parse import parse
from search_service.query.verbatim import is_exact_value
from search_service.ranking.scoring import score_sections
from tests.support.service import service_for
from tests.support.wikis import FLAVOURS, page

on_every_site = pytest.mark.parametrize(
    ("flavour", "language"),
    [(f, language) for f in FLAVOURS for language in ("english", "russian")],
)


@asynccontextmanager
async def wiki_of(pages, flavour, language):
    """`pages` maps titles to paragraphs. The first gets the id 10."""
    contents = [
        page(number, title, f"<p>{text}</p>", parent=None)
        for number, (title, text) in enumerate(pages.items(), 10)
    ]
    wiki = Wiki([Space("DOC", "Documents")], contents)
    async with (
        DemoConfluence(wiki, flavour=flavour, language=language) as site,
        service_for(site) as service,
    ):
        yield service


async def first_titles(service, queries):
    titles = {}
    for query in queries:
        response = await service.SearchContent(pb.SearchContentRequest(query=query))
        titles[query] = response.results[0].title if response.results else None
    return titles


@on_every_site
async def test_the_only_page_with_a_value_comes_before_any_number_of_near_misses(flavour, language):
    filler = "Ask the help desk for the driver. " * 40
    pages = {
        "Printing": f"{filler}It stands in the basement and answers at 10.20.1.5. {filler}",
        "Changelog": f"{filler}In 2.4.1 the login screen no longer freezes.",
        "Tags": f"{filler}We shipped v7.3.2, which closes OPS‑412 and KB5034441.",
        "Build numbers": "Builds 2.4.1.7, 1.2.4.1 and 12.4.1 changed the release.",
    }
    for n in range(40):
        hosts = f"10.20.1.5{n}, 110.20.1.5, 10.20.5.1"
        pages[f"Server address in subnet 10.20.1.5{n}"] = f"Which server has each address: {hosts}."
        pages[f"Release 2.4.1{n}"] = (
            f"What changed in release 2.4.1{n}, 2.1.4, 7.3.2{n}, OPS-412{n}."
        )
    expected = {
        "10.20.1.5": "Printing",
        '"10.20.1.5"': "Printing",
        "Which server in the subnet has the address 10.20.1.5?": "Printing",
        "чей адрес «10.20.1.5»": "Printing",
        "timeout at server address host=10.20.1.5:8080": "Printing",
        "2.4.1": "Changelog",
        "what changed in release 2.4.1": "Changelog",
        "what changed in release v2.4.1": "Changelog",
        "what changed in release 7.3.2": "Tags",
        "which release changed ops-412": "Tags",
        "what changed in release KB5034441": "Tags",
    }
    async with wiki_of(pages, flavour, language) as service:
        assert await first_titles(service, expected) == expected
        response = await service.SearchContent(pb.SearchContentRequest(query="driver 10.20.1.5"))
        assert "10.20.1.5." in response.results[0].excerpt


@on_every_site
async def test_spelling_with_a_hyphen_or_yo_does_not_hide_a_page(flavour, language):
    pages = {
        "Reception": "The Wi-Fi key for a guest is at the desk.",
        "Duty": "The oncall engineer carries the pager.",
        "Parking": "The key for a guest is at the gate. An engineer parks there.",
        "Склад": "Список ёмкостей лежит у кладовщика.",
        "Бухгалтерия": "Сверяйтесь с отчетами за квартал.",
        "Letters": "A thank you letter template for customers.",
        "Letter template": "A letter template for a complaint.",
        "Thank you letter template": "For a candidate, after the interview.",
    }
    for n in range(40):
        pages[f"Guest key {n}"] = "An engineer hands each guest a key, this week."
    expected = {
        "wifi": "Reception",
        "where is the wifi key for a guest": "Reception",
        "on-call": "Duty",
        "who is the on-call engineer this week": "Duty",
        "емкости": "Склад",
        "ёмкость": "Склад",
        "отчёт": "Бухгалтерия",
        "thank you letter template": "Thank you letter template",
    }
    async with wiki_of(pages, flavour, language) as service:
        assert await first_titles(service, expected) == expected


@on_every_site
@pytest.mark.parametrize(
    ("title", "filler", "answer", "query"),
    [
        (
            "行政手册",
            "本页面介绍公司的日常行政事务和办公室管理规定。",
            "出差报销需要在十天内提交发票。",
            "报销",
        ),
        (
            "総務ガイド",
            "このページは会社の事務について説明します。",
            "経費は十日以内に精算します。",
            "経費の精算",
        ),
    ],
)
async def test_chinese_and_japanese_choose_the_excerpt_and_the_section(
    flavour, language, title, filler, answer, query
):
    text = f"{filler}</p><p>" * 40 + f"</p><h2>B</h2><p>{answer}"
    async with wiki_of({title: text}, flavour, language) as service:
        found = await service.SearchContent(pb.SearchContentRequest(query=f"{title} {query}"))
        assert answer in found.results[0].excerpt
        read = await service.ReadContent(pb.ReadContentRequest(content_id="10", query=query))
        assert answer in read.markdown
        assert filler not in read.markdown


@pytest.mark.parametrize(
    "text", ["10.20.1.5", "v2.4.1", "PROJ-123", "srv-db01", "0x80070005", "89c1552", "a@b.org"]
)
def test_what_names_one_thing_is_an_exact_value(text):
    assert is_exact_value(text)


@pytest.mark.parametrize(
    "text", ["2.5", "2024", "50000", "9:30", "2-х", "top-10", "defaced", "C++"]
)
def test_what_any_page_may_mention_is_not(text):
    assert not is_exact_value(text)


def test_a_short_number_wins_when_nothing_else_is_asked():
    sections = [("Release 2.4.1", "2.4.1 follows 2.4.0"), ("Support", "We keep 2.4 alive.")]
    near_miss, exact = score_sections(parse("2.4", Glossary()), sections)
    assert exact > near_miss

"""Reads that start from an anchor, or lead on to comments, and texts kept between portions."""

import pytest

from confluence_search.v1 import search_service_pb2 as pb
from search_service.convert.markdown import to_markdown
from search_service.demo import Fault
from search_service.reading.anchors import anchored_section
from search_service.reading.structure import parse
from search_service.reading.texts import Texts
from search_service.runtime.call import Call
from search_service.runtime.workers import Workers
from tests.support.service import failure_of
from tests.support.wikis import FLAVOURS, attachment, page, serving, walk

on_both = pytest.mark.parametrize("flavour", FLAVOURS)
GUIDE = (
    "<p>Intro</p><h2>Первый шаг</h2><p>One</p><h2>Notes</h2><p>Two</p><h2>Notes</h2><p>Three</p>"
    "<h2>Last</h2><p>Five</p>"
)


def read(service, reference="2", **fields):
    return service.ReadContent(pb.ReadContentRequest(content_id=reference, **fields))


def comment(text):
    return page(3, storage=f"<p>{text}</p>", parent="2", type="comment")


@on_both
async def test_an_anchor_opens_its_section(flavour):
    async with serving(flavour, page(2, "The guide", GUIDE)) as (site, service):
        link = f"{site.url}/pages/viewpage.action?pageId=2#"
        for anchor, expected in {
            "Theguide-Первыйшаг": "## Первый шаг\n\nOne",
            "%D0%9F%D0%B5%D1%80%D0%B2%D1%8B%D0%B9-%D1%88%D0%B0%D0%B3": "## Первый шаг\n\nOne",
            "Notes.1": "## Notes\n\nThree",
        }.items():
            assert (await read(service, link + anchor)).markdown.strip() == expected
        assert "Five" in (await read(service, link + "Notes", section="Last")).markdown
        unknown = await read(service, link + "Gone")
        assert unknown.markdown == (await read(service)).markdown
        assert 'anchor "Gone"' in unknown.warnings[0]


@on_both
async def test_a_hits_address_opens_its_own_section_among_similar_ones(flavour):
    headings = {
        "apple": "API Errors",
        "birch": "Errors",
        "cedar": "Errors",
        "daisy": "API",
        "elder": "100%25 sure",
        "fennel": "a:~:b",
        "garlic": "C#",
        "hazel": "C++",
    }
    text = "".join(
        f"<h2>{name}</h2><p>{word} {'and so on ' * 60}</p>" for word, name in headings.items()
    )
    async with serving(flavour, page(2, "API", text)) as (_, service):
        for word, name in headings.items():
            [hit] = (await service.SearchContent(pb.SearchContentRequest(query=word))).results
            assert (await read(service, hit.section_url)).markdown.startswith(
                f"## {name}\n\n{word}"
            )


async def test_no_match_says_that_the_language_matters():
    async with serving("cloud", page(2, storage="<p>Отпуск длится 28 дней.</p>")) as (_, service):
        assert "own language" in (await read(service, query="vacation")).warnings[0]


@pytest.mark.parametrize(
    ("anchor", "heading"),
    [("Theguide-before", 1), ("inside", 1), ("own", 2), ("top", None), ("absent", None)],
)
def test_an_anchor_macro_opens_the_section_that_it_marks(anchor, heading):
    mark = '<span class="confluence-anchor-link" id="Theguide-{}"> </span>'.format
    view = (
        f"<p>{mark('top')}Intro</p><h2>First</h2><p>One</p><p>{mark('before')}</p><h2>Costs</h2>"
        f"<p>{mark('inside')}Two</p><h2>{mark('own')}Last</h2>"
    )
    found = anchored_section(parse(to_markdown(view, "")), anchor, "The guide", view, False)
    assert (found and found.heading) == heading


@on_both
async def test_a_page_says_that_it_has_comments_and_section_returns_them(flavour):
    contents = page(2, storage="<p>Body</p>"), comment("Remark " * 600)
    async with serving(flavour, *contents) as (site, service):
        assert (await read(service)).has_comments
        assert not (await read(service, "1")).has_comments
        request = pb.ReadContentRequest(content_id="2", section="comments", max_chars=2000)
        text = " ".join(reply.markdown for reply in await walk(service.ReadContent, request))
        assert (text.count("Remark"), "Body" in text) == (600, False)
        assert "There are none" in (await read(service, "1", section="Comments")).markdown
        linked = await read(service, f"{site.url}/pages/viewpage.action?pageId=2#comment-3")
        assert linked.type == "comment"


@on_both
async def test_a_pages_own_comments_heading_hides_nothing(flavour):
    own = page(2, storage="<h2>COMMENTS</h2><p>Own</p><h2>Other</h2><p>Rest</p>")
    async with serving(flavour, own) as (site, service):
        assert (await read(service, section="Comments")).markdown == "## COMMENTS\n\nOwn"
        site.put(comment("Remark"))
        both = (await read(service, section="Comments")).markdown
        assert ("Own" in both, "Remark" in both, "Rest" in both) == (True, True, False)
        site.behaviour.faults += [
            Fault("firewall", "child/comment"),
            Fault("firewall", "-comments"),
        ]
        partial = await read(service, section="Comments")
        assert partial.markdown == "## COMMENTS\n\nOwn"
        assert partial.warnings[0].startswith("Comments could not be read.")


async def test_what_has_no_text_says_what_it_is():
    async with serving("cloud", page(2), page(3, type="database")) as (site, service):
        assert "This page is empty" in (await read(service)).warnings[0]
        for reference, kind in (
            (f"{site.url}/spaces/DOC/whiteboard/7", "whiteboard"),
            ("3", "database"),
        ):
            reason, message = await failure_of(read(service, reference))
            assert (reason, message.split(":")[0]) == ("UNREADABLE", f"This {kind} cannot be read")


async def test_the_cursor_remembers_the_encoding():
    file = attachment(3, "log.txt", ("Größe\n" * 900).encode("cp1252"))
    async with serving("datacenter", page(2), file) as (_, service):
        first = await read(service, "3", encoding="koi8-r", max_chars=2000)
        second = await read(service, "3", cursor=first.next_cursor)
    assert first.encoding.lower() == second.encoding.lower() == "koi8-r"
    assert "Größe".encode("cp1252").decode("koi8-r") in second.markdown


async def test_a_dear_text_is_made_once_while_its_source_is_the_same():
    sources = ["a" * 1_000_000, "b" * 1_000_000]
    async with Workers() as workers:
        texts = Texts(workers, max_bytes=2_500_000)
        first = await texts.made(Call(), str.upper, sources[0])
        assert await texts.made(Call(), str.upper, "a" * len(sources[0])) is first
        assert (await texts.made(Call(), str.upper, sources[1])).text == sources[1].upper()
        assert await texts.made(Call(), str.upper, sources[0]) is not first


@on_both
async def test_a_later_portion_of_a_large_page_is_fetched_but_not_converted(flavour, monkeypatch):
    large = "<p>Some words here.</p>" * 3000
    async with serving(flavour, page(2, storage=large)) as (site, service):
        cursor = (await read(service)).next_cursor
        with monkeypatch.context() as patched:
            patched.delattr("search_service.reading.source.readable_html")
            assert (await read(service, cursor=cursor)).markdown.startswith("Some words")
        site.put(page(2, storage=f"<p>New</p>{large}", version=2))
        assert (await failure_of(read(service, cursor=cursor)))[0] == "CONTENT_CHANGED"

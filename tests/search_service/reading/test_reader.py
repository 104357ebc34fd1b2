"""read_content through gRPC, against the demo Confluence."""

import re
from dataclasses import replace
from urllib.parse import quote

import pytest

from confluence_search.v1 import search_service_pb2 as pb
from gateway.tools.catalog import READ_CONTENT
from search_service.convert import markers
from search_service.convert.storage_text import sections_of
from search_service.demo import Fault, bundled_wiki
from search_service.reading.cutting import json_cost
from tests.support.service import failure_of
from tests.support.wikis import FLAVOURS, attachment, page, serving, walk

on_both = pytest.mark.parametrize("flavour", FLAVOURS)
LONG = "".join(
    f'<h2>Раздел {n}</h2><p>{" ".join(f"слово{n}x{m}" for m in range(40))} "a\\b"</p>'
    for n in range(90)
)


def read(service, reference, **fields):
    return service.ReadContent(pb.ReadContentRequest(content_id=reference, **fields))


async def test_context(service):
    reply = await read(service, "1001")
    assert (reply.type, reply.title, reply.space.key) == ("page", "Ежегодный отпуск", "HR")
    assert (reply.author, reply.version.number) == ("Alice Orlova", 7)
    assert reply.version.when.ToJsonString() == "2026-03-02T08:37:00Z"
    assert reply.breadcrumb == [(await read(service, "1000")).title]
    assert reply.labels == ["отпуск", "кадры"]
    [file] = reply.attachments
    assert (await read(service, file.id)).container.title == reply.title
    assert not reply.warnings


async def test_every_hit_opens_by_id_and_by_url(service):
    cql = "type IN (page, blogpost, comment, attachment, space)"
    hits = (await service.SearchByCql(pb.SearchByCqlRequest(cql=cql, limit=1000))).results
    assert len({hit.type for hit in hits}) == 5
    for hit in hits:
        if hit.type == "space":
            # A key of digits cannot be told from an id, and /display/~user is a profile.
            reference = hit.url if hit.id.isdecimal() else hit.id
            assert (await read(service, reference)).space.key == hit.id
        else:
            reply = await read(service, hit.id)
            assert reply.markdown
            assert (reply.id, reply.type, reply.container) == (hit.id, hit.type, hit.container)
            assert await read(service, hit.url) == reply


async def test_every_heading_that_search_can_name_is_a_section(service):
    for content in bundled_wiki().contents:
        for heading, text in sections_of(content.storage)[1:]:
            heading = markers.spelled_out(heading)
            reply = await read(service, content.id, section=heading)
            # Storage has only a note where the rendered page has what an include brings.
            if not markers.spelled_out(text).startswith("[include"):
                own_words = re.findall(r"\w+", markers.authors_words(text))
                assert all(word in reply.markdown for word in own_words[:1]), heading


@on_both
async def test_odd_headings_of_hits_lead_to_their_own_sections(flavour):
    status = (
        '<ac:structured-macro ac:name="status"><ac:parameter ac:name="title">{}</ac:parameter>'
        "</ac:structured-macro>"
    )
    mention = '<ac:link><ri:user ri:userkey="alice"/></ac:link>'
    headings = [
        "Plan",
        f"Plan {status.format('DONE')}",
        f"Plan{status.format('LATE')} {mention}",
        "Owner list",
        f"Owner: {mention}",
        "Release",
        'Release <time datetime="2026-03-02"/> <ac:emoticon ac:name="light-on"/>',
        'Release <time datetime="2026-03-09"/>',
        'See <ac:link><ri:page ri:content-title="Home"/></ac:link>',
        '<a href="https://example.org/a_(b)">R&amp;D [draft]</a> <code>max_size</code>',
        "1. Two<br/>lines *of* m<sup>2</sup> #",
        "Очень длинный заголовок " * 12,
    ]
    storage = "".join(
        f"<h2>{h}</h2><p>topic{n}x {'text ' * 20}</p>" for n, h in enumerate(headings)
    )
    async with serving(flavour, page(2, storage=storage)) as (_, service):
        for word in (f"topic{n}x" for n in range(len(headings))):
            hit = (await service.SearchContent(pb.SearchContentRequest(query=word))).results[0]
            reply = await read(service, hit.id, section=hit.section)
            assert re.findall(r"topic\d+x", reply.markdown) == [word], hit.section


@on_both
@pytest.mark.parametrize("max_chars", [1, 0])
async def test_the_whole_reply_keeps_to_the_budget_and_each_word_comes_once(flavour, max_chars):
    long_name = "Длинное название " * 14
    contents = [
        *(page(n, f"{long_name}{n}", parent=str(n - 1)) for n in range(2, 20)),
        page(20, long_name, LONG, parent="19", labels=[f"метка-{n}" for n in range(50)]),
        *(attachment(n, f"Файл номер {n}.txt", parent="20") for n in range(100, 500)),
        attachment(21, f"{long_name}.md", re.sub("<.*?>", "\n", LONG).encode(), parent="20"),
    ]
    async with serving(flavour, *contents) as (_, service):
        for id in ("21", "20"):
            request = pb.ReadContentRequest(content_id=id, max_chars=max_chars)
            replies = await walk(service.ReadContent, request)
            longest = max(json_cost(READ_CONTENT.result.to_json(reply)) for reply in replies)
            assert 0.8 < longest / (2000 if max_chars else 20_000) <= 1.05
            text = " ".join(reply.markdown for reply in replies)
            assert re.findall(r"слово\w+", text) == re.findall(r"слово\w+", LONG)
        assert replies[0].outline
        assert "of over 200 attachments" in replies[0].warnings[0]
        cql = re.search("with (type.*)\\.", replies[0].warnings[0])[1]
        rest = await service.SearchByCql(pb.SearchByCqlRequest(cql=cql, limit=1000))
        assert len(rest.results) == 401


@on_both
async def test_an_edit_between_portions_is_reported(flavour):
    async with serving(flavour, page(2, storage=LONG)) as (site, service):
        cursor = (await read(service, "2")).next_cursor
        site.put(page(2, storage=f"<p>New</p>{LONG}"))
        assert (await failure_of(read(service, "2", cursor=cursor)))[0] == "CONTENT_CHANGED"


@on_both
async def test_query_gives_the_section_that_answers(flavour):
    storage = f"{LONG}<h2>Оплата</h2><p>Отпускные выплачивают за три дня.</p>"
    async with serving(flavour, page(2, storage=storage)) as (_, service):
        reply = await read(service, "2", query="когда выплачиваются отпускные")
        assert reply.markdown == "## Оплата\n\nОтпускные выплачивают за три дня."


async def test_an_included_page_is_rendered_afresh(confluence, service):
    before = await read(service, "4001", max_chars=200_000)
    [included] = [content for content in bundled_wiki().contents if content.id == "4002"]
    confluence.put(replace(included, storage="<p>Rewritten</p>"))
    after = await read(service, "4001", max_chars=200_000)
    assert after.version == before.version
    assert "Rewritten" in after.markdown


async def test_comment_threads(service):
    reply = await read(service, "1001", include_comments=True, section="Comments")
    assert re.findall(r"(?m)^>.*\*\*.*UTC.*", reply.markdown)[:4] == [
        "> **Bob Miller**, 2026-03-03 08:37 UTC:",
        "> > **Alice Orlova** replied, 2026-03-04 09:54 UTC:",
        "> > > **Bob Miller** replied, 2026-03-05 10:11 UTC:",
        "> **Bob Miller**, 2026-03-06 11:28 UTC, on “не позднее чем за две недели”, resolved:",
    ]
    assert (await read(service, "1903")).markdown in reply.markdown
    assert "Bob Miller**" not in (await read(service, "1001")).markdown


@on_both
async def test_a_cursor_remembers_the_comments(flavour):
    comments = [page(n, "", f"<p>note{n}</p>", "2", type="comment") for n in range(100, 230)]
    async with serving(flavour, page(2, storage=LONG), *comments) as (_, service):
        replies = [await read(service, "2", include_comments=True)]
        while cursor := replies[-1].next_cursor:
            replies.append(await read(service, "2", cursor=cursor))
        text = " ".join(reply.markdown for reply in replies)
        assert re.findall(r"note(\d+)", text) == [comment.id for comment in comments]


@on_both
async def test_attachments_by_link_and_their_new_versions(flavour):
    name = "План C++ 100%.txt"
    async with serving(flavour, page(2), attachment(3, name, b"first")) as (site, service):
        folder = f"{site.url}/download/attachments/2"
        # On Cloud the file lies on another origin, which refuses any credentials.
        assert "first" in (await read(service, f"{folder}/{quote(name)}?api=v2")).markdown
        site.put(attachment(3, name, b"newer"))
        assert "newer" in (await read(service, "3")).markdown
        assert "no attachment named" in (await failure_of(read(service, f"{folder}/b.txt")))[1]


async def test_a_login_page_is_not_taken_for_the_file(confluence, service):
    confluence.behaviour.faults = [Fault("html", "/download")]
    assert (await failure_of(read(service, "4802")))[0] == "NOT_CONFLUENCE"


@on_both
async def test_a_page_is_read_when_its_attachments_cannot_be_listed(flavour):
    files = [attachment(n, f"{n}.txt") for n in range(100, 130)]
    async with serving(flavour, page(2, storage="<p>Text</p>"), *files) as (site, service):
        site.behaviour.faults = [Fault("missing", "/attachment")]
        reply = await read(service, "2")
        assert reply.markdown == "Text"
        assert "could not be listed" in reply.warnings[0]


@on_both
async def test_an_empty_page_is_read_as_empty(flavour):
    async with serving(flavour) as (_, service):
        reply = await read(service, "1")
        assert (reply.title, reply.markdown, reply.next_cursor) == ("Home", "", "")

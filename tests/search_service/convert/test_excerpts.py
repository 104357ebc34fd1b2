"""Excerpts say what reads say."""

import re
from urllib.parse import unquote

import pytest
from google.protobuf.json_format import MessageToJson
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from confluence_search.v1 import search_service_pb2 as pb
from search_service.confluence import anchors
from search_service.convert import markers
from search_service.convert.storage_text import sections_of
from search_service.demo import USERS, bundled_wiki
from search_service.demo.content.model import find_user
from search_service.ranking.document import Document
from search_service.ranking.passage import excerpt_at
from tests.search_service.convert.markup import macro, mention, read, search, serving_view, table
from tests.search_service.convert.test_filling import SHOWN, case
from tests.support.wikis import FLAVOURS, content_requests, page, serving

on_both = pytest.mark.parametrize("flavour", FLAVOURS)
STRUCK = 'style="text-decoration: line-through;"'


def task(state, text):
    return (
        f"<ac:task><ac:task-id>1</ac:task-id><ac:task-status>{state}</ac:task-status>"
        f"<ac:task-body>{text}</ac:task-body></ac:task>"
    )


def emoticon(name, fallback=""):
    return f'<ac:emoticon ac:name="{name}" ac:emoji-fallback="{fallback}"/>'


# Storage, and what both a read and an excerpt must show of it.
NOTATION = [
    ("<s>8080</s> 9443", "~~8080~~ 9443"),
    ("<del>500</del>750", "~~500~~750"),
    (f"<span {STRUCK}>old <span>and</span> gone </span>new", "~~old and gone~~ new"),
    (f"<p {STRUCK}>whole line</p>", "~~whole line~~"),
    ("<s><p>one</p><p>two</p></s>", "~~two~~"),
    ("<s>a</s><s>b</s>", "~~ab~~"),
    (table(f"<td>a</td><td {STRUCK}>b</td>"), "a | ~~b~~"),
    (f"<s>{mention('bob')}</s> {mention('alice')}", "~~@Bob Miller~~ @Alice Orlova"),
    ("10<sup>6</sup>, 10<sup>-3</sup>, 2<sup>n + 1</sup>", "10^6, 10^-3, 2^(n + 1)"),
    ("H<sub>2</sub>O, 5<sup>1</sup>0", "H_2O, 5^(1)0"),
    ("<span>10<sup>6</sup></span><span>7</span>, 10<sup>6</sup>.5", "10^(6)7, 10^(6).5"),
    ("10<sup>-</sup><sup>3</sup>", "10^-3"),
    ("""<span style="font-family: 'Arial'; text-decoration: line-through">5</span>7""", "~~5~~7"),
    ("<pre>port <s>80</s>443</pre>", "port ~~80~~443"),
    ('m<span style="vertical-align: super;">2</span>', "m^2"),
    (f"maintained by {mention('bob')}.", "maintained by @Bob Miller."),
    (table(f"<td>Safari</td><td><p>{emoticon('cross')}</p></td>"), "Safari | ❌"),
    (emoticon("tick") + emoticon("blue-star", "🚀") + emoticon("heart"), "✅🚀:heart:"),
    (macro("status", title="DONE") + " " + macro("status", colour="Red"), "[DONE] [red]"),
    (f"<ac:task-list>{task('complete', 'Pay')}</ac:task-list>", "[x] Pay"),
    (f"<ac:task-list>{task('incomplete', '<p>Pay</p>')}</ac:task-list>", "[ ] Pay"),
    (table('<td>a</td><td data-highlight-colour="#ffebe6"><p /></td>'), "a | [red cell]"),
    (table('<td>a</td><td style="background-color: rgb(227,252,239);" />'), "a | [green cell]"),
    (table('<td>a</td><td data-highlight-colour="#ffffff" /><td>b</td>'), "a | | b"),
    (table('<td rowspan="2">db</td><td>1</td>', "<td>2</td>"), "db | 2"),
    (
        table("<td>a</td><td>b</td><td>c</td>", '<td colspan="2">d</td><td>e</td>'),
        "d | [← merged] | e",
    ),
    ("a\x07b\x1bc", "abc"),
]


@on_both
async def test_reads_and_excerpts_share_one_notation(flavour):
    pages = [
        page(at, storage=f"<p>topic{at}x</p><div>{storage}</div>")
        for at, (storage, _) in enumerate(NOTATION, 2)
    ]
    async with serving(flavour, *pages) as (_, service):
        for content, (_, shown) in zip(pages, NOTATION, strict=True):
            assert shown in (await search(service, f"topic{content.id}x"))[0].excerpt
            assert shown in " ".join((await read(service, content.id)).split())


def assert_read_says_all_of(storage, markdown):
    """Every word and mark of the text for excerpts is in the read, in the same order."""
    text = "\n".join(part for section in sections_of(storage) for part in section)
    # Notes tell what storage alone cannot show, and a read shows the thing itself.
    text = re.sub("\ufdd4\\[(?!.\\]|[a-z]+\ufdd6cell)[^\ufdd5]*\ufdd5", " ", text)
    text = markers.spelled_out(text, lambda at: find_user(at.partition("=")[2]).display_name)
    html = MarkdownIt("commonmark").enable("table").render(markdown).replace("<br>", " ")
    token = re.compile(r"[^\W_]+|~~|\[[x ]\]|[\^@\u2139-\U0001faff]")
    read_tokens = iter(token.findall(LexborHTMLParser(html).text()))
    for one in token.findall(text):
        assert one in read_tokens, (one, text)


async def test_every_demo_page_reads_as_its_excerpts_do(service):
    for content in bundled_wiki().contents:
        is_text = content.type in ("page", "blogpost", "comment") and content.status != "trashed"
        if is_text and "include" not in content.storage:
            markdown = await read(service, content.id, max_chars=200_000)
            assert_read_says_all_of(content.storage, markdown)


@pytest.mark.parametrize("name", SHOWN)
async def test_every_case_reads_as_its_excerpts_do(name):
    view, storage = case(name)
    async with serving_view("cloud", view, storage) as (_, service):
        assert_read_says_all_of(storage, await read(service))


@on_both
async def test_struck_text_is_no_match_and_never_looks_current(flavour):
    filler = "<p>Nothing of note is written here.</p>" * 40
    old = page(2, "Old", f"{filler}<p>We use <s>Zephyr, Zephyr, Zephyr</s> Boreas.</p>")
    new = page(3, "New", f"{filler}<p>We use Zephyr.</p>")
    async with serving(flavour, old, new) as (_, service):
        first, *rest = await search(service, "zephyr")
    assert first.title == "New"
    assert all("~~Zephyr, Zephyr, Zephyr~~ Boreas" in hit.excerpt for hit in rest)


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 900), st.integers(60, 300), st.sampled_from([" ", ". ", ""]))
def test_an_excerpt_cut_anywhere_marks_exactly_the_struck_words(offset, length, gap):
    storage = f"{f'kept{gap}' * 9}<s>{f'gone{gap}' * 30}</s>{mention('bob')}" * 9
    excerpt = excerpt_at(Document.from_storage("T", storage), offset, length).text
    parts = markers.spelled_out(excerpt).split("~~")
    assert len(parts) % 2 == 1
    assert not re.search("gone|bob", "".join(parts[::2]))
    assert "kept" not in "".join(parts[1::2])


@on_both
async def test_names_are_asked_for_once_and_only_for_what_is_returned(flavour):
    kind = "ri:account-id" if flavour == "cloud" else "ri:userkey"

    def named(name):
        user = USERS[name]
        key = user.account_id if flavour == "cloud" else user.user_key
        return f'<ac:link><ri:user {kind}="{key}"/></ac:link>'

    shown = page(2, "Billing", f"<p>Billing: {named('bob')}, {named('anna')}</p>")
    other = page(3, "Other", f"<p>Not much of billing is here, {named('alice')}</p>")
    async with serving(flavour, shown, other) as (site, service):
        for _ in range(2):
            hits = await search(service, "billing", limit=1)
            assert hits[0].excerpt == "Billing: @Bob Miller, @Anna Miller"
        asked = [entry for entry in content_requests(site) if "/user" in entry.path]
    assert len(asked) == (1 if flavour == "cloud" else 2)


async def test_a_person_that_confluence_does_not_know_is_still_a_mention():
    async with serving("datacenter", page(2, storage=f"Ask {mention('gone')}")) as (_, service):
        assert (await search(service, "ask"))[0].excerpt == "Ask @(unknown user)"


async def test_an_excerpt_keeps_to_a_macros_restriction():
    storage = "<p>Salaries</p>" + macro("show-if", "<p>Salaries are 100</p>", group="hr")
    async with serving("datacenter", page(2, storage=storage)) as (_, service):
        excerpt = (await search(service, "salaries"))[0].excerpt
    assert "100" not in excerpt
    assert "left out" in excerpt


@on_both
async def test_raw_cql_has_confluences_excerpt_in_our_notation(flavour):
    storage = f"{'<p>Other words.</p>' * 60}<p>The cap is <s>500</s> 10<sup>6</sup>.</p>"
    async with serving(flavour, page(2, storage=storage)) as (_, service):
        request = pb.SearchByCqlRequest(cql='text ~ "cap"')
        assert "The cap is ~~500~~ 10^6." in (await service.SearchByCql(request)).results[0].excerpt


async def test_an_answer_at_the_end_of_a_very_long_page_counts_as_at_its_start():
    filler = "<h2>Routine</h2>" + "<p>Routine words fill this long page.</p>" * 20_000
    answer = "<h2>Valves</h2><p>The turbine valve opens at 4417, and closes again by itself.</p>"
    pages = page(2, storage=answer + filler), page(3, storage=filler + answer)
    async with serving("datacenter", *pages) as (_, service):
        hits = await search(service, "turbine valve", explain=True)
    early, late = (
        (hit.excerpt, [at for at in hit.signals if at.name in ("text", "passage")]) for hit in hits
    )
    assert early == late
    assert "4417" in late[0]


@pytest.mark.parametrize(
    ("flavour", "anchor"),
    [("datacenter", "id-Мойплан-Step(two).1"), ("cloud", "Step-(two).1")],
)
async def test_a_hit_links_to_its_section(flavour, anchor):
    storage = f"<h2>Step (two)</h2><p>{'Other. ' * 9}</p><h2>Step (two)</h2><p>Find the valve.</p>"
    async with serving(flavour, page(2, "Мой план", storage)) as (_, service):
        hit = (await search(service, "valve"))[0]
    assert unquote(hit.section_url) == f"{unquote(hit.url)}#{anchor}"


@settings(derandomize=True)
@given(
    st.lists(st.text("aЯ +#.1%", min_size=1).filter(str.strip), min_size=1, max_size=4),
    st.sampled_from(["Plan", "План 2", "2026"]),
    st.booleans(),
)
def test_an_anchor_leads_back_to_a_heading_spelled_alike(headings, title, cloud):
    for heading in headings:
        url = anchors.section_url("https://wiki/page", title, heading, cloud=cloud)
        found = anchors.heading_index(url.partition("#")[2], title, headings)
        assert "".join(headings[found].split()) == "".join(heading.split())


@on_both
async def test_ten_hits_fit_in_about_eight_thousand_characters(flavour):
    storage = f"<h2>Renewing the certificate</h2><p>Topic {{}}. {'Renew the valve. ' * 80}</p>"
    pages = [
        page(at, f"Runbook of service {at}", storage.format(at), labels=["runbook", "ops"])
        for at in range(2, 14)
    ]
    async with serving(flavour, *pages) as (_, service):
        hits = await search(service, "valve")
    assert len(hits) == 10
    assert sum(len(MessageToJson(hit, indent=None)) for hit in hits) < 8300

"""get_page_history, and reads of earlier versions, through gRPC."""

from datetime import UTC, datetime, timedelta

import pytest

from confluence_search.v1 import search_service_pb2 as pb
from gateway.tools.catalog import GET_PAGE_HISTORY
from search_service.demo import Fault, Space, Version
from search_service.reading.cutting import json_cost
from tests.support.service import BOB, failure_of
from tests.support.wikis import FLAVOURS, attachment, content_requests, page, serving, walk

on_both = pytest.mark.parametrize("flavour", FLAVOURS)
NO_LIST = {"datacenter": "/rest/experimental", "cloud": "/versions"}


def day(number):
    return datetime(2026, 1, 1, 12, tzinfo=UTC) + timedelta(days=number - 1)


def edited(numbers, text="<h2>Limits</h2><p>The cap is {}00.</p><p>Kept.</p>", **fields):
    """Page 2, whose version N was saved on day N of 2026."""
    *earlier, last = numbers
    history = [Version(n, day(n), text.format(n), "bob", f"Edit {n}") for n in earlier]
    return page(
        2, "Rota", text.format(last), version=last, modified=day(last), history=history, **fields
    )


def history(service, reference="2", **fields):
    return service.GetPageHistory(pb.GetPageHistoryRequest(page_id=reference, **fields))


def read(service, reference="2", **fields):
    return service.ReadContent(pb.ReadContentRequest(content_id=reference, **fields))


def numbers(*replies):
    return [version.number for reply in replies for version in reply.versions]


@pytest.fixture(params=[(f, listed) for f in FLAVOURS for listed in (True, False)], ids=str)
async def rota(request):
    """Versions 3 and 6 are deleted. Each deployment comes with its list and without."""
    flavour, has_list = request.param
    async with serving(flavour, edited([1, 2, 4, 5, 7])) as (site, service):
        if not has_list:
            site.behaviour.faults.append(Fault("missing", NO_LIST[flavour]))
        yield service


async def test_versions_say_who_when_and_why(rota):
    reply = await history(rota)
    assert (reply.id, reply.title, numbers(reply)) == ("2", "Rota", [7, 5, 4, 2, 1])
    current, earlier = reply.versions[:2]
    assert (current.author, current.message) == ("Alice Orlova", "")
    assert (earlier.author, earlier.message) == ("Bob Miller", "Edit 5")
    assert earlier.when.ToDatetime(UTC) == day(5)
    assert not any([reply.diff, reply.warnings, reply.next_cursor, reply.to_version])


async def test_bounds_are_numbers_days_or_periods(rota):
    since_day_5 = f"{(datetime.now(UTC) - day(5)) // timedelta(days=1) - 1}d"
    for since, until, base, listed in [
        ("5", "", 5, [7]),
        ("v1", "4", 1, [4, 2]),
        ("2026-01-04", "2026-01-05", 2, [5, 4]),
        ("2026-01-04T16:00+03:00", "", 4, [7, 5]),
        (since_day_5, "", 5, [7]),
    ]:
        reply = await history(rota, since=since, until=until)
        assert (reply.from_version, reply.to_version, numbers(reply)) == (base, listed[0], listed)
        assert reply.diff.endswith(f"## Limits\n\nThe cap is [-{base}00-]{{+{listed[0]}00+}}.")
        assert not reply.warnings


async def test_bounds_at_the_edges(rota):
    created = await history(rota, since="2025-01-01", until="2")
    assert (created.from_version, numbers(created)) == (0, [2, 1])
    assert "{+The cap is 200.+}" in created.diff
    quiet = await history(rota, since="1h")
    assert (numbers(quiet), quiet.from_version, quiet.to_version) == ([], 7, 7)
    assert quiet.diff.startswith("No version was saved")
    deleted = await history(rota, since="3")
    assert deleted.from_version == 2
    assert deleted.warnings == ["Version 3 was deleted, so version 2 stands in."]
    for bounds, said in [
        ({"since": "8"}, "current version is 7"),
        ({"since": "5", "until": "2"}, "Swap them"),
        ({"since": "2026-01-03", "until": "2026-01-02"}, "Swap them"),
        ({"until": "0"}, "earliest version, 1,"),
        ({"until": "2025-01-01"}, "earliest version, 1, saved on 2026-01-01"),
        ({"since": "last week"}, "must be a version number"),
        ({"cursor": "junk"}, "cursor is damaged"),
    ]:
        assert said in (await failure_of(history(rota, **bounds)))[1]


async def test_version_0_is_the_time_before_the_page(rota):
    reply = await history(rota, since="0")
    assert (reply.from_version, numbers(reply), reply.warnings) == (0, [7, 5, 4, 2, 1], [])


@on_both
@pytest.mark.parametrize("has_list", [True, False])
async def test_a_long_history_is_searched_and_listed_in_portions(flavour, has_list):
    async with serving(flavour, edited(range(201, 451))) as (site, service):
        if not has_list:
            site.behaviour.faults.append(Fault("missing", NO_LIST[flavour]))
        request = pb.GetPageHistoryRequest(page_id="2", since=f"{day(215):%F}", until="260")
        replies = await walk(service.GetPageHistory, request)
        assert numbers(*replies) == list(range(260, 214, -1))
        assert len(content_requests(site)) < (16 if has_list else 100)
        pruned = await history(service, since="2025-01-01")
        by_number = await history(service, since="2")
    assert pruned.from_version == by_number.from_version == 201
    assert "The versions before 201 were deleted, so the diff starts there." in pruned.warnings


@on_both
async def test_one_changed_number_in_a_large_page_gives_a_short_reply(flavour):
    filler = "".join(f"<h2>Part {n}</h2><p>{f'word{n} ' * 60}</p>" for n in range(120))
    async with serving(flavour, edited([1, 2], f"{filler}<p>Cap {{}}</p>{filler}")) as (_, service):
        reply = await history(service, since="1")
    assert reply.diff.endswith("\n\n## Part 119\n\nCap [-1-]{+2+}")
    assert json_cost(GET_PAGE_HISTORY.result.to_json(reply)) < 700


@on_both
async def test_a_long_diff_keeps_the_budget_and_survives_a_later_edit(flavour):
    text = "".join(f'<p>Line {n} says "{{0}}".</p>' for n in range(300))
    async with serving(flavour, edited(range(1, 41), text)) as (site, service):
        first = await history(service, since="1", max_chars=2000)
        site.put(page(2, "Rota", "<p>Rewritten</p>", version=41))
        request = pb.GetPageHistoryRequest(page_id="2", max_chars=2000, cursor=first.next_cursor)
        replies = [first, *await walk(service.GetPageHistory, request)]
        for other in ({"since": "2"}, {"reference": "1"}):
            refused = await failure_of(history(service, cursor=first.next_cursor, **other))
            assert "continues another" in refused[1]
    assert numbers(*replies) == list(range(40, 1, -1))
    assert "".join(reply.diff for reply in replies).count('[-"1"-]{+"40"+}') == 300
    assert max(json_cost(GET_PAGE_HISTORY.result.to_json(reply)) for reply in replies) <= 2000


@on_both
async def test_a_change_of_title_or_of_a_macro_alone_is_shown(flavour):
    text = (
        '<ac:structured-macro ac:name="jira"><ac:parameter ac:name="jqlQuery">sprint = {}'
        "</ac:parameter></ac:structured-macro>"
    )
    post = edited([1, 2], text, type="blogpost", parent=None)
    post.history[0].title = "Old rota"
    async with serving(flavour, post) as (_, service):
        diff = (await history(service, since="1")).diff
    assert "Title: [-Old rota-]{+Rota+}" in diff
    assert "sprint = [-1-]{+2+}" in diff
    assert "what these macros fetch are not shown: jira" in diff


@on_both
async def test_history_keeps_to_rights_and_to_the_allowlist(flavour):
    async with serving(flavour, edited([1, 2], restricted=True), user=BOB) as (_, service):
        for call in (history(service), history(service, since="1"), read(service, version=1)):
            assert (await failure_of(call))[0] == "NOT_FOUND"
    fenced = {"spaces": [Space("HR", "People")], "confluence_spaces": ("HR",)}
    async with serving(flavour, edited([1, 2]), **fenced) as (_, service):
        for call in (history(service), history(service, since="1"), read(service, version=1)):
            assert (await failure_of(call))[0] == "SPACE_NOT_ALLOWED"


@on_both
async def test_an_earlier_version_is_read_in_portions(flavour):
    async with serving(flavour, edited([1, 3], "<p>Word{0}</p>" * 500)) as (_, service):
        first = await read(service, version=1, max_chars=2000)
        request = pb.ReadContentRequest(content_id="2", cursor=first.next_cursor, max_chars=2000)
        replies = [first, *await walk(service.ReadContent, request)]
        assert not (await read(service, version=3)).status
        assert "no version 2" in (await failure_of(read(service, version=2)))[1]
    assert (first.version.number, first.author) == (1, "Bob Miller")
    assert first.warnings[0].startswith("This is version 1; the current one is 3.")
    assert {reply.status for reply in replies} == {"historical"}
    assert "".join(reply.markdown for reply in replies).count("Word1") == 500


@on_both
async def test_a_link_to_a_version_opens_it_or_says_that_it_does_not(flavour):
    async with serving(flavour, edited([1, 2, 3])) as (site, service):
        link = f"{site.url}/pages/viewpage.action?pageId=2&pageVersion=2"
        old = await read(service, link)
        assert (old.status, old.url, "200" in old.markdown) == ("historical", link, True)
        assert "100" in (await read(service, link, version=1)).markdown
        assert numbers(await history(service, link)) == [2, 1]
        for reply in (
            await service.GetPageContent(pb.GetPageContentRequest(page_id=link)),
            await service.SearchContent(pb.SearchContentRequest(query=link)),
        ):
            assert "names version 2, but this is the current page" in reply.warnings[0]


@on_both
async def test_a_link_to_a_diff_opens_it(flavour):
    async with serving(flavour, edited([1, 2, 3])) as (site, service):
        link = f"{site.url}/pages/diffpagesbyversion.action?pageId=2&originalVersion=1"
        link += "&revisedVersion=2"
        compared, opened = await history(service, link), await read(service, link)
    assert "[-100-]{+200+}" in compared.diff
    assert (opened.markdown, opened.version.number) == (compared.diff, 2)
    assert "from version 1 to 2" in opened.warnings[0]


@on_both
async def test_a_file_has_only_its_current_version(flavour):
    file = attachment(3, "notes.txt")
    file.version = 2
    async with serving(flavour, page(2), file) as (site, service):
        linked = await read(service, f"{site.url}/download/attachments/2/notes.txt?version=1")
        assert "names version 1 of this file" in linked.warnings[0]
        assert "Only pages" in (await failure_of(read(service, linked.id, version=1)))[1]
        assert "not this attachment" in (await failure_of(history(service, linked.id)))[1]


async def test_data_center_links_name_a_version_by_its_own_id():
    rota = edited([1, 2, 3])
    rota.history[0].id, rota.history[1].id = "901", "902"
    async with serving("datacenter", rota) as (site, service):
        link = f"{site.url}/pages/viewpage.action?pageId=902"
        old = await read(service, link)
        assert (old.status, "200" in old.markdown) == ("historical", True)
        assert numbers(await history(service, link)) == [2, 1]
        for page_id, expected in (("2", "[-100-]{+300+}"), ("902", "[-100-]{+200+}")):
            compared = f"{site.url}/pages/diffpages.action?pageId={page_id}&originalId=901"
            assert expected in (await history(service, compared)).diff

"""ExportContent over real gRPC, on both deployments."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime
from itertools import repeat
from urllib.parse import unquote_plus

import pytest

from confluence_search.v1 import search_service_pb2 as pb
from search_service.demo import Content, Fault, Space
from tests.support.access import shorten_waits, until
from tests.support.service import ALICE, BOB, failure_of, service_for
from tests.support.wikis import FLAVOURS, content_requests, page, serving

pytestmark = pytest.mark.parametrize("flavour", FLAVOURS)
NEW = datetime(2026, 6, 1, tzinfo=UTC)
TREE = [
    page(2, "Team", "<p>Ten<sup>6</sup></p>", labels=["hr"]),
    page(3, "Pay", "<p>Secret</p>", parent="2", restricted=True),
    page(4, "Bonus", "<p>Also secret</p>", parent="3", modified=NEW),
    page(5, "Other", "<p>Open</p>"),
    page(6, "News", "<p>Hello</p>", parent=None, type="blogpost"),
]
NO_SCAN = Fault("missing", "/content/scan")
STREAM = "search_service.reading.export.stream"


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    shorten_waits(monkeypatch)
    monkeypatch.setattr(f"{STREAM}._FIRST_WAIT", 0.001)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(f"{STREAM}._PAGES_PER_BATCH", 2)
    monkeypatch.setattr(f"{STREAM}._BATCHES_AHEAD", 2)


def many(count):
    return [page(10 + at, storage=f"<p>Text {at}</p>") for at in range(count)]


async def export(service, **fields):
    fields = fields if "ancestor_id" in fields else {"space_key": "DOC"} | fields
    return [row async for row in service.ExportContent(pb.ExportContentRequest(**fields))]


async def export_until_it_fails(service):
    """The rows that came, and the reason and message of the failure."""
    rows = []

    async def read():
        async for row in service.ExportContent(pb.ExportContentRequest(space_key="DOC")):
            rows.append(row)

    return rows, *await failure_of(read())


def before_request(site, monkeypatch, text, act):
    """Calls `act` once, just before the site answers the first request that has this text."""
    answer, acts = site._answer, [act]

    def hooked(handler, kind, request, entry):
        if acts and text in unquote_plus(request.raw_path):
            acts.pop()()
        return answer(handler, kind, request, entry)

    monkeypatch.setattr(site, "_answer", hooked)


async def test_a_space_comes_whole_as_a_read_would_give_it(flavour):
    async with serving(flavour, *TREE) as (_, service):
        rows = {row.id: row for row in await export(service)}
        assert list(rows) == ["1", "2", "3", "4", "5", "6"]
        for row in rows.values():
            read = await service.ReadContent(pb.ReadContentRequest(content_id=row.id))
            shown = ("type", "title", "url", "markdown", "version", "author", "labels", "space")
            assert [getattr(row, name) for name in shown] == [getattr(read, name) for name in shown]
            assert [ref.title for ref in row.ancestors] == read.breadcrumb
            assert (row.total, row.error, row.warnings) == (6, "", [])
    assert rows["2"].markdown == "Ten^6"


@pytest.mark.parametrize("ids_only", [False, True])
async def test_a_restriction_is_inherited_and_hides_pages_from_others(flavour, ids_only):
    async with serving(flavour, *TREE) as (site, service):
        rows = await export(service, ids_only=ids_only)
        assert [row.id for row in rows if row.restricted] == ["3", "4"]
        assert (site.stats["bodies"]["view"] == 0) == ids_only
        async with service_for(site, BOB) as as_bob:
            assert [row.id for row in await export(as_bob, ids_only=ids_only)] == list("1256")


async def test_a_restricted_folder_restricts_its_pages(flavour):
    folder = page(2, "Closed", type="folder", restricted=True)
    async with serving(flavour, folder, page(3, parent="2")) as (_, service):
        assert {row.id: row.restricted for row in await export(service)} == {"1": False, "3": True}


async def test_a_subtree_knows_the_restrictions_above_it(flavour):
    async with serving(flavour, *TREE) as (_, service):
        assert [row.id for row in await export(service, ancestor_id="2")] == ["2", "3", "4"]
        assert [row.restricted for row in await export(service, ancestor_id="4")] == [True]


async def test_since_keeps_only_what_changed(flavour):
    async with serving(flavour, *TREE) as (_, service):
        for since, ids in [("2026-06-01", ["4"]), ("2026-06-02", []), ("100y", list("123456"))]:
            assert [row.id for row in await export(service, since=since)] == ids


async def test_a_lagging_index_loses_nothing(flavour):
    async with serving(flavour, *TREE) as (site, service):
        site.behaviour.index_lags = True
        site.put(page(7, "Fresh", "<p>Just saved</p>", parent="3"))
        site.put(replace(TREE[3], storage="<p>Edited</p>", parent="3"))
        rows = {row.id: (row.markdown, row.restricted) for row in await export(service)}
    assert (rows["7"], rows["5"]) == (("Just saved", True), ("Edited", True))


async def test_an_archived_space_is_exported_as_archived(flavour):
    old = Content("8", space="OLD", title="Old", storage="<p>Then</p>")
    spaces = [Space("OLD", "Old", status="archived")]
    async with serving(flavour, old, spaces=spaces) as (site, service):
        site.behaviour.space_status = flavour == "cloud"
        [row] = await export(service, space_key="old")
    assert (row.markdown, row.status) == ("Then", "archived")


async def test_a_page_that_cannot_be_read_is_reported(flavour):
    async with serving(flavour, *TREE) as (site, service):
        broken = ("/search", "/pages/5", "/content/5")
        site.behaviour.faults = [Fault("error", path) for path in broken]
        rows = await export(service)
    assert [row.id for row in rows] == list("123456")
    assert [(row.id, row.title) for row in rows if row.error] == [("5", "Other")]
    assert [row.id for row in rows if row.restricted] == ["3", "4", "5"]
    assert "marked as restricted" in rows[4].warnings[0]


@pytest.mark.parametrize("faults", [[], [NO_SCAN]])
async def test_any_cursor_resumes_after_its_page(flavour, faults):
    async with serving(flavour, *many(6), TREE[-1]) as (site, service):
        site.behaviour.faults, site.behaviour.page_sizes = faults, repeat(3)
        rows = await export(service, ids_only=True)
        assert len({row.id for row in rows}) == len(rows) == 8
        for at, row in enumerate(rows):
            rest = await export(service, cursor=row.cursor, ids_only=True)
            assert [one.id for one in rest] == [one.id for one in rows[at + 1 :]]


@pytest.mark.parametrize("faults", [[], [NO_SCAN]])
async def test_deleting_pages_meanwhile_skips_no_other(flavour, faults):
    if flavour == "cloud":
        pytest.skip("The demo's Cloud cursor is an offset in disguise")
    pages = many(260)
    async with serving(flavour, *pages) as (site, service):
        site.behaviour.faults = faults
        rows = await export(service, ids_only=True)
        for deleted in pages[:50]:
            site.put(replace(deleted, status="trashed"))
        rest = await export(service, cursor=rows[210].cursor, ids_only=True)
    assert [row.id for row in rest] == [row.id for row in rows[211:]]


async def test_pages_come_in_batches(flavour):
    async with serving(flavour, *many(200)) as (site, service):
        assert len(await export(service)) == 201
        assert len(content_requests(site)) < 20


@pytest.mark.parametrize("faults", [[], [NO_SCAN]])
async def test_a_site_that_caps_its_lists_loses_and_repeats_nothing(flavour, faults):
    async with serving(flavour, *many(9)) as (site, service):
        site.behaviour.faults, site.behaviour.page_sizes = faults, repeat(1)
        assert len(await export(service, ids_only=True)) == 10


async def test_a_small_subtree_does_not_list_its_space(flavour):
    chain = [page(1000 - at, parent=str(1001 - at) if at else "1") for at in range(12)]
    chain[2].restricted = True
    async with serving(flavour, *many(250), *chain) as (site, service):
        site.behaviour.index_lags = True
        site.put(page(2, "Fresh", parent="1000"))
        rows = await export(service, ancestor_id="1000")
        assert [int(row.id) for row in rows] == [2, *range(989, 1001)]
        assert [int(row.id) for row in rows if not row.restricted] == [2, 999, 1000]
        assert [ref.id for ref in rows[-2].ancestors] == ["1", "1000"]
        site.put(replace(chain[-1], status="trashed"))
        assert await export(service, ancestor_id="1000", cursor=rows[1].cursor) == rows[2:]
        assert not any("/scan" in one.path or "/spaces/" in one.path for one in site.requests)


async def test_what_is_hidden_elsewhere_does_not_stop_a_subtree(flavour):
    orphan = page(7, status="trashed"), page(8, parent="7")
    board = page(9, parent="2", type="whiteboard"), page(10, parent="9")
    async with serving(flavour, *TREE, *orphan, *board) as (site, service):
        site.behaviour.faults = [Fault("scope", "/whiteboards/")]
        rows = await export(service, ancestor_id="2")
        assert [row.id for row in rows] == ["2", "3", "4", "10"]
        assert (rows[-1].restricted, len(rows[-1].warnings)) == (flavour == "cloud",) * 2
        assert [row.id for row in await export(service, ancestor_id="6")] == ["6"]


async def test_a_page_moved_under_a_restriction_after_it_was_listed(flavour, monkeypatch):
    async with serving(flavour, *TREE) as (site, service):
        moved = replace(TREE[3], parent="4", storage="<p>Now secret</p>")
        before_request(site, monkeypatch, "body.view", lambda: site.put(moved))
        rows = {row.id: (row.markdown, row.restricted) for row in await export(service)}
    assert rows["5"] == ("Now secret", True)


async def test_long_pages_cut_a_batch_short_and_none_is_lost(flavour, monkeypatch):
    monkeypatch.setattr("search_service.reading.export.batch._MOST_CHARS", 10)
    async with serving(flavour, *many(7)) as (_, service):
        texts = [row.markdown for row in await export(service)]
    assert texts == ["", *(f"Text {at}" for at in range(7))]


@pytest.mark.parametrize("kind", ["throttle", "unavailable"])
@pytest.mark.usefixtures("small_batches")
async def test_it_sits_out_a_passing_fault(flavour, kind, monkeypatch):
    async with serving(flavour, *many(12)) as (site, service):
        whole = await export(service)
        fault = Fault(kind, times=25)
        before_request(site, monkeypatch, "(15", lambda: site.behaviour.faults.append(fault))
        assert await export(service) == whole
        assert fault.times == 0


@pytest.mark.parametrize(
    ("kind", "reason"), [("unavailable", "CONFLUENCE_UNAVAILABLE"), ("html", "NOT_CONFLUENCE")]
)
@pytest.mark.usefixtures("small_batches")
async def test_an_outage_ends_it_and_the_cursor_loses_nothing(flavour, kind, reason, monkeypatch):
    monkeypatch.setattr(f"{STREAM}._MAX_ATTEMPTS", 2)
    async with serving(flavour, *many(12)) as (site, service):
        whole = await export(service)
        before_request(site, monkeypatch, "(15", lambda: site.behaviour.faults.append(Fault(kind)))
        rows, failure, _ = await export_until_it_fails(service)
        assert failure == reason
        site.behaviour.faults = []
        assert rows + await export(service, cursor=rows[-1].cursor) == whole


async def test_it_stops_when_page_after_page_fails(flavour, monkeypatch):
    monkeypatch.setattr(f"{STREAM}._MOST_ERRORS_IN_A_ROW", 3)
    async with serving(flavour, *many(4)) as (site, service):
        site.behaviour.faults = [Fault("error", "view")]
        rows, _, message = await export_until_it_fails(service)
        assert ([bool(row.error) for row in rows], "3 pages in a row" in message) == (
            [True] * 3,
            True,
        )
        assert len(await export(service, cursor=rows[-1].cursor)) == 2


@pytest.mark.parametrize("moment", ["(15", "blogpost"])
@pytest.mark.usefixtures("small_batches")
async def test_a_token_that_lapses_on_a_site_open_to_visitors(flavour, moment, monkeypatch):
    token = {"confluence_username": "", "confluence_api_token": ALICE.token}
    pages = [replace(one, restricted=True) for one in many(12)]
    async with serving(flavour, *pages, **({} if flavour == "cloud" else token)) as (site, service):
        site.behaviour.anonymous_access = True
        before_request(site, monkeypatch, moment, lambda: site.behaviour.revoked.add(ALICE.token))
        rows, reason, _ = await export_until_it_fails(service)
    assert reason == "CREDENTIALS_REFUSED"
    assert not any(row.error or row.warnings for row in rows)


@pytest.mark.usefixtures("small_batches")
async def test_it_keeps_to_the_reader_s_pace_and_stops_when_cancelled(flavour, monkeypatch):
    written = []

    async def never_taken(_, response):
        written.append(response)
        await asyncio.Future()

    monkeypatch.setattr("search_service.rpc.calls._write", never_taken)
    async with serving(flavour, *many(30)) as (site, service):
        site.behaviour.faults = [Fault("stall", "(11")]
        stream = service.ExportContent(pb.ExportContentRequest(space_key="DOC"))
        await until(lambda: written and site.in_flight == 1)
        assert sum("body.view" in one.query.get("expand", "") for one in site.requests) == 2
        stream.cancel()
        await until(lambda: not site.in_flight)


@pytest.mark.parametrize(
    ("fields", "reason", "said"),
    [
        ({"space_key": ""}, "INVALID_ARGUMENT", "space_key or ancestor_id"),
        ({"space_key": "NOPE"}, "SPACE_NOT_ALLOWED", "DOC"),
        ({"ancestor_id": "8"}, "SPACE_NOT_ALLOWED", "DOC"),
        ({"ancestor_id": "99"}, "NOT_FOUND", "99"),
        ({"since": "4"}, "INVALID_ARGUMENT", "since must be a day"),
        ({"cursor": "abc"}, "INVALID_ARGUMENT", "cursor is damaged"),
    ],
)
async def test_a_bad_request_is_refused(flavour, fields, reason, said):
    outside, spaces = Content("8", space="HR", title="Pay"), [Space("HR", "People")]
    async with serving(flavour, outside, spaces=spaces, confluence_spaces="DOC") as (_, service):
        failure = await failure_of(export(service, **fields))
    assert failure[0] == reason
    assert said in failure[1]

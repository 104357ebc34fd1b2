"""ExportContent over real gRPC, on both deployments."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime
from itertools import repeat

import pytest

from confluence_search.v1 import search_service_pb2 as pb
from search_service.demo import Content, Fault, Space
from tests.support.access import until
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


def many(count):
    return [page(10 + at, storage=f"<p>Text {at}</p>") for at in range(count)]


async def export(service, **fields):
    fields = fields if "ancestor_id" in fields else {"space_key": "DOC"} | fields
    return [row async for row in service.ExportContent(pb.ExportContentRequest(**fields))]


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
    async with serving(flavour, old, spaces=[Space("OLD", "Old", status="archived")]) as (
        _,
        service,
    ):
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
    async with serving(flavour, *many(12), TREE[-1]) as (site, service):
        site.behaviour.faults, site.behaviour.page_sizes = faults, repeat(5)
        rows = await export(service, ids_only=True)
        assert len({row.id for row in rows}) == len(rows) == 14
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
    async with serving(flavour, *many(400)) as (site, service):
        assert len(await export(service)) == 401
        assert len(content_requests(site)) < 35


async def test_it_keeps_to_the_reader_s_pace_and_stops_when_the_token_lapses(flavour):
    pages = [page(10 + at, storage=f"<p>{'word ' * 8000}</p>") for at in range(700)]
    token = {"confluence_username": "", "confluence_api_token": ALICE.token}
    async with serving(flavour, *pages, **({} if flavour == "cloud" else token)) as (site, service):
        stream = service.ExportContent(pb.ExportContentRequest(space_key="DOC"))
        await stream.read()
        counts = [-1]

        async def has_paused():
            await asyncio.sleep(0.2)
            counts.append(len(site.requests))
            return counts[-1] == counts[-2] and not site.in_flight

        while not await has_paused():
            pass
        assert site.stats["bodies"]["view"] < 600
        site.behaviour.anonymous_access, site.behaviour.revoked = True, {ALICE.token}
        rows = []

        async def rest():
            while True:
                rows.append(await stream.read())

        assert (await failure_of(rest()))[0] == "CREDENTIALS_REFUSED"
        assert not any(row.error for row in rows)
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

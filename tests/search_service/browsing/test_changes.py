from datetime import UTC, datetime, timedelta

import pytest

from confluence_search.v1 import search_service_pb2 as pb
from search_service.demo import USERS, Content, Fault, Space, Version
from tests.support.service import BOB, failure_of, service_for
from tests.support.wikis import FLAVOURS, page, serving, walk


def ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def mention(username):
    return f'<p>Ask <ac:link><ri:user ri:userkey="{username}" /></ac:link>.</p>'


@pytest.fixture(params=FLAVOURS)
async def wiki(request):
    contents = [
        page(2, modified=ago(1), author="bob", storage=mention("alice"), message="Typo"),
        page(
            3,
            parent="2",
            modified=ago(2),
            version=2,
            history=[Version(1, ago(3), "", "bob", message="Late")],
        ),
        page(4, parent=None, type="blogpost", modified=ago(3), author="anna"),
        page(5, modified=ago(20), author="bob", storage=mention("anna")),
        page(6, parent="2", type="comment", modified=ago(0.5), storage=mention("bob")),
        page(7, modified=ago(4), restricted=True),
        Content("8", space="HR", title="Leave", modified=ago(5)),
    ]
    async with serving(request.param, *contents, spaces=[Space("HR", "People")]) as served:
        yield served


def changes(service, **fields):
    return service.ListChanges(pb.ListChangesRequest(**fields))


async def ids(service, **fields):
    return "".join(hit.id for hit in (await changes(service, **fields)).results)


async def test_the_last_week_comes_newest_first_with_authors(wiki):
    _, service = wiki
    response = await changes(service)
    assert [(hit.id, hit.author) for hit in response.results[:3]] == [
        ("2", "Bob Miller"),
        ("3", "Alice Orlova"),
        ("4", "Anna Miller"),
    ]
    assert response.results[1].breadcrumb == ["Home", "Page 2"]
    assert (response.hint, response.warnings) == ("", [])
    pages = await walk(service.ListChanges, pb.ListChangesRequest(limit=2))
    assert [hit.id for one in pages for hit in one.results] == list("23478")
    other_list = changes(service, since="1d", cursor=pages[0].next_cursor)
    assert (await failure_of(other_list))[0] == "INVALID_ARGUMENT"


async def test_filters(wiki):
    site, service = wiki
    assert await ids(service, since="30d") == "234785"
    assert await ids(service, since=f"{ago(10):%Y-%m-%d}") == "23478"
    assert await ids(service, space_keys=["hr"]) == "8"
    assert await ids(service, ancestor_id=f"{site.url}/spaces/DOC/pages/2") == "3"
    assert await ids(service, content_types=[pb.CONTENT_TYPE_ALL]) == "623478"
    nothing = await changes(service, since="1h", by="Bob")
    assert "since 1h; by Bob Miller" in nothing.hint
    assert "content_type" in nothing.hint


async def test_people_by_name_by_id_or_as_me(wiki):
    site, service = wiki
    bob_id = BOB.account_id if site.flavour == "cloud" else BOB.username
    for name in ("Bob Miller", "miller, bob", "@Bob", bob_id):
        assert await ids(service, by=name) == "23"
    assert await ids(service, by="me") == "378"
    assert await ids(service, mentions="Me") == "2"
    assert await ids(service, since="1y", mentions="Anna", by="Bob") == "5"
    [comment] = (
        await changes(service, mentions="Bob", content_types=[pb.CONTENT_TYPE_ALL])
    ).results
    assert (comment.container.id, comment.excerpt) == ("2", "Ask @Bob Miller.")


async def test_by_leaves_out_what_the_person_edited_only_before_the_period(wiki):
    site, service = wiki
    site.put(page(5))
    assert await ids(service, by="Bob") == "23"
    assert await ids(service, by="Bob", since=f"{ago(22):%Y-%m-%d}") == "235"
    site.behaviour.faults = [Fault("missing", "/version")]
    unproven = await changes(service, by="Bob")
    assert [hit.id for hit in unproven.results] == list("523")
    assert "3, 5" in unproven.warnings[0]


async def test_by_shows_the_person_s_own_edit_and_its_message(wiki):
    _, service = wiki
    found = await changes(service, by="Bob")
    assert [(hit.id, hit.author, hit.version.number, hit.excerpt) for hit in found.results] == [
        ("2", "Bob Miller", 1, "Typo"),
        ("3", "Bob Miller", 1, "Late"),
    ]
    assert "by Bob Miller" in found.hint
    assert found.warnings[0].endswith("saved them since: 3.")


async def test_a_name_that_fits_several_people_lists_them(wiki):
    site, service = wiki
    reason, message = await failure_of(changes(service, by="Miller"))
    anna = USERS["anna"]
    assert reason == "INVALID_ARGUMENT"
    assert f"Anna Miller ({anna.account_id if site.flavour == 'cloud' else 'anna'})" in message
    assert "Bob Miller" in message


async def test_what_names_nothing_is_an_error_and_not_an_empty_list(wiki):
    site, service = wiki
    for fields, reason, words in [
        ({"by": "Bob Nobody"}, "NOT_FOUND", "by: nobody"),
        ({"mentions": '" OR type = "page'}, "NOT_FOUND", "mentions: nobody"),
        ({"by": "***"}, "NOT_FOUND", "by: nobody"),
        ({"ancestor_id": "404"}, "NOT_FOUND", "404"),
        ({"since": "last week"}, "INVALID_ARGUMENT", "since must"),
        ({"content_types": [pb.CONTENT_TYPE_SPACE]}, "INVALID_ARGUMENT", "space_keys"),
    ]:
        failure = await failure_of(changes(service, **fields))
        assert failure[0] == reason
        assert words in failure[1]
        assert "modified_since" not in failure[1]
    partly = await changes(service, space_keys=["HR", "NONE"])
    assert (len(partly.results), '"NONE"' in partly.warnings[0]) == (1, True)
    for site.behaviour.unknown_space_status in (200, 400, 500):
        assert '"NONE"' in (await failure_of(changes(service, space_keys=["NONE"])))[1]
    site.behaviour.faults = [Fault("firewall", "fullname")]
    assert (await failure_of(changes(service, by="Bob Miller")))[0] != "NOT_FOUND"


async def test_changes_keep_to_rights_and_the_allowlist(wiki):
    site, _ = wiki
    async with service_for(site, BOB, confluence_spaces="DOC") as service:
        assert await ids(service) == "234"
        for fields in ({"space_keys": ["HR"]}, {"ancestor_id": "8"}):
            assert (await failure_of(changes(service, **fields)))[0] == "SPACE_NOT_ALLOWED"

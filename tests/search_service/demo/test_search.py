import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search_service.demo import Content, DemoConfluence, Space, Wiki
from search_service.demo.behaviour import Behaviour
from search_service.demo.search import cql
from search_service.demo.search.query import Search


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('siteSearch ~ "vpn unheard"', ["3", "4"]),
        ('text ~ "vpn unheard"', []),
        ('text ~ "restarting runbook"', ["4"]),
        ('text ~ "pool"', []),
        ('text ~ "map"', ["10"]),
        ('text ~ "елка"', []),
        ('text ~ "отпуск"', []),
        (r'text ~ "\"disk was full\""', ["4"]),
        ('text ~ "inst*"', ["3"]),
        ('text ~ "cl?ent"', ["3"]),
        ('text ~ "clyent~"', ["3"]),
        (r'siteSearch ~ "\"client\"? install?"', ["3"]),
        ('text ~ "vpn -client"', ["4"]),
        ('text ~ "install^9 OR restart"', ["3", "4"]),
        ('text ~ "install OR restart^9"', ["4", "3"]),
        ('text ~ "full:raise"', []),
        ('text ~ "(install"', ["3"]),
        ('siteSearch ~ "(install"', []),
        ('title = "r&d vpn"', ["3"]),
        ("label in (runbook, other) and space = ops", ["4"]),
        ("ancestor = 1 order by title desc", ["5", "3", "4", "6"]),
        ("parent = 1 and not id = 3 and id not in (5)", ["4"]),
        ("container = 3 and creator != currentUser()", ["9"]),
        ('lastmodified = "2025/03/02"', ["4"]),
        ('created < now("-1d") and created < endOfYear() and id = 4', ["4"]),
        ("space = NONE", []),
        ("id = 3 or id = 4 and type = blogpost", ["3"]),
    ],
)
async def test_cql_finds(dc, query, expected):
    assert await dc.ids(query) == expected


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("status = current", "No field exists with the name: 'status'"),
        ("type = folder", "Unsupported value for type"),
        ("space = ~jdoe", "Could not parse cql"),
        ("space = 2024", "Could not parse cql"),
        ("label = select", "Could not parse cql"),
        ("type != page", "Could not parse cql"),
        ("(type = page order by title)", "Could not parse cql"),
        ('created > "2026-01-01T00:00:00Z"', "invalid date"),
        ("parent in (1)", "not supported"),
    ],
)
async def test_bad_cql_is_refused(dc, query, message):
    response = await dc.get("/rest/api/search", cql=query)
    assert response.status == 400
    assert message in (await response.json())["message"]


INDEX = DemoConfluence(Wiki([Space("K", "K")], [Content("1", "page", "K", "a b")]))._index


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*'bя1 +-!(){}[]^"~*?:\\/.', " OR ", " NOT ", "\n"])).map("".join))
def test_any_quoted_text_survives_both_syntax_layers(text):
    quoted = text.replace("\\", "\\\\").replace('"', '\\"')
    parsed = cql.parse(f'text ~ "{quoted}" or siteSearch ~ "{quoted}"', cloud=False)
    assert [clause.values for clause in parsed.where.parts] == [(text,), (text,)]
    assert (
        Search(INDEX, None, Behaviour()).run(parsed, 5, content_only=True, archived=False).total
        == 0
    )


async def test_russian_index_stems_russian(start):
    assert await (await start(language="russian")).ids('text ~ "отпуск"') == ["4"]


async def test_site_search_may_and_its_words_or_be_missing(dc):
    dc.demo.behaviour.site_search = "and"
    assert await dc.ids('siteSearch ~ "vpn client"') == ["3"]
    dc.demo.behaviour.site_search = "missing"
    assert (await dc.get("/rest/api/search", cql='siteSearch ~ "vpn"')).status == 400


async def test_cloud_cql_traps(cloud):
    assert await cloud.ids('siteSearch ~ "unheard" and type = blogpost and space = OPS') == []
    assert await cloud.ids('(type = blogpost and siteSearch ~ "unheard") and space = OPS') == ["11"]
    assert await cloud.ids("id = 3 or id = 4 and type = blogpost") == []
    assert (await cloud.get("/rest/api/search", cql='siteSearch ~ ""')).status == 500


async def test_rows_are_escaped_highlighted_and_expanded_by_prefix(dc):
    query = 'siteSearch ~ "vpn client"'
    reply = await dc.json("/rest/api/search", cql=query, expand="space,content.version")
    row = reply["results"][0]
    assert row["title"] == "R&amp;D @@@hl@@@VPN@@@endhl@@@"
    assert row["excerpt"] == "Install the @@@hl@@@client@@@endhl@@@ &amp; log in"
    assert row["content"]["version"]["when"] == "2026-01-15T12:00:00.000+03:00"
    assert "space" not in row["content"]


async def test_rows_of_other_kinds(dc):
    reply = await dc.json("/rest/api/search", cql='siteSearch ~ "operations alice newest"')
    rows = {row["entityType"]: row for row in reply["results"]}
    assert rows.keys() == {"space", "user", "content"}
    assert rows["content"]["resultParentContainer"]["title"] == "R&D VPN"


async def test_data_center_next_link_skips_rows_after_a_cap(dc):
    options = {"cql": 'space = "~jdoe"', "limit": 55, "expand": "content.body.storage"}
    reply = await dc.json("/rest/api/search", **options)
    assert (reply["size"], reply["totalSize"]) == (50, 62)
    assert "start=55" in reply["_links"]["next"]
    dc.demo.behaviour.omit_next_link = True
    assert "next" not in (await dc.json("/rest/api/search", **options))["_links"]


async def test_cloud_pages_by_cursor_only(cloud):
    first = await cloud.json("/rest/api/content/search", cql="parent = 100", limit=40, start=30)
    second = await cloud.json(first["_links"]["next"])
    ids = [row["id"] for row in first["results"] + second["results"]]
    assert ids == [str(101 + n) for n in range(60)]
    assert "next" not in second["_links"]


async def test_restrictions_are_inherited_and_edits_are_indexed(dc):
    assert await dc.ids('text ~ "payroll"', login="bob") == []
    dc.demo.put(Content("5", "page", "OPS", "Salaries", "<p>Open now</p>", "1"))
    assert await dc.ids('text ~ "payroll"', login="bob") == ["6"]
    assert await dc.ids('text ~ "figures"') == []
    assert (await dc.json("/rest/api/content/5"))["version"]["number"] == 2

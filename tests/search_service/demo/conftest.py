from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import UTC, datetime

import aiohttp
import pytest

from search_service.demo import USERS, Content, DemoConfluence, Space, Wiki
from tests.support.access import authorization

INCLUDE = (
    '<ac:structured-macro ac:name="include"><ac:parameter ac:name=""><ac:link>'
    '<ri:page ri:content-title="Salaries" /></ac:link></ac:parameter></ac:structured-macro>'
)
WIKI = Wiki(
    [Space("OPS", "Operations", public=True), Space("~jdoe", "Notes", type="personal")],
    [
        Content("1", "page", "OPS", "Home", INCLUDE),
        Content("2", "folder", "OPS", "Network", parent="1"),
        Content("3", "page", "OPS", "R&D VPN", "<p>Install the client &amp; log in</p>", "2"),
        Content(
            "4",
            "page",
            "OPS",
            "Disks",
            "<p>The disk is full: raise max_pool_size, then restart the VPN. Ёлка, отпуска.</p>",
            "1",
            labels=["runbook"],
            modified=datetime(2025, 3, 1, 22, tzinfo=UTC),
        ),
        Content("5", "page", "OPS", "Salaries", "<p>Payroll figures</p>", "1", restricted=True),
        Content("6", "page", "OPS", "Bonuses", "<p>Payroll extras</p>", "5"),
        Content("7", "page", "OPS", "Old VPN", parent="1", status="trashed"),
        Content("8", "comment", "OPS", storage="<p>Which one?</p>", parent="3", anchor="client"),
        Content("9", "comment", "OPS", storage="<p>The newest</p>", parent="8", author="bob"),
        Content("10", "attachment", "OPS", "wire_map.pdf", parent="3", data=b"%PDF"),
        Content("11", "blogpost", "OPS", "News", "<p>A full new disk</p>"),
        Content("100", "page", "~jdoe", "Diary"),
        *(Content(str(101 + n), "page", "~jdoe", f"Day {n}", parent="100") for n in range(60)),
    ],
)


@dataclass
class Browser:
    demo: DemoConfluence
    http: aiohttp.ClientSession

    async def get(self, path, *, login="alice", **params):
        """`login` is a user's name, a whole Authorization header, or None."""
        if user := USERS.get(login):
            login = authorization(self.demo, user)
        return await self.http.get(
            path if "://" in path else self.demo.url + path,
            params=params,
            headers={"Authorization": login} if login else {},
            allow_redirects=False,
        )

    async def json(self, path, **options):
        response = await self.get(path, **options)
        assert response.status == 200, await response.text()
        return await response.json()

    async def ids(self, cql, **options):
        reply = await self.json("/rest/api/content/search", cql=cql, **options)
        return [row["id"] for row in reply["results"]]


@pytest.fixture
async def start():
    async with AsyncExitStack() as stack:

        async def start_site(wiki=WIKI, **options):
            demo = await stack.enter_async_context(DemoConfluence(wiki, **options))
            return Browser(demo, await stack.enter_async_context(aiohttp.ClientSession()))

        yield start_site


@pytest.fixture
async def dc(start):
    return await start()


@pytest.fixture
async def cloud(start):
    return await start(flavour="cloud")

from contextlib import asynccontextmanager
from datetime import UTC, datetime

import pytest

from confluence_search.v1 import search_service_pb2 as pb
from search_service import errors
from search_service.confluence.client import Confluence
from search_service.demo import Version
from search_service.runtime.call import Call
from search_service.runtime.http import HttpClient
from search_service.settings import Settings
from tests.support.service import settings_for
from tests.support.wikis import FLAVOURS, page, serving

THEN = datetime(2025, 5, 1, tzinfo=UTC)
FIRST = Version(1, THEN, "<p>500</p>", "bob", "Draft", "Old title", id="77")
EDITED = page(2, "Limits", "<p>750</p>", version=3, history=[FIRST])


@asynccontextmanager
async def visiting(demo):
    settings = Settings(**settings_for(demo))
    async with HttpClient(settings) as http, Confluence(http, settings).visit(Call()) as site:
        yield site


@pytest.mark.parametrize("flavour", FLAVOURS)
async def test_a_version_has_its_own_text_and_the_place_that_the_page_has_now(flavour):
    async with serving(flavour, EDITED) as (demo, _), visiting(demo) as site:
        old = await site.content("2", version=1)
        assert (old.title, old.view, old.author) == ("Old title", "<p>500</p>", "Bob Miller")
        assert (old.status, old.modified, old.latest_version) == ("historical", THEN, 3)
        assert (old.space.key, old.ancestors[0].title) == ("DOC", "Home")
        assert await site.storage_of(old) == "<p>500</p>"
        current = await site.content("2", version=3)
        assert (current.status, current.view) == ("", "<p>750</p>")
        for deleted_or_future in (2, 4):
            with pytest.raises(errors.NotFound, match="the current one is 3"):
                await site.content("2", version=deleted_or_future)
        demo.put(page(2, storage="<p>900</p>"))
        assert await site.storage_of(current) == ""


async def test_an_old_version_by_its_own_id_says_that_it_is_old():
    async with serving("datacenter", EDITED) as (_, service):
        old = await service.GetPageContent(pb.GetPageContentRequest(page_id="77"))
        assert (old.status, old.view_html, old.version.number) == ("historical", "<p>500</p>", 1)


@pytest.mark.parametrize("flavour", FLAVOURS)
async def test_a_page_tells_whether_it_has_comments(flavour):
    async with (
        serving(flavour, page(2), page(3, type="comment")) as (demo, _),
        visiting(demo) as site,
    ):
        assert [(await site.content(id)).has_comments for id in "12"] == [True, False]

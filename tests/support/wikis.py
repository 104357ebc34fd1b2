"""Small wikis made for one test, and what a call costs the site."""

from contextlib import asynccontextmanager

from search_service.demo import Content, DemoConfluence, Space, Wiki
from tests.support.service import service_for

FLAVOURS = ["datacenter", "cloud"]


def page(id, title="", storage="", parent="1", **fields):
    return Content(
        str(id), space="DOC", title=title or f"Page {id}", storage=storage, parent=parent, **fields
    )


def attachment(id, title, data=b"text", parent="2", media_type="text/plain"):
    return page(id, title, parent=parent, type="attachment", data=data, media_type=media_type)


@asynccontextmanager
async def serving(flavour, *contents, spaces=(), **settings):
    """The site and a stub, for the space DOC with its home page 1 and these contents."""
    wiki = Wiki([Space("DOC", "Documents"), *spaces], [page(1, "Home", parent=None), *contents])
    async with (
        DemoConfluence(wiki, flavour=flavour) as site,
        service_for(site, **settings) as service,
    ):
        yield site, service


async def walk(method, request):
    """Every response, following `next_cursor`."""
    responses = [await method(request)]
    while responses[-1].next_cursor:
        request.cursor = responses[-1].next_cursor
        responses.append(await method(request))
    return responses


def content_requests(site):
    """The site's log without checks of the login."""
    return [entry for entry in site.requests if not entry.path.endswith("/user/current")]

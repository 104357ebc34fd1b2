import pytest

from search_service.demo import DemoConfluence, bundled_wiki
from tests.support import openapi
from tests.support.service import service_for


@pytest.fixture(autouse=True)
def requests_keep_to_the_api_descriptions(monkeypatch):
    """The demo is only our guess at Confluence, so requests are held to Atlassian's word."""
    faults = set()
    serve = DemoConfluence._serve

    async def checked(demo, handler, kind, request):
        if request.headers.get("User-Agent", "").startswith("confluence-mcp"):
            query = list(request.query.items())
            faults.update(openapi.faults(demo.flavour, request.method, request.path, query))
        return await serve(demo, handler, kind, request)

    if openapi.FOLDER.is_dir():
        monkeypatch.setattr(DemoConfluence, "_serve", checked)
    yield
    assert not faults


@pytest.fixture(params=["datacenter", "cloud"])
async def confluence(request):
    """The bundled wiki, once on each deployment."""
    async with DemoConfluence(bundled_wiki(), flavour=request.param) as site:
        yield site


@pytest.fixture
async def service(confluence):
    async with service_for(confluence) as stub:
        yield stub

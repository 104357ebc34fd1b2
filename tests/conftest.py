import pytest

from search_service.demo import DemoConfluence, bundled_wiki
from tests.support.service import service_for


@pytest.fixture(params=["datacenter", "cloud"])
async def confluence(request):
    """The bundled wiki, once on each deployment."""
    async with DemoConfluence(bundled_wiki(), flavour=request.param) as site:
        yield site


@pytest.fixture
async def service(confluence):
    async with service_for(confluence) as stub:
        yield stub

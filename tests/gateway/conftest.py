import pytest

from tests.gateway.scripted_service import scripted_service
from tests.support.gateway import running_gateway


@pytest.fixture
async def service():
    async with scripted_service() as service:
        yield service


@pytest.fixture
async def gateway(service):
    async with running_gateway(service.address) as gateway:
        yield gateway

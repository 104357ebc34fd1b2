import pytest

from tests.support import sign_in


@pytest.fixture
async def gateway(confluence):
    async with sign_in.gateway_with_sign_in(confluence) as gateway:
        yield gateway


@pytest.fixture
async def app(gateway):
    return await sign_in.App.register(gateway)


@pytest.fixture
async def browser():
    async with sign_in.browser() as browser:
        yield browser

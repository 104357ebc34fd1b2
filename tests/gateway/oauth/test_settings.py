import pytest

from confluence_search.runtime.settings import SettingsError
from gateway.settings import GatewaySettings
from tests.support.gateway import gateway_of
from tests.support.processes import free_port, system
from tests.support.service import settings_for
from tests.support.sign_in import SdkSignIn, atlassian_at, sign_in_settings

SETTINGS = {name.upper(): str(value) for name, value in sign_in_settings(1).items()}


@pytest.fixture(autouse=True)
def no_env_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, "") for name in SETTINGS if name != "MCP_PORT"),
        ("OAUTH_ENCRYPTION_KEY", "x" * 31),
        ("MCP_PUBLIC_URL", "mcp.example.test"),
        ("MCP_PUBLIC_URL", "http://mcp.example.test"),
        ("MCP_PUBLIC_URL", "https://example.test/wiki-mcp"),
    ],
)
def test_a_missing_or_bad_setting_is_named(name, value):
    with pytest.raises(SettingsError, match=name):
        GatewaySettings.load(SETTINGS | {name: value})


def test_the_public_address_is_reduced_to_its_origin():
    given = SETTINGS | {"MCP_PUBLIC_URL": "HTTPS://Вики.example.test:443/sse"}
    assert GatewaySettings.load(given).mcp_public_url == "https://xn--b1amah.example.test"


async def test_the_command_needs_only_the_site_and_the_four_settings(confluence, browser):
    stored = {"confluence_username": "", "confluence_api_token": ""}
    settings = (
        settings_for(confluence) | atlassian_at(confluence) | stored | sign_in_settings(free_port())
    )
    async with system(**settings) as process, gateway_of(process) as gateway:
        assert (await gateway.probe("/health"))[0] == 200
        auth = SdkSignIn(f"{gateway.url}/mcp", browser.sign_in)
        health = await gateway.call("confluence_health", auth=auth)
    assert health.structured_content["username"].startswith("bob")

"""compose.yaml as Compose resolves it, fed to the real settings and commands. Needs no engine."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import chdir
from unittest.mock import patch

import pytest

from confluence_search.runtime.settings import SettingsError
from confluence_search.runtime.wire import DRAIN_SECONDS
from gateway.settings import GatewaySettings
from search_service.demo import DemoConfluence, bundled_wiki
from search_service.settings import Settings
from tests.docs.pages import ROOT
from tests.support.processes import environment, free_port, run_to_end, running
from tests.support.service import ALICE

pytestmark = pytest.mark.skipif(
    not shutil.which("docker-compose"), reason="docker-compose is not installed"
)


def env_file(token="'secret'", more="", url="http://127.0.0.1:1"):
    example = (ROOT / ".env.example").read_text(encoding="utf-8")
    filled = example.replace("BASE_URL=", f"BASE_URL={url}")
    return filled.replace("API_TOKEN=''", f"API_TOKEN={token}") + more


@pytest.fixture
def compose(tmp_path):
    """Gives the search service and the gateway for the text of a .env."""

    def resolve(text):
        shutil.copy(ROOT / "compose.yaml", tmp_path)
        (tmp_path / ".env").write_bytes(text.encode())
        command = ["docker-compose", "config", "--format", "json"]
        output = subprocess.check_output(command, cwd=tmp_path, env=environment())
        # The output is itself a Compose file, in which every `$` is doubled.
        services = json.loads(output.replace(b"$$", b"$"))["services"]
        return services["search-service"], services["gateway"]

    return resolve


def loaded(settings, variables, folder=ROOT / "tests"):
    with chdir(folder), patch.dict(os.environ, variables, clear=True):
        return settings.load()


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("pa$$w#rd$HOME", "pa$$w#rd$HOME"),
        ("'pa$s #x${y'", "pa$s #x${y"),
        ('"pa$s #x"', "pa$s #x"),
        ("'па роль'", "па роль"),
        (r"it's\\n", r"it's\\n"),
    ],
)
def test_password_reads_the_same_locally_and_in_a_container(
    compose, tmp_path, written, meant, start, newline
):
    service, _ = compose(start + env_file(written).replace("\n", newline))
    for settings in loaded(Settings, {}, tmp_path), loaded(Settings, service["environment"]):
        assert settings.confluence_api_token.get_secret_value() == meant


def test_gateway_gets_none_of_the_search_services_secrets(compose):
    secrets = [
        name.upper()
        for name, field in Settings.model_fields.items()
        if "SecretStr" in str(field.annotation) and name not in GatewaySettings.model_fields
    ]
    service, gateway = compose(env_file(more="".join(f"{name}=hunter2\n" for name in secrets)))
    assert service["environment"]["CONFLUENCE_API_TOKEN"] == "hunter2"
    assert "hunter2" not in json.dumps(gateway)


@pytest.mark.parametrize(
    ("more", "published"),
    [
        ("", ["50051", "8003"]),
        ("MCP_PORT=9000\nGRPC_PORT=9001", ["9001", "9000"]),
        ("GRPC_PUBLISHED_PORTS=50051-50053", ["50051-50053", "8003"]),
    ],
)
def test_ports_are_published_on_loopback_and_lead_to_the_listeners(compose, more, published):
    service, gateway = compose(env_file(more=more))
    settings = loaded(GatewaySettings, gateway["environment"])
    inside = [loaded(Settings, service["environment"]).grpc_port, settings.mcp_port]
    ports = service["ports"] + gateway["ports"]
    assert [port["host_ip"] for port in ports] == ["127.0.0.1"] * 2
    assert [port["published"] for port in ports] == published
    assert [port["target"] for port in ports] == inside
    assert settings.search_target == f"search-service:{inside[0]}"


def test_publishing_to_the_network_needs_tokens(compose):
    service, gateway = compose(env_file(more="PUBLISH_ADDRESS=0.0.0.0"))
    for kind, container, name in (Settings, service, "GRPC"), (GatewaySettings, gateway, "MCP"):
        settings = loaded(kind, container["environment"])
        with pytest.raises(SettingsError, match=f"PUBLISH_ADDRESS.*{name}_AUTH_TOKEN"):
            settings.refuse_open_listener(f"{name}_HOST", f"{name}_AUTH_TOKEN")


def test_containers_are_read_only_and_get_time_to_drain(compose):
    for container in compose(env_file()):
        assert container["read_only"]
        assert int(container["stop_grace_period"].removesuffix("s")) > DRAIN_SECONDS


async def test_health_checks_pass_only_while_the_commands_serve(compose):
    grpc_port, mcp_port = free_port(), free_port()
    on_loopback = {
        "GRPC_HOST": "127.0.0.1",
        "GRPC_PORT": grpc_port,
        "MCP_HOST": "127.0.0.1",
        "MCP_PORT": mcp_port,
        "SEARCH_SERVICE_ADDRESS": f"127.0.0.1:{grpc_port}",
        "PATH": os.path.dirname(sys.executable),
    }

    def started(container, port):
        return running(container["command"], port, **container["environment"] | on_loopback)

    async def is_healthy(container):
        _, *command, code = container["healthcheck"]["test"]
        code = code.replace("50051", str(grpc_port)).replace("8003", str(mcp_port))
        exit_code, _, _ = await run_to_end([*command, code], **on_loopback)
        return exit_code == 0

    async with DemoConfluence(bundled_wiki()) as site:
        service, gateway = compose(env_file(f"'{ALICE.token}'", url=site.url))
        async with started(gateway, mcp_port):
            assert [await is_healthy(service), await is_healthy(gateway)] == [False, False]
        async with started(service, grpc_port), started(gateway, mcp_port):
            assert [await is_healthy(service), await is_healthy(gateway)] == [True, True]

"""What stops start-up, what does not, and how the search service ends."""

import asyncio

import grpc
import pytest

from confluence_search.v1.search_service_pb2_grpc import SearchServiceStub
from tests.support.access import PAGE, held, on_data_center, service_process, until
from tests.support.gateway import error_text, gateway_of
from tests.support.processes import (
    COMMAND,
    SEARCH_SERVICE,
    free_port,
    run_to_end,
    system,
)
from tests.support.service import CHANNEL_OPTIONS, settings_for

pytestmark = on_data_center


@pytest.mark.parametrize(
    ("command", "settings", "named"),
    [
        ([COMMAND], {"confluence_base_url": ""}, "CONFLUENCE_BASE_URL is not set"),
        (SEARCH_SERVICE, {"container_published_on": "0.0.0.0"}, "GRPC_AUTH_TOKEN"),
        (SEARCH_SERVICE, {}, "GRPC_PORT"),
    ],
)
async def test_a_bad_setting_stops_start_up_with_one_line(confluence, command, settings, named):
    taken_port = confluence.url.split("/")[2].partition(":")[2]
    settings = settings_for(confluence) | {"mcp_port": 0, "grpc_port": taken_port} | settings
    code, _, errors = await run_to_end(command, **settings)
    lines = errors.splitlines()
    assert code == 2
    assert len(lines) == 1
    assert named in lines[0]


async def test_one_port_for_both_processes_is_named(confluence):
    port = free_port()
    settings = settings_for(confluence) | {"mcp_port": port, "grpc_port": port}
    code, _, errors = await run_to_end([COMMAND], **settings)
    assert code == 2
    assert f"_PORT={port}" in errors
    assert "Traceback" not in errors


@pytest.mark.parametrize("reason", ["credentials_refused", "confluence_unavailable"])
async def test_a_site_that_refuses_or_is_down_does_not_stop_start_up(confluence, reason):
    settings, words, safe_words = {
        "credentials_refused": (
            {"confluence_api_token": "wrong"},
            "refused the credentials",
            "refused the credentials",
        ),
        "confluence_unavailable": (
            {"confluence_base_url": f"http://127.0.0.1:{free_port()}"},
            "no connection could be made",
            "unreachable",
        ),
    }[reason]
    async with (
        system(**settings_for(confluence) | settings) as process,
        gateway_of(process) as gateway,
    ):
        (status, health), result = await asyncio.gather(
            gateway.probe("/health"), gateway.call("list_spaces")
        )
        assert (await gateway.probe("/readyz"))[0] == 200
    assert (status, health["confluence"]["reason"]) == (503, reason)
    assert safe_words in health["confluence"]["error"]
    assert "127.0.0.1" not in str(health)
    assert words in error_text(result)
    assert confluence.failed_logins.total() <= 1


async def test_sigterm_lets_a_call_in_flight_finish(confluence):
    hold = held(confluence)
    async with (
        service_process(confluence) as service,
        grpc.aio.insecure_channel(f"127.0.0.1:{service.port}", CHANNEL_OPTIONS) as channel,
    ):
        call = SearchServiceStub(channel).GetPageContent(PAGE)
        await until(lambda: confluence.in_flight)
        service.process.terminate()
        await until(lambda: "draining" in service.log)
        hold.set()
        assert (await call).id == "3008"
        assert await service.process.wait() == 0
        assert "Traceback" not in service.log

"""The `confluence-mcp` command, as real processes."""

import json
import os
import signal
from contextlib import AsyncExitStack
from pathlib import Path

import grpc
import psutil
import pytest
from mcp import Client, StdioServerParameters

from confluence_search.runtime.wire import VERSION
from confluence_search.v1 import search_service_pb2 as pb
from tests.gateway.scripted_service import Failure
from tests.support.access import until
from tests.support.gateway import rpc, tool_call
from tests.support.processes import COMMAND, finish, spawned

HERE = Path(__file__).parent
ENVIRONMENT = {
    "PYTHONPATH": os.pathsep.join(map(str, [HERE / "stand_in", HERE.parents[1]])),
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUTF8": "1",
    "MCP_PORT": "0",
}


@pytest.fixture
async def start():
    async with AsyncExitStack() as stack:
        yield lambda *arguments, **settings: stack.enter_async_context(
            spawned([COMMAND, *arguments], **ENVIRONMENT | settings)
        )


async def listening_url(process):
    return json.loads(await process.stderr.readline())["mcp"]


async def test_version(start):
    assert VERSION in (await finish(await start("--version")))[1]


@pytest.mark.parametrize(
    ("arguments", "code"), [(["doctor"], 8), (["doctor", "--demo"], 7), (["--demo", "doctor"], 7)]
)
async def test_doctor_passes_on_the_exit_code(start, arguments, code):
    assert await finish(await start(*arguments)) == (code, "", "")


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"MCP_PORT": "http"}, "MCP_PORT"),
        ({"MCP_HOST": "0.0.0.0"}, "MCP_AUTH_TOKEN"),
        ({"MCP_ALLOWED_HOSTS": "https://mcp.test"}, "MCP_ALLOWED_HOSTS"),
        ({"MCP_ALLOWED_ORIGINS": "chat.test"}, "MCP_ALLOWED_ORIGINS"),
        ({"SEARCH_SERVICE_ADDRESS": "http://localhost:1"}, "SEARCH_SERVICE_ADDRESS"),
        ({"GRPC_TLS_CA_FILE": "missing.pem"}, "GRPC_TLS_CA_FILE"),
        ({"STAND_IN_COMPLAINT": "CONFLUENCE_BASE_URL is not set"}, "CONFLUENCE_BASE_URL"),
    ],
)
async def test_a_bad_setting_is_one_line_that_names_it(start, settings, named):
    code, _, errors = await finish(await start(**settings))
    [line] = errors.splitlines()
    assert code == 2
    assert named in line


async def test_a_busy_port_is_one_line_that_names_it(start, service):
    code, _, errors = await finish(await start(MCP_PORT=str(service.port)))
    [line] = errors.splitlines()
    assert code == 2
    assert f"MCP_PORT={service.port}" in line


@pytest.mark.parametrize(("ending", "code"), [(signal.SIGINT, 0), (signal.SIGKILL, -9)])
async def test_both_processes_serve_and_end_together(start, ending, code):
    process = await start("--demo")
    async with Client(await listening_url(process)) as client:
        health = await client.call_tool("confluence_health")
    assert health.structured_content["username"] == "--supervised --demo"
    process.send_signal(ending)
    assert (await finish(process))[0] == code


async def test_the_gateway_ends_when_its_search_service_dies(start):
    process = await start()
    await listening_url(process)
    [child] = psutil.Process(process.pid).children()
    child.kill()
    code, _, errors = await finish(process)
    assert code == 1
    assert "The search service ended" in errors


async def test_a_signal_to_both_processes_is_a_clean_end(start):
    process = await start()
    await listening_url(process)
    gateway = psutil.Process(process.pid)
    [child] = gateway.children()
    gateway.suspend()  # so that the child ends first
    gateway.terminate()
    child.terminate()
    await until(lambda: child.status() == psutil.STATUS_ZOMBIE)
    gateway.resume()
    code, _, errors = await finish(process)
    assert code == 0
    assert "Error" not in errors


async def test_the_gateway_alone_finds_the_service_by_its_host_and_port(start, service):
    process = await start("gateway", GRPC_HOST="0.0.0.0", GRPC_PORT=str(service.port))
    async with Client(await listening_url(process)) as client:
        assert not (await client.call_tool("list_spaces")).is_error
    process.terminate()
    assert (await finish(process))[0] == 0


async def test_stdio_with_demo_runs_a_child_of_its_own(service, tmp_path):
    environment = ENVIRONMENT | {"SEARCH_SERVICE_ADDRESS": service.address}
    server = StdioServerParameters(
        command=COMMAND, args=["stdio", "--demo"], env=environment, cwd=tmp_path
    )
    async with Client(server) as client:
        health = await client.call_tool("confluence_health")
    assert health.structured_content["username"] == "--supervised --demo"


async def stdio_with_a_call_in_flight(start, service):
    service.may_answer.clear()
    process = await start("stdio", SEARCH_SERVICE_ADDRESS=service.address)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    for message in rpc("initialize", hello), tool_call("list_spaces", id=2):
        process.stdin.write(json.dumps(message).encode() + b"\n")
    await service.called.wait()
    return process


async def test_stdio_answers_the_call_in_flight_after_sigterm(start, service):
    process = await stdio_with_a_call_in_flight(start, service)
    process.terminate()
    assert b"draining" in await process.stderr.readline()
    service.may_answer.set()
    code, out, _ = await finish(process)
    assert code == 0
    assert json.loads(out.splitlines()[-1])["result"]["structuredContent"] == {"results": []}


async def test_closing_stdin_cancels_the_call_in_flight(start, service):
    process = await stdio_with_a_call_in_flight(start, service)
    process.stdin.close()
    await service.cancelled.wait()
    assert (await finish(process))[0] == 0


async def test_search_explains_its_hits(start, service):
    hit = {
        "id": "7",
        "type": "page",
        "title": "Отпуск\x1b[2J",
        "section": "Сроки",
        "url": "https://wiki.test/x/7",
        "space": {"key": "HR"},
        "excerpt": "Вид | Срок\nОсновной | 28 дней",
        "score": 1.5,
        "signals": [{"name": "title", "value": 1.5}, {"name": "passage"}],
    }
    service.reply = pb.SearchContentResponse(results=[hit], searches=["a ~ b"], warnings=["late"])
    arguments = ["search", "мой", "отпуск", "--space", "HR", "--explain"]
    assert await finish(await start(*arguments, SEARCH_SERVICE_ADDRESS=service.address)) == (
        0,
        " 1. Отпуск [2J › Сроки  (HR, page 7)\n"
        "    https://wiki.test/x/7\n"
        "    Вид | Срок\n"
        "    Основной | 28 дней\n"
        "    score 1.500: title +1.500, passage +0.000\n\n"
        "CQL sent:\n"
        "    a ~ b\n",
        "Warning: late\n",
    )
    assert service.calls[0].request == pb.SearchContentRequest(
        query="мой отпуск", space_keys=["HR"], limit=10, explain=True
    )


async def test_a_failed_search_prints_the_cause(start, service):
    service.reply = Failure(grpc.StatusCode.NOT_FOUND, "NOT_FOUND", "No such space.")
    process = await start("search", "x", SEARCH_SERVICE_ADDRESS=service.address)
    assert await finish(process) == (1, "", "Error: No such space.\n")

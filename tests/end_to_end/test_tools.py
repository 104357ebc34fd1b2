"""Real processes, outside clients and both deployments. The tests of a deployment share them."""

import json
import shutil
from contextlib import asynccontextmanager
from types import SimpleNamespace

import grpc
import pytest
import pytest_asyncio
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc
from mcp import Client, StdioServerParameters

from confluence_search.v1 import search_service_pb2 as pb
from confluence_search.v1.search_service_pb2_grpc import SearchServiceStub
from search_service.demo import Content, DemoConfluence, bundled_wiki
from tests.support.gateway import error_text, gateway_of
from tests.support.processes import COMMAND, environment, free_port, run_to_end, system
from tests.support.service import CHANNEL_OPTIONS, settings_for
from tests.support.wikis import FLAVOURS

pytestmark = pytest.mark.asyncio(loop_scope="module")
SERVICE = "confluence_search.v1.SearchService"


@pytest_asyncio.fixture(scope="module", loop_scope="module", params=FLAVOURS)
async def running(request, tmp_path_factory):
    grpc_port = free_port()
    async with (
        DemoConfluence(bundled_wiki(), flavour=request.param) as site,
        system(grpc_port=grpc_port, **settings_for(site)) as started,
        gateway_of(started) as gateway,
    ):
        folder = tmp_path_factory.mktemp("empty")
        yield SimpleNamespace(site=site, gateway=gateway, grpc_port=grpc_port, folder=folder)


@asynccontextmanager
async def client_of(running, transport):
    if transport == "stdio":
        env = environment(**settings_for(running.site))
        command = StdioServerParameters(
            command=COMMAND, args=["stdio"], env=env, cwd=running.folder
        )
        connection = Client(command)
    else:
        connection = running.gateway.client(transport)
    async with connection as client:
        yield client


@pytest.mark.parametrize("transport", ["mcp", "sse", "stdio"])
async def test_every_tool(running, transport):
    async with client_of(running, transport) as client:
        unused = {tool.name for tool in (await client.list_tools()).tools}

        async def call(tool, **arguments):
            unused.discard(tool)
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result.content
            assert json.loads(result.content[0].text) == result.structured_content
            return result.structured_content

        found = await call("search_content", query="КАК ОФОРМИТЬ ЗВОНОК В ДИРЕКТОРАТ")
        hit = found["results"][0]
        assert (hit["id"], hit["space"]["key"]) == ("2001", "OFFICE")

        read = await call("read_content", content_id=hit["url"], include_comments=True)
        assert "on “в течение часа”" in read["markdown"]
        assert (await call("read_content", content_id=4801))["markdown"].startswith("#")

        page = await call("get_page_content", page_id=2001)
        assert "<p>" in page["body"]["view"]["value"]
        assert page["children"] == {"page": {"results": []}}

        siblings = await call("get_page_children", page_id=page["ancestors"][-1]["id"])
        assert {row["id"]: row["version"] for row in siblings["results"]}["2001"] == hit["version"]

        rows = await call("search_by_cql", cql="id = 2001", expand=["metadata.labels"])
        assert [row["url"] for row in rows["results"]] == [hit["url"]]

        history = await call("get_page_history", page_id=3008, since=1)
        assert history["versions"][0]["number"] == history["to_version"]
        assert "{+" in history["diff"]

        changes = await call("list_changes", since="100y", space_keys=["OFFICE"], limit=100)
        assert "2001" in [row["id"] for row in changes["results"]]

        spaces = (await call("list_spaces"))["results"]
        assert {space["key"] for space in spaces} == {space.key for space in bundled_wiki().spaces}

        health = await call("confluence_health")
        assert (health["ok"], health["username"][:5]) == (True, "alice")
        assert not unused
        assert "id 99" in error_text(await client.call_tool("read_content", {"content_id": "99"}))


async def test_a_long_page_comes_in_replies_within_max_chars(running):
    async with client_of(running, "mcp") as client:
        whole = await client.call_tool("read_content", {"content_id": "3003", "max_chars": 200_000})
        arguments, parts = {"content_id": "3003", "max_chars": 2000}, []
        while not parts or arguments["cursor"]:
            result = await client.call_tool("read_content", arguments)
            assert len(result.content[0].text) <= 2000
            parts.append(result.structured_content["markdown"])
            arguments["cursor"] = result.structured_content.get("next_cursor")
    assert len(parts) > 1
    in_parts, at_once = "".join(parts), whole.structured_content["markdown"]
    assert [*filter(str.isalnum, in_parts)] == [*filter(str.isalnum, at_once)]


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
async def test_curl(running):
    async def curl(*arguments):
        _, output, _ = await run_to_end(["curl", *arguments])
        return json.loads(output)

    url = running.gateway.url.replace("127.0.0.1", "localhost")
    assert (await curl(f"{url}/health"))["ok"] is True
    body = '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}'
    reply = await curl(
        "-X", "POST", f"{url}/mcp", "-H", "Content-Type: application/json", "-d", body
    )
    assert "tools" in reply["result"]["capabilities"]


async def test_a_plain_grpc_client(running):
    storage = f"<p>{'я' * 2_500_000}</p>"
    running.site.behaviour.index_lags = True
    running.site.put(Content("9000", space="ENG", title="Large", storage=storage))
    address = f"127.0.0.1:{running.grpc_port}"
    async with grpc.aio.insecure_channel(address, options=CHANNEL_OPTIONS) as channel:
        health = health_pb2_grpc.HealthStub(channel)
        state = await health.Check(health_pb2.HealthCheckRequest(service=SERVICE))
        assert state.status == state.SERVING

        reflection = reflection_pb2_grpc.ServerReflectionStub(channel)
        asked = [reflection_pb2.ServerReflectionRequest(list_services="")]
        [listed] = [reply async for reply in reflection.ServerReflectionInfo(iter(asked))]
        assert SERVICE in [service.name for service in listed.list_services_response.service]

        request = pb.GetPageContentRequest(page_id="9000")
        assert (await SearchServiceStub(channel).GetPageContent(request)).view_html == storage
    async with client_of(running, "sse") as client:
        result = await client.call_tool("get_page_content", {"page_id": "9000"})
        assert result.structured_content["body"]["view"]["value"] == storage

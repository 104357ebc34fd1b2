"""Real processes, while Confluence, the LLM, a client or the search service itself fails."""

import asyncio
import json
from contextlib import AsyncExitStack, asynccontextmanager

from search_service.demo import Fault
from tests.support.access import basic, demo, on_data_center, sent, service_process, until
from tests.support.gateway import error_text, gateway_of, tool_call
from tests.support.processes import system
from tests.support.service import ALICE, BOB, settings_for

pytestmark = on_data_center
QUERY = {"query": "database connection pool size"}


def first_hit(result):
    assert not result.is_error, result.content
    return result.structured_content["results"][0]["id"]


@asynccontextmanager
async def gateway_to(*services):
    address = "ipv4:" + ",".join(f"127.0.0.1:{service.port}" for service in services)
    async with (
        system("gateway", search_service_address=address) as process,
        gateway_of(process) as gateway,
    ):
        yield gateway


async def test_faults_end_in_clear_errors_and_leave_no_secret_in_the_logs(confluence):
    faults = {
        "1001": ("stall", "CONFLUENCE_TIMEOUT"),
        "1002": ("reset", "connection broke"),
        "1003": ("half_body", "cut short"),
        "1004": ("html", "login page"),
    }
    confluence.behaviour.faults = [Fault(kind, f"/{id}") for id, (kind, _) in faults.items()]
    wrong = basic("bob", "wrong-s3cret")
    async with demo() as llm:
        llm.behaviour.faults = [Fault("stall")]
        settings = settings_for(confluence) | {
            "confluence_timeout": 1,
            "confluence_headers": "X-SSO: sso-s3cret",
            "grpc_auth_token": "grpc-s3cret",
            "llm_rewrite_endpoint": llm.url,
            "llm_rewrite_model": "any",
            "llm_rewrite_api_key": "llm-s3cret",
            "llm_rewrite_timeout": 0.5,
            "log_level": "debug",
        }
        async with system(**settings) as process, gateway_of(process) as gateway:
            failing = asyncio.gather(
                *(gateway.post(tool_call("get_page_content", page_id=id)) for id in faults)
            )
            unrewritten = await gateway.call("search_content", QUERY | {"llm_rewrite": True})
            as_bob, refused = [
                await gateway.call("search_content", QUERY, headers=headers)
                for value in (f"Bearer {BOB.token}", wrong)
                for headers in [{"X-Confluence-Authorization": value}]
            ]
            failures = [(await reply.json())["result"] for reply in await failing]
            assert first_hit(await gateway.call("search_content", QUERY)) == "3008"
            log = process.log

    for failure, (_, words) in zip(failures, faults.values(), strict=True):
        assert failure["isError"]
        assert words in failure["content"][0]["text"]
    assert first_hit(unrewritten) == first_hit(as_bob) == "3008"
    assert "did not answer in time" in unrewritten.structured_content["warnings"][0]
    assert "refused the credentials" in error_text(refused)

    stored = basic("alice", ALICE.password)
    for secret in ["s3cret", ALICE.password, BOB.token, stored[6:], wrong[6:]]:
        assert secret not in f"{log}{failures}{unrewritten}{refused}"
    lines = [json.loads(line) for line in log.splitlines()]
    assert [line["setting"] for line in lines if "setting" in line] == ["CONFLUENCE_TIMEOUT"]
    served = {line["request_id"] for line in lines if line["event"] == "rpc"}
    of_gateway = [line for line in lines if "tool" in line and line["event"] != "rpc"]
    assert served == {line["request_id"] for line in of_gateway} != set()
    assert QUERY["query"] not in log
    assert {request.headers["X-Sso"] for request in confluence.requests} == {"sso-s3cret"}
    assert ["X-Sso" in request.headers for request in llm.requests] == [False]


async def test_a_client_that_disconnects_stops_its_requests(confluence):
    confluence.behaviour.faults = [Fault("stall", "/search")]
    settings = settings_for(confluence) | {"confluence_timeout": 600}
    async with system(**settings) as process, gateway_of(process) as gateway:
        call = asyncio.create_task(gateway.post(tool_call("search_content", **QUERY)))
        await until(lambda: sent(confluence, "/search"))
        call.cancel()
        await until(lambda: not confluence.in_flight)
    assert all(request.client_gone for request in sent(confluence, "/search"))


async def test_the_gateway_recovers_when_a_killed_service_is_back(confluence):
    async with (
        service_process(confluence) as first,
        gateway_to(first) as gateway,
        gateway.client("sse") as client,
    ):
        assert first_hit(await client.call_tool("search_content", QUERY)) == "3008"
        first.process.kill()
        await first.process.wait()
        assert (await gateway.probe("/readyz"))[0] == 503
        async with service_process(confluence, first.port):
            assert first_hit(await client.call_tool("search_content", QUERY)) == "3008"
            assert (await gateway.probe("/readyz"))[0] == 200


async def test_no_call_fails_when_one_of_two_replicas_stops(confluence):
    confluence.behaviour.latency = 0.02
    results, stopped = [], asyncio.Event()

    async def keep_calling(client):
        while not stopped.is_set():
            results.append(await client.call_tool("search_content", QUERY))

    async with AsyncExitStack() as stack:
        starting = [stack.enter_async_context(service_process(confluence)) for _ in range(2)]
        leaving, staying = await asyncio.gather(*starting)
        gateway = await stack.enter_async_context(gateway_to(leaving, staying))
        async with gateway.client() as client:
            load = asyncio.gather(*(keep_calling(client) for _ in range(8)))
            try:
                await until(lambda: all(one.log.count('"rpc"') > 5 for one in (leaving, staying)))
                leaving.process.terminate()
                assert await leaving.process.wait() == 0
                enough = len(results) + 16
                await until(lambda: len(results) > enough)
            finally:
                stopped.set()
                await load
    assert {first_hit(result) for result in results} == {"3008"}

"""Two gateways over two search services, and the distinct callers who use them."""

import asyncio
import re
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import aiohttp

from tests.benchmarks import calls
from tests.benchmarks.clients import Mcp, ToolError, WrongAnswer
from tests.benchmarks.report import progress
from tests.benchmarks.servers import GeneratedDemo, Server
from tests.support.processes import SEARCH_SERVICE, Running, free_port, running, system
from tests.support.service import ALICE

RIGHT, PARTIAL, CLEAR_ERROR, WRONG = OUTCOMES = ("Right", "Flagged partial", "Clear error", "Wrong")
OWN_TOKEN = "own-token-"
_NAMES_THE_CAUSE = re.compile(
    r"Confluence.*(HTTP|\b(429|50\d)\b|rate|broke|cut short|time)|busy|Retry shortly|in a browser"
    r"|passed its deadline"
)


@dataclass
class Cluster:
    site: GeneratedDemo
    services: list[Running]
    gateways: list[Running]
    callers: list[Mcp]

    async def behave(self, **behaviour):
        tokens = {f"{OWN_TOKEN}{number}": ALICE.username for number in range(len(self.callers))}
        await self.site.behave(oauth_tokens=tokens, **behaviour)

    def memory(self):
        """Megabytes of the larger service, with its workers, and of the larger gateway."""
        kinds = self.services, self.gateways
        return [max(Server(one, None).memory() for one in kind) for kind in kinds]

    @property
    def log(self):
        return "".join(one.log for one in self.services + self.gateways)


@asynccontextmanager
async def cluster(caller_count):
    progress("Generating the wiki")
    async with AsyncExitStack() as stack:
        start = stack.enter_async_context
        port, control = free_port(), free_port()
        command = [sys.executable, "-m", "tests.benchmarks.soak_site", str(port), str(control)]
        process = await start(running(command, control, pythonpath=Path(__file__).parents[2]))
        site = GeneratedDemo(process, port)
        account = {"confluence_base_url": site.url, "confluence_api_token": ALICE.token}
        services = []
        for _ in range(2):
            port = free_port()
            services.append(await start(running(SEARCH_SERVICE, port, grpc_port=port, **account)))
        address = "ipv4:" + ",".join(f"127.0.0.1:{service.port}" for service in services)
        gateways = [await start(system("gateway", search_service_address=address)) for _ in "ab"]
        connector = await start(aiohttp.TCPConnector(limit=0))
        callers = []
        for number in range(caller_count):
            # Half bring their own token. The rest share the stored account.
            headers = {"User-Agent": f"soak/{number}"}
            if number % 4 >= 2:
                headers["X-Confluence-Authorization"] = f"Bearer {OWN_TOKEN}{number}"
            http = aiohttp.ClientSession(
                connector=connector, connector_owner=False, headers=headers, raise_for_status=True
            )
            callers.append(Mcp(await start(http), f"{gateways[number % 2].url}/mcp"))
        await asyncio.gather(*(caller.initialize() for caller in callers))
        ready = Cluster(site, services, gateways, callers)
        await ready.behave()
        yield ready


async def outcome(caller, call):
    """One of OUTCOMES, and a note on any but the first."""
    try:
        reply = await caller.call(call.tool, **call.arguments)
    except ToolError as error:
        return CLEAR_ERROR if _NAMES_THE_CAUSE.search(str(error)) else WRONG, str(error)
    except (WrongAnswer, aiohttp.ClientError, TimeoutError) as error:
        return WRONG, repr(error)
    warnings, lacking = calls.gaps(reply), call.lacking(reply)
    # A warning excuses a search for missing its page, but no other call for a wrong answer.
    if lacking and not (warnings and call.tool == "search_content"):
        return WRONG, f"{call.tool} lacks {lacking[0]}"
    if warnings:
        return PARTIAL, f"{'Without' if lacking else 'With'} the page sought: {warnings[0]}"
    return RIGHT, ""

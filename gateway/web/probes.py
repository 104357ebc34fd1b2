"""/health, /livez, /readyz and /metrics. They need no token and work under any Host."""

import asyncio
import secrets
import time
from dataclasses import dataclass
from typing import cast

import prometheus_client
from aiohttp import web

from confluence_search.runtime.wire import GIT_COMMIT
from confluence_search.v1.search_service_pb2 import CheckConfluenceRequest, CheckConfluenceResponse
from gateway.errors import CallFailed, reason_tag
from gateway.search_client import SearchClient
from gateway.tools.results import Json
from gateway.traffic import Traffic
from gateway.web.guard import Guard

CACHE_SECONDS = 3.0
WAIT_SECONDS = 5.0
# For callers who may not see the real message, which can name the site or the user.
_SAFE_WORDS = {
    "credentials_refused": "Confluence refused the credentials, or there are none. With a"
    " personal access token, leave CONFLUENCE_USERNAME empty.",
    "forbidden": "Confluence forbids this account to use its API.",
    "not_confluence": "A login page, a firewall or another site answered in place of Confluence.",
    "confluence_unavailable": "Confluence is unreachable or failing.",
    "throttled": "Confluence is rate-limiting this account.",
    "deadline": "Confluence did not answer in time.",
    "not_checked": "Not checked, because the search service did not answer.",
    "service_unreachable": "The search service is unreachable.",
    "service_token_required": "The search service refused the gateway's GRPC_AUTH_TOKEN.",
    "overloaded": "The search service is overloaded.",
}


@dataclass(frozen=True)
class _State:
    """Healthy when there is no `reason`."""

    reason: str = ""
    message: str = ""
    username: str = ""

    def report(self, *, details: bool) -> Json:
        if not self.reason:
            return {"ok": True} | ({"username": self.username} if details and self.username else {})
        safe = _SAFE_WORDS.get(self.reason, "The check failed. See the search service's log.")
        safe += " `confluence-mcp doctor` and the tool confluence_health say more."
        return {"ok": False, "reason": self.reason, "error": (details and self.message) or safe}


class Probes:
    def __init__(self, client: SearchClient, traffic: Traffic, guard: Guard) -> None:
        self._client = client
        self._traffic = traffic
        self._guard = guard
        self._check: asyncio.Task[tuple[_State, _State]] | None = None
        self._stale_at = 0.0

    async def health(self, request: web.Request) -> web.Response:
        if self._check is None or (self._check.done() and time.monotonic() >= self._stale_at):
            self._check = asyncio.create_task(self._check_both())
        # Shielded, since other probes wait for the same check.
        service, confluence = await asyncio.shield(self._check)
        details = self._guard.may_see_details(request)
        return _answer(
            not (service.reason or confluence.reason),
            git_commit=GIT_COMMIT,
            search_service=service.report(details=details),
            confluence=confluence.report(details=details),
        )

    async def livez(self, request: web.Request) -> web.Response:
        return _answer(True)

    async def readyz(self, request: web.Request) -> web.Response:
        """Confluence is left out: when it is down, callers should still get in to be told so."""
        if self._traffic.draining:
            return _answer(False, error="The gateway is shutting down.")
        if not await self._client.is_serving():
            return _answer(False, error=_SAFE_WORDS["service_unreachable"])
        return _answer(True)

    async def metrics(self, request: web.Request) -> web.Response:
        return web.Response(
            body=prometheus_client.generate_latest(),
            headers={"Content-Type": prometheus_client.CONTENT_TYPE_PLAIN_0_0_4},
        )

    async def _check_both(self) -> tuple[_State, _State]:
        """The states of the search service and of Confluence."""
        try:
            answer = await self._client.call(
                "CheckConfluence",
                CheckConfluenceRequest(),
                request_id=secrets.token_hex(8),
                client="probe",
                timeout=WAIT_SECONDS,
            )
        except CallFailed as failure:
            if failure.reason != "deadline":
                return _State(failure.reason, str(failure)), _State("not_checked")
            if await self._client.is_serving():
                return _State(), _State("deadline")
            return _State("service_unreachable"), _State("not_checked")
        finally:
            self._stale_at = time.monotonic() + CACHE_SECONDS
        reply = cast(CheckConfluenceResponse, answer)
        reason = "" if reply.ok else reason_tag(reply.error_reason) or "internal"
        return _State(), _State(reason, reply.error, reply.username)


def _answer(ok: bool, **more: object) -> web.Response:
    return web.json_response(
        {"ok": ok, **more}, status=200 if ok else 503, headers={"Cache-Control": "no-store"}
    )

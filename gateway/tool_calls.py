"""One tool call becomes one gRPC call, a result, a log line and its metrics."""

import base64
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import mcp.types as types
import msgspec
import structlog
from prometheus_client import Counter, Histogram

from confluence_search.runtime.wire import GIT_COMMIT
from gateway.callers import Caller
from gateway.errors import CallFailed, reason_tag
from gateway.exchange import Exchange, Result
from gateway.search_client import SearchClient
from gateway.tools.arguments import unknown_argument_warnings
from gateway.tools.catalog import CONFLUENCE_HEALTH, Tool
from gateway.tools.results import Json
from gateway.traffic import Traffic

# A name for each process, since several may share one search service.
_STDIO_CALLER = Caller(secrets.token_hex(16))
_SEND_YOUR_OWN = "Send your own Confluence credentials in the X-Confluence-Authorization header."
_SIGN_IN_ENDED = "Confluence no longer accepts this sign-in. Retry, and the client will renew it."

log = structlog.get_logger()
_CALLS = Counter("gateway_tool_calls", "Tool calls, by how they ended.", ["tool", "outcome"])
_SECONDS = Histogram(
    "gateway_tool_call_seconds",
    "How long tool calls took.",
    ["tool"],
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120),
)


@dataclass
class ToolCalls:
    client: SearchClient
    traffic: Traffic
    # Checked here too, since a service with settings of its own may have a stored account.
    require_caller_credentials: bool = False

    async def call(
        self, tool: Tool, arguments: Mapping[str, Any], exchange: Exchange | None
    ) -> types.CallToolResult:
        """With an exchange, a successful result is put there, and the one returned is empty."""
        caller = exchange.caller if exchange else _STDIO_CALLER
        request_id, started, outcome = secrets.token_hex(8), time.perf_counter(), "cancelled"
        try:
            self.traffic.admit_call(caller.client)
            lacks_credentials = self.require_caller_credentials and caller.credentials is None
            if lacks_credentials and tool is not CONFLUENCE_HEALTH:
                raise CallFailed("credentials_refused", _SEND_YOUR_OWN)
            warnings = unknown_argument_warnings(tool.parameters, arguments)
            reply: Any = await self.client.call(
                tool.rpc,
                tool.request(arguments),
                request_id=request_id,
                credentials=caller.credentials,
                client=caller.client,
            )
            if tool is CONFLUENCE_HEALTH and caller.signed_in_as:
                _raise_if_refused(reply)
            if warnings:
                reply.warnings.extend(warnings)
            result, outcome = _success(tool, reply, exchange), "ok"
        except CallFailed as failure:
            if exchange and caller.signed_in_as and failure.reason == "credentials_refused":
                exchange.must_sign_in_again = True
                failure = CallFailed(failure.reason, _SIGN_IN_ENDED)
            result, outcome = _failure(tool, failure), failure.reason
        except Exception:
            log.exception("tool call crashed", request_id=request_id)
            message = f"The gateway failed. Its log has the details under {request_id}."
            result, outcome = _failure(tool, CallFailed("internal", message)), "internal"
        finally:
            _record(tool, outcome, request_id, time.perf_counter() - started)
        return result


def _raise_if_refused(health: Any) -> None:
    """This one RPC reports a refusal inside its response."""
    if (reason := reason_tag(health.error_reason)) == "credentials_refused":
        raise CallFailed(reason, health.error)


def _success(tool: Tool, reply: object, exchange: Exchange | None) -> types.CallToolResult:
    data = tool.result.to_json(reply)
    images = [
        types.ImageContent(data=base64.b64encode(one.data).decode(), mime_type=one.media_type)
        for one in tool.result.images(reply)
    ]
    if exchange is None:
        result = _result(data)
        result.content += images
        return result
    blocks = [one.model_dump_json(by_alias=True, exclude_none=True).encode() for one in images]
    exchange.put_result(Result(msgspec.json.encode(data), blocks))
    return types.CallToolResult(content=[])


def _result(data: Json, *, is_error: bool = False) -> types.CallToolResult:
    text = types.TextContent(text=msgspec.json.encode(data).decode())
    return types.CallToolResult(content=[text], structured_content=data, is_error=is_error)


def _failure(tool: Tool, failure: CallFailed) -> types.CallToolResult:
    if tool is CONFLUENCE_HEALTH:
        report = {"ok": False, "git_commit": GIT_COMMIT, "error": str(failure)}
        return _result(report, is_error=True)
    return types.CallToolResult(content=[types.TextContent(text=str(failure))], is_error=True)


def _record(tool: Tool, outcome: str, request_id: str, seconds: float) -> None:
    _CALLS.labels(tool.name, outcome).inc()
    _SECONDS.labels(tool.name).observe(seconds)
    log.info(
        "tool call",
        tool=tool.name,
        outcome=outcome,
        ms=round(seconds * 1000, 1),
        request_id=request_id,
    )

"""Answers an ordinary tool call on /mcp without starting an SDK session for it.

For revisions before 2026-07-28, the stateless SDK builds a session, streams and tasks for each
request, which is almost half of the gateway's time for a call. Whatever is at all unusual still
goes to the SDK, which alone decides what is an error.
"""

from typing import Any, Literal

import msgspec
from aiohttp import web
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

from gateway.exchange import Exchange
from gateway.tool_calls import ToolCalls
from gateway.tools.catalog import TOOLS

_USUAL_ACCEPT = {"application/json, text/event-stream", "application/json", "*/*"}


class _Params(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    arguments: dict[str, Any] | None = None
    meta: dict[str, int | str] = msgspec.field(name="_meta", default_factory=dict)


class PlainToolCall(msgspec.Struct, forbid_unknown_fields=True):
    jsonrpc: Literal["2.0"]
    id: int | str
    method: Literal["tools/call"]
    params: _Params


def plain_tool_call(request: web.Request, body: bytes) -> PlainToolCall | None:
    revision = request.headers.get("MCP-Protocol-Version")
    if revision not in HANDSHAKE_PROTOCOL_VERSIONS:
        return None
    if request.headers.get("Accept") not in _USUAL_ACCEPT:
        return None
    try:
        call = msgspec.json.decode(body, type=PlainToolCall)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return None
    # Keys with this prefix belong to later revisions.
    is_mixed = any(key.startswith("io.modelcontextprotocol/") for key in call.params.meta)
    return call if call.params.name in TOOLS and not is_mixed else None


async def answer_directly(
    call: PlainToolCall, calls: ToolCalls, exchange: Exchange
) -> web.Response:
    result = await calls.call(TOOLS[call.params.name], call.params.arguments or {}, exchange)
    # Later revisions add fields that these must not have.
    fields = result.model_dump(
        by_alias=True, exclude_none=True, include={"content", "structured_content", "is_error"}
    )
    answer = msgspec.json.encode({"jsonrpc": "2.0", "id": call.id, "result": fields})
    return web.Response(body=answer, content_type="application/json")

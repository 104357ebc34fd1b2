"""A call that skips the SDK gets the answer that the SDK would give."""

import grpc
import pytest
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

from confluence_search.v1.content_pb2 import Image
from confluence_search.v1.search_service_pb2 import ReadContentResponse
from gateway.transports import streamable
from tests.gateway.scripted_service import Failure
from tests.support.gateway import rpc, tool_call

READ = tool_call("read_content", content_id="1")
PICTURE = ReadContentResponse(markdown='я"\n', image=Image(data=b"\x89PNG", media_type="image/png"))
REFUSAL = Failure(grpc.StatusCode.NOT_FOUND, "NOT_FOUND", "No such page.")
USUAL = [
    (READ, PICTURE),
    (READ | {"id": "7"}, REFUSAL),
    (tool_call("read_content"), None),
    (rpc("tools/call", {"name": "confluence_health"}), REFUSAL),
    (rpc("tools/call", {"name": "list_spaces", "_meta": {"progressToken": 1}}), None),
]
UNUSUAL = [
    tool_call("no_such_tool"),
    READ | {"id": 1.5},
    READ | {"id": None},
    READ | {"jsonrpc": "1.0"},
    rpc("tools/call", {"name": "list_spaces", "arguments": []}),
    rpc("tools/call", {"name": "list_spaces", "task": {}}),
    rpc("tools/call", {"name": "list_spaces", "_meta": {"progressToken": []}}),
]


@pytest.mark.parametrize("revision", HANDSHAKE_PROTOCOL_VERSIONS)
async def test_both_ways_agree(gateway, service, monkeypatch, revision):
    recognise, taken = streamable.plain_tool_call, []

    def recording(request, body):
        taken.append(recognise(request, body))
        return taken[-1]

    for message, service.reply in [*USUAL, *((message, None) for message in UNUSUAL)]:
        answers = []
        for choice in recording, lambda request, body: None:
            monkeypatch.setattr(streamable, "plain_tool_call", choice)
            response = await gateway.post(message, headers={"MCP-Protocol-Version": revision})
            answers.append((response.status, await response.json(content_type=None)))
        assert answers[0] == answers[1]
    assert list(map(bool, taken)) == [True] * len(USUAL) + [False] * len(UNUSUAL)

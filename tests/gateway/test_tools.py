"""What a model sees: the list of tools, and the shape of their results."""

import json
import os
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest
from mcp import MCPError

from confluence_search.v1 import search_service_pb2 as pb
from gateway.tools.catalog import TOOLS
from tests.support.gateway import HTTP_TRANSPORTS, error_text, rpc

SNAPSHOT = Path(__file__).with_name("tools_list.json")
REFERENCE = Path(__file__).parents[2] / "docs" / "tools.md"
VERSION = {"number": 3, "when": datetime(2026, 3, 2, 9, 30, tzinfo=UTC)}


async def test_tools_list_matches_its_snapshot_and_is_small_and_plain(gateway):
    """After a deliberate change, run this once with UPDATE_SNAPSHOT=1."""
    response = await gateway.post(rpc("tools/list"))
    tools = (await response.json())["result"]["tools"]
    listed = json.dumps(tools, ensure_ascii=False, indent=2, sort_keys=True) + "\n"
    if os.environ.get("UPDATE_SNAPSHOT"):
        SNAPSHOT.write_text(listed, encoding="utf-8")
    assert listed == SNAPSHOT.read_text(encoding="utf-8")
    assert response.content_length < 13_000
    assert not re.search(r'"(\$ref|anyOf|oneOf|allOf)"|"type": \[', listed)
    assert all(tool["annotations"]["readOnlyHint"] and tool["outputSchema"] for tool in tools)


def test_the_reference_has_every_tool_and_parameter():
    rows = re.findall(
        r"^### `(\w+)`|^\| `(\w+)` \| (string|integer|boolean|array) \| (.*?) ?\|",
        REFERENCE.read_text(encoding="utf-8"),
        re.MULTILINE,
    )
    expected = []
    for tool in TOOLS.values():
        expected.append((tool.name, "", "", ""))
        for parameter in tool.parameters:
            default = "" if parameter.default is None else f"`{json.dumps(parameter.default)}`"
            expected.append(
                ("", parameter.name, parameter.kind, "required" if parameter.required else default)
            )
    assert rows == expected


@pytest.mark.parametrize("transport", HTTP_TRANSPORTS)
async def test_a_search_returns_the_same_data_as_structure_and_as_text(gateway, service, transport):
    hit = {"id": "7", "type": "page", "title": "Отпуск", "space": {"key": "HR", "name": "Кадры"}}
    service.reply = pb.SearchContentResponse(
        results=[hit | {"version": VERSION, "score": 2 / 3, "excerpt": "28\nдней"}, {"id": "8"}]
    )
    result = await gateway.call("search_content", {"query": "отпуск"}, transport=transport)
    version = {"number": 3, "when": "2026-03-02T09:30:00Z"}
    assert result.structured_content == {
        "results": [
            hit | {"version": version, "excerpt": "28\nдней", "score": 0.6667},
            {"id": "8", "excerpt": "", "score": 0},
        ]
    }
    assert [block.text for block in result.content] == [
        json.dumps(result.structured_content, ensure_ascii=False, separators=(",", ":"))
    ]
    assert service.calls[0].request == pb.SearchContentRequest(query="отпуск")


async def test_empty_replies_keep_the_fields_that_callers_index(gateway):
    page = {"body": {"view": {"value": ""}}, "ancestors": [], "children": {"page": {"results": []}}}
    async with gateway.client() as client:
        for tool, arguments, expected in [
            ("search_content", {"query": "x"}, {"results": []}),
            ("search_by_cql", {"cql": "x"}, {"results": []}),
            ("get_page_children", {"page_id": 1}, {"results": []}),
            ("list_spaces", None, {"results": []}),
            ("get_page_content", {"page_id": 1}, page),
            ("read_content", {"content_id": 1}, {"markdown": ""}),
            ("confluence_health", None, {"ok": False}),
        ]:
            assert (await client.call_tool(tool, arguments)).structured_content == expected


@pytest.mark.parametrize("transport", HTTP_TRANSPORTS)
async def test_a_page_past_the_default_grpc_limit_arrives_whole(gateway, service, transport):
    html = '<p class="x">Привет \\ 😀</p>\n' * 150_000
    service.reply = pb.GetPageContentResponse(id="1", view_html=html, children=[{"id": "2"}])
    result = await gateway.call("get_page_content", {"page_id": 1}, transport=transport)
    assert result.structured_content == {
        "id": "1",
        "body": {"view": {"value": html}},
        "ancestors": [],
        "children": {"page": {"results": [{"id": "2"}]}},
    }
    assert json.loads(result.content[0].text) == result.structured_content


async def test_read_content_puts_the_text_last_and_sizes_as_numbers(gateway, service):
    service.reply = pb.ReadContentResponse(
        markdown="# A", next_cursor="c", outline=[{"heading": "A"}], attachments=[{"file_size": 9}]
    )
    result = await gateway.call("read_content", {"content_id": "1"})
    assert result.content[0].text == (
        '{"attachments":[{"file_size":9}],"outline":[{"heading":"A"}],'
        '"next_cursor":"c","markdown":"# A"}'
    )


async def test_expansions_keep_their_integers_and_nulls(gateway, service):
    service.reply = pb.SearchByCqlResponse(
        results=[{"expansions": {"children": {"size": 2, "ratios": [0.5, None]}}}]
    )
    result = await gateway.call("search_by_cql", {"cql": "type=page"})
    assert '"expansions":{"children":{"ratios":[0.5,null],"size":2}}' in result.content[0].text


async def test_a_bad_argument_is_a_tool_error_and_reaches_no_service(gateway, service):
    result = await gateway.call("search_content", {"query": "x", "limit": 10**30})
    assert error_text(result).startswith("limit must be a whole number")
    assert service.calls == []


async def test_an_unknown_tool_is_a_protocol_error_that_lists_the_tools(gateway):
    async with gateway.client() as client:
        with pytest.raises(MCPError, match=r"Unknown tool 'search'.*search_content"):
            await client.call_tool("search")


@pytest.mark.parametrize("transport", HTTP_TRANSPORTS)
async def test_a_picture_goes_beside_the_json_as_image_content(gateway, service, transport):
    image = {"media_type": "image/png", "width": 2, "height": 1}
    service.reply = pb.ReadContentResponse(id="5", image=image | {"data": b"\x89PNG"})
    result = await gateway.call("read_content", {"content_id": "5"}, transport=transport)
    assert result.structured_content == {"id": "5", "image": image, "markdown": ""}
    text, picture = result.content
    assert json.loads(text.text) == result.structured_content
    assert (picture.type, picture.mime_type, picture.data) == ("image", "image/png", "iVBORw==")


async def test_a_tree_keeps_its_children_in_place(gateway, service):
    tree = [{"id": "1", "children": [{"id": "2", "children": [{"id": "3", "has_more": True}]}]}]
    service.reply = pb.GetPageChildrenResponse(results=tree)
    result = await gateway.call("get_page_children", {"page_id": "DOC", "depth": 3})
    assert result.structured_content == {"results": tree}


async def test_a_client_s_own_arguments_are_ignored_with_a_warning(gateway, service):
    extra = {"toolCallId": "c1", "sessionId": "s1", "action": "sendMessage", "chatInput": "hi"}
    async with gateway.client() as client:
        for tool in filter(lambda tool: tool.parameters, TOOLS.values()):
            required = {one.name: "x" for one in tool.parameters if one.required}
            result = await client.call_tool(tool.name, required | extra)
            assert "'toolCallId', 'sessionId'" in result.structured_content["warnings"][0]
            assert service.calls[-1].request == tool.request(required)


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("space", "space_key"),
        ("spaceKey", "space_key"),
        ("spaces_filter", "space_key"),
        ("label", "labels"),
        ("lables", "labels"),
        ("tags", "labels"),
        ("parent_id", "ancestor_id"),
        ("type", "content_type"),
        ("since", "modified_since"),
        ("updatedAfter", "modified_since"),
        ("LIMIT", "limit"),
    ],
)
async def test_a_near_miss_of_a_parameter_is_an_error(gateway, service, name, meant):
    result = await gateway.call("search_content", {"query": "x", name: "DEV"})
    assert error_text(result).startswith(f"Unknown argument '{name}': did you mean {meant}?")
    assert service.calls == []


@pytest.mark.parametrize(
    ("tool", "required", "name"),
    [
        ("search_content", {"query": "x"}, "author"),
        ("search_content", {"query": "x"}, "created_before"),
        ("search_content", {"query": "x"}, "filters"),
        ("list_changes", {"since": "7d"}, "labels"),
        ("list_changes", {"since": "7d"}, "until"),
        ("search_by_cql", {"cql": "type = page"}, "spaces_filter"),
    ],
)
async def test_a_filter_that_the_tool_lacks_is_an_error(gateway, service, tool, required, name):
    result = await gateway.call(tool, required | {name: "x"})
    assert error_text(result).startswith(f"Unknown argument '{name}': this tool has no such filter")
    assert service.calls == []

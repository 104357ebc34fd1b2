"""The MCP server that every transport serves."""

from collections.abc import Mapping
from typing import Any

import mcp.types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from confluence_search.runtime.wire import VERSION
from gateway.exchange import EXCHANGE_KEY, Exchange
from gateway.tool_calls import ToolCalls
from gateway.tools.catalog import INSTRUCTIONS, TOOLS

# `request` is None on stdio.
Context = ServerRequestContext[Any, Mapping[str, Any]]


def build_server(calls: ToolCalls) -> Server[Any]:
    listing = types.ListToolsResult(
        tools=[types.Tool.model_validate(tool.definition()) for tool in TOOLS.values()]
    )

    async def list_tools(context: Context, params: object) -> types.ListToolsResult:
        return listing

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        tool = TOOLS.get(params.name)
        if tool is None:
            raise MCPError(
                types.INVALID_PARAMS,
                f"Unknown tool {params.name[:100]!r}. The tools are: {', '.join(TOOLS)}.",
            )
        exchange: Exchange | None = (context.request or {}).get(EXCHANGE_KEY)
        return await calls.call(tool, params.arguments or {}, exchange)

    server: Server[Any] = Server(
        "confluence-mcp",
        version=VERSION,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        # No parameter is mirrored in a header. Left unset, the SDK lists the tools on every call.
        get_tool_input_schema=lambda name: None,
    )
    # The SDK's tracing costs time on every call, and nothing here exports it.
    server.middleware.clear()
    return server

"""The ways MCP messages arrive: streamable HTTP, SSE and stdio."""

"""MCP transports, health routes and the `confluence-mcp` command, over a gRPC search service."""

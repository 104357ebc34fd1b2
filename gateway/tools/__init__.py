"""The MCP tools: what they are called, how arguments become a request and a reply a result."""

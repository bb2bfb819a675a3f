"""One MCP server over many: catalogue, routing and the tool gate."""

"""MCP on the wire: JSON-RPC, framing and list items. Nothing here does I/O."""

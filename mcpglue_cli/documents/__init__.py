"""Text to a tree with spans, and edits to splices. Knows nothing of MCP."""

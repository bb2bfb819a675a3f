"""Read, validate, edit and supervise the MCP servers that a repository declares."""

__version__ = "0.1.0"

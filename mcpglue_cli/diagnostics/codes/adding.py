"""Adding servers."""

from mcpglue_cli.diagnostics.model import Code

INVALID_SOURCE = Code(
    "INVALID_SOURCE",
    "error",
    "`add` cannot make a server of what it was given",
    "It takes a command after `--`, a URL, JSON or TOML, a client's `mcp add` line, an install "
    "link, a server.json or a name in the registry. Pasted text is never evaluated, and never "
    "quoted in a message, since it may hold a secret. No file is changed.",
)
REGISTRY_FAILED = Code(
    "REGISTRY_FAILED",
    "error",
    "The MCP registry did not give what was asked for",
    "It could not be reached, refused the request, or answered with something else than the "
    "registry API. Its address is the setting `registry_url`.",
)

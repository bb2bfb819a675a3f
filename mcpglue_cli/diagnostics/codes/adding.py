"""Adding servers."""

from mcpglue_cli.diagnostics.model import Code

INVALID_SOURCE = Code(
    "INVALID_SOURCE",
    "error",
    "`add` cannot find a server in what it was given",
    "It takes a command after `--`, a URL, JSON or TOML, a client's `mcp add` line, an install "
    "link, a server.json or a name in the registry. Pasted text is never evaluated, and never "
    "quoted in a message, since it may hold a secret. No file is changed.",
)
REGISTRY_FAILED = Code(
    "REGISTRY_FAILED",
    "error",
    "The request to the MCP registry failed",
    "The registry could not be reached, refused the request, or gave an answer that is not the "
    "registry API. The setting `registry_url` holds its address.",
)

"""Tools that a client cannot use."""

from mcpglue_cli.diagnostics.model import Code

TOOL_UNUSABLE = Code(
    "TOOL_UNUSABLE",
    "warning",
    "A client would drop a tool or fail over it, because of its name or its schema",
    "Most clients do so silently. The message says which clients, and whether the gateway works "
    "around it. The limits are the `[tool_limits]` table of each client's preset.",
)
TOOL_MALFORMED = Code(
    "TOOL_MALFORMED",
    "warning",
    "A tool's definition breaks the protocol, so an official SDK may refuse the whole list",
    "A client that connects directly can lose all of that server's tools. The gateway leaves out "
    "the field, or else the tool, and serves the rest.",
)
TOO_MANY_TOOLS = Code(
    "TOO_MANY_TOOLS",
    "warning",
    "The servers have more tools together than a client or its model takes",
    "The client's own tools and your personal servers count toward the same limit, so it may be "
    "reached sooner. `mcpglue serve --search` lists three tools in place of all.",
)

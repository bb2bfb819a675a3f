"""The team file, and reviewing a change."""

from mcpglue_cli.diagnostics.model import Code

INVALID_TEAM_FILE = Code(
    "INVALID_TEAM_FILE",
    "error",
    "The team file cannot be read",
    "`.mcpglue.toml` may exclude tools or ask for a sandbox, so no server that it covers starts "
    "until it is mended. A running session keeps what it last read. An unknown key is an error, "
    "since it may be a misspelt restriction.",
)
SANDBOX_UNSUPPORTED = Code(
    "SANDBOX_UNSUPPORTED",
    "warning",
    "The team file asks for a sandbox that mcpglue cannot provide",
    "A server that should be confined is never started without its sandbox.",
    "unsupported",
)

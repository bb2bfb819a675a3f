"""Which files are read."""

from mcpglue_cli.diagnostics.model import Code

DEAD_FILE = Code(
    "DEAD_FILE",
    "warning",
    "No client reads this file",
    "Amazon Q's documentation names `.amazonq/default.json`, but neither its IDE extension nor "
    "its CLI reads that file. mcpglue still reads it, so that its servers can be moved out, and "
    "writes nothing into it.",
)
HIDDEN_FILE = Code(
    "HIDDEN_FILE",
    "warning",
    "The client reads another file in place of this one",
    "Copilot CLI reads one file in each directory. `.mcp.json`, even with no servers, hides "
    "`.github/mcp.json`.",
)

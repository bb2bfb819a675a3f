"""Locking what servers offer."""

from mcpglue_cli.diagnostics.model import Code

INVALID_LOCK = Code(
    "INVALID_LOCK",
    "error",
    "The lock is broken, or comes from a newer mcpglue",
    "There is no telling what it would let through, so every tool, prompt and instruction is "
    "withheld until it is mended or deleted. `mcpglue lock` does not overwrite it.",
)

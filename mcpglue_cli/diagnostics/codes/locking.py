"""Locking what servers offer."""

from mcpglue_cli.diagnostics.model import Code

INVALID_LOCK = Code(
    "INVALID_LOCK",
    "error",
    "The lock is broken, or comes from a newer mcpglue",
    "There is no telling what it would let through, so every tool, prompt and instruction is "
    "withheld until it is mended or deleted. `mcpglue lock` does not overwrite it.",
)
NOT_AS_LOCKED = Code(
    "NOT_AS_LOCKED",
    "error",
    "A tool, a prompt or instructions are new or differ from the lock",
    "It is neither listed nor callable until someone reviews it and runs `mcpglue lock` again. "
    "The server's other tools go on. `mcpglue lock --check` shows the differences.",
)
NO_LOCK = Code(
    "NO_LOCK",
    "error",
    "There is no lock to check",
    "`mcpglue lock` writes one. A check that passed without it would hide that it was deleted.",
)
SERVER_NOT_LOCKED = Code(
    "SERVER_NOT_LOCKED",
    "warning",
    "`lock` could not ask a server what it offers",
    "It starts only servers that are granted. What the lock holds of another one stays as it is. "
    "It is an error when no server could be asked, or when one did not list its prompts.",
)
CATALOGUE_CHANGED = Code(
    "CATALOGUE_CHANGED",
    "warning",
    "A server offers something other than it did last time",
    "Its declaration is the same, but a tool, a prompt or its instructions are not. Without a "
    "lock the change is served all the same, and `allow --all-tools` covers a new tool too.",
)
HIDDEN_CHARACTERS = Code(
    "HIDDEN_CHARACTERS",
    "warning",
    "A definition holds characters that a person does not see",
    "Zero-width, control, tag and direction characters can carry instructions for a model. A "
    "joiner or a selector in an emoji, or in a script that needs it, is not reported.",
)

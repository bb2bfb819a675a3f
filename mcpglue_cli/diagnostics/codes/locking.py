"""Locking what servers offer."""

from mcpglue_cli.diagnostics.model import Code

INVALID_LOCK = Code(
    "INVALID_LOCK",
    "error",
    "The lock is broken, or comes from a newer mcpglue",
    "mcpglue cannot tell what the lock allows, so it withholds every tool, prompt and instruction "
    "until you repair or delete the file. `mcpglue lock` does not overwrite it.",
)
NOT_AS_LOCKED = Code(
    "NOT_AS_LOCKED",
    "error",
    "A tool, a prompt or instructions are new or differ from the lock",
    "It is neither listed nor callable until someone reviews it and runs `mcpglue lock` again. "
    "The server's other tools still work. `mcpglue lock --check` shows the differences.",
)
NO_LOCK = Code(
    "NO_LOCK",
    "error",
    "There is no lock to check",
    "`mcpglue lock` writes one. The check fails without it, so that a deleted lock is noticed.",
)
SERVER_NOT_LOCKED = Code(
    "SERVER_NOT_LOCKED",
    "warning",
    "`lock` could not ask a server what it offers",
    "`lock` starts only the servers that you have allowed. Its record of any other server stays "
    "as it is. This is an error when no server could be asked, or when one did not list its "
    "prompts.",
)
CATALOGUE_CHANGED = Code(
    "CATALOGUE_CHANGED",
    "warning",
    "A server's tools, prompts or instructions have changed since last time",
    "The server's declaration is the same, so your grant still applies. Without a lock, the "
    "changed version is served, and `allow --all-tools` covers a new tool too. `mcpglue lock` "
    "makes such changes wait for a review.",
)
HIDDEN_CHARACTERS = Code(
    "HIDDEN_CHARACTERS",
    "warning",
    "A definition holds characters that a person does not see",
    "Zero-width, control, tag and direction characters can carry instructions for a model. A "
    "joiner or a selector in an emoji, or in a script that needs it, is not reported.",
)

"""Stored values of variables."""

from mcpglue_cli.diagnostics.model import Code

KEYRING_UNAVAILABLE = Code(
    "KEYRING_UNAVAILABLE",
    "error",
    "The system keyring cannot be used",
    "There is none, it stayed locked, or $PYTHON_KEYRING_BACKEND names something else. mcpglue "
    "never falls back to plain text by itself: choose `env set --file` or `env set --command`. "
    "On Linux the keyring is reached through $DBUS_SESSION_BUS_ADDRESS, which some clients do "
    "not pass on to `mcpglue serve`.",
)
STORED_VALUE_UNREADABLE = Code(
    "STORED_VALUE_UNREADABLE",
    "error",
    "A stored value could not be read",
    "It is gone from the keyring, or its command failed or printed no usable value. What the "
    "command printed is never shown. mcpglue does not retry on its own, since each try may ask "
    "you to unlock something: use `mcpglue control retry`, or store the value again.",
)
INVALID_VALUE_STORE = Code(
    "INVALID_VALUE_STORE",
    "error",
    "The file of a workspace's stored values is damaged, or comes from a newer mcpglue",
    "mcpglue never overwrites it. Until you repair it or move it away, a server starts only if "
    "all its variables are in the environment. Otherwise a default could silently replace a "
    "stored value.",
)
VALUE_NOT_STORED = Code(
    "VALUE_NOT_STORED",
    "error",
    "`env set` cannot store this value",
    "A value must be UTF-8 text of up to 64 KiB, not empty and without NUL. The file that stores "
    "it must be outside the repository, and so must the program given to --command.",
)
ONLY_STORED = Code(
    "ONLY_STORED",
    "warning",
    "A variable is stored by mcpglue, and is not in the client's environment",
    "A client that starts the server itself gets the value only if you start that client with "
    "`mcpglue env run`. Servers behind `mcpglue serve` always get it.",
)

"""Settings, presets and grants."""

from mcpglue_cli.diagnostics.model import Code

INVALID_SETTINGS = Code(
    "INVALID_SETTINGS",
    "error",
    "The settings or a presets file are not valid",
    "mcpglue stops rather than run with settings that it only partly understands. Both kinds of "
    "file are TOML. `mcpglue config path` prints where your settings are.",
)
SETTING_NOT_FOUND = Code(
    "SETTING_NOT_FOUND",
    "error",
    "No setting has this key",
    "`mcpglue config list` shows every key. Presets are changed with `mcpglue presets`, and "
    "grants with `mcpglue allow` and `mcpglue trust`.",
)
PRESET_EXISTS = Code(
    "PRESET_EXISTS",
    "error",
    "A preset already has this id",
    "`mcpglue presets add --overwrite` replaces a preset of your own, or adjusts a built-in one.",
)
PRESET_NOT_EDITABLE = Code(
    "PRESET_NOT_EDITABLE",
    "error",
    "The preset cannot be changed in this way",
    "You can disable a built-in preset, but not remove it. The same goes for a preset that "
    "another one extends. mcpglue never changes a file given to --presets.",
)
PRESET_NOT_FOUND = Code(
    "PRESET_NOT_FOUND",
    "error",
    "No enabled preset has this id",
    "`mcpglue presets list` shows every preset, and whether it is enabled.",
)
INVALID_GRANTS = Code(
    "INVALID_GRANTS",
    "error",
    "The grants file is damaged, or comes from a newer mcpglue",
    "Such a file allows nothing and is never overwritten. Upgrade mcpglue, repair the file, or "
    "move it away and allow again.",
)
NOT_GRANTABLE = Code(
    "NOT_GRANTABLE",
    "error",
    "A server or a tool cannot be allowed in its current state",
    "A grant covers one exact declaration, so an invalid server, or one whose copies differ, must "
    "be repaired first. A tool that the project excludes cannot be allowed.",
)
NOT_GRANTED = Code(
    "NOT_GRANTED",
    "error",
    "The server has not been allowed to start",
    "A repository can declare servers but never allow them. Use `mcpglue allow` or "
    "`mcpglue trust`.",
)
ALLOWANCE_CHANGED = Code(
    "ALLOWANCE_CHANGED",
    "error",
    "The server has changed since it was allowed",
    "A grant covers the transport, command, arguments, directory, variables, envFile, URL, "
    "headers and OAuth settings as they were. `mcpglue allow` shows what changed.",
)
LOCK_TIMEOUT = Code(
    "LOCK_TIMEOUT",
    "error",
    "Another command is still writing",
    "Commands that write files take turns. Wait for the other one and try again. Its lock is "
    "released when its process ends, so there is never a lock file to delete.",
)
SYSTEM_ERROR = Code(
    "SYSTEM_ERROR",
    "error",
    "The operating system refused an operation",
    "The usual causes are a full disk, and a settings directory that you may not write to.",
)

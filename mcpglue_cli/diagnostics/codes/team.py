"""The team file, and reviewing a change."""

from mcpglue_cli.diagnostics.model import Code

INVALID_TEAM_FILE = Code(
    "INVALID_TEAM_FILE",
    "error",
    "The team file cannot be read",
    "`.mcpglue.toml` may exclude tools or ask for a sandbox, so none of the servers that it "
    "covers starts until it is repaired. A running session keeps what it last read. An unknown "
    "key is an error, since it may be a misspelt restriction.",
)
UNKNOWN_TEAM_NAME = Code(
    "UNKNOWN_TEAM_NAME",
    "warning",
    "The team file names a server, a client or a code that does not exist",
    "A restriction on a misspelt server has no effect. A server's name is known if any workspace "
    "that the file covers declares it. `add` and `sync` refuse to run while a client's name is "
    "unknown.",
)
LEFT_OUT_BUT_DECLARED = Code(
    "LEFT_OUT_BUT_DECLARED",
    "warning",
    "A client has a server that the team file leaves out of it",
    "`sync` does not add a server to such a client, and never removes a copy that is there.",
)
TEAM_FILE_EXISTS = Code(
    "TEAM_FILE_EXISTS",
    "error",
    "`init` found a team file",
    "`init` never replaces a team file. Nor does it write one in a directory below another, "
    "because the new file would lift the other's restrictions there.",
)
REVISION_UNREADABLE = Code(
    "REVISION_UNREADABLE",
    "error",
    "`diff` cannot read the revision from git",
    "It reads only the objects that are on this machine, and never fetches. A shallow or a "
    "partial clone may lack them.",
)
UNREADABLE_AT_REVISION = Code(
    "UNREADABLE_AT_REVISION",
    "warning",
    "A file was broken at the revision that `diff` compares with",
    "`diff` treats the old file as empty, so everything in the current one is shown as new.",
)

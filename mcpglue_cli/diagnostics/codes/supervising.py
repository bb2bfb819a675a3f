"""Supervision and live sessions."""

from mcpglue_cli.diagnostics.model import Code

DECLARATION_CHANGED = Code(
    "DECLARATION_CHANGED",
    "note",
    "A server's declaration changed while it was running or waiting for a retry",
    "The old connection ends once its calls in flight have finished, and a pending retry is "
    "dropped. The server starts again if a grant covers the new declaration.",
)
DECLARATION_REMOVED = Code(
    "DECLARATION_REMOVED",
    "note",
    "A server is no longer declared",
    "The session stopped it. If it is declared again, it is treated like any new server.",
)
SERVER_DISABLED = Code(
    "SERVER_DISABLED",
    "note",
    "A server is switched off in every file that declares it",
    "Neither a grant nor `--server` starts a disabled server. `mcpglue edit --enable` switches it "
    "on.",
)
DISCONNECTED_BY_HAND = Code(
    "DISCONNECTED_BY_HAND",
    "note",
    "A server was disconnected in this session",
    "It stays disconnected, even if its declaration changes, until `mcpglue control connect` or "
    "`mcpglue control auto`. A retry does not undo a disconnect.",
)
CLOSE_UNCONFIRMED = Code(
    "CLOSE_UNCONFIRMED",
    "error",
    "mcpglue could not confirm that a server's processes have ended",
    "A process in the server's group survived SIGKILL. It may run as another user, or be waiting "
    "on a device or a network file system. mcpglue starts no second copy, even if you ask. It "
    "keeps checking, and continues once the processes are gone.",
)
PROBE_FAILED = Code(
    "PROBE_FAILED",
    "error",
    "An HTTP server did not answer a health probe",
    "The probe is a ping. The server is shown as unverified, and is reconnected once two probes "
    "cannot reach it, or after 60 s of silence with no call in flight.",
)
STREAM_INTERRUPTED = Code(
    "STREAM_INTERRUPTED",
    "warning",
    "The stream on which a server announces changes is down",
    "The server is shown as unverified, and calls still go through. mcpglue reopens the stream "
    "with a growing pause between tries, and then fetches the server's lists again.",
)
TOOLS_NOT_LISTED = Code(
    "TOOLS_NOT_LISTED",
    "error",
    "A server completed the handshake, but did not list its tools",
    "A server counts as connected only once it has listed its tools, within its start-up time. "
    "This one said that it has tools, and then answered with an error or not at all.",
)
NOT_CONNECTED = Code(
    "NOT_CONNECTED",
    "error",
    "A call was made to a server that is down",
    "The call was not sent, and will not be sent later. The message gives the cause and the time "
    "of the next retry.",
)
NOTHING_SELECTED = Code(
    "NOTHING_SELECTED",
    "error",
    "There was no server to connect",
    "A server is selected when it is enabled, and either allowed or named with `--server`. "
    "`mcpglue allow --all` allows what is declared now.",
)
NO_SESSION = Code(
    "NO_SESSION",
    "error",
    "No live session matches",
    "`control` steers a running `mcpglue connect` or `mcpglue serve` of the same user, "
    "workspace and $MCPGLUE_HOME. `mcpglue status` lists them with their ids.",
)
AMBIGUOUS_SESSION = Code(
    "AMBIGUOUS_SESSION",
    "error",
    "Several sessions run in this workspace",
    "Sessions share no process, so a command must say which one it is for, with `--session`.",
)
SESSION_UNREACHABLE = Code(
    "SESSION_UNREACHABLE",
    "error",
    "A session cannot be reached from another terminal",
    "Either it did not answer, perhaps because it is suspended, or it could not create its "
    "socket in the user's state directory. Its servers are not affected.",
)

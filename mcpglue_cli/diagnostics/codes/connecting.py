"""Connecting to a server."""

from mcpglue_cli.diagnostics.model import Code

COMMAND_NOT_FOUND = Code(
    "COMMAND_NOT_FOUND",
    "error",
    "The server's program does not exist",
    "A command with a slash is a path from the entry's cwd, which is the workspace by default. "
    "Any other command is looked up on the PATH that the server would get. No shell is used, so "
    "arguments belong in `args`.",
)
CWD_NOT_FOUND = Code(
    "CWD_NOT_FOUND",
    "error",
    "The server's working directory does not exist",
    "A relative cwd is taken from the workspace. mcpglue does not create it.",
)
SPAWN_FAILED = Code(
    "SPAWN_FAILED",
    "error",
    "The system refused to run the server's program",
    "Usually the file is not executable, or is a script without a usable #! line. mcpglue tries "
    "again only if the system was short of processes, memory or file descriptors.",
)
START_FAILED = Code(
    "START_FAILED",
    "error",
    "The server ended, or refused the handshake, while starting",
    "The last lines of its stderr usually name the cause. mcpglue tries `initialize`, and then "
    "`server/discover` for servers that speak only 2026-07-28.",
)
STARTUP_TIMEOUT = Code(
    "STARTUP_TIMEOUT",
    "error",
    "The server did not finish the handshake in time",
    "The limit is the entry's own start-up timeout if it has one, and otherwise the setting "
    "`limits.startup_seconds`. A launcher that downloads the server on first use often needs "
    "longer.",
)
UNSUPPORTED_PROTOCOL = Code(
    "UNSUPPORTED_PROTOCOL",
    "error",
    "The server speaks no revision of the protocol that mcpglue knows",
    "mcpglue speaks 2024-11-05, 2025-03-26, 2025-06-18, 2025-11-25 and 2026-07-28.",
    kind="unsupported",
)
CONNECTION_LOST = Code(
    "CONNECTION_LOST",
    "error",
    "A connected server ended or stopped answering",
    "Calls in flight fail and are never sent again, since they may have taken effect.",
)
CONNECTION_CLOSED = Code(
    "CONNECTION_CLOSED",
    "error",
    "mcpglue closed the connection while a call was in flight",
    "The server was disconnected, revoked or removed, or the session ended.",
)
NETWORK_ERROR = Code(
    "NETWORK_ERROR",
    "error",
    "The server's URL could not be reached",
    "The name did not resolve, nothing listens there, the certificate was not accepted, or the "
    "connection broke. Proxy variables apply, except to loopback addresses.",
)
AUTH_REQUIRED = Code(
    "AUTH_REQUIRED",
    "error",
    "The server answered 401 or 403, or needs a login",
    "It is not retried until you act, so that a wrong credential is not sent again and again. "
    "A 403 for one request, such as for a missing scope, fails only that request.",
)
HTTP_ERROR = Code(
    "HTTP_ERROR",
    "error",
    "The server answered with an HTTP error or with something that is not MCP",
    "During start-up, the connection attempt fails. Later, only that call fails and the "
    "connection stays open. A redirect to another origin is never followed, since the headers "
    "would go with it.",
)
SESSION_EXPIRED = Code(
    "SESSION_EXPIRED",
    "error",
    "The server no longer knows this HTTP session",
    "It was probably restarted. mcpglue opens a new session, and does not repeat the call.",
)
CALL_TIMEOUT = Code(
    "CALL_TIMEOUT",
    "error",
    "The server did not answer a request in time",
    "The limit is the entry's own timeout if it has one, and otherwise the setting "
    "`limits.call_seconds`. Time spent waiting for a person does not count. The request is "
    "cancelled, and the connection stays open.",
)
SERVER_BUSY = Code(
    "SERVER_BUSY",
    "error",
    "A request was not sent, because too many are waiting for its server",
    "Up to 32 MiB of requests may wait for a server that is slow or has stopped reading. Further "
    "requests are refused at once. They had no effect, so it is safe to send them again. Other "
    "servers are not affected.",
)
MESSAGE_TOO_LARGE = Code(
    "MESSAGE_TOO_LARGE",
    "error",
    "A message is over 64 MiB, or is nested more than 256 deep",
    "The message is discarded. Over stdio, mcpglue cannot tell which call it answered, so it "
    "fails all of that server's open calls rather than let one hang.",
)
INVALID_REPLY = Code(
    "INVALID_REPLY",
    "error",
    "The server's answer does not have the shape that the protocol requires",
    "The request fails, and the connection stays open.",
)

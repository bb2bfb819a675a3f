"""Calling tools and logging in from the shell."""

from mcpglue_cli.diagnostics.model import Code

TOOL_NOT_FOUND = Code(
    "TOOL_NOT_FOUND",
    "error",
    "The server lists no tool of that name",
    "A near name is suggested but never called, and case counts. `mcpglue tools` lists them all.",
)
INVALID_TOOL_ARGUMENT = Code(
    "INVALID_TOOL_ARGUMENT",
    "error",
    "An argument does not fit the tool's schema, so the tool was not called",
    "Each KEY=VALUE is read as the type that the schema gives that key. Arrays and objects are "
    "written as JSON. What `--args` holds is sent as it is.",
)
CALL_REJECTED = Code(
    "CALL_REJECTED",
    "error",
    "The server answered a call with a protocol error instead of a result",
    "The message is the server's own, with secrets masked. The call is not sent again.",
)
LOGIN_NOT_APPLICABLE = Code(
    "LOGIN_NOT_APPLICABLE",
    "error",
    "This server does not use a login",
    "OAuth is for servers at a URL. A credential that the entry declares, in an Authorization "
    "header or in the URL, is never replaced by a stored token.",
)
LOGIN_FAILED = Code(
    "LOGIN_FAILED",
    "error",
    "The login did not succeed",
    "Tokens from an earlier login are kept. The server must use HTTPS unless it is on loopback, "
    "and its authorization server must offer PKCE and either registration or the declared client.",
)
LOGIN_UNREADABLE = Code(
    "LOGIN_UNREADABLE",
    "error",
    "A stored login is damaged, or was written by a newer mcpglue",
    "It is neither used nor overwritten. `mcpglue logout` deletes it.",
)

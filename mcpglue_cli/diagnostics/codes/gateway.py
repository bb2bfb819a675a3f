"""Serving through the gateway."""

from mcpglue_cli.diagnostics.model import Code

TOOL_EXCLUDED = Code(
    "TOOL_EXCLUDED",
    "error",
    "The project's filter excludes this tool",
    "enabled_tools, disabled_tools, includeTools and excludeTools apply whatever you have "
    "allowed, and exclusion wins over inclusion. If several files declare the server, the "
    "strictest filter applies.",
)
TOOL_REFUSED = Code(
    "TOOL_REFUSED",
    "error",
    "The user was asked about a tool call and did not say yes",
    "Only `once` or `always` lets a call through. A denial, a dismissed form, ten minutes of "
    "silence and a malformed answer all refuse it, and the server never sees it.",
)
TOOL_NEEDS_APPROVAL = Code(
    "TOOL_NEEDS_APPROVAL",
    "error",
    "A tool is not allowed yet, and the client cannot ask the user",
    "The gateway asks through MCP elicitation, which some clients lack. Allow the tool with "
    "`mcpglue allow --tool`, which takes effect without a restart. The setting unattended_tools = "
    '"allow" lets all such calls through.',
)
TOOL_FOR_VIEWS = Code(
    "TOOL_FOR_VIEWS",
    "error",
    "A tool that is meant only for its server's views was called by something else",
    "The server keeps this tool from the model, so a plugin and `glue_call` cannot call it either. "
    "The client gets a protocol error, and the log has this code.",
)
TOOL_NEEDS_TASKS = Code(
    "TOOL_NEEDS_TASKS",
    "error",
    "A tool that runs only as a task was called through the gateway",
    "The gateway does not offer tasks, so let the client start that server directly. The client "
    "gets a protocol error, and the log has this code.",
)
REQUIRED_SERVER_DOWN = Code(
    "REQUIRED_SERVER_DOWN",
    "error",
    "A server that the project marks as required is down, so no tool is called",
    "The other servers stay up, and calls pass again as soon as it is back. A required server "
    "that is not allowed, or was disconnected by hand, blocks nothing.",
)
GATEWAY_SKIPPED = Code(
    "GATEWAY_SKIPPED",
    "note",
    "A declaration of this workspace's own gateway is not started",
    "A workspace may declare `mcpglue serve` for its clients. A session leaves that entry out, "
    "since it would otherwise start every server a second time.",
)
SEARCH_ARGUMENTS = Code(
    "SEARCH_ARGUMENTS",
    "error",
    "A tool of `serve --search` was given arguments that it cannot use",
    "The model gets this as an error result, with what the tool takes. Nothing is called.",
)
PORT_UNAVAILABLE = Code(
    "PORT_UNAVAILABLE",
    "error",
    "The gateway cannot listen on that port",
    "`serve --http` listens on 127.0.0.1 only. With port 0 the system picks a free one.",
)
GATEWAY_TOKEN_UNUSABLE = Code(
    "GATEWAY_TOKEN_UNUSABLE",
    "error",
    "The gateway's token file cannot be used",
    "Whoever holds the token can call your servers, so the file must be readable by you alone. "
    "Delete it to get a new token, or set MCPGLUE_TOKEN.",
)

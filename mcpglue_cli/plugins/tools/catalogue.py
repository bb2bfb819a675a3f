"""The `glue_*` tools as a client sees them. Their descriptions teach the order of work."""

from mcpglue_cli.plugins.runtime.schemas import Schema, object_schema
from mcpglue_cli.plugins.runtime.views import VIEW_TOOL
from mcpglue_cli.protocol.jsonrpc import Json


def _text(description: str, **bounds: object) -> Schema:
    return {"type": "string", "description": description, **bounds}


def _tool(
    name: str, description: str, schema: Schema, audience: str = "model", **hints: bool
) -> Json:
    return {
        "name": name,
        "description": description,
        "inputSchema": schema,
        **({"annotations": hints} if hints else {}),
        # Without this, a host would let any view define and run plugins.
        "_meta": {"ui": {"visibility": [audience]}},
    }


_PLUGIN = _text("The plugin's id, as glue_define returned it.")
_PACKAGE = _text('A version, such as "pkg-2". Default: the latest.')
_ARGUMENTS = {"type": "object", "description": "The tool's arguments."}
_DEFINITION = {
    "name": _text("A short title, for the user.", maxLength=80),
    "purpose": _text("One sentence on what it is for, for the user.", maxLength=500),
    "prefix": _text(
        "For a new plugin: 3 to 6 lower-case letters, from which its id is made.",
        pattern="^[a-z]{3,6}$",
    ),
    "plugin": _text("For a new version, in place of prefix: the plugin's id."),
    "inject": {
        "type": "array",
        "items": {"type": "string"},
        "description": 'The services that this version uses: "fs", "log", "mcp:<server>".',
    },
    "code": _text("The whole Python source. Annotate the parameters, and return JSON."),
    "view": _text('HTML that shows the results. See glue_inspect_query {"topic": "view"}.'),
}

MODEL_TOOLS = (
    _tool(
        "glue_inspect_list",
        "When you lack a tool, you can write it as a small Python plugin that runs in a sandbox: "
        "inspect, then glue_define, then glue_run. Call this first. It gives the services that a "
        "plugin may use with their signatures, the Python subset, and a working example.",
        object_schema({}),
        readOnlyHint=True,
    ),
    _tool(
        "glue_inspect_query",
        "Details for writing a plugin, between glue_inspect_list and glue_define: one service, "
        "a server's tool schemas, the language, views or the limits.",
        object_schema(
            {
                "topic": _text(
                    '"fs", "log", "mcp:<server>", "language", "view" or "limits". Default: all.'
                ),
                "tool": _text('With "mcp:<server>": only this tool\'s schema.'),
            }
        ),
        readOnlyHint=True,
    ),
    _tool(
        "glue_inspect_self",
        "Your plugins, with their versions, states, tools and recent failures. Name a plugin to "
        "get a version's source too, before you repair it.",
        object_schema({"plugin": _PLUGIN, "package": _PACKAGE}),
        readOnlyHint=True,
    ),
    _tool(
        "glue_define",
        "After glue_inspect_list: check Python code and store it as a new, immutable package of a "
        "plugin. Each top-level function without a leading underscore becomes a tool. Nothing "
        "runs until glue_run. To change a plugin, define it again with `plugin` and all its code.",
        object_schema(_DEFINITION, "name", "purpose", "code"),
        destructiveHint=False,
        openWorldHint=False,
    ),
    _tool(
        "glue_run",
        "After glue_define: start a package, which adds its tools as <plugin>__<function>. If it "
        "fails, the version before it goes on serving. One with a view waits for the user.",
        object_schema(
            {
                "plugin": _PLUGIN,
                "package": _PACKAGE,
                "mode": _text(
                    '"run", the default, for the first start or to start the current package '
                    'again; "update" to switch to another package.',
                    enum=["run", "update"],
                ),
            },
            "plugin",
        ),
        destructiveHint=False,
        openWorldHint=False,
    ),
    _tool(
        "glue_stop",
        "Withdraw a plugin's tools, and any request for approval. Its packages are kept.",
        object_schema({"plugin": _PLUGIN}, "plugin"),
        destructiveHint=False,
        idempotentHint=True,
        openWorldHint=False,
    ),
    _tool(
        "glue_undefine",
        "Stop a plugin and erase all its packages.",
        object_schema({"plugin": _PLUGIN}, "plugin"),
        openWorldHint=False,
    ),
    _tool(
        "glue_call",
        "After glue_run: call a plugin's tool, if it has not appeared among your own tools.",
        object_schema({"tool": _text("<plugin>__<function>"), "arguments": _ARGUMENTS}, "tool"),
    ),
)

FOR_VIEWS = _tool(
    VIEW_TOOL,
    "Only for a plugin's view, which calls its tools and reports its errors through this.",
    object_schema(
        {
            "plugin": _PLUGIN,
            "package": _text("The version that the view belongs to."),
            "function": _text("The function to call."),
            "arguments": _ARGUMENTS,
            "error": _text("Without a function: what went wrong.", maxLength=2000),
            "line": {"type": "integer"},
            "column": {"type": "integer"},
        },
        "plugin",
        "package",
    ),
    audience="app",
)

SCHEMAS: dict[str, Schema] = {t["name"]: t["inputSchema"] for t in (*MODEL_TOOLS, FOR_VIEWS)}

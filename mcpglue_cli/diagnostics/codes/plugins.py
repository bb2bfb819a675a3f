"""Plugins that a model writes."""

from mcpglue_cli.diagnostics.model import Code

PLUGINS_UNAVAILABLE = Code(
    "PLUGINS_UNAVAILABLE",
    "error",
    "The plugin sandbox is not installed, or cannot start",
    "`serve --plugins` runs code in pydantic-monty, which comes with the extra `plugins`.",
)
PLUGIN_ARGUMENTS = Code(
    "PLUGIN_ARGUMENTS",
    "error",
    "The arguments do not fit the tool's schema",
    "A plugin's tool takes its schema from the function's annotations. No code runs on a mismatch.",
)
PLUGIN_SYNTAX = Code(
    "PLUGIN_SYNTAX",
    "error",
    "A plugin's code is not valid in the sandbox's subset of Python",
    "Syntax is checked when the plugin is defined. Nothing runs, and no id is used up.",
)
PLUGIN_TYPES = Code(
    "PLUGIN_TYPES",
    "error",
    "A plugin's code does not pass the type check",
    "Unknown names, wrong arguments and annotations that have no JSON form are found before any "
    "code runs.",
)
PLUGIN_MODULE_MISSING = Code(
    "PLUGIN_MODULE_MISSING",
    "error",
    "A plugin uses a module, or a part of one, that the sandbox lacks",
    "The sandbox has a part of the standard library, and nothing can be installed into it.",
)
PLUGIN_NO_TOOLS = Code(
    "PLUGIN_NO_TOOLS",
    "error",
    "A plugin's code has no function that could be a tool",
    "Each top-level function whose name has no leading underscore becomes a tool.",
)
PLUGIN_NAME_COLLISION = Code(
    "PLUGIN_NAME_COLLISION",
    "error",
    "A plugin defines a name twice, or uses a reserved one",
    "Each tool's name may be defined once. The names of injected services, and those that start "
    "with `glue_`, are reserved.",
)
PLUGIN_NOT_INJECTED = Code(
    "PLUGIN_NOT_INJECTED",
    "error",
    "A plugin uses a service that it did not ask for, or asks for one that does not exist",
    "Code reaches only the services named in `inject`: `fs`, `log` and `mcp:<server>`.",
)
PLUGIN_DENIED = Code(
    "PLUGIN_DENIED",
    "error",
    "A plugin tried something that the sandbox never allows",
    "There is no network, environment, process or file write. `fs` stays inside the workspace, "
    "and withholds .git, ignored files, dotenv files, keys and declaration files.",
)
PLUGIN_SERVICE_FAILED = Code(
    "PLUGIN_SERVICE_FAILED",
    "error",
    "A service could not do what a plugin asked, and the plugin did not catch that",
    "A file was missing or was not text, or a server's tool was refused or reported an error.",
)
PLUGIN_FAILED = Code(
    "PLUGIN_FAILED",
    "error",
    "A plugin's code raised an exception",
    "If that happens while a version is started, the version before it goes on serving.",
)
PLUGIN_NO_RETURN = Code(
    "PLUGIN_NO_RETURN",
    "error",
    "A plugin's function can end without returning its result",
    "What is printed is not a result. A function that means to return nothing says `-> None`.",
)
PLUGIN_NOT_JSON = Code(
    "PLUGIN_NOT_JSON",
    "error",
    "A value that would leave the sandbox is not JSON",
    "Only dicts, lists, tuples, strings, finite numbers, booleans and None can leave.",
)
PLUGIN_LIMIT = Code(
    "PLUGIN_LIMIT",
    "error",
    "A plugin went past a limit",
    "Each call has limits on time, memory, recursion, output and service calls. The number and "
    "size of plugins is capped too. The next call starts afresh.",
)
PLUGIN_NOT_FOUND = Code(
    "PLUGIN_NOT_FOUND",
    "error",
    "This client has no such plugin, package or running tool",
    "Plugins belong to the client that defined them, and vanish when the gateway restarts.",
)
PLUGIN_WRONG_MODE = Code(
    "PLUGIN_WRONG_MODE",
    "error",
    "`glue_run` was given the wrong mode",
    "`run` is for the first start and for the current package; `update` is for any other.",
)
PLUGIN_NOT_STARTED = Code(
    "PLUGIN_NOT_STARTED",
    "error",
    "The user refused a plugin version, or a later command cancelled its start",
    "A version with a view needs the user's approval. A later run, stop or undefine of the same "
    "plugin cancels a start that is under way.",
)
PLUGIN_VIEW_FAILED = Code(
    "PLUGIN_VIEW_FAILED",
    "error",
    "A plugin's view threw an error in the browser",
    "It is appended once to the model's next tool result. The text result is not affected.",
)
APPROVAL_NOT_FOUND = Code(
    "APPROVAL_NOT_FOUND",
    "error",
    "No waiting plugin version has that request id",
    "A request ends when it is decided, when its plugin is stopped or another version is run, "
    "and when the gateway ends. `mcpglue approve` lists those that wait in this workspace.",
)

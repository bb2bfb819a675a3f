"""The errors that are found both before a plugin runs and while it does, each with its repair."""

from collections.abc import Sequence

from mcpglue_cli.diagnostics.codes import plugins as codes
from mcpglue_cli.diagnostics.model import Diagnostic, Place

MODULES = (
    *("asyncio", "base64", "binascii", "bisect", "collections", "copy", "csv", "dataclasses"),
    *("datetime", "decimal", "fnmatch", "functools", "hashlib", "itertools", "json", "math", "os"),
    *("os.path", "pathlib", "random", "re", "statistics", "sys", "time", "tomllib", "typing"),
    "unicodedata",
)
SERVICE_OF = {"fs_list": "fs", "fs_read": "fs", "log": "log", "mcp_call": "mcp:<server>"}
UNSUPPORTED = "yield, del, method decorators, exception subclasses or a function as re.sub's repl"

_USE_FS = 'Add "fs" to inject, and use fs_list(pattern) and fs_read(path). Nothing can be written.'
_USE_MCP = 'To reach a server\'s tool, add "mcp:<server>" to inject and use mcp_call().'
_INSTEAD_OF = {
    "collections": "Import Iterable, Mapping and the like from typing.",
    "__future__": "Remove this import; annotations need none.",
    **dict.fromkeys(("glob", "io", "shutil", "tempfile"), _USE_FS),
    **dict.fromkeys(
        ("aiohttp", "http", "httpx", "requests", "socket", "subprocess", "urllib"),
        f"A plugin has no network and starts no process. {_USE_MCP}",
    ),
    **dict.fromkeys(
        ("fs", "log", "mcp"), "A service is not imported: name it in inject and call its functions."
    ),
}
_INSTEAD_OF_NAME = {
    "dataclasses.asdict": "Write the dict out: {'x': point.x}.",
    "typing.NamedTuple": "Use a dataclass or a dict.",
    **dict.fromkeys(("pathlib.PurePath", "pathlib.PurePosixPath"), "Use Path."),
    **dict.fromkeys(("re.VERBOSE", "re.X"), "Write the pattern without spaces and comments."),
}


def missing_module(name: str, place: Place | None) -> Diagnostic:
    """The error for importing a module that the sandbox lacks."""
    instead = _INSTEAD_OF.get(name.partition(".")[0], "Do without it; nothing can be installed.")
    return codes.PLUGIN_MODULE_MISSING(
        f"the sandbox has no module '{name}'",
        f"{instead} The modules are: {', '.join(MODULES)}.",
        place,
    )


def missing_name(module: str, name: str, present: Sequence[str], place: Place) -> Diagnostic:
    """The error for a name that the sandbox's part of a module lacks."""
    instead = _INSTEAD_OF_NAME.get(
        f"{module}.{name}", _USE_FS if module == "os" else "Do without it."
    )
    return codes.PLUGIN_MODULE_MISSING(
        f"the sandbox's module '{module}' has no '{name}'",
        f"{instead} The sandbox's {module} has: {', '.join(present)}.",
        place,
    )


def not_injected(function: str, place: Place | None, service: str | None = None) -> Diagnostic:
    """The error for using a service that is not in `inject`."""
    service = service or SERVICE_OF[function]
    return codes.PLUGIN_NOT_INJECTED(
        f"{function} needs the service '{service}', which is not in inject",
        f'Add "{service}" to inject, and define the plugin again.',
        place,
    )


def no_direct_access(operation: str, place: Place | None) -> Diagnostic:
    """The error for reaching for the environment or the system."""
    if "env" in operation:
        message = f"{operation} is not available: a plugin has no environment"
        return codes.PLUGIN_DENIED(message, "Take the value as an argument of the tool.", place)
    message = f"{operation} is not available: a plugin has no direct access to the system"
    return codes.PLUGIN_DENIED(message, _USE_FS, place)


def no_return(function: str | None, place: Place | None) -> Diagnostic:
    """The error for a function that can end without a result."""
    return codes.PLUGIN_NO_RETURN(
        f"{function or 'this function'} can reach its end without a return",
        "End every path with `return <the result>`; what is printed is not a result. "
        "If it has nothing to return, annotate it `-> None`.",
        place,
    )

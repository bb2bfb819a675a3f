"""What every command gets before it runs: its workspace, and a server named without `--server`."""

import copy
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Any, get_args, get_origin

import typer
from typer.models import ArgumentInfo

from mcpglue_cli.cli.options import HERE, Common, Directory, Nearest, argument
from mcpglue_cli.cli.parsing import CheckedCommand
from mcpglue_cli.cli.render import hints, output
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.storage.fence import path_from, real_path
from mcpglue_cli.storage.unfinished import unfinished_edit

# These are about the directory that they are started in, or about none.
_STAYING = frozenset({"doctor", "init", "config", "explain", "completions"})
# These have an unfinished edit among the diagnostics of a project, or must print nothing else.
_NOT_WARNED = frozenset({"scan", "status", "validate", "allow", "completions"})


class CommandTakingServer(CheckedCommand):
    """Lets a server's name come before an action too, as in `control db retry`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Put the action first, then parse as usual."""
        positions = [each for each in self.params if each.param_type_name == "argument"]
        if len(positions) == 2 == len(args[:2]) and positions[1].name == "server_argument":
            actions = getattr(positions[0].type, "choices", ())
            if args[1] in actions and args[0] not in actions and not args[0].startswith("-"):
                args = [args[1], args[0], *args[2:]]
        return super().parse_args(ctx, args)


def with_common(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the shared options, and settle them before it runs.

    A `common` parameter stands for the fields of `Common`, which typer is shown last.
    """
    shown = dict(signature(command).parameters)
    if takes_common := shown.pop("common", None) is not None:
        shown |= signature(Common).parameters
    if "directory" not in shown:
        return command
    name = command.__module__.rpartition(".")[2]
    moves = name not in _STAYING
    shown["directory"] = shown["directory"].replace(default=None)
    shown |= {"nearest": _parameter("nearest", Nearest, default=False)} if moves else {}
    server = _add_server_argument(shown)

    @wraps(command)
    def run(invocation: typer.Context, **given: Any) -> None:
        if server:
            _take_server(invocation, server, given)
        before = invocation.find_root().params
        named = given["directory"] or before.get("directory")
        nearest = bool(given.pop("nearest", False) or before.get("nearest"))
        given["directory"] = _workspace(named, given, nearest) if moves else Path(named or HERE)
        where = given["directory"], given.get("presets")
        is_personal = any(given.get(key) in ("user", "local") for key in ("scope", "from_scope"))
        hints.start_aiming(*where)
        if given.get("recursive") or given.get("paths"):
            hints.aim_at(HERE)  # Each of several workspaces aims its own diagnostics.
        if name not in _NOT_WARNED or given.get("scope", "project") != "project":
            _warn_of_unfinished_edit(given["directory"])
        common = [Common(*map(given.pop, Common._fields))] if takes_common else []
        try:
            command(*common, **given)
        except Refusal as refusal:
            if is_personal or given.get("recursive") or not moves:
                raise
            from mcpglue_cli.cli.render.empty import with_nearest

            raise with_nearest(refusal, *where) from None

    context = _parameter("invocation", typer.Context, Parameter.empty)
    keywords = (each.replace(kind=Parameter.KEYWORD_ONLY) for each in shown.values())
    vars(run)["__signature__"] = Signature([context, *keywords])
    run.__annotations__ = {name: each.annotation for name, each in shown.items()}
    run.__annotations__["invocation"] = typer.Context
    return run


def _warn_of_unfinished_edit(directory: Path) -> None:
    if warnings := unfinished_edit(real_path(directory)):
        from mcpglue_cli.cli.render.diagnostics import report_diagnostics

        report_diagnostics(warnings)


def _parameter(name: str, annotation: object, default: object) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _workspace(named: Directory | None, given: dict[str, Any], nearest: bool) -> Path:
    """`-C` is exact. Paths that are typed start from the current directory, so they stay too."""
    from mcpglue_cli.operations.discovery import has_team_file_above, workspace_instead

    if named is not None:
        # A hint leaves `-C .` out, and would then lead to the workspace above.
        is_covered = Path(named) == HERE and has_team_file_above(Path.cwd())
        return Path.cwd() if is_covered else Path(named)
    if given.get("paths"):
        return HERE
    recursive = bool(given.get("recursive"))
    found = workspace_instead(Path.cwd(), given["presets"], nearest=nearest, recursive=recursive)
    if found is None:
        return HERE
    output.print_err((f"Using the workspace {found}", "faint"))
    return Path(path_from(".", found))


def _add_server_argument(shown: dict[str, Parameter]) -> Parameter | None:
    """Add an argument that stands for `--server`, and give that option as it was declared."""
    defaults = {name: each.default for name, each in shown.items()}
    flags = {name: getattr(each, "param_decls", None) or () for name, each in defaults.items()}
    name = next((name for name in shown if "--server" in flags[name]), None)
    is_open = any(isinstance(d, ArgumentInfo) and d.default is not ... for d in defaults.values())
    if name is None or is_open:
        return None
    declared, optional = shown[name], copy.copy(defaults[name])
    optional.default = None
    repeats = any(
        get_origin(t) is list for t in (declared.annotation, *get_args(declared.annotation))
    )
    kind = list[str] | None if repeats else str | None
    shown[name] = declared.replace(default=optional, annotation=kind)
    positional = argument("[SERVER]..." if repeats else "[SERVER]", "The same as --server.")
    shown["server_argument"] = _parameter("server_argument", kind, positional)
    return declared


def _take_server(invocation: typer.Context, option: Parameter, given: dict[str, Any]) -> None:
    typed, flagged = given.pop("server_argument"), given[option.name]
    if isinstance(typed, list):
        given[option.name] = [*typed, *(flagged or ())]
    elif typed is not None and flagged is not None:
        invocation.fail("Name the server once: as an argument, or with --server.")
    elif typed is not None:
        given[option.name] = typed
    elif flagged is None and option.default.default is ...:
        invocation.fail("Missing option '--server'. The name may also be the first argument.")

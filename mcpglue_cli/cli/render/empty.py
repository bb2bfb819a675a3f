"""What to say when a workspace declares no server: why, and what to do next."""

import shlex
from pathlib import Path

from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.diagnostics import report_diagnostics
from mcpglue_cli.cli.render.hints import runnable
from mcpglue_cli.declarations.workspace import ADD_ONE, ReadOptions, Workspace
from mcpglue_cli.operations.discovery import enclosing_workspace, is_workspace


def report_if_empty(workspace: Workspace, *, with_paths: bool = False) -> None:
    """Say so if there is no server, and no error that would explain it, or where they went."""
    if not (workspace.servers or workspace.file_diagnostics or _report_misplaced(workspace)):
        report_nothing_declared(workspace, with_paths=with_paths)


def report_servers_elsewhere(workspace: Workspace) -> None:
    """Only say where an empty workspace's servers may be. It is for a command that then refuses."""
    if not (workspace.servers or workspace.file_diagnostics or _report_misplaced(workspace)):
        report_nearest(workspace.root, workspace.options)


def report_nothing_declared(workspace: Workspace, *, with_paths: bool) -> None:
    """Suggest `add`, and point to the nearest workspace above. `with_paths` lists the files."""
    paths = [source.path for source in workspace.sources]
    where = f"the {workspace.scopes[0]} scope" if workspace.is_personal else workspace.root
    output.print_err(f"No MCP servers are declared in {where}")
    if not paths and not workspace.is_personal:
        output.print_err("Every preset is off, so no file was read. See: mcpglue presets list")
    elif with_paths:
        output.print_err((f"Looked in: {', '.join(paths) or 'no file'}", "faint"))
    if not workspace.is_personal:
        output.print_err(runnable(ADD_ONE))
        report_nearest(workspace.root, workspace.options)


def report_none_below(top: Path) -> None:
    """Say that `--recursive` had nothing to work on."""
    output.print_err(f"No MCP servers are declared in {top} or below it")
    output.print_err(ADD_ONE)


def report_nearest(root: Path, options: ReadOptions) -> None:
    """Point from a directory that declares nothing to the workspace that encloses it."""
    if not is_workspace(root, options) and (above := enclosing_workspace(root, options)):
        output.print_err(f"The nearest workspace is above. Add: -C {shlex.quote(str(above))}")


def _report_misplaced(workspace: Workspace) -> bool:
    from mcpglue_cli.checks.misplaced import misplaced_files, wrong_tables

    tables = (each for file in workspace.files for each in wrong_tables(file))
    report_diagnostics(causes := [*tables, *misplaced_files(workspace)])
    return bool(causes)

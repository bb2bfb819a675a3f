"""What to say when a workspace declares no server: why, and what to do next."""

import shlex
from pathlib import Path

from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.diagnostics import report_diagnostics
from mcpglue_cli.cli.render.hints import runnable
from mcpglue_cli.declarations.workspace import ADD_ONE, ReadOptions, Workspace
from mcpglue_cli.diagnostics.codes.reading import SERVER_NOT_FOUND
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.operations.discovery import enclosing_workspace, is_workspace
from mcpglue_cli.policy.settings import load_settings
from mcpglue_cli.storage.fence import real_path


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
    if not workspace.is_personal:  # A pattern that matches no file gives no source.
        paths = [path for preset in workspace.options.presets for path in preset.files]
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
    if pointer := _pointer(root, options):
        output.print_err(pointer)


def with_nearest(refusal: Refusal, directory: Path, presets: Path | None) -> Refusal:
    """The refusal, with the workspace above as the remedy for a server that is not found here."""
    if [each.code for each in refusal.diagnostics] != [SERVER_NOT_FOUND.name]:
        return refusal
    pointer = _pointer(real_path(directory), load_settings(presets).read_options())
    return Refusal(refusal.diagnostics[0].reworded(help=pointer)) if pointer else refusal


def _pointer(root: Path, options: ReadOptions) -> str:
    above = None if is_workspace(root, options) else enclosing_workspace(root, options)
    return f"The nearest workspace is above. Add: -C {shlex.quote(str(above))}" if above else ""


def _report_misplaced(workspace: Workspace) -> bool:
    from mcpglue_cli.checks.misplaced import misplaced_files, wrong_tables

    tables = (each for file in workspace.files for each in wrong_tables(file))
    report_diagnostics(causes := [*tables, *misplaced_files(workspace)])
    return bool(causes)

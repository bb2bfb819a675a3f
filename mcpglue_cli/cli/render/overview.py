"""A workspace as text: the table of its servers, what is wrong, and the next step."""

import shlex
import sys
from pathlib import Path

from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.consent import change_lines
from mcpglue_cli.cli.render.diagnostics import per_variable, report_diagnostics, write_diagnostic
from mcpglue_cli.cli.render.output import print_out
from mcpglue_cli.cli.render.sandbox import sandbox_lines
from mcpglue_cli.cli.render.tables import print_table
from mcpglue_cli.cli.render.text import Piece, Tone, counted, shown_state
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.summary import target
from mcpglue_cli.declarations.workspace import ReadOptions, Workspace
from mcpglue_cli.diagnostics.codes import reading as codes
from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.diagnostics.model import in_file_order
from mcpglue_cli.operations.discovery import enclosing_workspace, is_workspace
from mcpglue_cli.policy.sandboxes import rights_in_force, ungranted_rights
from mcpglue_cli.policy.snapshot import Snapshot

_TONES: dict[str, Tone] = {
    "ready": "good",
    "trusted": "good",
    "allowed": "good",
    "disabled": "faint",
    "unauthorized": "faint",
    "changed": "warning",
    "unresolved": "warning",
    "unsupported": "warning",
    "conflict": "error",
    "invalid": "error",
}


def _word(text: str) -> Piece:
    return text, _TONES[text]


def print_servers(snapshot: Snapshot) -> None:
    """Print how many servers there are, and their table."""
    servers, paths = snapshot.workspace.servers, {file.path for file in snapshot.workspace.files}
    if not servers:
        return
    print_out((f"{counted(len(servers), 'server')} in {counted(len(paths), 'file')}", "strong"))
    print_out()
    rows: list[list[Piece]] = [
        [
            (server.shown_name, "strong"),
            server.entry.transport or "-",
            target(server.entry) or "-",
            _files(server),
            _word(server.state),
            _access(snapshot, server),
        ]
        for server in servers.values()
    ]
    headings: tuple[str, ...] = ("SERVER", "TYPE", "RUNS", "FILES", "STATE", "ACCESS")
    if snapshot.workspace.is_personal:  # mcpglue starts none of these, so access says nothing.
        headings, rows = headings[:-1], [row[:-1] for row in rows]
    print_table(headings, rows, elastic=(0, 3), beneath=2)


def _access(snapshot: Snapshot, server: Server) -> Piece:
    access = snapshot.access(server)
    sandboxed = ", sandboxed" if rights_in_force(snapshot, server) else ""
    return shown_state(access) + sandboxed, _TONES[access]


def _files(server: Server) -> str:
    if not sys.stdout.isatty():
        return ",".join(dict.fromkeys(copy.file.path for copy in server.copies))
    ids = list(dict.fromkeys(copy.preset.shown_id for copy in server.copies))
    return ",".join(ids) if len(ids) <= 5 else f"{ids[0]} +{len(ids) - 1}"


def print_differences(server: Server) -> None:
    """Print each field in which a server's copies differ, with each copy's value."""
    settled = (
        "" if server.state == "conflict" else f"; the one in {server.source.file.path} is used"
    )
    print_out((server.shown_name, "strong"), f": the copies differ{settled}")
    for field, values in server.differences:
        print_out("  ", (mask_tokens(field), "warning"))
        places = [str(place._replace(column=None)) for place, _ in values]
        for place, (_, text) in zip(places, values, strict=True):
            shown: Piece = ("(not set)", "faint") if text is None else text
            print_out("    ", (place.ljust(max(map(len, places))), "faint"), "  ", shown)


def print_diagnostics(snapshot: Snapshot) -> None:
    """Print what differs between copies, what has changed since a grant, and what is wrong."""
    for server in snapshot.workspace.servers.values():
        if server.differences:
            print_out()
            print_differences(server)
        if snapshot.access(server) == "changed" and (lines := change_lines(snapshot, server)):
            print_out()
            print_out((server.shown_name, "strong"), ": changed since it was allowed")
            for line in lines:
                print_out("  ", *line)
        if snapshot.access(server) != "unauthorized" and any(ungranted_rights(snapshot, server)):
            print_out()
            print_out((server.shown_name, "strong"), ": its sandbox is not as the repository asks")
            for line in sandbox_lines(snapshot, server):
                print_out("  ", *line)
    others = [each for each in snapshot.diagnostics if each.code != codes.DUPLICATE_SERVER.name]
    if others:
        print_out()
    for diagnostic in per_variable(in_file_order(others)):
        write_diagnostic(sys.stdout, diagnostic)


def report_if_empty(workspace: Workspace) -> None:
    """Say so if there is no server, and no error that would explain it, or where they went."""
    if workspace.servers or workspace.file_diagnostics:
        return
    from mcpglue_cli.checks.misplaced import misplaced_files, wrong_tables

    tables = (each for file in workspace.files for each in wrong_tables(file))
    if causes := [*tables, *misplaced_files(workspace)]:
        report_diagnostics(causes)
    else:
        report_nothing_declared(workspace)


def report_nothing_declared(workspace: Workspace) -> None:
    """Say where mcpglue looked, and point to the nearest workspace above."""
    paths = [source.path for source in workspace.sources]
    where = f"the {workspace.scopes[0]} scope" if workspace.is_personal else workspace.root
    output.print_err(f"No MCP servers are declared in {where}")
    output.print_err_wrapped(
        (f"Looked in: {', '.join(paths) or 'no file: every preset is off'}", "faint")
    )
    if not workspace.is_personal:
        output.print_err("Add one as its README gives it. See: mcpglue add --help")
        report_nearest(workspace.root, workspace.options)


def report_nearest(root: Path, options: ReadOptions) -> None:
    """Point from a directory that declares nothing to the workspace that encloses it."""
    if not is_workspace(root, options) and (above := enclosing_workspace(root, options)):
        output.print_err(f"The nearest workspace is above. Add: -C {shlex.quote(str(above))}")

"""A workspace as text: the table of its servers, what is wrong, and the next step."""

import sys
from collections.abc import Sequence

from mcpglue_cli.cli.render.diagnostics import grouped, per_variable, write_diagnostic
from mcpglue_cli.cli.render.output import print_out
from mcpglue_cli.cli.render.tables import print_table
from mcpglue_cli.cli.render.text import Piece, StyledLine, Tone, counted, shown_state
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.summary import target
from mcpglue_cli.diagnostics.codes import reading as codes
from mcpglue_cli.diagnostics.model import in_file_order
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
    from mcpglue_cli.cli.render.differences import difference_lines

    settled = (
        "" if server.state == "conflict" else f"; the one in {server.source.file.path} is used"
    )
    print_out((server.shown_name, "strong"), f": the copies differ{settled}")
    for line in difference_lines(server):
        print_out(*line)


def print_diagnostics(snapshot: Snapshot) -> None:
    """Print what differs between copies, what has changed since a grant, and what is wrong."""
    for server in snapshot.workspace.servers.values():
        if server.differences:
            print_out()
            print_differences(server)
        if snapshot.access(server) == "changed":
            from mcpglue_cli.cli.render.consent import change_lines

            _print_under(server, "changed since it was allowed", change_lines(snapshot, server))
        if snapshot.access(server) != "unauthorized" and any(ungranted_rights(snapshot, server)):
            from mcpglue_cli.cli.render.sandbox import sandbox_lines

            heading = "its sandbox is not as the repository asks"
            _print_under(server, heading, sandbox_lines(snapshot, server))
    others = [each for each in snapshot.diagnostics if each.code != codes.DUPLICATE_SERVER.name]
    if others:
        print_out()
    for diagnostic, also in grouped(per_variable(in_file_order(others))).items():
        write_diagnostic(sys.stdout, diagnostic, also=also)


def _print_under(server: Server, heading: str, lines: Sequence[StyledLine]) -> None:
    if lines:
        print_out()
        print_out((server.shown_name, "strong"), f": {heading}")
    for line in lines:
        print_out("  ", *line)

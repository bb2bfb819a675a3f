"""The report of `doctor`, as text and as JSON."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from mcpglue_cli.cli.render.diagnostics import diagnostic_json, tally, write_diagnostic
from mcpglue_cli.cli.render.output import print_out, write_wrapped
from mcpglue_cli.cli.render.text import Piece, Tone, counted
from mcpglue_cli.client_view.view import OtherEntry
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.summary import masked, target
from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.diagnostics.model import Diagnostic, Place
from mcpglue_cli.operations.doctor import ClientReport, ServerReport, Trial

# The word for each state, in the order in which they are listed.
_STATES: dict[str, tuple[str, Tone]] = {
    "no": ("no", "error"),
    "fails": ("fails", "error"),
    "asks": ("asks", "warning"),
    "off": ("off", "faint"),
    "unknown": ("unknown", "note"),
    "yes": ("loads", "good"),
}
_INDENT = 11


def doctor_json(directory: Path, reports: Sequence[ClientReport]) -> dict[str, Any]:
    """The whole report. Connection fields are the effective ones, unexpanded and masked."""
    return {
        "directory": str(directory),
        "clients": [
            {
                "id": report.view.stack.preset.id,
                "name": report.view.stack.client_name,
                "starts": report.view.failure is None,
                "servers": [_server_json(each) for each in report.servers],
            }
            for report in reports
        ],
        "diagnostics": [
            {**diagnostic_json(each), "client": report.view.stack.preset.id}
            for report in reports
            for each in report.diagnostics
        ],
    }


def _server_json(report: ServerReport) -> dict[str, Any]:
    server = report.server
    fields = masked(server.effective.entry)
    return {
        "name": mask_tokens(server.name),
        "loads": server.loads,
        "reason": server.reason and server.reason.code,
        "fails": report.fails,
        **({"through": mask_tokens(server.through)} if server.through else {}),
        **_origin_json(server.winner.written),
        "command": fields.get("command"),
        "args": fields.get("args", []),
        "url": fields.get("url"),
        "others": [
            {
                **_origin_json(each.entry.written),
                "effect": each.effect,
                "reason": each.reason and each.reason.code,
            }
            for each in server.others
        ],
        **({"connect": report.trial._asdict()} if report.trial else {}),
    }


def _origin_json(entry: Declaration) -> dict[str, Any]:
    source = entry.file.source
    return {"scope": source.scope, "path": str(source.location), "line": entry.origin.line}


def print_reports(reports: Sequence[ClientReport], *, in_full: bool) -> None:
    """Print the problems, worst first, and then what each client loads."""
    problems = list(_problems(reports, in_full=in_full))
    for severity in ("error", "warning", "note"):
        for diagnostic, also, stderr in problems:
            if diagnostic.severity == severity:
                write_diagnostic(sys.stdout, diagnostic, also=also)
                for line in stderr:
                    print_out(("  | ", "faint"), line)
                print_out()
    for report in reports:
        _print_client(report, in_full=in_full)
    if not reports:
        print_out("No client has a file here or on this machine.")
    elif counts := tally([diagnostic for diagnostic, _, _ in problems]):
        print_out()
        print_out(f"{counts}.")
    else:
        print_out(("No problems found.", "good"))


def _problems(
    reports: Sequence[ClientReport], *, in_full: bool
) -> Iterator[tuple[Diagnostic, list[Place], tuple[str, ...]]]:
    """Each cause once, under the names of all the servers that it holds up.

    With it come its other places, and the stderr of a server that failed to start.
    """
    causes: dict[tuple[Diagnostic, tuple[str, ...]], list[Diagnostic]] = {}
    for report in reports:
        # The list below says these.
        states = {each.diagnostics[0] for each in report.servers if _is_mere_state(each)}
        said = {
            e.diagnostics[-1]: e.trial.stderr for e in report.servers if e.trial and e.trial.stderr
        }
        for each in report.diagnostics:
            if in_full or each not in states:
                cause = each.without_server()._replace(place=None, related=())
                causes.setdefault((cause, said.get(each, ())), []).append(each)
    for (cause, stderr), alike in causes.items():
        servers = dict.fromkeys(each.server for each in alike if each.server is not None)
        found = dict.fromkeys(each.place for each in alike if each.place)
        places = [place._replace(path=_short(place.path)) for place in found]
        shown = cause._replace(place=next(iter(places), None)).reworded(
            server=", ".join(servers) or None, message=_short(cause.message)
        )
        yield shown, places[1:], stderr


def _is_mere_state(report: ServerReport) -> bool:
    return report.server.reason is not None and report.server.reason.severity == "note"


def _print_client(report: ClientReport, *, in_full: bool) -> None:
    name = report.view.stack.client_name
    heading: list[Piece] = [(name, "strong")]
    if report.view.failure:
        print_out(*heading, " ", ("does not start", "error"))
    elif not report.servers:
        is_unread = any(each.severity == "error" for each in report.view.file_diagnostics)
        none = " does not have it" if in_full else " has no servers"
        print_out(*heading, (" loads no servers; see above" if is_unread else none, "faint"))
    else:
        print_out(*heading)
    # Servers share a row when all but their names and lines is the same.
    rows: dict[tuple[object, ...], list[ServerReport]] = {}
    for server in report.servers:
        others = [(_relation(each), each.entry.written.file.path) for each in server.server.others]
        path, apart = server.server.winner.written.file.path, in_full and server.server.name
        key = _state(server), path, _remark(server), apart, *others
        rows.setdefault(key, []).append(server)
    for servers in sorted(rows.values(), key=lambda row: list(_STATES).index(_state(row[0]))):
        write_wrapped(sys.stdout, _row(servers), _INDENT)
        if in_full and (runs := target(servers[0].server.effective.entry)):
            write_wrapped(sys.stdout, [" " * _INDENT, runs], _INDENT + 2)


def _row(reports: Sequence[ServerReport]) -> list[Piece]:
    servers = [each.server for each in reports]
    remarks = [*filter(None, [_remark(reports[0])])]
    for others in zip(*(each.others for each in servers), strict=True):
        remarks.append(f"{_relation(others[0])} {_lines([each.entry.written for each in others])}")
    word, tone = _STATES[_state(reports[0])]
    return [
        "  ",
        (word.ljust(_INDENT - 2), tone),
        ", ".join(mask_tokens(each.name) for each in servers),
        (f"  {_lines([each.winner.written for each in servers])}", "faint"),
        (f"  ({'; '.join(remarks)})" if remarks else "", "faint"),
    ]


def _lines(entries: Sequence[Declaration]) -> str:
    """Some entries of one file, as `path:3,7`."""
    return f"{_short(entries[0].file.path)}:{','.join(str(each.origin.line) for each in entries)}"


def _state(report: ServerReport) -> str:
    if report.fails:
        return "fails"
    return "off" if report.server.loads == "no" and _is_mere_state(report) else report.server.loads


def _remark(report: ServerReport) -> str:
    server = report.server
    if report.trial and report.trial.seconds is not None:
        return _timing(report.trial, report.trial.seconds)
    if server.through:
        return f"comes through '{mask_tokens(server.through)}'"
    if server.reason and _state(report) == "unknown":
        return server.reason.message
    return server.reason.code if server.reason and _state(report) == "no" else ""


def _relation(other: OtherEntry) -> str:
    if other.effect == "merged":
        return "merged with"
    return "passed over" if other.reason else "shadows"


def _timing(trial: Trial, seconds: float) -> str:
    limit = f" of the {trial.timeout:g} s allowed" if trial.timeout else ""
    return f"started in {seconds:.2f} s{limit}, {counted(trial.tools or 0, 'tool')}"


def _short(text: str) -> str:
    """With `~` for the home directory, where a path starts with it."""
    home = os.path.expanduser("~").rstrip(os.sep) + os.sep  # noqa: PTH111 (pathlib may raise)
    return f" {text}".replace(f" {home}", f" ~{os.sep}")[1:] if len(home) > 1 else text

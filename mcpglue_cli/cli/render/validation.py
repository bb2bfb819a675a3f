"""What `validate` found and fixed, as text, JSON, GitHub annotations or SARIF."""

import json
import sys
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TextIO

from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.diagnostics import diagnostic_json, tally, write_diagnostic
from mcpglue_cli.cli.render.excerpts import Excerpts
from mcpglue_cli.cli.render.output import Piece, counted, write_line
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.operations.validate import Verdict

Format = Literal["text", "json", "github", "sarif"]


class Report(NamedTuple):
    verdicts: Sequence[Verdict]
    # The paths that named no workspace.
    refused: Sequence[Diagnostic]
    dry_run: bool

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return [*self.refused, *(each for verdict in self.verdicts for each in verdict.diagnostics)]


def say_text(report: Report) -> None:
    _say_repairs(report, sys.stdout)
    for diagnostic in report.refused:
        write_diagnostic(sys.stdout, diagnostic)
        output.say()
    for verdict in report.verdicts:
        excerpts = Excerpts(verdict.workspace.files)
        for diagnostic in verdict.diagnostics:
            if diagnostic in verdict.fixable:
                diagnostic = diagnostic._replace(help=f"{diagnostic.help} (--fix does this.)")
            write_diagnostic(sys.stdout, diagnostic, excerpts)
            output.say()
    output.say(_summary(report))


def say_github(report: Report) -> None:
    from mcpglue_cli.cli.render.github import annotation

    _say_repairs(report, sys.stderr)
    sys.stdout.writelines(f"{annotation(_named(each))}\n" for each in report.diagnostics)
    output.say(_summary(report))


def say_sarif(report: Report) -> None:
    from mcpglue_cli.cli.render.sarif import sarif_log

    _say_repairs(report, sys.stderr)
    log = sarif_log([_named(each) for each in report.diagnostics])
    sys.stdout.write(json.dumps(log, indent=2) + "\n")
    output.tell(_summary(report))


def findings_json(report: Report) -> dict[str, Any]:
    fixable = {each for verdict in report.verdicts for each in verdict.fixable}
    body: dict[str, Any] = {
        "diagnostics": [
            {**diagnostic_json(each), "fixable": each in fixable} for each in report.diagnostics
        ]
    }
    if changes := [change for verdict in report.verdicts for change in verdict.changes]:
        from mcpglue_cli.editing.diffs import masked_diff

        body["written"] = not report.dry_run
        body["fixed"] = [diagnostic_json(each) for v in report.verdicts for each in v.fixed]
        body["diffs"] = {each.path: "\n".join(masked_diff(each)) + "\n" for each in changes}
    return body


def _named(diagnostic: Diagnostic) -> Diagnostic:
    """For a format that has no field for the server."""
    if diagnostic.server is None:
        return diagnostic
    return diagnostic._replace(message=f"{diagnostic.server}: {diagnostic.message}")


def _say_repairs(report: Report, stream: TextIO) -> None:
    for verdict in (each for each in report.verdicts if each.changes):
        if report.dry_run:
            from contextlib import redirect_stdout

            from mcpglue_cli.cli.render.changes import say_diff
            from mcpglue_cli.editing.changes import ChangeSet

            with redirect_stdout(stream):
                say_diff(ChangeSet(verdict.changes))
        for each in () if report.dry_run else verdict.fixed:
            # The lines have moved since the finding was made.
            where: Piece = (f"{each.place and each.place.path}:", "strong")
            what: Piece = (f" fixed {each.code}", "good")
            write_line(stream, [where, what, f": {_named(each).message}"])
        write_line(stream, [])


def _summary(report: Report) -> str:
    verdicts = report.verdicts
    servers = counted(sum(verdict.servers for verdict in verdicts), "server")
    files = counted(sum(len({file.path for file in each.files}) for each in verdicts), "file")
    where = f" of {len(verdicts)} workspaces" if len(verdicts) > 1 else ""
    summary = f"Checked {servers} in {files}{where}: {tally(report.diagnostics) or 'no findings'}."
    fixed = sum(len(verdict.fixed) for verdict in verdicts)
    fixable = fixed if report.dry_run else sum(len(verdict.fixable) for verdict in verdicts)
    if fixed and not report.dry_run:
        return f"Fixed {counted(fixed, 'finding')}. {summary}"
    return f"{summary} --fix would repair {fixable}." if fixable else summary

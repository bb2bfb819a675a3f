"""What `validate` found and fixed, as text, JSON, GitHub annotations or SARIF."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TextIO

from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.diagnostics import (
    alike,
    as_one,
    diagnostic_json,
    per_variable,
    tally,
    write_diagnostic,
)
from mcpglue_cli.cli.render.hints import runnable
from mcpglue_cli.cli.render.output import write_line, write_wrapped
from mcpglue_cli.cli.render.text import Piece, counted
from mcpglue_cli.diagnostics.codes.reading import DUPLICATE_SERVER
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.operations.validate import Validation

if TYPE_CHECKING:
    from mcpglue_cli.editing.changes import FileChange

ReportFormat = Literal["text", "json", "github", "sarif"]
NOTHING_CHECKED = "no file was checked, since no declaration file was found"


class ReportSection(NamedTuple):
    """One workspace's part of a report. Its fields are those of a `Validation`, or counts."""

    files: int
    servers: int
    diagnostics: tuple[Diagnostic, ...]
    fixable: frozenset[Diagnostic]
    fixed: tuple[Diagnostic, ...]
    changes: "tuple[FileChange, ...]"
    notes: tuple[str, ...]
    # What `print_text` prints for each set of diagnostics that are shown as one.
    texts: list[tuple[list[Diagnostic], str]]

    @classmethod
    def of(cls, result: Validation, *, as_text: bool = False) -> "ReportSection":
        """It holds nothing of the workspace, so that another process can send it."""
        return cls(
            len({file.path for file in result.files}),
            result.servers,
            result.diagnostics,
            result.fixable,
            result.fixed,
            result.changes,
            result.notes,
            list(_texts(result)) if as_text and result.diagnostics else [],
        )


def _texts(result: Validation) -> Iterator[tuple[list[Diagnostic], str]]:
    """One that holds in several places of a workspace is shown once."""
    from mcpglue_cli.cli.render.differences import difference_lines
    from mcpglue_cli.cli.render.excerpts import Excerpts

    worded = {_as_shown(each, result): each for each in result.diagnostics}
    sets, held = alike(worded), output.HeldOutput(sys.stdout)
    excerpts = Excerpts(result.workspace, [members[0] for members in sets])
    for members in sets:
        diagnostic, also = as_one(members)
        # A conflict's excerpts may end before the copies begin to differ.
        is_conflict = diagnostic.code == DUPLICATE_SERVER.name
        server = result.workspace.get(diagnostic.server or "") if is_conflict else None
        details = [*difference_lines(server)] if server else []
        held.seek(0)
        held.truncate()
        write_diagnostic(held, diagnostic, None if details else excerpts, also, details=details)
        yield [worded[each] for each in members], held.getvalue() + "\n"


def _as_shown(diagnostic: Diagnostic, result: Validation) -> Diagnostic:
    if diagnostic not in result.fixable:
        return diagnostic
    return diagnostic.reworded(help=f"{diagnostic.help} (--fix does this.)")


def without_repeats(sections: Iterable[ReportSection]) -> list[ReportSection]:
    """Report what is wrong with a team file once, although it covers several workspaces."""
    seen: set[Diagnostic] = set()
    kept = []
    for section in sections:
        if not seen.isdisjoint(section.diagnostics):
            own = tuple(each for each in section.diagnostics if each not in seen)
            texts = [(members, text) for members, text in section.texts if not seen >= {*members}]
            section = section._replace(diagnostics=own, texts=texts)
        kept.append(section)
        seen.update(section.diagnostics)
    return kept


class Report(NamedTuple):
    """The outcome of one `validate` command, over all its workspaces."""

    results: Sequence[ReportSection]
    # The paths that named no workspace.
    refused: Sequence[Diagnostic]
    dry_run: bool

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """Every diagnostic, in the order in which they are shown."""
        return [*chain(self.refused, *(result.diagnostics for result in self.results))]

    @property
    def notes(self) -> list[str]:
        """What the user should know of the repairs."""
        return [note for result in self.results for note in result.notes]


def print_text(report: Report) -> None:
    """Print the repairs, each diagnostic with its excerpt, and a summary."""
    _print_repairs(report, sys.stdout)
    for diagnostic in report.refused:
        write_diagnostic(sys.stdout, diagnostic)
        output.print_out()
    sys.stdout.write("".join(text for result in report.results for _, text in result.texts))
    output.print_out(_summary(report, per_variable(report.diagnostics)))


def print_github(report: Report) -> None:
    """Print an annotation for each diagnostic, and a summary. Repairs go to stderr."""
    from mcpglue_cli.cli.render.github import annotation

    _print_repairs(report, sys.stderr)
    sys.stdout.writelines(f"{annotation(_named(each))}\n" for each in report.diagnostics)
    output.print_out(_summary(report))


def print_sarif(report: Report) -> None:
    """Print a SARIF log. Everything else goes to stderr."""
    from mcpglue_cli.cli.render.sarif import print_sarif_log

    _print_repairs(report, sys.stderr)
    print_sarif_log([_named(each) for each in report.diagnostics])
    output.print_err(_summary(report))


def findings_json(report: Report) -> dict[str, Any]:
    """The diagnostics as JSON, and the repairs if there are any."""
    fixable = {each for result in report.results for each in result.fixable}
    body: dict[str, Any] = {
        "diagnostics": [
            {**diagnostic_json(each), "fixable": each in fixable} for each in report.diagnostics
        ]
    }
    if changes := [change for result in report.results for change in result.changes]:
        from mcpglue_cli.editing.diffs import masked_diff

        body["written"] = not report.dry_run
        body["fixed"] = [diagnostic_json(each) for v in report.results for each in v.fixed]
        body["notes"] = [runnable(note) for note in report.notes]
        body["diffs"] = {each.path: "\n".join(masked_diff(each)) + "\n" for each in changes}
    return body


def _named(diagnostic: Diagnostic) -> Diagnostic:
    """For a format that has no field for the server."""
    if diagnostic.server is None:
        return diagnostic
    return diagnostic.reworded(message=f"{diagnostic.server}: {diagnostic.message}")


def _print_repairs(report: Report, stream: TextIO) -> None:
    for result in (each for each in report.results if each.changes):
        if report.dry_run:
            from mcpglue_cli.cli.render.changes import write_diff

            write_diff(stream, result.changes)
        for each in () if report.dry_run else result.fixed:
            # The lines have moved since the finding was made.
            where: Piece = (f"{each.place and each.place.path}:", "strong")
            what: Piece = (f" fixed {each.code}", "good")
            write_wrapped(stream, [where, what, f": {_named(each).message}"], 2)
        write_line(stream, [])


def _summary(report: Report, shown: Sequence[Diagnostic] = ()) -> str:
    results = report.results
    if not report.diagnostics and not any(result.files for result in results):
        return "No file was checked."
    servers = counted(sum(result.servers for result in results), "server")
    files = counted(sum(result.files for result in results), "file")
    where = f" of {len(results)} workspaces" if len(results) > 1 else ""
    found = tally(shown or report.diagnostics) or "no findings"
    summary = f"Checked {servers} in {files}{where}: {found}."
    fixed = sum(len(result.fixed) for result in results)
    fixable = fixed if report.dry_run else sum(len(result.fixable) for result in results)
    if fixed and not report.dry_run:
        return f"Fixed {counted(fixed, 'finding')}. {summary}"
    return f"{summary} --fix would repair {fixable}." if fixable else summary

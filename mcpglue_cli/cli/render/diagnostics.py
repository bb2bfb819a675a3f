"""Diagnostics as text and as JSON."""

import sys
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TextIO

from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.hints import runnable, runnable_here
from mcpglue_cli.cli.render.output import wrapped, write_lines
from mcpglue_cli.cli.render.text import Piece, StyledLine, counted, width_of
from mcpglue_cli.diagnostics.codes.reading import (
    MISSING_ENVIRONMENT_VARIABLE,
    SERVER_LIMIT_EXCEEDED,
)
from mcpglue_cli.diagnostics.model import Diagnostic, Place, Refusal

if TYPE_CHECKING:
    from mcpglue_cli.cli.render.excerpts import Excerpts


def place_json(place: Place | None) -> dict[str, Any]:
    """A place as JSON, with null for what is unknown."""
    path, line, column = place[:3] if place else (None, None, None)
    return {"path": path, "line": line, "column": column}


def diagnostic_json(diagnostic: Diagnostic) -> dict[str, Any]:
    """A diagnostic as JSON."""
    return {
        "code": diagnostic.code,
        "severity": diagnostic.severity,
        **place_json(diagnostic.place),
        "server": diagnostic.server,
        "message": diagnostic.message,
        "help": runnable(diagnostic.help),
        "related": [place_json(place) for place in diagnostic.related],
    }


def grouped(diagnostics: Iterable[Diagnostic]) -> dict[Diagnostic, list[Place]]:
    """The first of each set that differ only in their place, with the places of the others."""
    return dict(map(as_one, alike(diagnostics)))


def alike(diagnostics: Iterable[Diagnostic]) -> Collection[list[Diagnostic]]:
    """The sets that differ only in their place.

    A missing variable is one thing to do, however many servers name it. So is a cause that is in
    no file, such as a missing grant, and the limit on servers, however many files reach it.
    """
    sets: dict[object, list[Diagnostic]] = {}
    for each in diagnostics:
        is_common = each.code == MISSING_ENVIRONMENT_VARIABLE.name or each.place is None
        shared = each.without_server() if is_common else each
        is_limit = each.code == SERVER_LIMIT_EXCEEDED.name
        sets.setdefault(each.code if is_limit else shared._replace(place=None), []).append(each)
    return sets.values()


def as_one(members: Sequence[Diagnostic]) -> tuple[Diagnostic, list[Place]]:
    """The first of a set, naming the servers of all, and the places of the others."""
    first, *rest = members
    if rest:
        servers = ", ".join(dict.fromkeys(each.server for each in members if each.server))
        first = first.reworded(server=servers or None)
    return first, [each.place for each in rest if each.place]


def per_variable(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """The diagnostics, with only the first of those about each missing variable."""
    kept: dict[object, Diagnostic] = {}
    for index, each in enumerate(diagnostics):
        is_variable = each.code == MISSING_ENVIRONMENT_VARIABLE.name
        kept.setdefault((each.message, each.help) if is_variable else index, each)
    return list(kept.values())


def write_diagnostic(
    stream: TextIO,
    diagnostic: Diagnostic,
    excerpts: "Excerpts | None" = None,
    also: Sequence[Place] = (),
    *,
    also_label: str = "also",
    details: Iterable[StyledLine] = (),
) -> None:
    """Write a diagnostic and its help, with the lines it points at if `excerpts` has them.

    `also` are the other places of which the same is true. `details` go above the help.
    """
    place, severity, room = diagnostic.place, diagnostic.severity, output.columns(stream)
    where: list[Piece] = [(f"{place}:", "strong"), " "] if place else []
    named = diagnostic.server is not None and f"'{diagnostic.server}'" not in diagnostic.message
    subject = f"{diagnostic.server}: " if named else ""
    heading = (f"{severity} {diagnostic.code}", severity)
    lines = wrapped([*where, heading, f": {subject}{diagnostic.message}"], room, 2)
    for each in (place, *diagnostic.related) if place and excerpts else ():
        if each is not place:
            lines.append([(f"  and {each}", "faint")])
        if excerpts and (excerpt := excerpts.at(each)):
            gutter = f"{each.line:>5} | "
            if room:
                excerpt = excerpt.within(room - len(gutter))
            carets = " " * width_of(excerpt.before) + "^" * (width_of(excerpt.marked) or 1)
            lines.append([(gutter, "faint"), *excerpt])
            lines.append([("| ".rjust(len(gutter)), "faint"), (carets, severity)])
    for line in details:
        lines += wrapped(line, room, 6)
    if also:
        lines += wrapped([(f"  {also_label}: ", "note"), ", ".join(map(str, also))], room, 8)
    lines += wrapped([("  help: ", "note"), runnable_here(diagnostic.help)], room, 8)
    write_lines(stream, lines)


def tally(diagnostics: Sequence[Diagnostic]) -> str:
    """Count diagnostics, as in "2 errors, 1 note". Empty when there are none."""
    counts = Counter(diagnostic.severity for diagnostic in diagnostics)
    return ", ".join(
        counted(counts[severity], severity)
        for severity in ("error", "warning", "note")
        if counts[severity]
    )


def print_refusal(refusal: Refusal, *, as_json: bool) -> None:
    """Give the diagnostics of a refusal: as JSON on stdout, or as text on stderr."""
    if as_json:
        output.print_json({"diagnostics": [diagnostic_json(each) for each in refusal.diagnostics]})
        return
    report_diagnostics(refusal.diagnostics)


def report_diagnostics(diagnostics: Iterable[Diagnostic], *, group: bool = False) -> None:
    """Write each diagnostic to stderr. With `group`, one that recurs is written once."""
    sys.stdout.flush()
    for diagnostic, also in (
        grouped(diagnostics).items() if group else ((d, []) for d in diagnostics)
    ):
        write_diagnostic(sys.stderr, diagnostic, also=also)


def report_server_stderr(lines: tuple[str, ...]) -> None:
    """Quote the end of a server's stderr."""
    for line in lines:
        output.print_err(("  | ", "faint"), line)

"""What `sync` left undone, with each cause said once."""

import sys
from collections import Counter
from collections.abc import Sequence

from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.diagnostics import write_diagnostic
from mcpglue_cli.declarations.team import TEAM_FILE
from mcpglue_cli.diagnostics.model import Diagnostic, Place


def report_skipped(skipped: Sequence[Diagnostic]) -> None:
    """Write each cause for the first file that it holds up, and name the other files."""
    causes: dict[object, list[Diagnostic]] = {}
    seen: Counter[object] = Counter()
    for each in skipped:
        cause = each.code, each.severity, each.server, each.place
        # Two faults at one place, for the same file, are two causes.
        seen[cause, target := _target(each)] += 1
        causes.setdefault((cause, seen[cause, target]) if target else each, []).append(each)
    output.print_err(("Not synced:", "warning"))
    for first, *rest in causes.values():
        others = [*filter(None, map(_target, rest))]
        write_diagnostic(sys.stderr, first, also=others, also_label="also for")
    if any(map(_target, skipped)):
        output.report_notes(
            "to leave a server out of a client on purpose, give it a list of `clients` under "
            f"[servers.NAME] in {TEAM_FILE}"
        )


def _target(diagnostic: Diagnostic) -> Place | None:
    """The file that could not take the server. It is related as a whole, without a line."""
    return next((each for each in diagnostic.related if each.line is None), None)

"""The report of `diff`, as text, JSON or Markdown."""

import re
import sys
from collections.abc import Iterator
from typing import Any

from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.diagnostics import diagnostic_json, report_diagnostics
from mcpglue_cli.cli.render.text import Piece, counted
from mcpglue_cli.diagnostics.masking import printable
from mcpglue_cli.operations.diff import Review
from mcpglue_cli.review.change import ReviewedChange


def review_json(review: Review) -> dict[str, Any]:
    """The changes and the diagnostics."""
    changes = [
        {
            "server": each.server,
            "kind": each.kind,
            "field": each.field,
            "before": each.before,
            "after": each.after,
            "risk": each.judgement.risk,
            "why": each.judgement.why,
            "files": each.files,
        }
        for each in review.changes
    ]
    return {"changes": changes, "diagnostics": [*map(diagnostic_json, review.diagnostics)]}


def print_text(review: Review, revision: str) -> None:
    """Print each change with its values and its reason, and then a count."""
    for each in review.changes:
        risk = each.judgement.risk
        title = ": ".join(filter(None, (each.server, each.field or each.kind)))
        _line((f"{risk:<6}", "error" if risk == "high" else "faint"), (title, "strong"), lead=0)
        if each.before is not None:
            _line((f"- {each.before}", "error"))
        if each.after is not None:
            _line((f"+ {each.after}", "good"))
        _line(each.judgement.why, (f" ({', '.join(each.files)})", "faint"))
        output.print_out()
    report_diagnostics(review.diagnostics)
    output.print_out(_summary(review, revision))


def print_markdown(review: Review, revision: str) -> None:
    """Print a list for a pull request. All that a user wrote is in code spans, and so inert."""
    for line in _markdown(review, revision):
        output.print_verbatim(line)


def _line(*pieces: Piece, lead: int = 6) -> None:
    output.write_wrapped(sys.stdout, [" " * lead, *pieces], indent=8)


def _summary(review: Review, revision: str) -> str:
    risky = sum(each.judgement.risk == "high" for each in review.changes)
    summary = f"No change to the MCP servers since {revision}"
    if review.changes:
        count = counted(len(review.changes), "change")
        summary = f"{count} since {revision}, {risky or 'none'} of high risk"
    is_partial = any(each.severity == "error" for each in review.diagnostics)
    return summary + (", in the files that could be read." if is_partial else ".")


def _markdown(review: Review, revision: str) -> Iterator[str]:
    yield from ("### MCP servers", "", _summary(review, _code(revision)))
    if review.changes or review.diagnostics:
        yield ""
    for each in review.diagnostics:
        yield f"- **{each.severity}** {_code(str(each.place))}: {_code(each.message)}"
    for change in review.changes:
        yield from _item(change)


def _item(change: ReviewedChange) -> Iterator[str]:
    risk, reason, names = change.judgement
    title = " ".join(_code(each) for each in (change.server, change.field) if each is not None)
    why = reason.format(*map(_code, names))
    yield f"- {'**high**' if risk == 'high' else 'low'}: {title} {change.kind}: {why}"
    for label, value in (("before", change.before), ("after", change.after)):
        if value is not None:
            yield f"  - {label}: {_code(value)}"
    yield f"  - in {', '.join(map(_code, change.files))}"


def _code(text: str) -> str:
    text = printable(text) or " "
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if text.strip() and {text[0], text[-1]} & {"`", " "} else ""
    return f"{fence}{pad}{text}{pad}{fence}"

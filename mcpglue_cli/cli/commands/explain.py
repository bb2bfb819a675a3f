"""`mcpglue explain`."""

import sys
from typing import Any

from mcpglue_cli.cli.options import Common, argument
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.output import print_out
from mcpglue_cli.cli.render.text import StyledLine, wrap
from mcpglue_cli.diagnostics.catalogue import catalogue, find_code, sections
from mcpglue_cli.diagnostics.model import Code


def run(
    common: Common,
    code: str | None = argument("[CODE]", "Without one, every code is listed."),
) -> None:
    """Explain the code of an error or a warning.

    Example: mcpglue explain MISSING_TYPE
    """
    if code is None and common.as_json:
        output.print_json({"codes": [_code_json(each) for each in catalogue().values()]})
    elif code is None:
        _print_all()
    elif common.as_json:
        output.print_json(_code_json(find_code(code)))
    else:
        _print_one(find_code(code))


def _code_json(code: Code) -> dict[str, Any]:
    return {
        "code": code.name,
        "severity": code.severity,
        "summary": code.summary,
        "explanation": code.explanation,
    }


def _print_one(code: Code) -> None:
    print_out((code.name, "strong"), " (", (code.severity, code.severity), f"): {code.summary}")
    print_out()
    for line in wrap([code.explanation], min(output.columns(sys.stdout) or 80, 80) - 1):
        output.print_verbatim(*line)


def _print_all() -> None:
    width = max(map(len, catalogue()))
    indent = width + len("  " * 3 + "warning")
    for number, (title, codes) in enumerate(sections().items()):
        if number:
            print_out()
        print_out((title, "strong"))
        for code in codes:
            severity = (code.severity.ljust(len("warning")), code.severity)
            line: StyledLine = ["  ", code.name.ljust(width), "  ", severity, "  ", code.summary]
            output.write_wrapped(sys.stdout, line, indent)

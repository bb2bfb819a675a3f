"""`mcpglue explain`."""

import textwrap
from typing import Annotated, Any

import typer

from mcpglue_cli.cli.options import HERE, Directory, Json, PresetsFile
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.output import say
from mcpglue_cli.diagnostics.catalogue import catalogue, find_code, sections
from mcpglue_cli.diagnostics.model import Code


def run(
    code: Annotated[
        str | None, typer.Argument(metavar="[CODE]", help="Without one, every code is listed.")
    ] = None,
    directory: Directory = HERE,
    presets: PresetsFile = None,
    as_json: Json = False,
) -> None:
    """Say what a diagnostic's code means.

    Example: mcpglue explain MISSING_TYPE
    """
    if code is None and as_json:
        output.say_json({"codes": [_code_json(each) for each in catalogue().values()]})
    elif code is None:
        _say_all()
    elif as_json:
        output.say_json(_code_json(find_code(code)))
    else:
        _say_one(find_code(code))


def _code_json(code: Code) -> dict[str, Any]:
    return {
        "code": code.name,
        "severity": code.severity,
        "summary": code.summary,
        "explanation": code.explanation,
    }


def _say_one(code: Code) -> None:
    say((code.name, "strong"), " (", (code.severity, code.severity), f"): {code.summary}")
    say()
    for line in textwrap.wrap(code.explanation, 79, break_on_hyphens=False):
        say(line)


def _say_all() -> None:
    width = max(map(len, catalogue()))
    for number, (title, codes) in enumerate(sections().items()):
        if number:
            say()
        say((title, "strong"))
        for code in codes:
            severity = (code.severity.ljust(len("warning")), code.severity)
            say("  ", code.name.ljust(width), "  ", severity, "  ", code.summary)

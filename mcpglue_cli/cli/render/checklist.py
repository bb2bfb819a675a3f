"""The checklist of `env`, as text and as JSON."""

import sys
from typing import Any

from mcpglue_cli.cli.render.diagnostics import diagnostic_json, report_diagnostics
from mcpglue_cli.cli.render.hints import hint
from mcpglue_cli.cli.render.output import print_out, print_verbatim, write_wrapped
from mcpglue_cli.cli.render.tables import print_facts
from mcpglue_cli.cli.render.text import Piece, counted
from mcpglue_cli.diagnostics.masking import mask, mask_tokens
from mcpglue_cli.operations.variables import Checklist, Variable

KEPT = {"keyring": "in the keyring", "file": "in a file", "command": "as a command"}


def checklist_json(found: Checklist) -> dict[str, Any]:
    """Each variable and diagnostic."""
    return {
        "variables": [_masked(each)._asdict() for each in found.variables],
        "diagnostics": [diagnostic_json(each) for each in found.diagnostics],
    }


def print_checklist(found: Checklist) -> None:
    """Print each variable, and then one command for each that is missing."""
    variables = [_masked(each) for each in found.variables]
    for each in variables:
        write_wrapped(sys.stdout, [(each.name, "strong"), ": ", _state(each)], 2)
        print_facts(
            {
                "needed by": ", ".join(each.servers) or "no server",
                "what it is": each.description or "",
                "get it at": each.url or "",
            }
        )
        print_out()
    if missing := [each.name for each in variables if each.source == "missing"]:
        print_out((f"{counted(len(missing), 'variable')} to set:", "strong"))
        for name in missing:
            print_verbatim("  ", hint("env", "set", name))
    elif not found.diagnostics:
        print_out("Every variable has a value." if variables else "No server names a variable.")
    report_diagnostics(found.diagnostics, group=True)


def _state(variable: Variable) -> Piece:
    if variable.source == "missing":
        return "missing", "error"
    if variable.source == "stored" and variable.store:
        return f"stored {KEPT[variable.store]}", "good"
    text = "takes its default" if variable.source == "default" else "set in the environment"
    return text + (", which overrides the stored value" if variable.store else ""), "good"


def _masked(variable: Variable) -> Variable:
    return variable._replace(
        name=mask_tokens(variable.name),
        description=variable.description and mask_tokens(variable.description),
        url=variable.url and mask(variable.url),
    )

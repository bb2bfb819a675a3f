"""Diagnostics as a SARIF 2.1.0 log."""

import json
import sys
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from mcpglue_cli import __version__
from mcpglue_cli.diagnostics.catalogue import catalogue
from mcpglue_cli.diagnostics.masking import printable
from mcpglue_cli.diagnostics.model import Code, Diagnostic, Place

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"


def print_sarif_log(diagnostics: Sequence[Diagnostic], *, completed: bool = True) -> None:
    """Print the log. Unless `completed`, it says that the check could not run."""
    log = sarif_log(diagnostics)
    if not completed:
        log["runs"][0]["invocations"] = [{"executionSuccessful": False}]
    sys.stdout.write(json.dumps(log, indent=2) + "\n")


def sarif_log(diagnostics: Sequence[Diagnostic]) -> dict[str, Any]:
    """Build the log. It holds no excerpt, so nothing of a file leaves with it but names."""
    known = catalogue()
    used = sorted({diagnostic.code for diagnostic in diagnostics})
    driver = {
        "name": "mcpglue",
        "version": __version__,
        "rules": [_rule(known[name]) for name in used],
    }
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": [_result(each, used.index(each.code)) for each in diagnostics],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _message(text: str) -> dict[str, str]:
    """In a SARIF message, `[text](target)` is a link, and a literal brace is doubled."""
    return {"text": text.replace("](", "\\](").replace("{", "{{").replace("}", "}}")}


def _rule(code: Code) -> dict[str, Any]:
    return {
        "id": code.name,
        "shortDescription": _message(code.summary),
        "fullDescription": _message(code.explanation),
        "help": _message(code.explanation),
        "defaultConfiguration": {"level": code.severity},
    }


def _result(diagnostic: Diagnostic, rule_index: int) -> dict[str, Any]:
    text = printable(f"{diagnostic.message}. {diagnostic.help}")
    result = {
        "ruleId": diagnostic.code,
        "ruleIndex": rule_index,
        "level": diagnostic.severity,
        "message": _message(text),
        "locations": [_location(diagnostic.place)] if diagnostic.place else [],
    }
    related = [{"id": index, **_location(at)} for index, at in enumerate(diagnostic.related, 1)]
    return {**result, "relatedLocations": related} if related else result


def _location(place: Place) -> dict[str, Any]:
    uri = quote(place.path, errors="surrogateescape")
    # Code scanning shows no result that lacks a line.
    region = {"startLine": place.line or 1, "startColumn": place.column or 1}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}

"""Diagnostics as the workflow commands of GitHub Actions."""

from mcpglue_cli.diagnostics.masking import printable
from mcpglue_cli.diagnostics.model import Diagnostic

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}


def annotation(diagnostic: Diagnostic) -> str:
    """A diagnostic as a workflow command: one line, whatever a name or a path holds."""
    properties: dict[str, object] = {"title": f"mcpglue {diagnostic.code}"}
    if place := diagnostic.place:
        properties["file"] = place.path
        if place.line and place.column:
            properties |= {"line": place.line, "col": place.column}
    listed = ",".join(f"{name}={_property(str(value))}" for name, value in properties.items())
    # The log shows the message alone, so it has to say where too.
    where = f"{place}: " if place else ""
    lines = (f"{where}{diagnostic.code}: {diagnostic.message}", diagnostic.help)
    return f"::{_COMMANDS[diagnostic.severity]} {listed}::{'%0A'.join(map(_data, lines))}"


def _data(text: str) -> str:
    return printable(text).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")

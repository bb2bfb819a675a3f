"""Several workspaces in one run: their headings, their JSON, and those that were left out."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from mcpglue_cli.cli.render import hints, output
from mcpglue_cli.diagnostics.aiming import aimed, reaching
from mcpglue_cli.operations.discovery import Unchecked
from mcpglue_cli.storage.fence import path_from


def shown_root(root: Path) -> str:
    """A workspace's path from the current directory."""
    return path_from(".", root)


def print_heading(root: Path, *, is_first: bool) -> None:
    """Say which workspace the following lines are about."""
    hints.aim_at(Path(shown_root(root)))
    if not is_first:
        output.print_out()
    output.print_out((f"== {shown_root(root)}", "strong"))


def workspaces_json(bodies: Iterable[tuple[Path, Mapping[str, Any]]]) -> dict[str, Any]:
    """The key that `--recursive` adds: what the command prints for each workspace alone."""
    return {"workspaces": [aimed_json(root, body) for root, body in bodies]}


def aimed_json(root: Path, body: Mapping[str, Any]) -> dict[str, Any]:
    """One of `workspaces`, with commands that work from the current directory."""
    where = reaching(shown_root(root))
    diagnostics = [{**each, "help": aimed(each["help"], where)} for each in body["diagnostics"]]
    notes = {"notes": [aimed(each, where) for each in body["notes"]]} if "notes" in body else {}
    return {"workspace": str(root), **body, "diagnostics": diagnostics, **notes}


def report_unchecked(found: Sequence[Unchecked], command: str) -> None:
    """Name some workspaces below that were not looked at, and the command that takes them in."""
    if roots := list(dict.fromkeys(root for each in found for root in each.roots)):
        more = " and more" if any(each.has_more for each in found) else ""
        names = ", ".join(map(shown_root, roots))
        output.report_notes(f"workspaces below were left out: {names}{more}. Run: {command}")

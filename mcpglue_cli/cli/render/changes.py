"""Show a change set: as a diff before it is written, or as the keys that it changed."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.diagnostics import diagnostic_json
from mcpglue_cli.cli.render.hints import runnable
from mcpglue_cli.cli.render.output import print_out
from mcpglue_cli.cli.render.text import Tone
from mcpglue_cli.declarations.fields import dotted
from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.editing.changes import ChangeSet, FileChange
from mcpglue_cli.editing.diffs import HiddenSpans, masked_diff
from mcpglue_cli.storage.digests import sha256

_LINE_TONES: dict[str, Tone] = {"+": "good", "-": "error", "@": "note"}


def write_diff(
    stream: TextIO, files: Iterable[FileChange], hidden: HiddenSpans | None = None
) -> None:
    """Write a masked diff of each file."""
    for change in files:
        for number, line in enumerate(masked_diff(change, hidden)):
            tone = "strong" if number < 2 else _LINE_TONES.get(line[0], "plain")
            output.write_line(stream, [(line.expandtabs(4), tone)])


def print_changes(
    changes: ChangeSet, *, written: bool, as_json: bool, diagnostics: Sequence[Diagnostic] = ()
) -> None:
    """Print the keys written, or else the diff. `diagnostics` go into the JSON only."""
    if as_json:
        output.print_json(changes_json(changes, written=written, diagnostics=diagnostics))
        return
    if not changes.files:
        print_out("Nothing to change.")
    elif not written:
        write_diff(sys.stdout, changes.files)
    for change in changes.files if written else ():
        if change.is_deleted:
            print_out((f"{change.path}:", "strong"), " deleted, since nothing else was in it")
            continue
        for action, path in change.changed_keys() or [("changed", ("its spelling only",))]:
            print_out((f"{change.path}:", "strong"), f" {action} {mask_tokens(dotted(path))}")
    output.report_notes(*changes.notes)


def changes_json(
    changes: ChangeSet, *, written: bool, diagnostics: Sequence[Diagnostic] = ()
) -> dict[str, Any]:
    """What every command that edits prints with --json."""
    return {
        "written": written and bool(changes.files),
        "files": [_file_json(change, written=written) for change in changes.files],
        "notes": [runnable(note) for note in changes.notes],
        "diagnostics": [diagnostic_json(each) for each in diagnostics],
    }


def _file_json(change: FileChange, *, written: bool) -> dict[str, Any]:
    data = (None if change.is_deleted else change.new_bytes) if written else change.old_bytes
    return {
        "path": change.path,
        "preset": change.preset and change.preset.id,
        "created": change.before is None,
        "deleted": change.is_deleted,
        "version": None if data is None else sha256(data),
        "keys": [
            {"action": action, "key": mask_tokens(dotted(path))}
            for action, path in change.changed_keys()
        ],
        "diff": "".join(f"{line}\n" for line in masked_diff(change)),
    }

"""Notice an edit that was cut short. Every command asks, so the usual answer is a quick one."""

import os
from contextlib import suppress
from pathlib import Path

from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.storage.digests import sha256
from mcpglue_cli.storage.homes import state_home

_JOURNALS = "journals"


def journal_path(root: Path) -> Path:
    """Where the journal of the canonical `root` is while an edit is being written."""
    return state_home() / _JOURNALS / f"{sha256(os.fsencode(root))[:32]}.json"


def unfinished_edit(root: Path) -> tuple[Diagnostic, ...]:
    """A warning, if the workspace has a journal that no running command is writing."""
    try:
        if not os.listdir(f"{state_home()}{os.sep}{_JOURNALS}"):  # noqa: PTH208
            return ()
        (journal := journal_path(root)).stat()
    except OSError:
        return ()
    from mcpglue_cli.diagnostics.codes import editing as codes
    from mcpglue_cli.storage.platforms import files

    with suppress(OSError), files.try_lock(root, shared=True) as idle:
        if not (idle and journal.exists()):
            return ()
    return (
        codes.UNFINISHED_EDIT(
            "an edit was cut short, so some files may have the change and others not",
            "Undo it with `mcpglue validate --fix`. Any other write also undoes it first.",
        ),
    )

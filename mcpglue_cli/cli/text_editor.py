"""Let the user rewrite a text in their own editor."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from mcpglue_cli.adding.shell_words import split_line
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.processes.platforms import handover
from mcpglue_cli.processes.program import find_program, is_outside
from mcpglue_cli.processes.tree import Invocation
from mcpglue_cli.storage.homes import make_private, state_home
from mcpglue_cli.storage.interruption import signals_held

_LOOK_SECONDS, _STOP_SECONDS = 0.1, 2


def find_editor() -> list[str] | None:
    """The program and arguments that $VISUAL, or else $EDITOR, names. No shell runs them."""
    try:
        words = split_line(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "")
    except Refusal:
        return None
    words = [os.path.expandvars(word) for word in words]
    program = find_program(words[0], Path.cwd(), os.environ) if words else None
    return [program, *words[1:]] if program else None


def rewritten(editor: Sequence[str], data: bytes, name: str, root: Path) -> tuple[bytes, int]:
    """What the user saves in a file of that name, and the editor's exit status.

    The file may hold secrets. It lies in a private directory outside the repository at `root`,
    which is removed with any backup that the editor made.
    """
    usual = Path(tempfile.gettempdir())
    parent = usual if is_outside(usual, root) else make_private(state_home())
    # Ctrl-C belongs to the editor. SIG_IGN would be inherited.
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        with signals_held() as check, tempfile.TemporaryDirectory("", "mcpglue-", parent) as folder:
            file = Path(folder, name)
            file.touch(0o600)
            file.write_bytes(data)
            status = _run([*editor, str(file)], check)
            return file.read_bytes() if file.exists() else data, status
    finally:
        signal.signal(signal.SIGINT, previous)


def _run(line: Sequence[str], stop_if_signalled: Callable[[], None]) -> int:
    invocation = Invocation(line[0], tuple(line[1:]), Path.cwd(), os.environ)
    with handover.start_on_terminal(invocation) as editor:
        try:
            while True:
                stop_if_signalled()
                with suppress(subprocess.TimeoutExpired):
                    return editor.wait(_LOOK_SECONDS)
        finally:
            editor.terminate()
            with suppress(subprocess.TimeoutExpired):
                editor.wait(_STOP_SECONDS)
            editor.kill()

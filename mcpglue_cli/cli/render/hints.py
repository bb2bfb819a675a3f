"""The workspace and the presets that the commands suggested in the output must name."""

from contextvars import ContextVar
from pathlib import Path

from mcpglue_cli.diagnostics.aiming import aimed
from mcpglue_cli.diagnostics.masking import mask_tokens

_OPTIONS: ContextVar[dict[str, Path | None]] = ContextVar("options")


def aim_at(directory: Path) -> None:
    """Say which workspace the output is about from here on, as a path from the current one."""
    _OPTIONS.set({**_OPTIONS.get({}), "-C": None if directory == Path() else directory})


def start_aiming(directory: Path, presets: Path | None) -> None:
    """Say what this command was given."""
    _OPTIONS.set({"-C": None, "--presets": presets})
    aim_at(directory)


def runnable(text: str) -> str:
    """A remedy or a note, with commands that can be run as they stand."""
    given = _OPTIONS.get({}).items()
    return aimed(text, [(flag, mask_tokens(str(path))) for flag, path in given if path])

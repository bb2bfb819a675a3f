"""The workspace and the presets that the commands suggested in the output must name."""

import os
import shlex
from contextvars import ContextVar
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.diagnostics.aiming import aimed, unaimed
from mcpglue_cli.diagnostics.masking import mask_tokens

_HERE = Path()


class _Aim(NamedTuple):
    # The workspace that the command was given, and the one that its diagnostics are about.
    given: Path = _HERE
    subject: Path = _HERE
    presets: Path | None = None

    def options(self, directory: Path) -> list[tuple[str, str]]:
        paths = {"-C": None if directory == _HERE else directory, "--presets": self.presets}
        return [(flag, mask_tokens(str(path))) for flag, path in paths.items() if path]


_AIM = ContextVar("aim", default=_Aim())  # noqa: B039 (it is immutable)


def start_aiming(directory: Path, presets: Path | None) -> None:
    """Say what this command was given."""
    _AIM.set(_Aim(directory, directory, presets))


def aim_at(directory: Path) -> None:
    """Say which workspace the diagnostics are about from here on, as a path from this directory."""
    _AIM.set(_AIM.get()._replace(subject=directory))


def hint(*words: str) -> str:
    """A command to suggest, aimed at the workspace that this one was given."""
    aim = _AIM.get()
    return shlex.join(["mcpglue", *words, *chain(*aim.options(aim.given))])


def runnable(text: str) -> str:
    """A remedy or a note, with commands that can be run as they stand."""
    aim = _AIM.get()
    return text if "mcpglue " not in text else aimed(text, aim.options(aim.subject))


def runnable_here(text: str) -> str:
    """The same for a person in this directory, who needs no -C that names it.

    JSON and logs keep that -C, since they may be read anywhere.
    """
    if " -C " not in text or _AIM.get().subject != _HERE:
        return runnable(text)
    try:
        return unaimed(runnable(text), os.getcwd())  # noqa: PTH109
    except OSError:  # The directory has been removed.
        return runnable(text)

"""Find a program that is installed, but that only an interactive shell puts on the PATH."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from mcpglue_cli.processes.program import find_program, is_path

# Each owner, the variable that moves its folder, that folder in the home, and its programs there.
_FOLDERS = (
    ("nvm", "NVM_DIR", ".nvm", "versions/node/*/bin"),
    ("fnm", "FNM_DIR", ".local/share/fnm", "node-versions/*/installation/bin"),
    ("fnm", "", "Library/Application Support/fnm", "node-versions/*/installation/bin"),
    ("Volta", "VOLTA_HOME", ".volta", "bin"),
    ("mise", "MISE_DATA_DIR", ".local/share/mise", "installs/*/*/bin"),
    ("asdf", "ASDF_DATA_DIR", ".asdf", "installs/*/*/bin"),
    ("pyenv", "PYENV_ROOT", ".pyenv", "versions/*/bin"),
    ("Bun", "BUN_INSTALL", ".bun", "bin"),
    ("Deno", "DENO_INSTALL", ".deno", "bin"),
    ("Cargo", "CARGO_HOME", ".cargo", "bin"),
    ("an installer", "", ".local", "bin"),
)


def off_path_remedy(command: str, environment: Mapping[str, str] = os.environ) -> str | None:
    """Where a version manager keeps a program that the PATH lacks, and what to do. Else None."""
    for owner, top, pattern in () if is_path(command) else _places(environment):
        for folder in sorted(top.glob(pattern), key=_version, reverse=True):
            if found := find_program(
                command, folder, {**environment, "PATH": str(folder.absolute())}
            ):
                return (
                    f"It is at {found}, where {owner} put it. A client started from the desktop "
                    "may not see it there: start the client from a terminal that finds it, or add "
                    "that directory to the PATH of your login."
                )
    return None


def manager_of(program: Path, environment: Mapping[str, str] = os.environ) -> str | None:
    """The version manager in whose folder a program lies, if any."""
    managers = (each for each in _places(environment) if "*" in each[2])
    return next((owner for owner, top, _ in managers if program.is_relative_to(top)), None)


def _places(environment: Mapping[str, str]) -> Iterator[tuple[str, Path, str]]:
    for owner, variable, usual, pattern in _FOLDERS:
        yield owner, Path(environment.get(variable) or Path.home() / usual), pattern


def _version(folder: Path) -> list[int]:
    return [int(digits) for digits in re.findall(r"[0-9]{1,9}", str(folder))]

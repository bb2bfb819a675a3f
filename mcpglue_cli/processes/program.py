"""Find the program that a command names. `validate` and every launch look in this one way."""

import os
from collections.abc import Mapping
from pathlib import Path

from mcpglue_cli.processes.platforms import conventions
from mcpglue_cli.storage.git import git_root

# The variables that decide which program a command names.
SEARCH_VARIABLES = ("PATH", "PATHEXT")


def is_path(command: str) -> bool:
    """Whether a command is a path, which is not looked up on the PATH."""
    return "/" in command or os.sep in command or bool(os.path.splitdrive(command)[0])


def find_program(command: str, cwd: Path, environment: Mapping[str, str]) -> str | None:
    """The executable file that a child with this directory and environment would run, if any.

    A relative folder on the PATH starts at `cwd`. Each ending in PATHEXT is tried too.
    """
    for folder in [""] if is_path(command) else conventions.search_folders(environment):
        for found in conventions.programs_at(cwd.absolute() / folder / command, environment):
            return found
    return None


def is_outside(path: Path, root: Path) -> bool:
    """Whether a path is absolute, and neither `root` nor its checkout decides where it leads."""
    return path.is_absolute() and all(_avoids(path, top) for top in {root, git_root(root) or root})


def _avoids(path: Path, root: Path) -> bool:
    # A home directory may be a workspace too, and its programs are the user's own.
    if Path(os.path.realpath(Path.home())).is_relative_to(root):
        return True
    return not any(Path(os.path.realpath(p)).is_relative_to(root) for p in (path, *path.parents))


def search_path_outside(root: Path) -> str:
    """The user's PATH, less each folder in which the repository at `root` could put a program."""
    return os.pathsep.join(each for each in os.get_exec_path() if is_outside(Path(each), root))

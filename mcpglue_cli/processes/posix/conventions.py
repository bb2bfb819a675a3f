"""On POSIX: how programs and variables are named. Every command loads this."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

# The variables without which the system's own programs fail.
SYSTEM_VARIABLES: frozenset[str] = frozenset()


def variable_key(name: str) -> str:
    """What two names of the same variable have in common."""
    return name


def variables(*layers: Mapping[str, str]) -> dict[str, str]:
    """One table of variables, in which a later layer wins."""
    return {name: value for layer in layers for name, value in layer.items()}


def search_folders(environment: Mapping[str, str]) -> list[str]:
    """The folders of the PATH. Without one, the system's default holds."""
    return os.get_exec_path(environment)


def programs_at(path: Path, environment: Mapping[str, str]) -> Iterator[str]:
    """The executable files that a path names. Each ending in PATHEXT is tried too."""
    for ending in ["", *filter(None, environment.get("PATHEXT", "").lower().split(";"))]:
        if os.access(file := f"{path}{ending}", os.X_OK) and not Path(file).is_dir():
            yield file

"""On Windows: how programs and variables are named."""

import os
from collections import UserDict
from collections.abc import Iterator, Mapping, MutableMapping
from pathlib import Path

# The variables without which the system's own programs fail.
SYSTEM_VARIABLES = frozenset(
    "SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT TEMP TMP USERNAME USERPROFILE HOMEDRIVE "  # noqa: SIM905
    "HOMEPATH APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES PROCESSOR_ARCHITECTURE".split()
)

# Anything else in PATHEXT is a document, which only a shell would open.
_RUNNABLE = (".com", ".exe", ".bat", ".cmd")


class _Variables(UserDict[str, str]):
    """Finds a name in any case, and keeps the spelling that it was last given."""

    def __init__(self) -> None:
        self._spellings: dict[str, str] = {}
        super().__init__()

    def __setitem__(self, name: str, value: str) -> None:
        self.data.pop(self._spelt(name), None)
        self._spellings[variable_key(name)], self.data[name] = name, value

    def __getitem__(self, name: str) -> str:
        return self.data[self._spelt(name)]

    def __delitem__(self, name: str) -> None:
        del self.data[self._spelt(name)]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._spelt(name) in self.data

    def _spelt(self, name: str) -> str:
        return self._spellings.get(variable_key(name), name)


def variable_key(name: str) -> str:
    """What two names of the same variable have in common."""
    return name.upper()


def variables(*layers: Mapping[str, str]) -> MutableMapping[str, str]:
    """One table of variables, in which a later layer wins and names ignore case."""
    table = _Variables()
    for layer in layers:
        table.update(layer)
    return table


def search_folders(environment: Mapping[str, str]) -> list[str]:
    """The folders of the PATH, less any that stands for the current directory."""
    folders = (each.strip('"') for each in variables(environment).get("PATH", "").split(";"))
    return [each for each in folders if os.path.normpath(each) != "."]


def programs_at(path: Path, environment: Mapping[str, str]) -> Iterator[str]:
    """The programs that a path names, by PATHEXT. Beside `npx.cmd`, `npx` is a script for sh."""
    listed = variables(environment).get("PATHEXT", "").lower().split(";")
    endings = [each for each in listed if each in _RUNNABLE] or list(_RUNNABLE)
    for ending in ["", *endings] if path.suffix.lower() in _RUNNABLE else endings:
        if os.path.isfile(file := f"{path}{ending}"):  # noqa: PTH113 (pathlib may raise)
            yield file

"""The programs that stand between a client and its server: shells, containers, package runners.

What is known of each is data, in `presets/checks/launchers.toml`, which explains the keys.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from mcpglue_cli.declarations.shipped import Table, shipped

Ecosystem = Literal["npm", "pypi", "oci"]


class Launcher(NamedTuple):
    """The grammar of one launcher, such as `npx` or `docker run`."""

    name: str
    runs: Literal["package", "image", "command", "url"]
    registry: Ecosystem | None
    pin: str
    switches: frozenset[str]
    valued: frozenset[str]
    # What an option means, by each of its spellings.
    roles: Mapping[str, str]


@cache
def known() -> Table:
    """The data file as it is written."""
    return shipped("checks")["launchers"]


@cache
def launchers_of(program: str) -> tuple[tuple[tuple[str, ...], Launcher], ...]:
    """Each launcher that is this program, with the subcommand that selects it."""
    tables = known()["launchers"]
    return tuple(
        (tuple(start.split()[1:]), _launcher(name, {**tables.get(table.get("like"), {}), **table}))
        for name, table in tables.items()
        for start in table["starts"]
        if start.partition(" ")[0] == program
    )


def _launcher(name: str, table: Table) -> Launcher:
    roles = table.get("roles", {})
    return Launcher(
        name,
        table["runs"],
        table.get("registry"),
        table.get("pin", ""),
        frozenset(table["switches"].split()),
        frozenset(table["valued"].split()),
        {option: role for role, options in roles.items() for option in options.split()},
    )


# Several rules ask of the same words.
@lru_cache(maxsize=32)
def program_name(command: str) -> str:
    """A command without its directory, its capitals or a Windows extension."""
    name = command.replace("\\", "/").rpartition("/")[2].lower()
    return name.removesuffix(".exe").removesuffix(".cmd")


@cache
def _shells() -> frozenset[str]:
    return frozenset(known()["shells"])


def shell_of(line: Sequence[str]) -> tuple[str, int] | None:
    """The shell that is given a script, and the position in `line` from which it expands text."""
    shells = _shells()
    if shells.isdisjoint(map(program_name, line[:64])):
        return None
    for index, word in enumerate(line[:64]):
        if (name := program_name(word)) not in shells:
            continue
        if name in ("wsl", "ssh"):
            return name, index + 1
        for later, flag in enumerate(line[index + 1 : index + 8], index + 1):
            if re.fullmatch(r"-[a-z]*c|/[ck]|-command", flag.lower()):
                return name, later + 1
    return None


def runs_elsewhere(line: Sequence[str]) -> bool:
    """Whether the arguments describe a container or another machine."""
    return any(map(known()["elsewhere"].__contains__, map(program_name, line[:3])))

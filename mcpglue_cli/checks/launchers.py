"""What stands between a client and the server: shells, containers and package runners."""

import re

from mcpglue_cli.declarations.entry import Entry
from mcpglue_cli.declarations.preset_loading import shipped
from mcpglue_cli.declarations.templates import show

KNOWN = shipped("checks")["launchers"]
RUNNERS = {name: runner for runner in KNOWN["runners"] for name in runner["names"]}


def words(entry: Entry) -> list[str]:
    return [show(word) for word in (entry.command, *entry.args) if word is not None]


def program_name(command: str) -> str:
    name = command.replace("\\", "/").rpartition("/")[2].lower()
    return name.removesuffix(".exe").removesuffix(".cmd")


def shell_of(line: list[str]) -> tuple[str, int] | None:
    """The shell that is given a script, and the position in `line` from which it expands text."""
    for index, word in enumerate(line[:64]):
        if (name := program_name(word)) not in KNOWN["shells"]:
            continue
        if name in ("wsl", "ssh"):
            return name, index + 1
        for later, flag in enumerate(line[index + 1 : index + 8], index + 1):
            if re.fullmatch(r"-[a-z]*c|/[ck]|-command", flag.lower()):
                return name, later + 1
    return None


def runs_elsewhere(line: list[str]) -> bool:
    """Whether the arguments describe a container or another machine."""
    return any(program_name(word) in KNOWN["elsewhere"] for word in line[:3])


def fetched_package(line: list[str]) -> tuple[str, int, str] | None:
    """The runner, and the position in `line` and the text of the package that it fetches."""
    names = [program_name(word) for word in line[:4]]
    behind_shell = names[:1] == ["cmd"] or names[:1] == ["env"]
    start = next((i for i, name in enumerate(names) if name in RUNNERS), None)
    if start is None or (start and not behind_shell):
        return None
    runner = names[start]
    for index in range(start + 1, len(line)):
        word, previous = line[index], line[index - 1]
        flag, equals, value = word.partition("=")
        if word in ("--no", "--no-install"):
            return None
        if equals and flag in RUNNERS[runner]["naming"]:
            return runner, index, value
        if not word.startswith("-") and previous not in RUNNERS[runner]["valued"]:
            return runner, index, word
    return None

"""Find what a program needs in order to run: its links, its interpreter and their libraries.

A repository chooses the program and may have made those links. So nothing is taken but that
program, its interpreters, and the code of what is plainly an installation of Node or Python.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from os.path import dirname, islink, join
from pathlib import Path

from mcpglue_cli.processes.program import find_program

_MOST_LINKS = 40
_MOST_PROGRAMS = 32
# Not the whole prefix: it may be `~/.local`, and its `etc` may hold a registry's token.
_CODE = ("bin", "lib", "lib64", "libexec", "include", "ssl", "pyvenv.cfg")
_RUNTIME = re.compile(
    r"(python|pypy|node|bunx?|deno|uvx?|ruby|perl|php|bash|zsh)[\d.]*t?|np[mx](-cli\.js)?"
)
_PYENV = ("bin", "libexec", "plugins", "pyenv.d", "shims", "versions", "version")


class Runtimes:
    """Gathers the real paths to make readable, and the links that lead to them."""

    def __init__(self) -> None:
        self.paths: set[Path] = set()
        self.links: dict[Path, str] = {}
        self._programs: set[Path] = set()

    def add_path(self, path: Path) -> None:
        """Take a path that the system or the user chose, wherever it leads."""
        if os.path.exists(path):  # pathlib raises without permission.
            self.paths.add(self.follow(path))

    def add_command(
        self, command: str, cwd: Path, environment: Mapping[str, str], *, is_run: bool = False
    ) -> None:
        """Take the program that a command names, if there is one, and whatever runs it.

        Unless it is the one that `is_run`, it must be a known runtime or part of one: a server
        must not get to read the user's scripts by leaving a link to one where Python is sought.
        """
        found = find_program(command, cwd, environment)
        if not found or Path(found) in self._programs or len(self._programs) > _MOST_PROGRAMS:
            return
        self._programs.add(Path(found))
        program = self.follow(Path(found))
        if not (
            is_run or _RUNTIME.fullmatch(program.name) or _holds_a_runtime(program.parent.parent)
        ):
            return
        self.paths.add(program)
        # A virtual environment is where its link to Python is, and not where that leads.
        for folder in {self.follow(Path(found).parent), program.parent}:
            self._add_installation(folder)
        if packages := [each for each in program.parents if each.name == "node_modules"]:
            self.paths.add(packages[-1])
        if program.name == "uvx":  # It only hands over to the uv beside it.
            self.add_command(str(program.with_name("uv")), cwd, environment)
        for interpreter in _interpreters(program):
            self.add_command(interpreter, cwd, environment)

    def follow(self, path: Path) -> Path:
        """The real path. Each link on the way is noted, so that it can be made again inside."""
        real, rest, followed = "/", list(path.parts), 0
        while rest:
            name = rest.pop(0)
            real = dirname(real) if name == ".." else join(real, name)
            if islink(real) and (followed := followed + 1) <= _MOST_LINKS:
                self.links[Path(real)] = target = os.readlink(real)
                real, rest = dirname(real), [*Path(target).parts, *rest]
        return Path(real)

    def _add_installation(self, folder: Path) -> None:
        prefix = folder.parent
        if folder.name == "shims" and os.path.isdir(prefix / "versions"):
            names: tuple[str, ...] = _PYENV
        elif folder.name == "bin" and _holds_a_runtime(prefix):
            names = _CODE
        else:
            return
        for path in (prefix / name for name in names):
            if path.is_symlink():
                self.links[path] = str(path.readlink())
            elif path.exists():
                self.paths.add(path)


def _holds_a_runtime(prefix: Path) -> bool:
    """Not `~/.local`, which may hold packages, and the user's own scripts beside them."""
    with suppress(OSError):
        if (prefix / "pyvenv.cfg").is_file() or any(prefix.glob("lib/py*3.*/os.py")):
            return True
        node = prefix / "bin/node"
        return node.is_file() and not node.is_symlink() and (prefix / "lib/node_modules").is_dir()
    return False


def _interpreters(program: Path) -> list[str]:
    """The commands on a script's `#!` line, and the Python behind pip's and uv's `sh` prelude."""
    try:
        with program.open("rb") as file:
            first, _, rest = os.fsdecode(file.read(1024)).partition("\n")
    except OSError:
        return []
    words = first[2:].split() if first.startswith("#!") and "\0" not in first else []
    if words and Path(words[0]).name == "env":
        return [words[0], *[each for each in words[1:] if not re.match(r"-|\w+=", each)][:1]]
    prelude = re.match(r"'''exec' ['\"]?(/[^'\"\0]+?)['\"]? \"\$0\"", rest) if words else None
    return [*words[:1], *(prelude.groups() if prelude else ())]

"""Spell a launch as the one line that Windows takes, also for a `.cmd` or `.bat` launcher.

Such a launcher is run by cmd.exe, which reads the line before the program does. Between double
quotes it leaves all as text but `"`, `%` and a line's end.
"""

import ctypes
import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from ctypes.wintypes import LPWSTR, UINT

from mcpglue_cli.processes.tree import Invocation, UnsafeLaunch
from mcpglue_cli.processes.windows.conventions import variables
from mcpglue_cli.storage.windows.api import function

_LONGEST_LINE = 8000  # cmd.exe cuts one at 8,191, and the launcher adds words of its own.
_PLAIN = re.compile(r"[A-Za-z0-9_@+./:-]+")


def _system_directory() -> str:
    found = ctypes.create_unicode_buffer(260)
    function("kernel32.GetSystemDirectoryW", LPWSTR, UINT)(found, len(found))
    return found.value


# A command line follows these words. A repository could choose %COMSPEC%.
SHELL = (_system_directory() + "\\cmd.exe", "/d", "/s", "/c")


def is_launcher(program: str) -> bool:
    """Whether cmd.exe runs it. Windows ignores dots and spaces at the end of a name."""
    return program.rstrip(". ").lower().endswith((".cmd", ".bat"))


def command_line(program: str, args: Sequence[str]) -> str:
    """The line from which the program reads exactly these arguments. Raises `UnsafeLaunch`."""
    if any("\0" in word for word in (program, *args)):
        raise ValueError("embedded null character")
    if (program, *args[:-1]) == SHELL:
        return f'"{SHELL[0]}" /d /s /c "{args[-1]}"'
    if not is_launcher(program):
        return subprocess.list2cmdline([program, *args])
    line = " ".join([f'"{os.path.normpath(program)}"', *map(_quoted, args)])
    if re.search("[\r\n\x1a]", line):
        raise UnsafeLaunch("cmd.exe would cut an argument at its line break")
    if "%" in line:  # No quoting holds both on the line and when the launcher reads it again.
        raise UnsafeLaunch("cmd.exe would take a % sign for the start of a variable")
    if len(line) > _LONGEST_LINE:
        raise UnsafeLaunch(f"cmd.exe takes at most {_LONGEST_LINE:,} characters")
    return f'"{SHELL[0]}" /d /e:on /v:off /s /c "{line}"'


def environment_of(invocation: Invocation) -> Mapping[str, str]:
    """The child's variables, each name once. Raises `UnsafeLaunch`."""
    if not is_launcher(invocation.program):
        return variables(invocation.environment)
    if invocation.cwd.drive.startswith("\\\\"):
        raise UnsafeLaunch("cmd.exe cannot work in a network directory that has no drive letter")
    # Else the `node` that npx.cmd starts could be a file of the repository.
    return variables({"NoDefaultCurrentDirectoryInExePath": "1"}, invocation.environment)


def _quoted(argument: str) -> str:
    """A quote is doubled, so that cmd.exe stays between quotes. So are backslashes before one."""
    if _PLAIN.fullmatch(argument):
        return argument

    def doubled(found: re.Match[str]) -> str:
        return found[0] * 2 if argument[found.end() : found.end() + 1] in ('"', "") else found[0]

    return '"' + re.sub(r"\\+", doubled, argument).replace('"', '""') + '"'

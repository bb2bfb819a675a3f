"""On Windows: the shell that runs a command line, and giving way to another program."""

import ctypes
import signal
import subprocess
import sys
from typing import NoReturn

from mcpglue_cli.processes.tree import Invocation
from mcpglue_cli.processes.windows.command_line import SHELL as SHELL
from mcpglue_cli.processes.windows.command_line import command_line, environment_of


def start_on_terminal(invocation: Invocation) -> subprocess.Popen[bytes]:
    """Start a program that shares this process's terminal, as an editor must."""
    line = command_line(invocation.program, invocation.args)
    return subprocess.Popen(line, cwd=invocation.cwd, env=environment_of(invocation))


def hand_over(invocation: Invocation) -> NoReturn:
    """Windows cannot replace a process, so wait for the program, and leave Ctrl-C to it."""
    for number in (signal.SIGINT, signal.SIGBREAK):
        signal.signal(number, lambda *_: None)
    code = start_on_terminal(invocation).wait()
    sys.exit(ctypes.c_int(code).value)

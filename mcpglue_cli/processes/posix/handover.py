"""On POSIX: the shell that runs a command line, and giving way to another program."""

import os
import signal
import subprocess
from typing import NoReturn

from mcpglue_cli.processes.posix.reaper import reaper
from mcpglue_cli.processes.tree import Invocation

# A command line follows these words.
SHELL = ("/bin/sh", "-c")


def start_on_terminal(invocation: Invocation) -> subprocess.Popen[bytes]:
    """Start a program that shares this process's terminal, as an editor must."""
    line = [invocation.program, *invocation.args]
    return subprocess.Popen(line, cwd=invocation.cwd, env=invocation.environment)


def hand_over(invocation: Invocation) -> NoReturn:
    """Become the program, so that the terminal, signals and exit status are its own."""
    reaper.dismiss_watchdog()
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.chdir(invocation.cwd)
    os.execve(invocation.program, [invocation.program, *invocation.args], invocation.environment)

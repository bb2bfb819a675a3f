"""`Popen` and `run` for mcpglue itself, without the imports that are most of a short command.

On Linux, an ordinary test run forks each process from `fork_server.py`. It is a real process, with
its own pid, streams, signals and exit code. `pytest --whole` starts each one anew, as does any
start that a fork would not match. Use `subprocess` where the start itself is under test.
"""

import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

import mcpglue_cli.__main__

MCPGLUE = [sys.executable, "-m", "mcpglue_cli"]
COMMAND = str(Path(sys.executable).with_name("mcpglue"))
_FORKABLE = {"cwd", "env", "stdin", "stdout", "stderr", "text", "encoding", "preexec_fn"}

# The variables of the fork server, or None while forking is off.
_environment = None


def allow_forks():
    global _environment
    _environment = dict(os.environ)


def forbid_forks(monkeypatch):
    """For this test. A fork holds more memory than a new process, and is not the test's child."""
    monkeypatch.setattr(f"{__name__}._environment", None)


def at_terminal(terminal):
    """The options that start a process as a shell would, with this as its controlling terminal."""
    return dict.fromkeys(("stdin", "stdout", "stderr"), terminal) | {"preexec_fn": _take_terminal}


def _take_terminal():
    os.login_tty(os.dup(0))


def popen(command, **options):
    return (_Fork if _may_fork(command, options) else subprocess.Popen)(command, **options)


def run(command, input=None, timeout=None, **options):
    """As `subprocess.run` with `capture_output`."""
    pipes = dict.fromkeys(["stdout", "stderr"] + ["stdin"] * (input is not None), subprocess.PIPE)
    with popen(command, **pipes | options) as process:
        try:
            output = process.communicate(input, timeout)
        finally:
            process.kill()
    return subprocess.CompletedProcess(command, process.returncode, *output)


def _argv(command):
    """Its `sys.argv`, if the program is this environment's mcpglue."""
    words = list(map(str, command))
    if words[: len(MCPGLUE)] == MCPGLUE:
        return [mcpglue_cli.__main__.__file__, *words[len(MCPGLUE) :]]
    return words if words[0] == COMMAND else None


def _may_fork(command, options):
    if _environment is None or _argv(command) is None or options.keys() - _FORKABLE:
        return False
    if options.get("preexec_fn") not in (None, _take_terminal):
        return False
    return _start_variables(options.get("env", os.environ)) == _start_variables(_environment)


def _start_variables(environment):
    """What Python reads as it starts, and a fork would therefore not follow."""
    locale = next(filter(None, map(environment.get, ("LC_ALL", "LC_CTYPE", "LANG"))), None)
    return locale, {name: value for name, value in environment.items() if name.startswith("PYTHON")}


@cache
def _server():
    """It ends when this process does, which closes the socket."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        process = subprocess.Popen(
            [
                sys.executable,
                "-P",
                Path(__file__).with_name("fork_server.py"),
                str(theirs.fileno()),
            ],
            env=_environment,
            pass_fds=[theirs.fileno()],
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
        )
    return ours, process


class _Fork(subprocess.Popen):
    """Popen still makes the pipes. Only starting and waiting differ."""

    def _execute_child(self, command, *given):
        (directory, environment), pipes = given[4:6], given[9:15]
        streams = [n if fd == -1 else fd for n, fd in enumerate((pipes[0], pipes[3], pipes[5]))]
        request = [
            _argv(command),
            str(Path(directory or ".").absolute()),
            dict(os.environ if environment is None else environment),
            given[1] is _take_terminal,
        ]
        requests, server = _server()
        report, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs, suppress(ConnectionError):
            message = json.dumps(request, default=os.fspath).encode()
            socket.send_fds(requests, [message], [*streams, theirs.fileno()])
        self._close_pipe_fds(*pipes)
        pid = report.recv(32)
        assert pid, server.communicate()[1].decode()
        self.pid, self._ended = int(pid), threading.Event()
        threading.Thread(target=self._await_end, args=(report,), daemon=True).start()

    def _await_end(self, report):
        with report:
            self.returncode = int(report.recv(32))
        self._ended.set()

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        if not self._ended.wait(timeout):
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

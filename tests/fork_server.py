"""Imports mcpglue once, and forks a process for each command that `tests/starts.py` sends."""

import gc
import json
import os
import pkgutil
import signal
import socket
import sys
from importlib import import_module

import mcpglue_cli
from mcpglue_cli.__main__ import main
from mcpglue_cli.cli import main as command_line
from mcpglue_cli.declarations.preset_loading import builtin_presets

# Other systems' code, a program of its own, and Monty, whose threads would not survive a fork.
NOT_LOADED = {"windows", "inside", "plugins"}
# These are imported on first use.
LIBRARIES = ("anyio._backends._asyncio", "filelock", "httpcore2", "rich.console", "tomlkit")


def load(package):
    for found in pkgutil.iter_modules(package.__path__):
        if found.name not in NOT_LOADED:
            module = import_module(f"{package.__name__}.{found.name}")
            if found.ispkg:
                load(module)


def serve(requests):
    """Returns only in a new process, which has the command's streams, directory and variables."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        message, descriptors, _, _ = socket.recv_fds(requests, 2**18, 4)
        if not message:
            os._exit(0)
        if os.fork() == 0:
            break
        for each in descriptors:
            os.close(each)
    requests.close()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    *streams, report = descriptors
    if pid := os.fork():
        watch(pid, streams, report)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    for each in descriptors:
        os.close(each)
    sys.argv[:], directory, environment = json.loads(message)
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)


def watch(pid, streams, report):
    """Only a parent learns how a process ended. Report its pid, and later its exit code."""
    try:
        for stream in streams:
            os.close(stream)
        os.write(report, b"%d" % pid)
        os.write(report, b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    finally:
        os._exit(0)


def fork_then_run(run=command_line.main):
    load(mcpglue_cli)
    for name in LIBRARIES:
        import_module(name)
    builtin_presets()
    gc.freeze()
    serve(socket.socket(fileno=int(sys.argv[1])))
    run()


if __name__ == "__main__":
    # The loading happens within `main`, so that exit handlers are in the order of a real start.
    command_line.main = fork_then_run
    main()

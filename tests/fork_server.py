"""Imports mcpglue once, and forks a process for each command that `tests/starts.py` sends."""

import gc
import json
import os
import pkgutil
import select
import signal
import socket
import sys
from contextlib import suppress
from importlib import import_module

import mcpglue_cli
from mcpglue_cli.__main__ import main
from mcpglue_cli.cli import main as command_line
from mcpglue_cli.declarations.preset_loading import builtin_presets

# Other systems' code, and a program of its own.
NOT_LOADED = {"windows", "inside"}
# These are imported on first use. Monty starts its threads only when it is used.
LIBRARIES = (
    *("anyio._backends._asyncio", "concurrent.futures.thread", "filelock", "httpcore2", "psutil"),
    *("pydantic_monty", "rich.console", "tomlkit"),
)


def load(package):
    for found in pkgutil.iter_modules(package.__path__):
        if found.name not in NOT_LOADED:
            module = import_module(f"{package.__name__}.{found.name}")
            if found.ispkg:
                load(module)


def serve(requests):
    """Returns only in a new process, with its request and its streams.

    Only a parent learns how a process ended, so this reports each one's pid and then its exit code.
    """
    reports = {}
    endings, alarm = os.pipe2(os.O_NONBLOCK)
    signal.set_wakeup_fd(alarm)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    while True:
        if endings in select.select([requests, endings], [], [])[0]:
            os.read(endings, 4096)
            report_endings(reports)
            continue
        message, descriptors, _, _ = socket.recv_fds(requests, 2**18, 4)
        if not message:
            os._exit(0)
        *streams, report = descriptors
        if not (pid := os.fork()):
            break
        for stream in streams:
            os.close(stream)
        reports[pid] = report
        tell(report, pid)
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    requests.close()
    for each in (endings, alarm, report, *reports.values()):
        os.close(each)
    return json.loads(message), streams


def report_endings(reports):
    while reports and (ended := os.waitpid(-1, os.WNOHANG))[0]:
        report = reports.pop(ended[0])
        tell(report, os.waitstatus_to_exitcode(ended[1]))
        os.close(report)


def tell(report, number):
    with suppress(ConnectionError):
        os.write(report, b"%d" % number)


def become(request, streams):
    """Take on what a new process would have started with."""
    sys.argv[:], directory, environment, takes_terminal = request
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    if takes_terminal:
        os.login_tty(os.dup(0))
    for stream in (sys.stdin, sys.stdout):
        if stream.isatty() and not stream.write_through:
            stream.reconfigure(line_buffering=True)
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)


def fork_then_run(run=command_line.main):
    load(mcpglue_cli)
    for name in LIBRARIES:
        import_module(name)
    builtin_presets()
    gc.freeze()
    become(*serve(socket.socket(fileno=int(sys.argv[1]))))
    run()


if __name__ == "__main__":
    # The loading happens within `main`, so that exit handlers are in the order of a real start.
    command_line.main = fork_then_run
    main()

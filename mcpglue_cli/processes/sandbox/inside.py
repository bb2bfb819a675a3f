"""The first process in a sandbox. It starts the server, and reports to mcpglue on a socket.

bubblewrap's own would hide the server's pid, and report a death by signal as an exit code. Of
mcpglue only this directory exists there, and the imports are few because each start waits for them.
Nothing is imported once the server runs, since it may be able to move the files.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import _struct
import _thread
import marshal
import posix
import sys

from .broker import Broker
from .kernel import call

# For `python -c`, with this directory's parent as its first argument. An import is compiled ahead.
PROGRAM = "import sys; sys.path.append(sys.argv.pop(1)); from sandbox.inside import main; main()"

# A report is a kind and a number. The proxy's listening socket comes with the first kind, and the
# kernel adds the sender's pid, as it is outside, to the second.
REPORT = "ii"
LISTENING, FORKED, EXECUTED, EXITED, UNGUARDED = range(5)
PROXY_PORT = 31280

_SET_DUMPABLE = 4
# The one before would forbid every move between directories.
_FIRST_ABI = 2
# Landlock's calls have these numbers on every architecture but Alpha and MIPS.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_WRITE_FILE, _REFER, _TRUNCATE, _RESOLVE_UNIX = 1 << 1, 1 << 13, 1 << 14, 1 << 16
_MAKE_AND_REMOVE = 0b1_1111_1111 << 4
_SCOPE_SOCKETS_AND_SIGNALS = 0b11


def main() -> None:
    """Read the plan, start the server, and wait until no process is left."""
    control = _socket.socket(fileno=int(sys.argv[1]))
    posix.set_inheritable(control.fileno(), False)
    for pipe, spare in enumerate(map(int, sys.argv[2:])):
        posix.dup2(spare, pipe)
        posix.close(spare)
    plan = marshal.loads(b"".join(iter(lambda: control.recv(65536), b"")))
    # So that the server cannot take this process over, and report in its name.
    call("prctl", _SET_DUMPABLE, 0, 0, 0, 0)
    for path, data in plan["files"].items():
        with open(path, "xb") as file:
            file.write(data)
    listener = _socket.socket()
    listener.bind(("127.0.0.1", PROXY_PORT))
    listener.listen(128)
    rights = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, _struct.pack("i", listener.fileno()))
    control.sendmsg([_struct.pack(REPORT, LISTENING, 0)], [rights])
    listener.close()
    abi, broker = call("syscall", _CREATE_RULESET, 0, 0, 1), None
    if plan["guarded"]:
        try:
            if abi < _FIRST_ABI:
                raise OSError(0, "it needs Linux 5.19 or later, with Landlock turned on")
            broker = Broker(plan["guarded"], plan["free"], plan["protected"])
        except OSError as error:
            control.send(_struct.pack(REPORT, UNGUARDED, 0))
            sys.exit(error.strerror)
    failure, report_failure = posix.pipe()
    if (server := posix.fork()) == 0:
        if abi >= _FIRST_ABI:
            _restrict(abi, plan["free"])
        control.send(_struct.pack(REPORT, FORKED, 0))
        _execute(plan["line"], plan["environment"], report_failure)
    # The pipes must close when the server closes them.
    for descriptor in (0, 1, 2, report_failure):
        posix.close(descriptor)
    control.send(_struct.pack(REPORT, EXECUTED, int(posix.read(failure, 16) or 0)))
    if broker:
        _thread.start_new_thread(broker.serve, ())
    try:
        while True:
            pid, status = posix.wait()
            if pid == server:
                control.send(_struct.pack(REPORT, EXITED, posix.waitstatus_to_exitcode(status)))
    finally:
        posix._exit(0)


def _execute(line: list[bytes], environment: dict[bytes, bytes], report_failure: int) -> None:
    for number in (_signal.SIGTERM, _signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(number, _signal.SIG_DFL)
    try:
        posix.execve(line[0], line, environment)
    except OSError as error:
        posix.write(report_failure, b"%d" % (error.errno or 0))
    finally:
        posix._exit(127)


def _restrict(abi: int, free: list[bytes]) -> None:
    """Add what mounts cannot do.

    No named pipe or socket in a readable directory leads out, and only the broker changes
    files outside the `free` paths.
    """

    def landlock(*arguments: int | bytes) -> int:
        if (result := call("syscall", *arguments)) < 0:
            raise OSError(-result, "Landlock refused its rules")
        return result

    on_files = _WRITE_FILE | (_TRUNCATE if abi >= 3 else 0)
    writing = on_files | _MAKE_AND_REMOVE | _REFER
    handled = writing | (_RESOLVE_UNIX if abi >= 9 else 0)
    attributes = _struct.pack("QQQ", handled, 0, _SCOPE_SOCKETS_AND_SIGNALS if abi >= 6 else 0)
    ruleset = landlock(_CREATE_RULESET, attributes, len(attributes), 0)
    for path in free:
        allowed = writing if posix.access(path + b"/", posix.F_OK) else on_files
        rule = _struct.pack("=Qi", allowed, posix.open(path, posix.O_PATH))
        landlock(_ADD_RULE, ruleset, 1, rule, 0)
    landlock(_RESTRICT_SELF, ruleset, 0)

"""Explain why a server's program cannot be found or run."""

import errno
import os
from collections.abc import Mapping

from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.diagnostics.codes.connecting import COMMAND_NOT_FOUND, CWD_NOT_FOUND, SPAWN_FAILED
from mcpglue_cli.processes.installs import off_path_remedy
from mcpglue_cli.processes.program import find_program, is_path
from mcpglue_cli.processes.tree import UnsafeLaunch
from mcpglue_cli.upstream.contract import ConnectionFailed
from mcpglue_cli.upstream.transport import diagnose

_SHORTAGES = (errno.EAGAIN, errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.ETXTBSY)
_REMEDIES = {
    errno.EACCES: "Make it executable (chmod +x), or declare its interpreter as the command.",
    errno.ENOEXEC: "Give the script a #! line, or declare its interpreter as the command.",
    errno.ENOENT: "The interpreter on its #! line is missing, or that line ends in CRLF.",
}


def program_of(spec: ServerSpec, environment: Mapping[str, str]) -> str:
    """The file to run. Raises `ConnectionFailed`, or `PermissionError` if it is not executable."""
    if not os.path.isdir(spec.cwd):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        message = f"the working directory {spec.cwd} does not exist"
        remedy = "Create it, or correct the entry's cwd."
        raise ConnectionFailed(diagnose(spec, CWD_NOT_FOUND, message, remedy), permanent=True)
    if found := find_program(spec.command, spec.cwd, environment):
        return found
    if is_path(spec.command) and (spec.cwd / spec.command).exists():
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    where = f"from {spec.cwd}" if is_path(spec.command) else "on the PATH"
    remedy = off_path_remedy(spec.command) or "Install it, or correct the entry's command."
    if " " in spec.command:
        remedy = "The command is one program, not a shell line: move its arguments to args."
    message = f"the program '{spec.command}' was not found {where}"
    raise ConnectionFailed(diagnose(spec, COMMAND_NOT_FOUND, message, remedy), permanent=True)


def spawn_failure(spec: ServerSpec, error: OSError | ValueError) -> ConnectionFailed:
    """Say why the system refused to start a server. Only a shortage is worth another try."""
    if isinstance(error, UnsafeLaunch):
        message = f"the program '{spec.command}' was not run: {error}"
        remedy = "Declare the program behind the launcher, such as node, or pass the text in env."
        return ConnectionFailed(diagnose(spec, SPAWN_FAILED, message, remedy), permanent=True)
    number = getattr(error, "errno", None) or 0
    cause = os.strerror(number) if number else "its arguments or variables are not valid text"
    shortage = number in _SHORTAGES
    remedy = "Free some of the system's resources." if shortage else "Correct the entry."
    message = f"the program '{spec.command}' could not be run: {cause}"
    diagnostic = diagnose(spec, SPAWN_FAILED, message, _REMEDIES.get(number, remedy))
    return ConnectionFailed(diagnostic, permanent=not shortage)

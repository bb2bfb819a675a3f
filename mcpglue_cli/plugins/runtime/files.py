"""The `fs` service: list and read the workspace's ordinary files. These block; use a thread."""

import os
import re
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mcpglue_cli.diagnostics.codes import plugins as codes
from mcpglue_cli.diagnostics.model import Code, Diagnostic
from mcpglue_cli.plugins.runtime import limits
from mcpglue_cli.plugins.runtime.withheld import KEY_FILE, PRIVATE_KEY, Withheld
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.storage.fence import real_path
from mcpglue_cli.storage.globs import Glob, States
from mcpglue_cli.storage.platforms import files

_LONGEST_PATH = 1000
_USE_LISTED = "Use the paths that fs_list gives, which are relative to the workspace."
_SKIP = "Narrow the pattern, or skip such files with `except (OSError, ValueError)`."
# Lest a path that was checked has become a link or a FIFO by the time it is opened.
_CAUTIOUS = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


class ServiceError(Exception):
    """A service says no. The plugin sees `kind`; if it does not catch that, the model sees more."""

    def __init__(self, kind: type[Exception], code: Code, message: str, remedy: str) -> None:
        self.kind = kind
        self.diagnostic: Diagnostic = code(message, remedy)


class Files:
    """The workspace's files, without those that are withheld from plugins."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._root, self._withheld = snapshot.root, Withheld(snapshot)

    def list(self, pattern: str) -> list[str]:
        """The sorted relative paths that match a glob. Raises `ServiceError`."""
        segments = [part for part in _checked(pattern).split("/") if part not in ("", ".")]
        if ".." in segments:
            raise _outside(pattern)
        if re.search(r"\{[^{}]*,[^{}]*\}", pattern):
            message, remedy = "a pattern has no {a,b} alternatives", "Call fs_list once for each."
            raise ServiceError(ValueError, codes.PLUGIN_SERVICE_FAILED, message, remedy)
        found: list[str] = []
        deadline = time.monotonic() + limits.SERVICE_SECONDS
        for path in self._walk(Glob(segments), deadline):
            if len(found) == limits.LISTED_FILES:
                message = f"more than {limits.LISTED_FILES:,} files match"
                raise ServiceError(ValueError, codes.PLUGIN_LIMIT, message, "Narrow the pattern.")
            found.append(path.relative_to(self._root).as_posix())
        return sorted(found)

    def read(self, path: str) -> str:
        """The text of a UTF-8 file. Raises `ServiceError`."""
        real = self._admitted(path)
        try:
            data = _read_regular(real)
        except OSError as error:
            kind = FileNotFoundError if isinstance(error, FileNotFoundError) else OSError
            message = f"'{path}' cannot be read: {error.strerror or error}"
            raise ServiceError(kind, codes.PLUGIN_SERVICE_FAILED, message, _USE_LISTED) from None
        if len(data) > limits.FILE_BYTES:
            message = f"'{path}' is larger than {limits.FILE_BYTES:,} bytes"
            raise ServiceError(ValueError, codes.PLUGIN_LIMIT, message, _SKIP)
        try:
            text = data.decode("utf-8-sig").replace("\r\n", "\n")
        except UnicodeDecodeError:
            message = f"'{path}' is not UTF-8 text"
            code = codes.PLUGIN_SERVICE_FAILED
            raise ServiceError(UnicodeDecodeError, code, message, _SKIP) from None
        if PRIVATE_KEY.search(text):
            raise _withheld(path, KEY_FILE)
        return text

    def _admitted(self, path: str) -> Path:
        """Where it really leads. Both that and the way it is written must be open to plugins."""
        written = Path(os.path.normpath(self._root / _checked(path)))
        real = real_path(written)
        for form in dict.fromkeys((real, written)):
            if not form.is_relative_to(self._root):
                raise _outside(path)
            if reason := self._withheld.reason_on_the_way(form):
                raise _withheld(path, reason)
        return real

    def _walk(self, glob: Glob, deadline: float) -> Iterator[Path]:
        """Links to directories are not entered, so it cannot loop."""
        pending: list[tuple[Path, States]] = [(self._root, glob.start)]
        while pending:
            directory, before = pending.pop()
            with suppress(OSError), os.scandir(directory) as entries:
                for entry in entries:
                    if time.monotonic() > deadline:
                        raise too_slow("fs_list")
                    states = glob.advance(before, entry.name)
                    is_directory = entry.is_dir(follow_symlinks=False)
                    if is_directory and files.is_junction(entry):
                        continue
                    wanted = glob.goes_deeper(states) if is_directory else glob.is_match(states)
                    if wanted and self._is_open(entry, is_directory):
                        if is_directory:
                            pending.append((directory / entry.name, states))
                        else:
                            yield directory / entry.name

    def _is_open(self, entry: os.DirEntry[str], is_directory: bool) -> bool:
        path = Path(entry.path)
        try:
            entry.name.encode()
            if entry.is_symlink():
                return self._admitted(path.relative_to(self._root).as_posix()).is_file()
            is_ordinary = is_directory or entry.is_file()
            return is_ordinary and not self._withheld.reason(path, entry.stat(), is_directory)
        except (ServiceError, OSError, UnicodeEncodeError):
            return False


def too_slow(function: str) -> ServiceError:
    """The error for a service that passed its time limit."""
    message = f"{function} took more than {limits.SERVICE_SECONDS} s"
    return ServiceError(TimeoutError, codes.PLUGIN_LIMIT, message, "Ask it for less at a time.")


def _checked(path: str) -> str:
    if len(path) > _LONGEST_PATH or "\0" in path:
        message = f"a path has at most {_LONGEST_PATH} characters, and no NUL"
        raise ServiceError(ValueError, codes.PLUGIN_SERVICE_FAILED, message, _USE_LISTED)
    if Path(path).anchor:
        message = f"'{path}' is absolute, and fs takes only paths inside the workspace"
        raise ServiceError(PermissionError, codes.PLUGIN_DENIED, message, _USE_LISTED)
    return path


def _read_regular(path: Path) -> bytes:
    if not stat.S_ISREG(path.stat().st_mode):
        raise OSError("it is not a regular file")
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | _CAUTIOUS)) as file:
        return file.read(limits.FILE_BYTES + 1)


def _outside(path: str) -> ServiceError:
    message = f"'{path}' leads outside the workspace"
    return ServiceError(PermissionError, codes.PLUGIN_DENIED, message, _USE_LISTED)


def _withheld(path: str, reason: str) -> ServiceError:
    message = f"'{path}' is withheld from plugins: it is {reason}"
    remedy = "Do without it; no setting lifts this. To skip such files, catch PermissionError."
    return ServiceError(PermissionError, codes.PLUGIN_DENIED, message, remedy)

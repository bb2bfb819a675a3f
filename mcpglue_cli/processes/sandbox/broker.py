"""Write on a server's behalf in a directory that holds protected paths. It runs in `inside`.

A mount covers only a file that exists, and only until that file is replaced. So Landlock forbids
the server to change anything in such a directory, and the broker repeats each attempt that touches
no protected path. It refuses nothing itself: a call that it misses or declines goes on to the
kernel, which does. It acts on its own copy of a path and on an open directory, so nothing can be
swapped after the check.
"""

import posix

from .seccomp import WriteListener

# The arguments of each call: a Path, the Directory that the next path starts from, a Text, the
# Flags of an open or of a Link, or any other number.
_ARGUMENTS = {
    **{"open": "PF-", "openat": "DPF-", "mkdir": "P-", "mkdirat": "DP-"},
    **{"symlink": "TP", "symlinkat": "TDP", "link": "PP", "linkat": "DPDPL"},
    **{"rmdir": "P", "unlink": "P", "unlinkat": "DP-"},
    **{"rename": "PP", "renameat": "DPDP", "renameat2": "DPDP-"},
}
_AT_CWD, _AT_FOLLOW = -100, 0x400
_LINK, _PIPE = 0o120000, 0o010000
_MOST_LINKS, _PATH_BYTES = 40, 4096


class Broker:
    """Serves this process's later children. Raises `OSError` on a system where it cannot."""

    def __init__(self, guarded: list[bytes], free: list[bytes], protected: list[bytes]) -> None:
        """`free` are the writable paths where Landlock lets the server write by itself."""
        self._guarded = tuple(each.rstrip(b"/") + b"/" for each in guarded)
        self._free = tuple(each + b"/" for each in free)
        self._protected = [*map(_names, protected)]
        self._opened: list[int] = []
        self._listener = WriteListener()

    def serve(self) -> None:
        """Answer one call after another. A bug ends the sandbox, or every call would hang."""
        try:
            while True:
                self._answer(*self._listener.receive())
        finally:
            posix._exit(1)

    def _answer(self, key: int, thread: int, name: str, arguments: list[int]) -> None:
        try:
            self._repeat(key, b"/proc/%d" % thread, name, arguments)
        except (OSError, OverflowError, ValueError):
            self._listener.answer(key, None)
        while self._opened:
            posix.close(self._opened.pop())

    def _repeat(self, key: int, caller: bytes, name: str, given: list[int]) -> None:
        length = given[1] if name == "truncate" else None
        if name in ("creat", "truncate"):
            flags = posix.O_WRONLY | (posix.O_CREAT | posix.O_TRUNC if name == "creat" else 0)
            name, given = "openat", [_AT_CWD, given[0], flags, given[1]]
        by_kind = dict(zip(_ARGUMENTS[name], given, strict=False))
        result = self._listener.make(name, *self._own_arguments(caller, name, given, by_kind))
        if result < 0 or "F" not in by_kind:
            self._listener.answer(key, result)
            return
        self._opened.append(result)
        if length is None:
            self._listener.answer_with_file(key, result, by_kind["F"])
        else:
            posix.ftruncate(result, length)
            self._listener.answer(key, 0)

    def _own_arguments(
        self, caller: bytes, name: str, given: list[int], by_kind: dict[str, int]
    ) -> list[int | bytes]:
        """The same call, with paths that have been checked, and that lead through no link."""
        memory = self._open(caller + b"/mem", posix.O_RDONLY)
        is_open, flags = "F" in by_kind, by_kind.get("F", 0)
        stays = flags & posix.O_NOFOLLOW or (flags & posix.O_CREAT and flags & posix.O_EXCL)
        follows = not stays if is_open else by_kind.get("L", 0) & _AT_FOLLOW
        # These cannot put anything else in the place of a directory above a protected path.
        only_makes = is_open or "mkdir" in name
        own: list[int | bytes] = []
        start = _AT_CWD
        for kind, value in zip(_ARGUMENTS[name], given, strict=False):
            if kind == "D":
                start = (value + 2**31) % 2**32 - 2**31
            if kind in "TP":
                text = posix.pread(memory, _PATH_BYTES, value).partition(b"\0")[0]
            if kind == "P":
                origin = caller + (b"/cwd" if start == _AT_CWD else b"/fd/%d" % start)
                text = self._place(caller, origin, text, follows=bool(follows))
                self._check(text, is_open=is_open, only_makes=only_makes)
                follows = False
            changed = {"F": value | posix.O_NOFOLLOW, "L": value & ~_AT_FOLLOW}
            own.append(text if kind in "TP" else changed.get(kind, value))
        if only_makes:
            posix.umask(int(self._read(caller + b"/status").partition(b"\nUmask:")[2][:5], 8))
        return own

    def _place(self, caller: bytes, origin: bytes, path: bytes, *, follows: bool) -> bytes:
        """The path as a name in a directory that is held open."""
        for _ in range(_MOST_LINKS):
            if path.startswith((b"/proc/self/", b"/dev/fd/")):
                path = caller + path.removeprefix(b"/proc/self").removeprefix(b"/dev")
            name = path[path.rstrip(b"/").rfind(b"/") + 1 :]
            if not name.strip(b"/"):
                break
            folder = path.removesuffix(name)
            folder = folder if folder.startswith(b"/") else origin + b"/" + folder
            origin = b"/proc/self/fd/%d" % self._open(folder, posix.O_PATH | posix.O_DIRECTORY)
            if not follows or _kind(origin + b"/" + name) != _LINK:
                return origin + b"/" + name
            path = posix.readlink(origin + b"/" + name)
            if path.endswith(b" (deleted)"):  # It is a descriptor's, and names nothing.
                break
        raise FileNotFoundError

    def _check(self, place: bytes, *, is_open: bool, only_makes: bool) -> None:
        origin, _, name = place.rstrip(b"/").rpartition(b"/")
        path = b"%s/%s/" % (posix.readlink(origin).rstrip(b"/"), name)
        names = _names(path)
        if (
            not path.startswith(self._guarded)
            or path.startswith(self._free)
            or any(_touches(names, each, or_above=not only_makes) for each in self._protected)
            # Opening a named pipe would hold up every other call.
            or (is_open and _kind(place) == _PIPE)
        ):
            raise PermissionError

    def _open(self, path: bytes, flags: int) -> int:
        self._opened.append(posix.open(path, flags))
        return self._opened[-1]

    def _read(self, path: bytes) -> bytes:
        return posix.read(self._open(path, posix.O_RDONLY), _PATH_BYTES)


def _kind(path: bytes) -> int:
    try:
        return posix.lstat(path).st_mode & 0o170000
    except OSError:
        return 0


def _names(path: bytes) -> list[str]:
    """Some file systems ignore case."""
    return [each for each in path.decode(errors="surrogateescape").casefold().split("/") if each]


def _touches(names: list[str], protected: list[str], *, or_above: bool) -> bool:
    """Whether a path is a protected one or lies in it. The last name of that may be a pattern."""
    *folder, last = protected
    if len(names) < len(protected):
        return or_above and names == folder[: len(names)]
    if names[: len(folder)] != folder:
        return False
    name = names[len(folder)]
    if "*" in last:  # Its fixed ends are enough, since to match too much is safe.
        fixed = last.translate(dict.fromkeys(b"?[]", "*")).split("*")
        return name.startswith(fixed[0]) and name.endswith(fixed[-1])
    # A file is saved by renaming a draft, which the server could have opened in the meantime.
    is_akin = last != "head" and name.startswith((f"{last}.", f".{last}."))
    return name == last or (is_akin and (name == f"{last}.lock" or "tmp." in f"{name}."))

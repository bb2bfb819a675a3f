"""Lay out a sandbox's file system, from an empty root, as bubblewrap's options."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from mcpglue_cli.processes.sandbox.confinement import Confinement, SandboxFailure, linux_only
from mcpglue_cli.processes.sandbox.runtimes import Runtimes
from mcpglue_cli.processes.tree import Invocation
from mcpglue_cli.storage.fence import is_above, real_path
from mcpglue_cli.storage.homes import make_private

# The code that runs in the sandbox.
INSIDE = real_path(Path(__file__)).parent

_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32", "nix/store", "gnu/store")
# Not all of /etc: it holds the credentials of mirrors and services.
_SETTINGS = (
    *("alternatives", "ca-certificates", "crypto-policies", "fonts", "group", "hosts"),
    *("ld.so.cache", "localtime", "mime.types", "nsswitch.conf", "os-release", "passwd"),
    *("pki/ca-trust", "pki/tls/cert.pem", "pki/tls/certs", "protocols", "services"),
    *("ssl/cert.pem", "ssl/certs", "ssl/openssl.cnf", "timezone"),
)
# The user's own values of these name certificates. An entry's values open nothing.
CERTIFICATE_VARIABLES = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"),
    *("CURL_CA_BUNDLE", "GIT_SSL_CAINFO"),
)

_Kind = Literal["read", "write", "hidden", "proc", "dev", "tmpfs"]
_Identity = tuple[int, int] | None


class Layout(NamedTuple):
    """The mounts of one start."""

    options: list[str]
    # What bubblewrap must inherit.
    descriptors: list[int]
    # What is writable: with nothing covered below it, and the others, where `broker` writes.
    free: list[Path]
    guarded: list[Path]
    # Each path that is covered, or would be if it existed, and which file it was at the start.
    covered: dict[Path, _Identity]

    def uncovered(self) -> Path | None:
        """A path that is no longer the file that was covered. A mount goes with its file."""
        changed = (path for path, was in self.covered.items() if _identity(path) not in (was, None))
        return next(changed, None)


def own_python() -> Path:
    """The interpreter that runs `inside`: mcpglue's own, without its virtual environment."""
    return real_path(Path(getattr(sys, "_base_executable", sys.executable)))


def lay_out(confinement: Confinement, invocation: Invocation, opened: ExitStack) -> Layout:
    """Plan the mounts, and make each writable directory. Raises `SandboxFailure` or `OSError`."""
    make_private(make_private(confinement.storage) / confinement.home.name)
    runtimes = _runtimes(confinement, invocation)
    mounts: dict[Path, _Kind] = {Path("/tmp"): "tmpfs"}
    write = [path for path in confinement.write if _made(path, confinement.read_only)]
    mounts |= dict.fromkeys(write, "write")
    for path in sorted({*confinement.read, *runtimes.paths}):
        if os.path.lexists(path) and _kind(path, mounts) in (None, "tmpfs"):
            mounts[path] = "read"
    covered = _cover(confinement, mounts)
    mounts |= {confinement.home: "write", Path("/proc"): "proc", Path("/dev"): "dev"}
    cwd = runtimes.follow(invocation.cwd)
    if mounts.get(cwd) != "tmpfs" and _kind(cwd, mounts) not in ("read", "write"):
        reason = f"its working directory {cwd} is outside it"
        raise SandboxFailure(reason, "Allow the server again, with --sandbox and --read for it.")
    writable = [path for path, kind in mounts.items() if kind not in ("read", "hidden")]
    # What Landlock allows in a directory, it allows in the mounts below it too.
    exposed = [path for path in covered if _kind(path.parent, mounts) == "write"]
    guarded = [path for path in writable if any(is_above(path, each) for each in exposed)]
    layout = Layout([], [], [path for path in writable if path not in guarded], guarded, covered)
    for path in sorted(mounts):
        layout.options.extend(_mount(path, mounts[path], layout.descriptors, opened))
    for link, target in runtimes.links.items():
        if _kind(link, mounts) in (None, "tmpfs"):
            layout.options.extend(("--symlink", target, str(link)))
    for path in (Path("/"), *(path for path in mounts if mounts[path] == "hidden")):
        if path.is_dir() and mounts.get(path) != "write":
            layout.options.extend(("--remount-ro", str(path)))
    layout.options.extend(("--chdir", str(cwd)))
    return layout


def _runtimes(confinement: Confinement, invocation: Invocation) -> Runtimes:
    runtimes = Runtimes()
    certificates = (os.environ.get(name, "") for name in CERTIFICATE_VARIABLES)
    for path in (*_SYSTEM, *(f"etc/{name}" for name in _SETTINGS), str(INSIDE)):
        runtimes.add_path(Path("/", path))
    for path in filter(os.path.isabs, certificates):
        runtimes.add_path(Path(path))
    for command in (str(own_python()), invocation.program):
        runtimes.add_command(command, invocation.cwd, invocation.environment, is_run=True)
    for command in confinement.commands:
        runtimes.add_command(command, invocation.cwd, invocation.environment)
    return runtimes


def _made(path: Path, read_only: Iterable[Path]) -> bool:
    """Whether a writable path exists, after making it a directory if it may be one."""
    if real_path(path) != path:
        raise _moved(path)
    if not os.path.lexists(path) and not _within(path, read_only):
        path.mkdir(parents=True)
    return os.path.lexists(path)


def _cover(confinement: Confinement, mounts: dict[Path, _Kind]) -> dict[Path, _Identity]:
    """Put the exceptions over what is granted."""
    covered: dict[Path, _Identity] = {}
    exceptions: dict[Path, _Kind] = dict.fromkeys(confinement.read_only, "read")
    exceptions |= dict.fromkeys(confinement.hidden, "hidden")
    for written, kind in sorted(exceptions.items()):
        if kind == "read" and covered.get(written.parent, True) is None:
            continue  # Its directory is absent, and stays so.
        way = Runtimes()
        path = way.follow(written)
        if link := next((each for each in way.links if _kind(each, mounts) == "write"), None):
            raise SandboxFailure(
                f"{link} is a link in a writable directory, so it cannot be protected",
                "Put what it leads to in its place, or let the server write less.",
            )
        # A grant of something inside must not get under the cover.
        for inner in [each for each in mounts if is_above(path, each)]:
            if kind == "hidden" or mounts[inner] == "write":
                mounts[inner] = kind
        if _kind(path, mounts) not in (("write",) if kind == "read" else ("read", "write")):
            continue
        covered[path] = _identity(path)
        if covered[path]:
            # A mount cannot be renamed, so no directory above can be swapped for another.
            mounts |= {each: "write" for each in path.parents if _kind(each, mounts) == "write"}
            mounts[path] = kind
    return covered


def _mount(path: Path, kind: _Kind, descriptors: list[int], opened: ExitStack) -> Iterator[str]:
    if kind == "hidden":
        yield from ("--tmpfs",) if path.is_dir() else ("--ro-bind", os.devnull)
    elif kind in ("read", "write"):
        if sys.platform != "linux":
            raise linux_only()
        # By descriptor, so that a link put there after this check changes nothing.
        descriptors.append(descriptor := os.open(path, os.O_PATH))
        opened.callback(os.close, descriptor)
        if Path(f"/proc/self/fd/{descriptor}").readlink() != path:
            raise _moved(path)
        yield from ("--ro-bind-fd" if kind == "read" else "--bind-fd", str(descriptor))
    else:
        yield f"--{kind}"
    yield str(path)


def _moved(path: Path) -> SandboxFailure:
    reason = f"{path} has become a link, and leads to {real_path(path)}"
    return SandboxFailure(reason, "Remove the link, or allow the server again with its target.")


def _kind(path: Path, mounts: dict[Path, _Kind]) -> _Kind | None:
    names, nearest, found = path.parts, 0, None
    for each, kind in mounts.items():
        if nearest < (depth := len(each.parts)) and names[:depth] == each.parts:
            nearest, found = depth, kind
    return found


def _within(path: Path, folders: Iterable[Path]) -> bool:
    return any(map(path.is_relative_to, folders))


def _identity(path: Path) -> _Identity:
    with suppress(OSError):
        status = path.lstat()
        return status.st_dev, status.st_ino
    return None

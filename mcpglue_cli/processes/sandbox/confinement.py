"""What a sandbox lets a process tree reach, and what it tells its owner."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.processes.sandbox.hosts import HostPattern


@dataclass(frozen=True)
class Confinement:
    """All that exists for a confined tree, besides the system's programs and its own runtime.

    Paths are absolute, and a link in one of `read` or `write` is refused.
    """

    # The directory that is kept for this server between runs. Its home lies in it.
    storage: Path
    workspace: Path
    read: tuple[Path, ...] = ()
    write: tuple[Path, ...] = ()
    # Exceptions within those two.
    read_only: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()
    hosts: tuple[HostPattern, ...] = ()
    denied_hosts: tuple[HostPattern, ...] = ()
    # Commands that the program is known to run, whose runtimes it needs too.
    commands: tuple[str, ...] = ()
    # Small files that exist only inside, in `SCRATCH`, by name.
    files: Mapping[str, bytes] = field(default_factory=dict, repr=False)

    @property
    def home(self) -> Path:
        """The private home, which is writable and holds the caches."""
        return home_in(self.storage)


# In memory, and private whatever else is granted.
SCRATCH = Path("/dev/shm")


class SandboxEvents(NamedTuple):
    """What the owner of a confined tree hears."""

    # The proxy has refused a host, which is given as `HOST:PORT`.
    on_blocked: Callable[[str], None]
    # A read-only or hidden path has been made or replaced from outside, so no mount covers it.
    on_uncovered: Callable[[Path], None]


class SandboxFailure(Exception):
    """The sandbox cannot be made, so nothing was started."""

    def __init__(self, reason: str, remedy: str) -> None:
        super().__init__(reason)
        self.reason, self.remedy = reason, remedy


def require_linux() -> None:
    """Raise `SandboxFailure` on a system that has no sandbox."""
    if sys.platform != "linux":
        raise linux_only()


def linux_only() -> SandboxFailure:
    """What any other system is told."""
    return SandboxFailure(
        "mcpglue has a sandbox on Linux only",
        "Run the server in a container, or allow it with --no-sandbox.",
    )


def home_in(storage: Path) -> Path:
    """The private home of the server for which this directory is kept."""
    return storage / "home"

"""The seam between a server's connection and the platform: start a process tree, and end it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    import asyncio


@dataclass(frozen=True)
class Invocation:
    """What to run. Its arguments and variables may hold secrets."""

    program: str
    args: Sequence[str] = field(repr=False)
    cwd: Path
    environment: Mapping[str, str] = field(repr=False)


class UnsafeLaunch(ValueError):
    """The program would not get what was declared. The text says why, and quotes none of it."""


class ExitStatus(NamedTuple):
    """How a program ended: with a code of its own, or else by the signal of this name."""

    code: int | None
    signal: str | None = None


class ProcessTree(Protocol):
    """One run of a program, and all that it starts. None of it outlives mcpglue."""

    # The program's own, not that of a wrapper. None until it has started.
    pid: int | None

    async def start(
        self, invocation: Invocation, protocol: "asyncio.SubprocessProtocol"
    ) -> "asyncio.SubprocessTransport":
        """Run it with three pipes. Raises `OSError` or `ValueError`; call `end` even then."""

    def exit_status(self) -> ExitStatus | None:
        """How the program ended, or None while it runs."""

    async def end(self) -> bool:
        """End every process, gently at first. True once none is left; it may be called again."""

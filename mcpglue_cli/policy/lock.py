"""The lock in force for a workspace: the user's own if there is one, or else the project's.

A lock only ever withholds. Nothing that decides on a grant reads it.
"""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.declarations.meaning import digest
from mcpglue_cli.declarations.team import LOCK_NAME
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.policy.catalogue import Catalogue
from mcpglue_cli.storage.fence import inside, read_regular, real_path
from mcpglue_cli.storage.homes import config_home

LARGEST_LOCK = 16 * 1024 * 1024


class Lock(NamedTuple):
    """One lock file as it was read. One with an `error` holds no server, so it withholds all."""

    # As messages name the file.
    shown: str
    personal: bool
    # By server name.
    servers: Mapping[str, Catalogue]
    error: Diagnostic | None = None

    def of(self, server: str) -> Catalogue:
        """What is locked of a server. Of one that the lock does not name, nothing is."""
        return self.servers.get(server, Catalogue())


def lock_path(root: Path, *, personal: bool) -> Path:
    """Where a workspace's lock is kept. It need not exist."""
    if personal:
        return config_home() / "catalogue-locks" / f"{digest(str(root))[:32]}.lock"
    return root / LOCK_NAME


def lock_in_force(root: Path) -> Lock | None:
    """The personal lock, or else the project's. None without either."""
    return load_lock(root, personal=True) or load_lock(root, personal=False)


def load_lock(root: Path, *, personal: bool) -> Lock | None:
    """One of a workspace's two locks, or None if there is no such file."""
    shown = shown_lock(root, personal=personal)
    try:
        _, data = read_lock(root, personal=personal)
        return None if data is None else Lock(shown, personal, _parsed(data, shown))
    except Refusal as refusal:
        return Lock(shown, personal, {}, refusal.diagnostics[0])


def read_lock(root: Path, *, personal: bool) -> tuple[Path, bytes | None]:
    """Where a lock really is, and its bytes if it exists. Raises `Refusal`."""
    path, shown = lock_path(root, personal=personal), shown_lock(root, personal=personal)
    real = real_path(path) if personal else inside(root, path, shown)
    return real, read_regular(real, shown, LARGEST_LOCK, "Exclude some tools, and lock again.")


def shown_lock(root: Path, *, personal: bool) -> str:
    """How messages name a lock."""
    return str(lock_path(root, personal=True)) if personal else LOCK_NAME


@lru_cache(maxsize=2)
def _parsed(data: bytes, shown: str) -> Mapping[str, Catalogue]:
    """A session reads the lock again whenever any watched file changes."""
    from mcpglue_cli.policy.lock_format import parse_lock

    return parse_lock(data, shown)

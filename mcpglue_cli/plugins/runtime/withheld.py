"""The files of a workspace that no plugin is given, and why."""

import fnmatch
import os
import re
from collections.abc import Iterator
from pathlib import Path

from mcpglue_cli.declarations.sources import ends_with
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.storage.fence import real_path
from mcpglue_cli.storage.homes import config_home, state_home
from mcpglue_cli.storage.ignores import Ignores

KEY_FILE = "a key or credentials file"
PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[nr]){1,80}[A-Za-z0-9+/]"
)

_DECLARATION = "a declaration file or an envFile"
_NAMES = {
    "version control data": ".git .hg .svn .jj",
    "a dotenv file": ".env .env.* .env-* .env_* .env~ *.env .envrc .flaskenv .dev.vars .dev.vars.*",
    KEY_FILE: "*.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx *.gpg id_rsa* id_dsa* "
    "id_ecdsa* id_ed25519* .ssh .gnupg .aws .netrc .npmrc .pypirc .pgpass .git-credentials "
    ".htpasswd credentials.json",
}
_PATTERNS = {
    reason: re.compile("|".join(map(fnmatch.translate, names.split())), re.IGNORECASE)
    for reason, names in _NAMES.items()
}
# For files that cannot be parsed, and for the spellings that mcpglue does not resolve itself.
_MENTION = re.compile(
    r"""(?:env_?File["']?\s{0,9}[:=]\s{0,9}["']?|--env-file(?:=|["']?,?\s{0,99}["']?)|\{file:)"""
    r"""(?:\$\{\w+\}/)?([^"'\n{}\0]{1,500})""",
    re.IGNORECASE,
)


class Withheld:
    """As things stand when it is made. Each call of a plugin makes its own."""

    def __init__(self, snapshot: Snapshot) -> None:
        root = self._root = snapshot.root
        self._ignores = Ignores(root)
        self._declared = {
            tuple(path.lower().split("/"))
            for preset in snapshot.settings.presets
            for path in preset.files
        }
        names = (fnmatch.translate(parts[-1]) for parts in self._declared)
        self._declared_names = re.compile("|".join(names))
        self._reasons = dict.fromkeys(_declared_paths(snapshot), _DECLARATION)
        self._reasons |= {
            real_path(home): "mcpglue's own" for home in (config_home(), state_home())
        }
        for path in root.iterdir():
            if reason := _by_name(path.name):
                self._reasons[path] = reason
        # By identity too, for the other end of a link, hard or symbolic.
        self._by_identity = {
            _identity(status): reason
            for path, reason in self._reasons.items()
            if (status := _status(path))
        }
        self._directories: dict[Path, str | None] = {root: None}

    def reason(self, path: Path, status: os.stat_result | None, is_directory: bool) -> str | None:
        """Why this entry is withheld, supposing that its directory is not."""
        found = _by_name(path.name) or self._reasons.get(path)
        found = found or (self._by_identity.get(_identity(status)) if status else None)
        if not found and self._declared_names.match(path.name.lower()):  # Also a subproject's.
            parts = tuple(part.lower() for part in path.parts)
            found = _DECLARATION if any(ends_with(parts, d) for d in self._declared) else None
        if not found and self._ignores.covers(path, is_directory=is_directory):
            return "ignored by git"
        return found

    def reason_on_the_way(self, path: Path) -> str | None:
        """Why a file in the workspace, or any directory above it, is withheld."""
        if path == self._root:
            return None
        return self._directory_reason(path.parent) or self.reason(path, _status(path), False)

    def _directory_reason(self, directory: Path) -> str | None:
        unknown = []
        while directory not in self._directories:
            unknown.append(directory)
            directory = directory.parent
        found = self._directories[directory]
        for each in reversed(unknown):
            found = self._directories[each] = found or self.reason(each, _status(each), True)
        return found


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except (OSError, ValueError):
        return None


def _by_name(name: str) -> str | None:
    return next((reason for reason, pattern in _PATTERNS.items() if pattern.match(name)), None)


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


def _declared_paths(snapshot: Snapshot) -> Iterator[Path]:
    """Of every preset and every copy of a server, the disabled and the losing ones too."""
    workspace, options = snapshot.workspace, snapshot.workspace.options
    yield from snapshot.watched_paths()
    yield from (workspace.root / p for preset in snapshot.settings.presets for p in preset.files)
    resolver = options.resolver()
    for server in workspace.servers.values():
        for copy in server.copies:
            if copy.entry.env_file and (path := resolver.resolve(copy).env_file_path):
                yield path
    for file in workspace.files:
        for mention in _MENTION.findall(file.content.text if file.content else ""):
            yield workspace.root / mention.strip()

"""The words that depend on the workspace or the settings. Only files are read."""

import os
import re
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Literal

from mcpglue_cli.diagnostics.masking import token_ranges
from mcpglue_cli.operations.discovery import workspace_instead
from mcpglue_cli.policy.settings import load_settings
from mcpglue_cli.policy.snapshot import load_snapshot
from mcpglue_cli.storage.fence import workspace_root

OfferKind = Literal[
    "servers",
    "presets",
    "all-presets",
    "sessions",
    "codes",
    "settings",
    "fields",
    "variables",
    "stored",
]

# Names come from a repository, so none that a shell could act on is ever handed to one.
_PLAIN = re.compile(r"[\w@][\w@ .:/+-]*")


def offers(kind: OfferKind, typed: list[str], directory: Path, presets: Path | None) -> list[str]:
    """The words of one kind. A -C or --presets among the typed words wins over the one given."""
    named, presets = (
        _path_after(typed, "-C", "--workspace"),
        _path_after(typed, "--presets") or presets,
    )
    if named is None and directory == Path():
        named = workspace_instead(Path.cwd(), presets, nearest="--nearest" in typed)
    directory = named or directory
    words = _words(kind, directory, presets)
    return [word for word in words if _PLAIN.fullmatch(word) and not token_ranges(word)]


def _words(kind: OfferKind, directory: Path, presets: Path | None) -> Iterable[str]:
    match kind:
        case "servers":
            servers = load_snapshot(directory, presets).workspace.servers.values()
            # An id keeps the start of its name, which may be too little to know a token by.
            shown = (each for each in servers if not token_ranges(each.name))
            return (each.name if _PLAIN.fullmatch(each.name) else each.id for each in shown)
        case "presets" | "all-presets":
            known = load_settings(presets).presets
            wanted = (each for each in known if each.enabled or kind == "all-presets")
            return (each.shown_id for each in wanted)
        case "variables" | "stored":
            from mcpglue_cli.operations.variables import checklist

            variables = checklist(load_snapshot(directory, presets)).variables
            return (each.name for each in variables if each.store or kind == "variables")
        case "sessions":
            from mcpglue_cli.supervisor.control.registry import live_sessions

            return (each.id for each in live_sessions(workspace_root(directory)))
        case "codes":
            from mcpglue_cli.diagnostics.catalogue import catalogue

            return catalogue()
        case "settings":
            from mcpglue_cli.policy.setting_keys import KEYS

            return KEYS
        case "fields":
            from mcpglue_cli.editing.assignments import CANONICAL_FIELDS

            return CANONICAL_FIELDS


def _path_after(typed: list[str], *flags: str) -> Path | None:
    """The last one, joined to its flag or not. The shell has not expanded it yet."""
    joined = tuple(f"{flag}=" if flag.startswith("--") else flag for flag in flags)
    found = ""
    for word, following in pairwise([*typed, ""]):
        if word in flags:
            found = following
        elif start := next(filter(word.startswith, joined), None):
            found = word.removeprefix(start)
    return Path(os.path.expanduser(os.path.expandvars(found))) if found else None  # noqa: PTH111

"""Commands to suggest, aimed at one copy's server in its own scope, or at a workspace."""

import re
import shlex
from collections.abc import Collection
from pathlib import Path

from mcpglue_cli.declarations.declaration import Declaration


def edit_command(copy: Declaration, *words: str, only_this: bool = False) -> str:
    """`mcpglue edit` on every copy of the server, or on this one alone."""
    source = copy.file.source
    preset = ["--preset", copy.preset.shown_id] if only_this or source.personal else []
    scope = ["--scope", source.scope] if source.personal else []
    return shlex.join(["mcpglue", "edit", "--server", copy.name, *preset, *scope, *words])


def free_name(name: str, taken: Collection[str]) -> str:
    """A name like this one that every client takes, and that is not in `taken`."""
    stem = re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-")[:60] or "server"
    offers = (stem if number == 1 else f"{stem}-{number}" for number in range(1, len(taken) + 3))
    return next(each for each in offers if each not in taken and each != name)


def env_command(root: Path, *words: str) -> str:
    """A `mcpglue env` command for this workspace, to be run from the current directory."""
    try:
        is_here = root == Path.cwd()
    except OSError:
        is_here = False
    return shlex.join(["mcpglue", "env", *words, *([] if is_here else ["-C", str(root)])])

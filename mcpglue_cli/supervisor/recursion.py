"""Recognise a declaration that leads back to the gateway of this workspace."""

import os
import shlex
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

from mcpglue_cli.declarations.launchers import program_name, runs_elsewhere, shell_of
from mcpglue_cli.declarations.packages import package_name
from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.diagnostics.codes.gateway import GATEWAY_SKIPPED
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.storage.locks import path_key


def mark_serving(root: Path) -> bool:
    """Set a variable that the servers inherit. True if a session above this one has set it."""
    marker = f"MCPGLUE_SERVING_{path_key(root)[:12].upper()}"
    nested = marker in os.environ
    os.environ[marker] = "1"
    return nested


def skip_note(spec: ServerSpec, root: Path, port: int | None, nested: bool) -> Diagnostic | None:
    """Why starting this entry would start the workspace's servers a second time, if it would."""
    if not nested and not _leads_back(spec, root, port):
        return None
    why = "a session above this one runs it" if nested else "it is this workspace's own gateway"
    message = f"'{spec.name}' is not started: {why}"
    return GATEWAY_SKIPPED(message, "Nothing needs to be done.", server=spec.name)


def _leads_back(spec: ServerSpec, root: Path, port: int | None) -> bool:
    with suppress(ValueError, OSError):
        if spec.transport != "stdio":
            url = urlsplit(spec.url)
            return url.hostname in ("127.0.0.1", "localhost") and (url.port or 80) == port
        words = [spec.command, *spec.args]
        shell = shell_of(words)
        if shell and not runs_elsewhere(words) and shell[1] == len(words) - 1:
            words = shlex.split(words[-1])
        served = _workspace_served(words)
        return served is not None and os.path.samefile(spec.cwd / served, root)  # noqa: PTH121
    return False


def _workspace_served(words: list[str]) -> str | None:
    """Also through a launcher: `uvx mcpglue@1 serve`, `python -m mcpglue_cli serve`."""
    programs = (package_name(program_name(word), "pypi") for word in words)
    start = next((i for i, name in enumerate(programs) if name in ("mcpglue", "mcpglue_cli")), None)
    if start is None or "serve" not in words[start:]:
        return None
    for word, following in pairwise([*words[start:], ""]):
        if word in ("-C", "--workspace"):
            return following
        if word.startswith(("-C", "--workspace=")):
            return word.removeprefix("-C").removeprefix("--workspace=")
    return "."

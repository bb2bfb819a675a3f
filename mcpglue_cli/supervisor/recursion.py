"""Recognise a declaration that leads back to the gateway of this workspace."""

import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from mcpglue_cli.declarations.gateways import workspace_served
from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.diagnostics.codes.gateway import GATEWAY_SKIPPED
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.storage.digests import path_key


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
        served = workspace_served([spec.command, *spec.args])
        return served is not None and os.path.samefile(spec.cwd / served, root)  # noqa: PTH121
    return False

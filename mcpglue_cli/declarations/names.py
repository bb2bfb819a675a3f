"""Stable ids for names that clients would refuse or confuse."""

import re

from mcpglue_cli.storage.digests import sha256

_UNSAFE = re.compile(r"[^A-Za-z0-9_-]")


def _digest(text: str) -> str:
    return sha256(text.encode("utf-8", "surrogatepass"))[:12]


def server_id(name: str) -> str:
    """Never holds `__` or ends in `_`, so `<id>__<tool>` splits in one way only."""
    if 0 < len(name) <= 32 and not _UNSAFE.search(name) and "__" not in name and name[-1] != "_":
        return name
    stem = re.sub(r"_+", "_", _UNSAFE.sub("_", name))[:19].rstrip("_")
    return f"{stem}_{_digest(name)}"


def served_name(owner: str, tool: str) -> str:
    """As the gateway lists it. Clients put their own `mcp__mcpglue__` in front."""
    return tool_name(owner, tool, prefix="", longest=50)


def tool_name(server: str, tool: str, *, prefix: str = "mcp__", longest: int = 64) -> str:
    """`<prefix><server>__<tool>`, cut and given a hash when it is unsafe or too long."""
    name = f"{prefix}{server}__{tool}"
    if len(name) <= longest and not _UNSAFE.search(name):
        return name
    return _UNSAFE.sub("_", name)[: longest - 13] + "_" + _digest(f"{server}\0{tool}")

"""Restate an entry, so that its paths mean in another source what they meant in its own."""

import re
from functools import partial
from pathlib import Path

from mcpglue_cli.declarations.entry import Entry
from mcpglue_cli.declarations.sources import Source
from mcpglue_cli.declarations.templates import Ref, Template, joined
from mcpglue_cli.storage.fence import path_from

WORKSPACE, _SEPARATOR, _CONFIG_DIR = Ref("workspace"), Ref("separator"), Ref("config_dir")
_PLACE_BOUND = frozenset((_SEPARATOR, _CONFIG_DIR))


def portable(template: Template, source: Source) -> Template:
    """The template without the references whose value the file's own place decides."""
    if _PLACE_BOUND.isdisjoint(template):
        return template
    config_dir = (WORKSPACE, _way(source.base, source.location.parent))
    known: dict[str | Ref, Template] = {_SEPARATOR: ("/",), _CONFIG_DIR: config_dir}
    return joined(piece for part in template for piece in known.get(part, (part,)))


def rebased(entry: Entry, origin: Source, target: Source) -> Entry:
    """An entry of `origin` in the terms of `target`. It gets a cwd if the default one differs."""
    if not _PLACE_BOUND.isdisjoint(entry.references()):
        entry = entry.mapped(partial(portable, source=origin))
    if origin.base is target.base or origin.base == target.base:
        return entry
    cwd = anchored(entry.cwd or (WORKSPACE,)) if entry.transport == "stdio" else None
    entry = entry._replace(cwd=cwd, env_file=entry.env_file and anchored(entry.env_file))
    entry = entry.mapped(lambda template: _moved(template, origin.base, target.base))
    return entry._replace(cwd=None) if entry.cwd == (WORKSPACE,) else entry


def anchored(path: Template) -> Template:
    """A relative path as one that starts at `${workspaceFolder}`. Any other stays as it is."""
    first = path[0] if path else None
    if not isinstance(first, str) or first.startswith(("/", "\\", "~")) or ":" in first:
        return path
    return joined((WORKSPACE, "/" + first.removeprefix("./"), *path[1:]))


def _moved(template: Template, origin: Path, target: Path) -> Template:
    parts = [origin.name if part == Ref("workspace_name") else part for part in template]
    for index in reversed([index for index, part in enumerate(parts) if part == WORKSPACE]):
        text = after if isinstance(after := [*parts, ""][index + 1], str) else ""
        # The path ends where a mount's other half or a shell's next word begins.
        path, rest = re.findall(r"(/[^:\s]*|)(.*)", text, re.DOTALL)[0]
        way = _way(target, origin / path.lstrip("/")) + ("/" if path.endswith("/") else "")
        parts[index + 1 : index + 1 + bool(text)] = [way + rest]
    return joined(parts)


def _way(start: Path, end: Path) -> str:
    """What to append to `start` to reach `end`."""
    way = path_from(start, end)
    return "" if way == "." else f"/{way}"

"""One spelling for each way of connecting, so that copies can be compared and grants pinned.

Grants store what `fingerprint` returns. For a declaration that has not changed, it must return
the same in every later release.
"""

import hashlib
import json
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import Entry, Part
from mcpglue_cli.declarations.templates import Ref, Template, joined, literal

# Each part that decides what is started or contacted. Absent and default parts are left out.
ConnectionParts = Mapping[Part, Any]

WORKSPACE, _SEPARATOR, _CONFIG_DIR = Ref("workspace"), Ref("separator"), Ref("config_dir")


def portable(template: Template, file_path: str) -> Template:
    """Without the references whose value the file's own place decides."""
    if _SEPARATOR not in template and _CONFIG_DIR not in template:
        return template
    folder = file_path.rpartition("/")[0]
    known: dict[str, Template] = {
        "separator": ("/",),
        "config_dir": (WORKSPACE, f"/{folder}") if folder else (WORKSPACE,),
    }
    return joined(
        piece
        for part in template
        for piece in ((part,) if isinstance(part, str) else known.get(part.kind, (part,)))
    )


def relative(template: Template) -> Template:
    """`${workspaceFolder}/x` as `./x`, wherever it starts a path. Right only in the workspace."""
    if WORKSPACE not in template:
        return template
    parts = list(template)
    for index, part in enumerate(template):
        before = template[index - 1] if index else "="
        after = template[index + 1] if index + 1 < len(template) else "/"
        if part == WORKSPACE and str(before).endswith("=") and str(after).startswith("/"):
            parts[index] = "."
    return joined(parts)


def _path(template: Template) -> Template:
    text = literal(relative(template))
    return relative(template) if text is None else (str(PurePosixPath(text)),)


def runs_in_workspace(entry: Entry, file_path: str) -> bool:
    local = entry.transport == "stdio"
    return local and (entry.cwd is None or _path(portable(entry.cwd, file_path)) == (".",))


def connection(entry: Entry, file_path: str) -> ConnectionParts:
    in_workspace = runs_in_workspace(entry, file_path)
    found: dict[Part, Any] = {Part("transport"): entry.transport}
    args = []
    for part, written in entry.texts():
        template = portable(written, file_path)
        template = relative(template) if in_workspace else template
        if part.field == "args":
            args.append(template)
        elif part.field in ("cwd", "env_file"):
            found[part] = _path(template)
        elif part.field == "command" and "/" in (literal(template) or ""):
            path = PurePosixPath(str(template[0]))
            found[part] = (str(path) if path.is_absolute() else f"./{path}",)
        elif part == Part("oauth", "scopes") and (scopes := literal(template)):
            found[part] = (" ".join(sorted(set(scopes.split()))),)
        else:
            found[part.folded] = template
    if in_workspace:
        found.pop(Part("cwd"), None)
    if args:
        found[Part("args")] = tuple(args)
    found |= {Part("env", name): None for name, value in entry.env.items() if value is None}
    return found


def connection_of(declaration: Declaration) -> ConnectionParts:
    return connection(declaration.entry, declaration.file.path)


def differing_parts(*connections: ConnectionParts) -> list[Part]:
    absent = object()
    first = connections[0]
    return [
        part
        for part in dict.fromkeys(part for each in connections for part in each)
        if any(each.get(part, absent) != first.get(part, absent) for each in connections)
    ]


def pinned_parts(
    entry: Entry, file_path: str, env_file: Mapping[str, str] | None
) -> ConnectionParts:
    """All that an allowance covers. To take a sandbox away is a change too."""
    return {
        **connection(entry, file_path),
        **{Part("env_file", name): value for name, value in (env_file or {}).items()},
        **{Part("unsupported", key): data for key, data in entry.unsupported.items()},
    }


def digest(value: object) -> str:
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), default=str)
    return hashlib.sha256(text.encode("ascii")).hexdigest()


def fingerprint(pinned: ConnectionParts) -> str:
    return digest([[*part, pinned[part]] for part in sorted(pinned)])

"""One spelling for each way of connecting, so that copies can be compared and grants pinned.

Grants store what `fingerprint` returns. For a declaration that has not changed, it must return
the same in every later release.
"""

import json
from collections import deque
from collections.abc import Mapping
from itertools import chain
from pathlib import PurePosixPath
from typing import Any

from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import ARGS, CWD, TRANSPORT, Entry, Part
from mcpglue_cli.declarations.fields import dotted
from mcpglue_cli.declarations.rebasing import WORKSPACE, rebased
from mcpglue_cli.declarations.sources import Source
from mcpglue_cli.declarations.templates import Template, joined, literal
from mcpglue_cli.storage.digests import sha256

# Each part that decides what is started or contacted. Absent and default parts are left out.
ConnectionParts = Mapping[Part, Any]
_recent: deque[tuple[Entry, Source, ConnectionParts]] = deque(maxlen=8)
_SCOPES = Part("oauth", "scopes")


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


def runs_in_workspace(entry: Entry) -> bool:
    """Whether the server starts in `${workspaceFolder}`. `entry` comes from `rebased`."""
    return entry.transport == "stdio" and (entry.cwd is None or _path(entry.cwd) == (".",))


def connection(entry: Entry, origin: Source, target: Source | None = None) -> ConnectionParts:
    """How an entry of `origin` connects, in the terms of `target` or else in its own."""
    entry = rebased(entry, origin, target or origin)
    in_workspace = runs_in_workspace(entry)
    found: dict[Part, Any] = {TRANSPORT: entry.transport}
    args = []
    for part, written in entry.texts():
        field, template = part.field, relative(written) if in_workspace else written
        if field == "args":
            args.append(template)
        elif field in ("cwd", "env_file"):
            found[part] = _path(template)
        elif field == "command" and "/" in (literal(template) or ""):
            path = PurePosixPath(str(template[0]))
            found[part] = (str(path) if path.is_absolute() else f"./{path}",)
        elif part == _SCOPES and (scopes := literal(template)):
            found[part] = (" ".join(sorted(set(scopes.split()))),)
        else:
            found[part.folded] = template
    if in_workspace:
        found.pop(CWD, None)
    if args:
        found[ARGS] = tuple(args)
    for name, value in entry.env.items():
        if value is None:
            found[Part("env", name)] = None
    return found


def connections_of(*copies: Declaration) -> list[ConnectionParts]:
    """How each copy connects, all in the terms of the first, so that they can be compared."""
    target = copies[0].file.source
    return [_connection_of(copy, target) for copy in copies]


def _connection_of(copy: Declaration, target: Source) -> ConnectionParts:
    """A conflict has the same few copies compared many times."""
    entry, origin = copy.entry, copy.file.source
    if origin.base is not target.base and origin.base != target.base:
        return connection(entry, origin, target)
    for known, source, parts in tuple(_recent):
        if known is entry and source is origin:
            return parts
    _recent.appendleft((entry, origin, parts := connection(entry, origin)))
    return parts


def differing_parts(*connections: ConnectionParts) -> list[Part]:
    """The parts that are not the same in all of them."""
    absent, (first, *others) = object(), connections
    parts = dict.fromkeys(chain(*connections))
    unlike = {p for each in others for p in parts if each.get(p, absent) != first.get(p, absent)}
    return [part for part in parts if part in unlike]


def as_first_pinned(entry: Entry, copy: Declaration) -> Entry:
    """The entry with each sign-in key where it stood in fingerprints before it was understood."""
    for name in entry.oauth:
        written = copy.parts.get(Part("oauth", name))
        key = dotted(written.path) if written else ""
        if key in (*copy.preset.unpinned_keys, *copy.preset.pinned_verbatim):
            entry = entry._replace(oauth={k: v for k, v in entry.oauth.items() if k != name})
        if written and key in copy.preset.pinned_verbatim:
            entry = entry._replace(unsupported={**entry.unsupported, key: written.node.data()})
    return entry


def pinned_parts(
    entry: Entry, source: Source, env_file: Mapping[str, str] | None
) -> ConnectionParts:
    """All that an allowance covers. To take a sandbox away is a change too."""
    return {
        # The base is left out: stored fingerprints take every file's to be the workspace.
        **connection(entry, source._replace(base=source.root)),
        **{Part("env_file", name): value for name, value in (env_file or {}).items()},
        **{Part("unsupported", key): data for key, data in entry.unsupported.items()},
    }


def digest(value: object) -> str:
    """The SHA-256 of plain data, whatever the order of its keys."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), default=str)
    return sha256(text.encode("ascii"))


def fingerprint(pinned: ConnectionParts) -> str:
    """The digest of a server's `pinned_parts`, which an allowance stores."""
    return digest([[*part, pinned[part]] for part in sorted(pinned)])

"""A sandbox's rights, and how a client's file asks for them."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from mcpglue_cli.declarations import templates
from mcpglue_cli.declarations.sources import Source
from mcpglue_cli.documents.tree import Node
from mcpglue_cli.storage.fence import real_path

PATH_RIGHTS = ("read", "write", "deny_read", "deny_write")
HOST_RIGHTS = ("hosts", "deny_hosts")
MOST_RIGHTS = 128


class SandboxRights(NamedTuple):
    """What a confined server may reach besides the workspace, which it may read.

    As they are asked for, paths start at the workspace or at `~`. A grant holds them `resolved`.
    """

    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    deny_read: tuple[str, ...] = ()
    deny_write: tuple[str, ...] = ()
    deny_hosts: tuple[str, ...] = ()

    def joined(self, other: "SandboxRights") -> "SandboxRights":
        """What either of them holds, each once."""
        pairs = zip(self, other, strict=True)
        return SandboxRights(*(tuple(dict.fromkeys((*own, *more))) for own, more in pairs))

    def without(self, other: "SandboxRights") -> "SandboxRights":
        """What only this one holds."""
        pairs = zip(self, other, strict=True)
        return SandboxRights(*(tuple(x for x in own if x not in less) for own, less in pairs))

    def resolved(self, root: Path) -> "SandboxRights":
        """With real paths, and hosts in one spelling. It must have no `problem`."""
        from mcpglue_cli.processes.sandbox.hosts import parse_host

        spelt: dict[str, Iterable[str]] = {
            **{name: (_real(root, each) for each in getattr(self, name)) for name in PATH_RIGHTS},
            **{name: map(str, map(parse_host, getattr(self, name))) for name in HOST_RIGHTS},
        }
        return SandboxRights(**{name: tuple(dict.fromkeys(each)) for name, each in spelt.items()})

    def inside(self, root: Path) -> "SandboxRights":
        """The resolved rights without any that leads out of the workspace."""
        return self._replace(
            read=tuple(each for each in self.read if Path(each).is_relative_to(root)),
            write=tuple(each for each in self.write if Path(each).is_relative_to(root)),
            hosts=(),
        )

    @property
    def problem(self) -> str | None:
        """Why these rights cannot be given, if they cannot."""
        from mcpglue_cli.processes.sandbox.hosts import parse_host

        if sum(map(len, self)) > MOST_RIGHTS:
            return f"a sandbox takes at most {MOST_RIGHTS} paths and hosts"
        for host in (*self.hosts, *self.deny_hosts):
            if not parse_host(host):
                return f"'{host[:100]}' is not a host, such as api.example.com or localhost:8080"
        for path in (each for name in PATH_RIGHTS for each in getattr(self, name)):
            if not (path.isprintable() and 0 < len(path) < 4096) or "*" in path or "${" in path:
                return f"'{path[:100]}' is not a plain path, without wildcards or variables"
        return None


def read_request(entry: Node, top: Node | None, source: Source) -> SandboxRights | None:
    """What an entry asks for in its preset's `sandbox` keys, with the denials atop its file.

    None unless its switch is on and all of it is understood.
    """
    keys = source.preset.sandbox_keys
    switch = entry.members.get(keys.get("switch", ""))
    if not switch or switch.value is not True:
        return None
    own = _rights(entry.members.get(keys.get("table", "")), source)
    shared = _rights(top and top.members.get(keys.get("table", "")), source)
    if own is None or shared is None:
        return None
    # The client takes nothing but denials from the top of the file.
    whole = own.joined(shared._replace(read=(), write=(), hosts=()))
    return None if whole.problem else whole


def _rights(table: Node | None, source: Source) -> SandboxRights | None:
    names = {path: name for name, path in source.preset.sandbox_keys.items()}
    found = {}
    for path, items in _leaves(table.data() if table else {}, "").items():
        is_texts = isinstance(items, list) and all(isinstance(each, str) for each in items)
        if not is_texts or (name := names.get(path)) not in SandboxRights._fields:
            return None
        found[name] = tuple(_path(each, source) if name in PATH_RIGHTS else each for each in items)
    return SandboxRights(**found)


def _leaves(data: Any, at: str) -> Mapping[str, Any]:
    if not isinstance(data, dict):
        return {at.removeprefix("."): data}
    return {k: v for key, each in data.items() for k, v in _leaves(each, f"{at}.{key}").items()}


def _path(text: str, source: Source) -> str:
    """From the workspace or from `~`. A reference to anything else stays, and is a `problem`."""
    values = {"workspace": ".", "home": "~", "separator": "/"}
    path = "".join(
        part if isinstance(part, str) else values.get(part.kind) or templates.show((part,))
        for part in templates.parse(text, source.preset.syntaxes)
    )
    if not path or path.startswith(("~", "/")):
        return path
    return (os.path.relpath(source.base, source.root) / Path(path)).as_posix()


def _real(root: Path, path: str) -> str:
    return str(real_path(root / os.path.expanduser(path)))  # noqa: PTH111 - pathlib raises

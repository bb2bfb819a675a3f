"""Compare the servers of two sides, each once for all its clients' files."""

import os
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from mcpglue_cli.declarations import meaning
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import Entry
from mcpglue_cli.declarations.env_files import parse_env_file
from mcpglue_cli.declarations.fields import dotted
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.summary import target
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.masking import MASK
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.editing.denials import ToolRule, tool_rules
from mcpglue_cli.review.change import Judgement, ReviewedChange, change, high, listed, low
from mcpglue_cli.review.copies import approval_differences, copy_changes, filter_differences
from mcpglue_cli.review.risks import host_of, setting, variables_of
from mcpglue_cli.review.sides import Side
from mcpglue_cli.storage.fence import path_from

_STRICTNESS = ("allow", "ask", "deny")
# Each rule is held against each that has a wildcard.
_MOST_WIDE = 100


def server_changes(
    before: Side, after: Side, is_committed: Callable[[Path], bool]
) -> Iterator[ReviewedChange]:
    """Servers added, changed and removed. An envFile is compared only if it `is_committed`."""
    old, new = before.workspace.servers, after.workspace.servers
    unread = set(after.workspace.unread_paths)
    gone = [server for name, server in old.items() if name not in new]
    for name, server in new.items():
        if name in old:
            yield from _changed(old[name], server, unread)
            yield from _tool_rules(before, after, name)
            yield from _env_files(before, after, server, is_committed)
        else:
            yield from _added(server, gone)
    for server in gone:
        # A file that cannot be read may still have it.
        if unread.isdisjoint(_paths(server)):
            values = target(server.entry), None
            yield change(server.name, None, values, low("it no longer runs"), *_paths(server))


def _paths(server: Server) -> list[str]:
    return list(dict.fromkeys(copy.file.path for copy in server.copies))


def _added(server: Server, gone: list[Server]) -> Iterator[ReviewedChange]:
    """One that is switched off counts too, since some clients ignore the switch."""
    alike = (
        each.name for each in gone if each.fingerprint and each.fingerprint == server.fingerprint
    )
    earlier = next(alike, None)
    for copy in [each for each in server.copies if each.entry.transport] or server.copies:
        judgement = _new(copy.entry)
        if earlier and not server.differences:
            judgement = high("a new name for {}, and rules by name may not follow it", earlier)
        # Copies that agree are shown in the words of one.
        is_same = not meaning.differing_parts(*meaning.connections_of(server.source, copy))
        shown = target(server.entry if is_same else copy.entry)
        yield change(server.name, None, (None, shown), judgement, copy.file.path)
    for copy in server.copies:
        for each in approval_differences(None, copy):
            yield change(server.name, *each, copy.file.path)


def _new(entry: Entry) -> Judgement:
    names = ", ".join(sorted(variables_of(text for _, text in entry.texts())))
    if names and entry.url:
        return high("a new server, which sends {} to {}", names, host_of(entry))
    return high("a new server, which gets {}", names) if names else high("a new server")


def _changed(old: Server, new: Server, unread: set[str]) -> Iterator[ReviewedChange]:
    found = [each for copy in new.copies for each in _since(old, copy)]
    yield from found
    if not unread.isdisjoint(_paths(old)):
        return
    fields = {each.field for each in found if each.judgement.risk == "high"}
    left = [path for path in _paths(old) if path not in _paths(new)]
    # A copy that goes takes its filter or its switch from the others too.
    for each in filter_differences(old.entry.tools, new.entry.tools):
        if each[2].risk == "high" and fields.isdisjoint(("include_tools", "exclude_tools")):
            yield change(new.name, *each, *left or _paths(new))
    if old.state == "disabled" != new.state and "enabled" not in fields:
        yield change(
            new.name, "enabled", ("false", "true"), high("it is switched on"), *_paths(new)
        )
    if moved := [*left, *(path for path in _paths(new) if path not in _paths(old))]:
        values = listed(_paths(old)), listed(_paths(new))
        yield change(new.name, "files", values, low("other clients have the server"), *moved)


def _since(old: Server, copy: Declaration) -> list[ReviewedChange]:
    """Against the same file's copy or, in a file that had none, the one that it is most like."""
    same = [each for each in old.copies if each.file.source.path == copy.file.path]
    same = [each for each in same if each.preset.id == copy.preset.id]
    if same:
        return min((copy_changes(each, copy) for each in same), key=len)
    if copy.entry.transport is None and copy.valid:  # It only adjusts another copy.
        return [change(copy.name, *e, copy.file.path) for e in approval_differences(None, copy)]
    whole = [each for each in old.copies if each.entry.transport] or old.copies
    return min((copy_changes(each, copy) for each in whole), key=len)


def _tool_rules(before: Side, after: Side, name: str) -> Iterator[ReviewedChange]:
    """The rules at the top of a file that deny the server's tools, or have the client ask."""
    old, new = (_rules_by_key(side.workspace, name) for side in (before, after))
    clients = {copy.preset.id for copy in after.workspace.servers[name].copies}
    for (client, key), (rule, usual) in {**old, **new}.items():
        was, now = (s[client, key][0].verdict if (client, key) in s else None for s in (old, new))
        first, second = (_STRICTNESS.index(each or usual) for each in (was, now))
        if second > first:
            yield change(name, key, (was, now), low("more tools are restricted"), rule.file.path)
        elif second < first and client in clients:
            lifted = "denied" if (was or usual) == "deny" else "asked about"
            judgement = high(f"its tools are no longer {lifted}")
            yield change(name, key, (was, now), judgement, rule.file.path)


def _rules_by_key(workspace: Workspace, name: str) -> dict[tuple[str, str], tuple[ToolRule, str]]:
    """By client and key, each rule with the verdict that its tools would get without it."""
    found = {}
    for copy in workspace.servers[name].copies:
        rules = tool_rules(workspace, copy)
        wide = [(at, each) for at, each in enumerate(rules) if "*" in each.pattern][:_MOST_WIDE]
        for index, rule in enumerate(rules):
            earlier = (w for at, w in wide if at < index and fnmatchcase(rule.pattern, w.pattern))
            usual = ["allow", *(each.verdict for each in earlier)][-1]
            found[copy.preset.id, dotted(rule.written.path)] = rule, usual
    return found


def _env_files(
    before: Side, after: Side, server: Server, is_committed: Callable[[Path], bool]
) -> Iterator[ReviewedChange]:
    """Names are shown, and never values."""
    root, options = after.workspace.root, after.workspace.options
    resolver = options.resolver()
    having = (copy for copy in server.copies if copy.entry.env_file)
    files = filter(None, (resolver.resolve(copy).env_file_path for copy in having))
    for file in dict.fromkeys(Path(os.path.normpath(each)) for each in files):
        if not is_committed(file):
            continue
        path = path_from(root, file)
        try:
            data = [side.read(path, options.file_bytes) or b"" for side in (before, after)]
            texts = {each.decode(errors="surrogateescape"): None for each in data}
            read = [parse_env_file(text, path).values for text in texts] if len(texts) > 1 else []
        except Refusal:
            judgement = high("it cannot be read, so there is no telling what it sets")
            yield change(server.name, "env_file", (path, path), judgement, path)
            continue
        old, new = read or ({}, {})
        for name in (name for name in {**old, **new} if old.get(name) != new.get(name)):
            was, now = ((each[name],) if name in each else None for each in (old, new))
            values = MASK if was else None, MASK if now else None
            yield change(server.name, f"env_file.{name}", values, setting(name, was, now), path)

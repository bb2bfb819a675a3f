"""Compare the lists in a client's committed settings that approve or stop servers and tools."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from mcpglue_cli.declarations.fields import split_path
from mcpglue_cli.declarations.loading import loading_of
from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.masking import mask
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.documents.parse import parse
from mcpglue_cli.documents.tree import DocumentError, Node
from mcpglue_cli.review.change import Judgement, ReviewedChange, change, high, listed, low
from mcpglue_cli.review.sides import Side
from mcpglue_cli.storage.fence import read_inside


class _Switch(NamedTuple):
    key: str
    # As for a gate: "approve", "deny" or "allow".
    kind: str
    prefix: str = ""


def settings_changes(before: Side, after: Side) -> Iterator[ReviewedChange]:
    """Approvals gained and denials lost are of high risk. No other key is looked at."""
    options = after.workspace.options
    for path, switches in (each for preset in options.presets for each in _files(preset)):
        try:
            data = [side.read(path, options.file_bytes) or b"" for side in (before, after)]
            if data[0] == data[1]:
                continue
            new = parse(data[1], "jsonc").root
        except (Refusal, DocumentError):
            judgement = high("it cannot be read, so there is no telling what it approves")
            yield change(None, "settings", (None, "(invalid)"), judgement, path)
            continue
        try:
            old = parse(data[0], "jsonc").root
        except DocumentError:
            old = new.holding({})
        for switch in switches:
            was, now = _items(old, switch), _items(new, switch)
            if was != now:
                values = _shown(was), _shown(now)
                judgement = _judged(switch.kind, was, now)
                yield change(None, switch.key, values, judgement, path)


def restrictions_of(workspace: Workspace, name: str) -> Iterator[tuple[str, str]]:
    """The file and the key of each list that restricts a server, or its tools, by this name."""
    root, options = workspace.root, workspace.options
    for path, switches in (each for preset in options.presets for each in _files(preset)):
        with suppress(Refusal, DocumentError):
            data = read_inside(root, path, options.file_bytes)
            settings = parse(data or b"", "jsonc").root
            for switch in (each for each in switches if each.kind == "deny"):
                items = _items(settings, switch) or ()
                if any(f"{each}__".startswith(f"{switch.prefix}{name}__") for each in items):
                    yield path, switch.key


def _judged(kind: str, was: set[str] | None, now: set[str] | None) -> Judgement:
    gained, lost = (now or set()) - (was or set()), (was or set()) - (now or set())
    if kind == "approve" and gained:
        return high("a new auto-approval")
    admits_more = was is not None and (now is None or gained)
    if (kind == "deny" and lost) or (kind == "allow" and admits_more):
        return high("a restriction is lifted")
    return low("the client approves no more than before")


def _shown(items: set[str] | None) -> str | None:
    return None if items is None else listed(sorted(map(mask, items)))


def _files(preset: Preset) -> Iterator[tuple[str, list[_Switch]]]:
    rules = loading_of(preset)
    for name, file in rules.settings.items():
        if file.scope == "project" and isinstance(file.path, str):
            gates = (g for g in rules.gates if name in g.files and g.kind != "unknown")
            switches = [
                _Switch(key, gate.kind)
                for gate in gates
                for key in (gate.keys.get(name, gate.key), gate.all_key)
                if key
            ]
            switches += [_Switch(key, "approve", file.tool_prefix) for key in file.approving_lists]
            switches += [_Switch(key, "deny", file.tool_prefix) for key in file.restricting_lists]
            if switches:
                yield file.path, switches


def _items(root: Node, switch: _Switch) -> set[str] | None:
    """None when the list says nothing. An empty list of the only servers allowed does."""
    if (node := root.find(split_path(switch.key))) is None:
        return None
    if node.value is True:
        return {"true"}
    values = (next(iter(item.members.values()), item).data() for item in node.items)
    items = {text for text in map(str, values) if text.startswith(switch.prefix)}
    return items if items or switch.kind == "allow" else None

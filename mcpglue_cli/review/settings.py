"""Compare the lists in a client's committed settings that approve or stop servers and tools."""

from collections.abc import Iterator
from typing import NamedTuple

from mcpglue_cli.declarations.fields import split_path
from mcpglue_cli.declarations.loading import loading_of
from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.diagnostics.masking import mask
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.documents.parse import parse
from mcpglue_cli.documents.tree import DocumentError, Node
from mcpglue_cli.review.change import ReviewedChange, change, high, listed, low
from mcpglue_cli.review.sides import Side


class _Switch(NamedTuple):
    key: str
    approves: bool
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
            old = new._replace(value={})
        for switch in switches:
            was, now = _items(old, switch), _items(new, switch)
            if was != now:
                judgement = low("the client approves no more than before")
                if now - was if switch.approves else was - now:
                    reason = "a new auto-approval" if switch.approves else "a restriction is lifted"
                    judgement = high(reason)
                values = (
                    listed(sorted(map(mask, was)) or None),
                    listed(sorted(map(mask, now)) or None),
                )
                yield change(None, switch.key, values, judgement, path)


def _files(preset: Preset) -> Iterator[tuple[str, list[_Switch]]]:
    rules = loading_of(preset)
    for name, file in rules.settings.items():
        if file.scope == "project" and isinstance(file.path, str):
            gates = (g for g in rules.gates if name in g.files and g.kind in ("approve", "deny"))
            switches = [
                _Switch(key, gate.kind == "approve")
                for gate in gates
                for key in (gate.keys.get(name, gate.key), gate.all_key)
                if key
            ]
            switches += [_Switch(key, True, file.tool_prefix) for key in file.approving_lists]
            switches += [_Switch(key, False, file.tool_prefix) for key in file.restricting_lists]
            if switches:
                yield file.path, switches


def _items(root: Node, switch: _Switch) -> set[str]:
    if (node := root.find(split_path(switch.key))) is None:
        return set()
    if node.value is True:
        return {"true"}
    values = (next(iter(item.members.values()), item).data() for item in node.items)
    return {text for text in map(str, values) if text.startswith(switch.prefix)}

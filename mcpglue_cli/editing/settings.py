"""Change the user's settings file as a project's files are changed: by the fewest bytes."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from mcpglue_cli.declarations.declaration import place_in
from mcpglue_cli.declarations.preset_loading import builtin_presets, table_id
from mcpglue_cli.declarations.presets import canonical_id
from mcpglue_cli.diagnostics.codes import settings as codes
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.diagnostics.suggestions import choices
from mcpglue_cli.documents.edit import Delete, EditError, Operation, Set, edit, new_document
from mcpglue_cli.documents.tree import Document, KeyPath
from mcpglue_cli.editing.changes import ChangeSet, FileChange
from mcpglue_cli.editing.commit import commit
from mcpglue_cli.policy.setting_keys import KEYS, is_input, key_path, unknown_key
from mcpglue_cli.policy.settings import (
    LARGEST_FILE,
    BadSetting,
    load_settings,
    read_toml,
    settings_from,
    settings_path,
)
from mcpglue_cli.storage.fence import real_path
from mcpglue_cli.storage.homes import make_private
from mcpglue_cli.storage.locks import locked

# Each of the public functions says whether the file changed.


def set_value(key: str, value: Any) -> bool:
    """Set a dotted key."""
    return _update(lambda document: edit(document, [Set(key_path(key), value)]))


def unset_value(key: str) -> bool:
    """Whatever the file holds can be unset, so that a misspelt key can be taken out."""
    path = key_path(key)

    def change(document: Document) -> Document:
        if key != "presets" and document.root.find(path):
            return _without(document, [path])
        if key not in (*KEYS, "limits", "inputs") and not is_input(key):
            raise unknown_key(key, KEYS)
        return document

    return _update(change)


def set_variable_command(root: Path, name: str, line: str | None) -> bool:
    """Keep the command that prints a variable's value in one workspace. None removes it."""
    path = ("variable_commands", str(root), name)

    def change(document: Document) -> Document:
        if line is not None:
            return edit(document, [Set(path, line)])
        result = _without(document, [path]) if document.root.find(path) else document
        is_emptied = (table := result.root.find(path[:1])) and not table.value
        return _tidier(result, edit(result, [Delete(path[:1])])) if is_emptied else result

    return _update(change)


def switch_preset(preset_id: str, *, enabled: bool) -> bool:
    """Enable or disable a preset, keeping its place in the order."""

    def change(document: Document) -> Document:
        presets = {each.id: each for each in settings_from(document, settings_path()).presets}
        if preset_id not in presets:
            raise preset_not_found(preset_id, [each.shown_id for each in presets.values()])
        if presets[preset_id].enabled == enabled:
            return document
        own = _tables_of(document, preset_id)
        if enabled:
            return _enabled(document, preset_id, own)
        # Not by `builtin_presets`, which would lose its place and shut out presets added later.
        if own:
            return edit(document, [Set((*own[-1], "enabled"), False)])
        return edit(document, [_appended(document, {"id": preset_id, "enabled": False})])

    return _update(change)


def add_preset(table: Mapping[str, Any], *, overwrite: bool) -> bool:
    """Add a preset's table. A known id is refused without `overwrite`."""
    preset_id = table["id"]

    def change(document: Document) -> Document:
        own = _tables_of(document, preset_id)
        if (own or _is_builtin(preset_id)) and not overwrite:
            remedy = "Choose another id, or pass --overwrite."
            raise Refusal(codes.PRESET_EXISTS(f"there is already a preset '{preset_id}'", remedy))
        if not own:
            return edit(document, [_appended(document, table)])
        return edit(document, [Set(own[0], dict(table)), *map(Delete, reversed(own[1:]))])

    return _update(change)


def remove_preset(preset_id: str) -> bool:
    """A built-in preset that the user has adjusted goes back to what it was."""

    def change(document: Document) -> Document:
        own, builtin = _tables_of(document, preset_id), _is_builtin(preset_id)
        heirs = [path for path in _tables_of(document, preset_id, "extends") if path not in own]
        if own and (builtin or not heirs):
            return _without(document, own)
        shown = {p.id: p.shown_id for p in settings_from(document, settings_path()).presets}
        if not own and not builtin:
            raise preset_not_found(preset_id, [*shown.values()])
        why = "it is built in" if builtin else "another preset extends it"
        raise Refusal(
            codes.PRESET_NOT_EDITABLE(
                f"'{shown[preset_id]}' cannot be removed, because {why}",
                f"Switch it off instead: mcpglue presets disable {shown[preset_id]}",
            )
        )

    return _update(change)


def preset_not_found(preset_id: str, known: Sequence[str]) -> Refusal:
    """The refusal of an unknown id, which suggests the nearest."""
    message = f"there is no preset '{preset_id}'"
    return Refusal(codes.PRESET_NOT_FOUND(message, choices(preset_id, known)))


def _is_builtin(preset_id: str) -> bool:
    return any(preset.id == preset_id for preset in builtin_presets())


def _tables_of(document: Document, preset_id: str, key: str = "id") -> list[KeyPath]:
    """The tables in which `key` names this preset, by its id or by its client's."""
    tables = document.root.find(("presets",))
    found: list[KeyPath] = []
    taken: set[str] = set()
    for index, table in enumerate(node.data() for node in (tables.items if tables else ())):
        # A client's id stands for its preset only until one of the user's takes it.
        known = [each for each in builtin_presets() if each.client_id not in taken]
        own = table_id(known, table)
        if (own if key == "id" else canonical_id(known, table.get(key, ""))) == preset_id:
            found.append(("presets", index))
        taken.add(own)
    return found


def _appended(document: Document, table: Mapping[str, Any]) -> Operation:
    if tables := document.root.find(("presets",)):
        return Set(("presets", len(tables.items)), dict(table))
    return Set(("presets",), [dict(table)])


def _enabled(document: Document, preset_id: str, own: list[KeyPath]) -> Document:
    listed = document.root.find(("builtin_presets",))
    if listed and _is_builtin(preset_id) and preset_id not in listed.data():
        document = edit(document, [Set(("builtin_presets", len(listed.items)), preset_id)])
    for path in reversed(own):
        table = (document.root.find(path) or document.root).data()
        if table.get("enabled") is False:
            needless = path if len(table) == 2 else (*path, "enabled")
            switched_on = edit(document, [Set((*path, "enabled"), True)])
            document = _tidier(switched_on, _without(document, [needless]))
    return document


def _without(document: Document, siblings: list[KeyPath]) -> Document:
    """Their table or list goes too when it is left empty."""
    result, parent = edit(document, map(Delete, reversed(siblings))), siblings[0][:-1]
    if parent and (node := result.root.find(parent)) and not node.value:
        return _tidier(result, edit(result, [Delete(parent)]))
    return result


def _tidier(plain: Document, tidy: Document) -> Document:
    """Of two texts with one meaning the tidy one, unless it costs a comment."""
    return tidy if tidy.source.text.count("#") == plain.source.text.count("#") else plain


def _update(change: Callable[[Document], Document]) -> bool:
    path = settings_path()
    make_private(path.parent)
    with locked(path):
        before = read_toml(path)
        document = before or new_document("toml")
        try:
            after = change(document)
        except EditError as error:
            place = place_in(str(path), document.source, error.span) if before else None
            raise Refusal(codes.INVALID_SETTINGS(error.reason, error.remedy, place)) from None
        _check(document, after)
        if after.source.text == document.source.text:
            return False
        file = FileChange(str(path), real_path(path), before, after, mode=0o600)
        commit(ChangeSet((file,)), path, load_settings)
    return True


def _check(before: Document, after: Document) -> None:
    """Only the result has to be valid, so a command can mend a bad value."""
    if len(after.source.encode()) > LARGEST_FILE:
        message = f"the settings would be larger than the limit of {LARGEST_FILE:,} bytes"
        raise Refusal(codes.INVALID_SETTINGS(message, "Give a long input through a variable."))
    try:
        settings_from(after, settings_path())
    except BadSetting as refusal:
        (diagnostic,) = refusal.diagnostics
        try:
            settings_from(before, settings_path())
        except BadSetting as earlier:
            if earlier.culprit == refusal.culprit:
                raise earlier from None
        # Its place is in a text that was never saved.
        raise Refusal(diagnostic._replace(place=None)) from None

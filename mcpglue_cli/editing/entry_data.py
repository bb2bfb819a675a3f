"""A working copy of one entry's plain data, addressed by canonical field."""

from typing import Any

from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.documents.tree import KeyPath

# People expect these at the top of an entry. Any other new key goes last.
_LEADING = ("transport", "command", "command_line", "args", "url")


class EntryData:
    """An entry's data, which is changed in `table`."""

    def __init__(self, preset: Preset, old: Declaration | None) -> None:
        self.table: dict[str, Any] = old.node.data() if old and old.node.members else {}
        # A field that is already there is changed where it stands.
        self._paths: dict[str, KeyPath] = {
            field: paths[0] for field, paths in preset.fields.items()
        }
        # In an entry that nests its command, what belongs beside that is nested too.
        command = old.fields.get("command") if old else None
        nest = command.path[:-1] if command else ()
        for field, paths in preset.fields.items() if nest else ():
            self._paths[field] = next((path for path in paths if path[:-1] == nest), paths[0])
        self._paths |= {field: written.path for field, written in old.fields.items()} if old else {}

    def get(self, field: str) -> Any:
        """A field's value, or None."""
        value: Any = self.table
        for step in self._paths.get(field, [None]):
            value = value.get(step) if isinstance(value, dict) else None
        return value

    def items(self, field: str) -> list[Any]:
        """A copy of a field's list. Empty for any other value."""
        return list(value) if isinstance(value := self.get(field), list) else []

    def keys(self, field: str) -> list[str]:
        """The keys of a field's table. Empty for any other value."""
        return list(value) if isinstance(value := self.get(field), dict) else []

    def put(self, field: str, value: Any, key: str | None = None) -> None:
        """Set a field, or one key in it, making the tables on the way."""
        *parents, last = self._paths[field] if key is None else (*self._paths[field], key)
        table: Any = self.table
        for step in parents:
            if not isinstance(table.get(step), dict):
                table[step] = {}
            table = table[step]
        leads = field in _LEADING and not parents and last not in table
        table[last] = value
        if leads:
            self._move_up(field)

    def _move_up(self, field: str) -> None:
        """From the end of the entry to just after the leading fields that precede it."""
        earlier = {self._paths.get(each, ("",))[0] for each in _LEADING[: _LEADING.index(field)]}
        *members, moved = self.table.items()
        after = [index + 1 for index, (key, _) in enumerate(members) if key in earlier]
        members.insert(max(after, default=0), moved)
        self.table = dict(members)

    def put_or_remove(self, field: str, items: list[Any]) -> None:
        """Set a list, or remove the field if the list is empty."""
        if items:
            self.put(field, items)
        else:
            self.remove(field)

    def remove(self, *fields: str) -> None:
        """Remove fields, and the tables that this empties."""
        for field in fields:
            remove_path(self.table, self._paths.get(field, ()))

    def remove_key(self, field: str, key: str) -> None:
        """Remove one key of a field, and the field if that was its last."""
        if field in self._paths:
            remove_path(self.table, (*self._paths[field], key))


def remove_path(table: Any, path: KeyPath) -> bool:
    """Whether there was something to remove. Tables that this leaves empty go too."""
    if not path or not isinstance(table, dict) or path[0] not in table:
        return False
    if len(path) > 1 and not remove_path(table[path[0]], path[1:]):
        return False
    if len(path) == 1 or not table[path[0]]:
        del table[path[0]]
    return True

"""Keep a file's lists of allowed and excluded servers in step with its entries."""

from mcpglue_cli.declarations.presets import Keys, Preset
from mcpglue_cli.documents.edit import Delete, Operation, Set
from mcpglue_cli.documents.tree import Document


class Switches:
    """A working copy of one file's two lists."""

    def __init__(self, preset: Preset, document: Document) -> None:
        self._root = document.root
        self._allowed_path, self._excluded_path = preset.allowed_path, preset.excluded_path
        self._allowed = self._read(preset.allowed_path)
        self._empty_allows_all = preset.empty_allows_all
        self._excluded = self._read(preset.excluded_path)

    def switch(self, name: str, *, on: bool) -> None:
        """Turn a server on or off, as far as the lists decide that."""
        if on:
            self._excluded = [each for each in self._excluded if each != name]
            listed = self._allowed_path and self._root.find(self._allowed_path)
            # The first name in a list that allows all would switch every other server off.
            is_open = self._empty_allows_all and not self._allowed
            if listed and not is_open and name not in self._allowed:
                self._allowed.append(name)
        elif self._excluded_path and name not in self._excluded:
            self._excluded.append(name)

    def forget(self, name: str) -> None:
        """Take the name of a removed server off the lists."""
        self._excluded = [each for each in self._excluded if each != name]
        # An allow list that is emptied would let every other server in.
        self._allowed = [each for each in self._allowed if each != name] or self._allowed

    def rename(self, old: str, new: str) -> None:
        """Give the new name the old one's place in each list."""
        self._allowed, self._excluded = (
            [new if each == old else each for each in names if each != new]
            for names in (self._allowed, self._excluded)
        )

    def operations(self) -> list[Operation]:
        """The edits that write the changed lists. An empty one is removed."""
        found: list[Operation] = []
        for path, names in (
            (self._allowed_path, self._allowed),
            (self._excluded_path, self._excluded),
        ):
            if path and names != self._read(path):
                found.append(Set(path, names) if names else Delete(self._emptied_by(path)))
        return found

    def _read(self, path: Keys | None) -> list[object]:
        node = self._root.find(path) if path else None
        return [item.data() for item in node.items] if node else []

    def _emptied_by(self, path: Keys) -> Keys:
        while len(path) > 1 and (parent := self._root.find(path[:-1])) and len(parent.members) == 1:
            path = path[:-1]
        return path

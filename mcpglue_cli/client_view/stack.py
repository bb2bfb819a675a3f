"""The files that one client reads when it is started in one directory, as they were parsed."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from mcpglue_cli.declarations.declaration import DeclarationFile
from mcpglue_cli.declarations.fields import split_path
from mcpglue_cli.declarations.loading import Loading
from mcpglue_cli.declarations.personal_files import PROJECT_KEY
from mcpglue_cli.declarations.presets import Keys, Preset
from mcpglue_cli.diagnostics.model import Diagnostic, Place
from mcpglue_cli.documents.tree import Node

Loads = Literal["yes", "no", "asks", "unknown"]


class Verdict(NamedTuple):
    """Whether something loads and, unless it simply does, why."""

    loads: Loads
    reason: Diagnostic | None = None


LOADS = Verdict("yes")


class Layer(NamedTuple):
    """One file that exists, under its name in the preset's `[loading]` table."""

    name: str
    file: DeclarationFile
    # What kept mcpglue from reading it.
    diagnostics: tuple[Diagnostic, ...] = ()
    # For a project's file, the folder in which the client finds it.
    folder: Path | None = None
    # Whether the client looks at the file at all.
    read: Verdict = LOADS


class Setting(NamedTuple):
    """A value in one of the client's files."""

    file: DeclarationFile
    node: Node

    @property
    def place(self) -> Place:
        """Where its key stands."""
        return self.file.place(self.node.key or self.node.span)


class Stack(NamedTuple):
    """All that a `ClientView` is made from."""

    preset: Preset
    rules: Loading
    directory: Path
    # The repository's root and its main checkout. None outside one.
    root: Path | None
    checkout: Path | None
    # The most servers that are read from one file.
    most_servers: int
    # The files of `rules.order`, strongest first, and then the files of settings.
    layers: tuple[Layer, ...] = ()
    # Why the client does not trust the directory, if it does not.
    distrust: Diagnostic | None = None
    # The files of settings that it trusts all the same.
    trusted_settings: frozenset[str] = frozenset()
    # The servers that a guarded file names, and whose programs others could replace.
    unguarded: Mapping[str, Verdict] = {}
    # The names of the variables that are set.
    variables: frozenset[str] = frozenset()

    @property
    def client_name(self) -> str:
        """What the client is called."""
        return self.preset.client.name

    @property
    def is_present(self) -> bool:
        """Whether the client has a file of its own here or on this machine."""
        own = (*self.preset.files, *(str(each.path) for each in self.rules.settings.values()))
        return any(
            each.folder is None or any(each.file.source.location.match(path) for path in own)
            for each in self.layers
        )

    def keys(self, path: str) -> Keys:
        """The keys of a dotted path, with the project's key in place of `${project}`."""
        project = (self.checkout or self.directory).as_posix()
        return tuple(project if key == PROJECT_KEY else key for key in split_path(path))

    def settings(self, names: Iterable[str], path: str) -> Iterator[Setting]:
        """The value at a path in each of the named files that the client reads, in that order."""
        keys = self.keys(path)
        for name in names:
            for layer in self.layers:
                counts = layer.read.loads == "yes"
                document = layer.file.document if layer.name == name and counts else None
                if node := document and document.root.find(keys):
                    yield Setting(layer.file, node)

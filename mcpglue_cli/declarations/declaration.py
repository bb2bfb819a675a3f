"""A declaration file, and one entry of it as written."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.declarations.entry import Entry, Part
from mcpglue_cli.declarations.fields import TIMEOUT_FIELDS
from mcpglue_cli.declarations.presets import Keys, Preset
from mcpglue_cli.declarations.sandbox import SandboxRights
from mcpglue_cli.declarations.sources import Source
from mcpglue_cli.diagnostics.model import Diagnostic, Place
from mcpglue_cli.documents.tree import Document, KeyPath, Node, ParseErrorKind, SourceText, Span
from mcpglue_cli.storage.digests import sha256


def place_in(path: str, source: SourceText, span: Span) -> Place:
    """The line and column of a span in a file's text."""
    start, end = span
    return Place(path, *source.position(start), end - start if end > start else 1)


class DeclarationFile(NamedTuple):
    """What was read from a source's file."""

    source: Source
    # None when the bytes could not be read.
    data: bytes | None = None
    content: SourceText | None = None
    document: Document | None = None
    # Where entries were found. Empty when there is no table.
    tables: tuple[Keys, ...] = ()
    # No entry could be read from it, whatever it holds.
    broken: bool = False
    # Why its bytes did not parse.
    parse_error: ParseErrorKind | None = None

    @property
    def version(self) -> str | None:
        """A digest of the bytes, by which a later command can tell that they are the same."""
        return None if self.data is None else sha256(self.data)

    @property
    def preset(self) -> Preset:
        """The preset that it is read by."""
        return self.source.preset

    @property
    def path(self) -> str:
        """The path as it is shown."""
        return self.source.path

    @property
    def real_path(self) -> Path:
        """Where its links lead."""
        return self.source.real_path

    @property
    def is_dead(self) -> bool:
        """Whether no client reads it, although its preset names it."""
        return self.source.path in self.source.preset.dead_files

    @property
    def dead_file_remedy(self) -> str:
        """What to do about a dead file."""
        preset = self.preset
        move = f"mcpglue migrate --all --from {preset.shown_id} --to {preset.shown_id}"
        return f"Move its servers to {preset.files[0]}, and then delete it: {move}"

    @property
    def takes_new_entries(self) -> bool:
        """Whether a new server may be written to it."""
        if self.source.personal:
            return not self.source.personal.closed
        closed = self.preset.closed_files
        return not self.is_dead and not any(fnmatchcase(self.path, each) for each in closed)

    @property
    def new_table(self) -> Keys:
        """Where a new entry goes."""
        return self.tables[-1] if self.tables else self.source.servers_paths[0]

    @property
    def new_form(self) -> Preset:
        """The preset as it applies to a new entry."""
        return self.preset.form_of(self.new_table, None)

    def place(self, span: Span) -> Place:
        """Where a span stands. Without the text, the file as a whole."""
        return place_in(self.path, self.content, span) if self.content else Place(self.path)


class Written(NamedTuple):
    """A node, and its path from the entry."""

    path: KeyPath
    node: Node


class Declaration(NamedTuple):
    """One entry as it is written in one source, with what it means."""

    name: str
    file: DeclarationFile
    # The entry's path from the top of the file, and its node.
    path: Keys
    node: Node
    entry: Entry
    # Where each canonical field stands, whether or not it could be read.
    fields: Mapping[str, Written]
    # Where each part of the meaning came from. `env_vars = ["T"]` gives ("env", "T").
    parts: Mapping[Part, Written]
    # The keys that add nothing to the meaning: unknown ones, and those of the other transport.
    extras: tuple[Written, ...]
    diagnostics: tuple[Diagnostic, ...]
    # The file's preset, in the form that this entry has.
    preset: Preset
    # Another copy speaks for it: its client merges it into that one, or does not read it.
    superseded: bool = False
    # It is partial, and its client completes it from a file higher up in the repository.
    has_base: bool = False
    # The sandbox that it asks for.
    sandbox: SandboxRights | None = None

    @property
    def origin(self) -> Place:
        """Where its name stands."""
        return self.file.place(self.node.key or self.node.span)

    @property
    def errors(self) -> list[Diagnostic]:
        """Its diagnostics that are errors."""
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.severity == "error"]

    @property
    def valid(self) -> bool:
        """Whether it has no error."""
        return not (self.diagnostics and self.errors)

    @property
    def usable(self) -> bool:
        """Whether it is valid and says how to connect, which a mere switch does not."""
        return self.valid and self.entry.transport is not None

    @property
    def is_typed(self) -> bool:
        """Whether its keys name a transport, and do not leave that to be inferred."""
        return "transport" in self.fields or "http_url" in self.fields

    @property
    def shares_timeout(self) -> bool:
        """Whether one key limits both starting and calling."""
        call, startup = (self.parts.get(Part(field)) for field in TIMEOUT_FIELDS)
        return call is not None and (call == startup or self.preset.client.twin_timeouts)

    def place_of(self, part: Part) -> Place:
        """Where a part stands, or the entry's name when it is absent."""
        written = self.parts.get(part) or self.fields.get(part.field)
        return self.file.place(written.node.span) if written else self.origin

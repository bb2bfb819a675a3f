"""What a rule gives back, and what all rules ask of a declaration."""

from collections.abc import Mapping
from functools import cache
from itertools import chain
from typing import Any, Literal, NamedTuple

from mcpglue_cli.declarations.clients import ClientProfile
from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile, Written
from mcpglue_cli.declarations.fields import NAMING_FIELDS, dotted
from mcpglue_cli.declarations.launches import CommandLine
from mcpglue_cli.declarations.packages import Word
from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.declarations.shipped import shipped
from mcpglue_cli.diagnostics.masking import mask
from mcpglue_cli.diagnostics.model import Code, Diagnostic, Severity
from mcpglue_cli.documents.tree import KeyPath, Span

_NAMING = frozenset(chain(*NAMING_FIELDS.values()))


class Fix(NamedTuple):
    """A repair as data, so that finding one does not load the editor.

    "splice" puts words in the place of a list's item, where None is the item itself. "lift" moves
    an object's members up a level, under the names that `value` gives them.
    """

    action: Literal["set", "splice", "lift", "rename", "wrap", "bom", "trailing_commas"]
    path: KeyPath = ()
    value: Any = None


class Finding(NamedTuple):
    """A rule's diagnostic, with its fix if it has one."""

    diagnostic: Diagnostic
    fix: Fix | None = None
    # The reading errors that this says more about.
    replaces: tuple[Diagnostic | None, ...] = ()


class Text(NamedTuple):
    """A string of an entry as it was typed, under its canonical field and its key there."""

    field: str
    key: str
    value: str
    written: Written

    @property
    def label(self) -> str:
        """Its key, quoted and masked for a message."""
        return quoted(self.written.path)


def readers(file: DeclarationFile, form: Preset | None = None) -> list[ClientProfile]:
    """The real clients known to read a file, or one `form` of entry in it, the main one first."""
    source = file.source
    clients = () if file.is_dead else (form or source.preset).clients
    return [each for each in clients if each.reads_file(source.path)]


def texts_of(declaration: Declaration) -> list[Text]:
    """Each string of an entry in which a client might expand variables."""
    texts, fields = [], declaration.fields
    for (field, key), written in declaration.parts.items():
        if type(value := written.node.value) is str and field != "unsupported":
            texts.append(Text(field, key, value, written))
    for naming in _NAMING.intersection(fields):
        path = fields[naming].path
        texts = [each for each in texts if each.written.path[: len(path)] != path]
    return texts


def naming_keys(declaration: Declaration, client: ClientProfile, field: str) -> str:
    """The client's keys that add to `field` by naming a variable, as words. Empty without any."""
    paths = declaration.preset.fields
    own = (each for each in NAMING_FIELDS.get(field, ()) if each in client.fields and each in paths)
    return " or ".join(f"'{dotted(paths[each][0])}'" for each in own)


@cache
def facts_of(field: str) -> Mapping[str, Any]:
    """A canonical field's table in `presets/checks/fields.toml`, which explains the keys."""
    facts: Mapping[str, Any] = shipped("checks")["fields"][field]
    return facts


def quoted(path: KeyPath) -> str:
    """A key can be a pasted secret too."""
    return f"'{dotted(tuple(mask(str(step))[:80] for step in path))}'"


def names(clients: list[ClientProfile]) -> str:
    """The clients' names, as "A, B and C"."""
    *others, last = (client.name for client in clients)
    return f"{', '.join(others)} and {last}" if others else last


def found_in(
    declaration: Declaration,
    span: Span | None,
    code: Code,
    message: str,
    remedy: str,
    severity: Severity | None = None,
) -> Finding:
    """Without a span, at the entry's name."""
    place = declaration.file.place(span) if span else declaration.origin
    return Finding(code(message, remedy, place, server=declaration.name, severity=severity))


def at_text(declaration: Declaration, text: Text, code: Code, message: str, remedy: str) -> Finding:
    """A finding at one of the entry's strings."""
    return found_in(declaration, text.written.node.span, code, message, remedy)


def at_word(
    declaration: Declaration,
    word: Word,
    code: Code,
    message: str,
    remedy: str,
    severity: Severity | None = None,
) -> Finding:
    """A finding at a word of the command line. A server that is off does no harm yet."""
    written = declaration.parts.get(word.part)
    if code.severity == "error" and not declaration.entry.enabled:
        severity = "warning"
    return found_in(declaration, written and written.node.span, code, message, remedy, severity)


def splice(declaration: Declaration, line: CommandLine, word: Word, words: list[str]) -> Fix | None:
    """The fix that puts `words` in the place of an argument. None for a piece of an argument."""
    written = declaration.parts.get(word.part) if word.at else None
    if not written or not isinstance(written.path[-1], int) or line.line[word.at] != word.text:
        return None
    items = tuple(None if each == word.text else each for each in words)
    return (
        Fix("splice", (*declaration.path, *written.path), items) if items.count(None) < 2 else None
    )


def rejection(declaration: Declaration, client: ClientProfile) -> str:
    """What the client does with an entry that it cannot take."""
    switch = declaration.fields.get("enabled")
    switched = switch and isinstance(switch.node.value, bool) and client.bad_switched_entry
    return f"{client.name} {switched or client.bad_entry}"


def with_consequence(diagnostic: Diagnostic, consequence: str) -> Finding:
    """A reading error, replaced by one that also says what it costs."""
    return Finding(
        diagnostic.reworded(message=f"{diagnostic.message}, so {consequence}"),
        replaces=(diagnostic,),
    )


def diagnostic_at(declaration: Declaration, span: Span | None) -> Diagnostic | None:
    """The entry's first reading diagnostic at a span or, without one, at its name."""
    if not declaration.diagnostics:
        return None
    place = declaration.file.place(span) if span else declaration.origin
    return next(
        (diagnostic for diagnostic in declaration.diagnostics if diagnostic.place == place), None
    )

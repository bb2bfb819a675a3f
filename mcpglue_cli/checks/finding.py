"""What a rule gives back, and what all rules ask of a declaration."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from mcpglue_cli.declarations.clients import ClientProfile
from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile, Written
from mcpglue_cli.declarations.fields import dotted
from mcpglue_cli.diagnostics.masking import mask
from mcpglue_cli.diagnostics.model import Code, Diagnostic, Severity
from mcpglue_cli.documents.tree import KeyPath, Span

# Fields that hold the names of variables, and not text.
_NAMING_FIELDS = ("env_vars", "env_headers", "bearer_token_env")


class Fix(NamedTuple):
    """A repair as data, so that finding one does not load the editor."""

    action: Literal["set", "rename", "wrap", "bom", "trailing_commas"]
    path: KeyPath = ()
    value: Any = None


class Finding(NamedTuple):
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
        return quoted(self.written.path)


def readers(file: DeclarationFile) -> list[ClientProfile]:
    """The real clients known to read a file, the main one first."""
    return [each for each in file.preset.clients if each.reads is None or file.path in each.reads]


def texts(declaration: Declaration) -> Iterator[Text]:
    naming = [found.path for field in _NAMING_FIELDS if (found := declaration.fields.get(field))]
    for (field, key), written in declaration.parts.items():
        is_name = any(written.path[: len(path)] == path for path in naming)
        if isinstance(written.node.value, str) and field != "unsupported" and not is_name:
            yield Text(field, key, written.node.value, written)


def quoted(path: KeyPath) -> str:
    """A key can be a pasted secret too."""
    return f"'{dotted(tuple(mask(str(step))[:80] for step in path))}'"


def names(clients: list[ClientProfile]) -> str:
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


def rejection(declaration: Declaration, client: ClientProfile) -> str:
    """What the client does with an entry that it cannot take."""
    switch = declaration.fields.get("enabled")
    switched = switch and isinstance(switch.node.value, bool) and client.bad_switched_entry
    return f"{client.name} {switched or client.bad_entry}"


def with_consequence(diagnostic: Diagnostic, consequence: str) -> Finding:
    return Finding(
        diagnostic._replace(message=f"{diagnostic.message}, so {consequence}"),
        replaces=(diagnostic,),
    )


def diagnostic_at(declaration: Declaration, span: Span | None) -> Diagnostic | None:
    place = declaration.file.place(span) if span else declaration.origin
    return next(
        (diagnostic for diagnostic in declaration.diagnostics if diagnostic.place == place), None
    )

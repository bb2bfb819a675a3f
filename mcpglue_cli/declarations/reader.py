"""Typed access to one entry's fields, collecting every error instead of stopping at the first."""

from typing import Any

from mcpglue_cli.declarations import templates, values
from mcpglue_cli.declarations.declaration import DeclarationFile, Written
from mcpglue_cli.declarations.entry import Part
from mcpglue_cli.declarations.fields import dotted
from mcpglue_cli.declarations.presets import Keys, Preset
from mcpglue_cli.declarations.shapes import FLAG, LIST, NULL, NUMBER, OBJECT, TEXT, TEXTS, Shape
from mcpglue_cli.declarations.templates import Template
from mcpglue_cli.diagnostics.codes import reading as codes
from mcpglue_cli.diagnostics.masking import mask
from mcpglue_cli.diagnostics.model import Code, Diagnostic
from mcpglue_cli.documents.tree import Node, Span

# One entry with a million bad items is reported by its first few.
MOST_DIAGNOSTICS = 20
_NAMED_VALUES = OBJECT._replace(described="an object of names and values")


def kind_of(node: Node) -> str:
    """What a value is, as words for a message."""
    kinds = (OBJECT, LIST, TEXT, FLAG, NUMBER, NULL)
    return next((kind.described for kind in kinds if kind.admits(node.value)), "a date")


def quotes_would_do(node: Node, wanted: Shape) -> bool:
    """Whether all that a value lacks is quotes."""
    return type(node.value) in (int, float, bool) and wanted.admits(str(node.value))


def locate(entry: Node, paths: tuple[Keys, ...]) -> Written | None:
    """The first path that holds a value. Further paths count only when they hold no objects."""
    if len(paths) == 1:
        return Written(paths[0], node) if (node := entry.find(paths[0])) else None
    found = [Written(path, node) for path in paths if (node := entry.find(path))]
    for written in found:
        holds_another = any(other.path[:-1] == written.path for other in found)
        holds_objects = any(item.members for item in written.node.items)
        if not holds_another and (written.path == paths[0] or not holds_objects):
            return written
    return None


def _fields_in(entry: Node, preset: Preset) -> dict[str, Written]:
    """Where each canonical field stands, in the preset's order."""
    possible: list[tuple[int, str]] = []
    for key in entry.members:
        possible += preset.fields_under.get(key, ())
    fields = {}
    for _, field in sorted(possible):
        if written := locate(entry, preset.fields[field]):
            fields[field] = written
    return fields


class EntryReader:
    """Reads one entry, and keeps its diagnostics and where each part of its meaning stands."""

    def __init__(self, path: Keys, node: Node, file: DeclarationFile) -> None:
        self.name = path[-1]
        self.node = node
        self.file = file
        self.preset = file.preset.form_of(path[:-1], node)
        self.fields = _fields_in(node, self.preset)
        self.parts: dict[Part, Written] = {}
        self.unsupported: dict[str, Any] = {}
        self.diagnostics: list[Diagnostic] = []

    def report(self, code: Code, message: str, remedy: str, span: Span | None = None) -> None:
        """Add a diagnostic, by default at the entry's name. The first error is always kept."""
        is_first_error = code.severity == "error" and all(
            diagnostic.severity != "error" for diagnostic in self.diagnostics
        )
        if len(self.diagnostics) < MOST_DIAGNOSTICS or is_first_error:
            place = self.file.place(span or self.node.key or self.node.span)
            diagnostic = code(message, remedy, place, server=self.name)
            # One key may hold two fields, as a timeout does.
            self.diagnostics += [] if diagnostic in self.diagnostics else [diagnostic]

    def expect(self, code: Code, written: Written, wanted: Shape) -> bool:
        """Whether a value has a shape, whatever it holds. One that has not is reported."""
        node = written.node
        if wanted.admits(node.value):
            return True
        message = f"'{dotted(written.path)}' is {kind_of(node)}, not {wanted.described}"
        quotable = quotes_would_do(node, wanted)
        remedy = "Put it in quotes." if quotable else f"Make it {wanted.described}."
        self.report(code, message, remedy, node.span)
        return False

    def field(self, field: str, code: Code, wanted: Shape) -> Written | None:
        """Where a canonical field stands. None when it is absent, or reported as misshapen."""
        written = self.fields.get(field)
        return written if written and self.expect(code, written, wanted) else None

    def text(self, part: Part, written: Written | None) -> Template | None:
        """Parse a string in which variables are expanded, and note where it stands."""
        if written is None:
            return None
        field, preset, value = part.field, self.preset, written.node.value
        if type(value) is not str:
            self.expect(values.CODES[field], written, TEXT)
            return None
        self.parts[part] = written
        template: Template = (value,) if value else ()
        references = []
        if templates.may_refer(value):
            template = templates.parse(value, preset.syntaxes, escapes=field in preset.escapes)
            references = templates.refs(template)
        if problem := values.text_problem(field, value, whole=not references):
            code, reason, remedy = problem
            self.report(code, f"'{dotted(written.path)}' {reason}", remedy, written.node.span)
        for ref in dict.fromkeys(references) if references else ():
            if ref.kind == "foreign" and len(self.diagnostics) < MOST_DIAGNOSTICS:
                shown = mask(ref.name, part.key)
                self.report(
                    codes.UNSUPPORTED_VARIABLE,
                    f"mcpglue cannot expand {shown}, and will not start this server",
                    "Use an environment variable, or use this server from its own client.",
                    written.node.span,
                )
        return template

    def keep_verbatim(self, written: Written) -> None:
        """Make a key for authentication or isolation a part of the entry, as plain data."""
        key = dotted(written.path)
        self.parts[Part("unsupported", key)] = written
        self.unsupported[key] = written.node.data()

    def members(self, field: str, code: Code) -> list[tuple[str, Written]]:
        """The names and values in a field that is an object."""
        if not (written := self.fields.get(field)):
            return []
        path, table = written
        is_absent = table.value is None and field in self.file.preset.client.nullable
        if is_absent or not self.expect(code, written, _NAMED_VALUES):
            return []
        return [(key, Written((*path, key), node)) for key, node in table.value.items()]

    def items(self, field: str, code: Code) -> list[Written] | None:
        """The items of a field that is a list. None when there is no list."""
        if not ((written := self.fields.get(field)) and self.expect(code, written, TEXTS)):
            return None
        path, listed = written
        return [Written((*path, index), node) for index, node in enumerate(listed.value)]

    def names(self, field: str, code: Code) -> tuple[str, ...] | None:
        """The strings in a field that is a list. None when there is no list."""
        if (items := self.items(field, code)) is None:
            return None
        return tuple(item.node.value for item in items if self.expect(code, item, TEXT))

    def flag(self, field: str, code: Code, *, default: bool) -> bool:
        """A field that is true or false."""
        written = self.field(field, code, FLAG)
        return written.node.value if written else default

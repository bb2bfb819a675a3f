"""Typed access to one entry's fields, collecting every error instead of stopping at the first."""

from collections.abc import Iterator

from mcpglue_cli.declarations import templates, values
from mcpglue_cli.declarations.declaration import DeclarationFile, Written
from mcpglue_cli.declarations.entry import Part
from mcpglue_cli.declarations.fields import dotted
from mcpglue_cli.declarations.presets import Keys
from mcpglue_cli.declarations.templates import Template
from mcpglue_cli.diagnostics.codes import reading as codes
from mcpglue_cli.diagnostics.masking import mask
from mcpglue_cli.diagnostics.model import Code, Diagnostic
from mcpglue_cli.documents.tree import Node, Span

# One entry with a million bad items is reported by its first few.
MOST_DIAGNOSTICS = 20

_KINDS: dict[type, str] = {
    dict: "an object",
    list: "a list",
    str: "a string",
    bool: "true or false",
    int: "a number",
    float: "a number",
    type(None): "null",
}


def kind_of(node: Node) -> str:
    return _KINDS.get(type(node.value), "a date")


def locate(entry: Node, paths: tuple[Keys, ...]) -> Written | None:
    """The first path that holds a value. Further paths count only when they hold no objects."""
    found = [Written(path, node) for path in paths if (node := entry.find(path))]
    if len(paths) == 1:
        return found[0] if found else None
    for written in found:
        holds_another = any(other.path[:-1] == written.path for other in found)
        holds_objects = any(item.members for item in written.node.items)
        if not holds_another and (written.path == paths[0] or not holds_objects):
            return written
    return None


class EntryReader:
    def __init__(self, name: str, node: Node, file: DeclarationFile) -> None:
        self.name = name
        self.node = node
        self.file = file
        present = {field for key in node.members for field in file.preset.fields_under.get(key, ())}
        self.fields = {
            field: written
            for field, paths in file.preset.fields.items()
            if field in present and (written := locate(node, paths))
        }
        self.parts: dict[Part, Written] = {}
        self.diagnostics: list[Diagnostic] = []

    def report(self, code: Code, message: str, remedy: str, span: Span | None = None) -> None:
        if len(self.diagnostics) < MOST_DIAGNOSTICS or (
            code.severity == "error" and self._no_error_yet()
        ):
            place = self.file.place(span or self.node.key or self.node.span)
            self.diagnostics.append(code(message, remedy, place, server=self.name))

    def wrong_type(self, code: Code, written: Written, wanted: str) -> None:
        quotable = wanted == "a string" and type(written.node.value) in (int, float, bool)
        self.report(
            code,
            f"'{dotted(written.path)}' is {kind_of(written.node)}, not {wanted}",
            "Put it in quotes." if quotable else f"Make it {wanted}.",
            written.node.span,
        )

    def text(self, part: Part, written: Written | None) -> Template | None:
        """Parse a string in which variables are expanded, and note where it stands."""
        if written is None:
            return None
        field, preset = part.field, self.file.preset
        if not isinstance(written.node.value, str):
            self.wrong_type(values.CODES[field], written, "a string")
            return None
        self.parts[part] = written
        template = templates.parse(
            written.node.value, preset.syntaxes, escapes=field in preset.escapes
        )
        references = templates.refs(template)
        if problem := values.text_problem(field, written.node.value, whole=not references):
            code, reason, remedy = problem
            self.report(code, f"'{dotted(written.path)}' {reason}", remedy, written.node.span)
        for ref in references:
            if ref.kind == "foreign" and len(self.diagnostics) < MOST_DIAGNOSTICS:
                shown = mask(ref.name, part.key)
                self.report(
                    codes.UNSUPPORTED_VARIABLE,
                    f"mcpglue cannot expand {shown}, and will not start this server",
                    "Use an environment variable, or use this server from its own client.",
                    written.node.span,
                )
        return template

    def members(self, field: str, code: Code) -> Iterator[tuple[str, Written]]:
        if written := self.fields.get(field):
            if not isinstance(written.node.value, dict):
                self.wrong_type(code, written, "an object of names and values")
            for key, node in written.node.members.items():
                yield key, Written((*written.path, key), node)

    def items(self, field: str, code: Code) -> list[Written] | None:
        if not (written := self.fields.get(field)):
            return None
        if not isinstance(written.node.value, list):
            self.wrong_type(code, written, "a list of strings")
            return None
        return [
            Written((*written.path, index), node) for index, node in enumerate(written.node.items)
        ]

    def names(self, field: str, code: Code) -> tuple[str, ...] | None:
        items = self.items(field, code)
        if items is None:
            return None
        for item in items:
            if not isinstance(item.node.value, str):
                self.wrong_type(code, item, "a string")
        return tuple(item.node.value for item in items if isinstance(item.node.value, str))

    def flag(self, field: str, code: Code, *, default: bool) -> bool:
        if not (written := self.fields.get(field)):
            return default
        if not isinstance(written.node.value, bool):
            self.wrong_type(code, written, "true or false")
            return default
        return written.node.value

    def _no_error_yet(self) -> bool:
        return all(diagnostic.severity != "error" for diagnostic in self.diagnostics)

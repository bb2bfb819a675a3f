"""Syntax that mcpglue reads and a client refuses."""

from collections.abc import Iterator

from mcpglue_cli.checks.finding import Finding, Fix, names, readers
from mcpglue_cli.declarations.declaration import DeclarationFile
from mcpglue_cli.diagnostics.codes import checking as codes
from mcpglue_cli.diagnostics.model import Code
from mcpglue_cli.documents.tree import Document, Span

# Each kind's code, what it is called, and its remedy.
_KINDS: dict[str, tuple[Code, str, str]] = {
    "comments": (
        codes.REFUSED_COMMENT,
        "a comment",
        'Remove it, or keep its text in the entry\'s "description".',
    ),
    "trailing_commas": (codes.REFUSED_TRAILING_COMMA, "a trailing comma", "Remove the comma."),
    "bom": (codes.REFUSED_BOM, "a byte order mark", "Save the file as UTF-8 without a BOM."),
    "empty": (codes.REFUSED_EMPTY_FILE, "a file with no value", "Write {} in it, or remove it."),
}
_FIXES = {"bom": Fix("bom"), "trailing_commas": Fix("trailing_commas")}


def check_syntax(file: DeclarationFile, document: Document) -> Iterator[Finding]:
    """One finding for each kind, at its first occurrence: the first is what costs the file."""
    clients = readers(file)
    is_empty = not document.source.text.startswith(("{", "["), document.root.span.start)
    present = {
        "bom": (Span(0, 0),) if document.source.bom else (),
        "comments": document.comments,
        "trailing_commas": document.trailing_commas,
        "empty": (Span(0, 0),) if is_empty and not document.root.value else (),
    }
    for kind, spans in present.items():
        if not spans or not (refusing := [each for each in clients if kind in each.refuses]):
            continue
        code, called, remedy = _KINDS[kind]
        first, *others = refusing
        message = f"{first.name} cannot parse {called}, and {first.bad_file}"
        message += f"; the same goes for {names(others)}" if others else ""
        message += f" (the file has {len(spans)})" if len(spans) > 1 else ""
        diagnostic = code(
            message,
            remedy,
            file.place(spans[0]),
            severity="error" if first is clients[0] else "warning",
            related=tuple(file.place(span) for span in spans[1:4]),
        )
        yield Finding(diagnostic, _FIXES.get(kind))

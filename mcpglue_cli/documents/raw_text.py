"""The text of one member of a document, for a person to rewrite by hand."""

from typing import Any

from mcpglue_cli.documents.lines import line_break
from mcpglue_cli.documents.parse import parse_source
from mcpglue_cli.documents.tree import Document, DocumentError, EditError, KeyPath, SourceText, Span


def raw_text(document: Document, path: KeyPath) -> str:
    """A member's text as the file has it, in whole lines. In JSON that is its value alone."""
    text, (start, end) = document.source.text, _extent(document, path)
    line = text[text.rfind("\n", 0, start) + 1 : start]
    indent = line[: len(line) - len(line.lstrip(" \t"))]
    return indent + text[start:end] + line_break(text, end)


def with_raw_text(document: Document, path: KeyPath, new: str) -> Document:
    """The document with `new` in place of a member's text, and every other byte as it was.

    Raises `EditError` unless that parses, still has the member, and changes no other data.
    """
    text, extent = document.source.text, _extent(document, path)
    old = text[extent.start : extent.end]
    # An editor may have changed the line endings. Mixed ones are left as it saved them.
    if old.count("\r\n") in (0, old.count("\n")):
        new = new.replace("\r\n", "\n").replace("\n", line_break(text, extent.end))
    new = new.removesuffix("\n").removesuffix("\r") if _is_in_lines(document) else new.strip()
    source = SourceText(text[: extent.start] + new + text[extent.end :], document.source.bom)

    def mistake(reason: str, remedy: str, at: Span) -> EditError:
        line = new.count("\n", 0, max(at.start - extent.start, 0)) + 1
        return EditError(f"line {line} of your text: {reason}", remedy, extent)

    try:
        result = parse_source(source, document.format, document.kept)
    except DocumentError as error:
        raise mistake(error.reason, error.remedy, error.span) from None
    if len(result.duplicates) > len(document.duplicates):
        raise mistake("a key is written twice", "Remove one.", result.duplicates[0].second)
    others = [repr(_without(each.root.data(), path)) for each in (document, result)]
    if result.root.find(path) is None or others[0] != others[1]:
        remedy = "Keep its name, and change only what lies under it."
        raise EditError("your text changes more than this one entry", remedy, extent)
    return result


def _is_in_lines(document: Document) -> bool:
    return document.format in ("toml", "yaml")


def _extent(document: Document, path: KeyPath) -> Span:
    """A TOML table may lie in several places. What stands between them is then taken too."""
    node, text = document.root.nearest(path), document.source.text
    if not _is_in_lines(document):
        return node.span
    spans = [span for _, each in node.walk() for span in (each.key, each.span) if span]
    last = len(text[: max(span.end for span in spans)].rstrip())
    end = text.find("\n", last) % (len(text) + 1)
    return Span(text.rfind("\n", 0, min(spans).start) + 1, end - (text[end - 1 : end] == "\r"))


def _without(data: Any, path: KeyPath) -> Any:
    if not path or not isinstance(data, dict):
        return data if path else None
    return {key: _without(each, path[1:]) if key == path[0] else each for key, each in data.items()}

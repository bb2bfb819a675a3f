"""Bytes to a `Document`. Each format's reader is imported on first use, for start-up time."""

import gc
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import contextmanager

from mcpglue_cli.documents.tree import Document, DocumentError, Format, KeyPath, SourceText, Span

# In objects.
_LARGE_TREE = 100_000


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the garbage collector: a tree has no cycles, and seeking them triples the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled and gc.get_count()[0] > _LARGE_TREE:
            # This makes every object old, so that the collector does not make up for the pause.
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()


def parse(data: bytes, format: Format, kept: tuple[KeyPath, ...] | None = None) -> Document:
    """Decode and parse a file's bytes. Raises `DocumentError` unless they are a valid document.

    With `kept`, a JSON file's other values are checked and left out of the tree, which is about
    twenty times as fast. Such a file may be large, so its tree may hold only `MAX_VALUES`.
    """
    source = decode(data)
    try:
        return parse_source(source, format, kept)
    except DocumentError as error:
        raise (_invisible_cause(error, format) if format in ("toml", "yaml") else error) from None


def _invisible_cause(error: DocumentError, format: Format) -> DocumentError:
    """What looks like a space or a line end, and is not, trips these parsers a line or so later."""
    source = error.source
    line, _ = source.position(error.span.start)
    start, end = source.line_starts[max(line - 2, 0)], error.span.start + 2
    lone_return = r"\r(?=[^\n])|" if format == "toml" else ""
    lookalike = re.compile(rf"{lone_return}(?:^|[:=]) *+[\xa0\u202f\u3000]", re.MULTILINE)
    if not (found := lookalike.search(source.text, start, end)):
        return error
    at = found.end() - 1
    reason = f"invisible character U+{ord(source.text[at]):04X}"
    remedy = "End lines with LF or CRLF." if source.text[at] == "\r" else "Type a plain space."
    return DocumentError(reason, remedy, source, Span(at, at + 1))


@collector_paused()
def parse_source(
    source: SourceText, format: Format, kept: tuple[KeyPath, ...] | None = None
) -> Document:
    """Parse text that is already decoded. Raises `DocumentError`."""
    if format == "toml":
        from mcpglue_cli.documents.toml_reader import read_toml

        return read_toml(source, counted=kept is not None)._replace(kept=kept)
    if format == "yaml":
        from mcpglue_cli.documents.yaml_reader import read_yaml

        return read_yaml(source, counted=kept is not None)._replace(kept=kept)
    from mcpglue_cli.documents.json_reader import read_json

    return read_json(source, format, kept)


def decode(data: bytes) -> SourceText:
    """A file's text. Raises `DocumentError` unless it is UTF-8."""
    remedy = "Save the file as UTF-8."
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or data[:2].count(0) == 1:
        # No text goes with this error: masking would not recognise a secret in it.
        reason = "the file is not UTF-8: it looks like UTF-16"
        raise DocumentError(reason, remedy, SourceText(""), Span(0, 0), kind="encoding")
    body = data.removeprefix(BOM_UTF8)
    try:
        return SourceText(body.decode(), bom=len(body) < len(data))
    except UnicodeDecodeError as error:
        offset = len(body[: error.start].decode())
        source = SourceText(body.decode(errors="replace"))
        span = Span(offset, offset + 1)
        raise DocumentError(
            "the file is not UTF-8", remedy, source, span, kind="encoding"
        ) from None

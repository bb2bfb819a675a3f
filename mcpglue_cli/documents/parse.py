"""Bytes to a `Document`. Each format's reader is imported on first use, for start-up time."""

import gc
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import contextmanager

from mcpglue_cli.documents.tree import Document, DocumentError, Format, Source, Span


@contextmanager
def collector_paused() -> Iterator[None]:
    """A tree has no cycles, and searching a large one for them as it grows triples the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def parse(data: bytes, format: Format) -> Document:
    """Raises `DocumentError` for anything that is not a valid document of that format."""
    return parse_source(_decode(data), format)


@collector_paused()
def parse_source(source: Source, format: Format) -> Document:
    if format == "toml":
        from mcpglue_cli.documents.toml_reader import read_toml

        return read_toml(source)
    if format == "yaml":
        from mcpglue_cli.documents.yaml_reader import read_yaml

        return read_yaml(source)
    from mcpglue_cli.documents.json_reader import read_json

    return read_json(source, format)


def _decode(data: bytes) -> Source:
    remedy = "Save the file as UTF-8."
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or data[:2].count(0) == 1:
        # No text goes with this error: masking would not recognise a secret in it.
        reason = "the file is not UTF-8: it looks like UTF-16"
        raise DocumentError(reason, remedy, Source(""), Span(0, 0))
    body = data.removeprefix(BOM_UTF8)
    try:
        return Source(body.decode(), bom=len(body) < len(data))
    except UnicodeDecodeError as error:
        offset = len(body[: error.start].decode())
        source = Source(body.decode(errors="replace"))
        span = Span(offset, offset + 1)
        raise DocumentError("the file is not UTF-8", remedy, source, span) from None

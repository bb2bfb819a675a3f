"""Byte-for-byte checks of one edit."""

from mcpglue_cli.documents.edit import Delete, Set, edit
from mcpglue_cli.documents.parse import parse


def edited(text, format, *operations):
    return edit(parse(text.encode(), format), operations).source.encode().decode()


def check_creation(format, before, path, value, after):
    """Creating gives `after`, and removing again gives `before`; also with CRLF and a BOM."""
    spellings = [(before, after), (f"\ufeff{before}", f"\ufeff{after}")]
    if "\n" in before:
        spellings.append((before.replace("\n", "\r\n"), after.replace("\n", "\r\n")))
    root = parse(before.encode(), format).root
    top = next(path[:n] for n in range(len(path) + 1) if root.find(path[:n]) is None)
    for old, new in spellings:
        assert edited(old, format, Set(path, value)) == new
        assert edited(new, format, Delete(top)) == old

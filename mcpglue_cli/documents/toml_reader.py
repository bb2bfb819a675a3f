"""TOML 1.1: tomli judges the text and gives the values, and the locator finds their places."""

import tomli

from mcpglue_cli.documents.toml_bounds import check_bounds
from mcpglue_cli.documents.toml_locator import Locator
from mcpglue_cli.documents.tree import Document, DocumentError, SourceText, Span

_UNTERMINATED = "unterminated string", "Close it with the quote that it starts with."
_CONTROL = "a control character is not allowed here", r"Remove it, or write an escape such as \t."
_ESCAPE = "a string holds an invalid escape", r"Write a backslash as \\, or use 'single quotes'."
# By the start of tomli's message, which cannot be shown: the rest may quote the file.
_EXPLANATIONS = {
    "Unclosed array": ("a comma or ] is missing", "Separate items with commas; end with ]."),
    "Unclosed inline": ("a comma or } is missing", "Separate keys with commas; end with }."),
    "Invalid value": (
        "a value is missing, or is text without quotes",
        "Put text in double quotes; write true and false in lower case.",
    ),
    "Invalid date": ("this date does not exist", "Correct it, or put it in quotes."),
    "Invalid statement": (
        "this line is not a key, a [header] or a comment",
        'Write key = "value", or start a comment with #.',
    ),
    "Invalid initial": (
        "a key is missing",
        "Write a key here, in quotes if it is not plain ASCII.",
    ),
    "Expected '='": ("= is missing after the key", 'Write key = "value"; quote an unusual key.'),
    "Expected ']": ("the header is not closed", "End it with ]; put an unusual name in quotes."),
    "Expected newline": (
        "text follows the end of the statement",
        "Give each key its own line, and put text in quotes.",
    ),
    "Expected": _UNTERMINATED,
    "Unterminated": _UNTERMINATED,
    r"Illegal character '\n'": _UNTERMINATED,
    r"Found invalid character '\n'": _UNTERMINATED,
    "Illegal character": _CONTROL,
    "Found invalid character": _CONTROL,
    "Unescaped": _ESCAPE,
    "Invalid hex": _ESCAPE,
    "Escaped character": _ESCAPE,
    "": ("this is not valid TOML", "Correct the syntax here."),
}


def read_toml(source: SourceText, *, counted: bool) -> Document:
    """Parse TOML, if `counted` up to `MAX_VALUES`. Raises `DocumentError`."""
    check_bounds(source, counted=counted)
    try:
        data = tomli.loads(source.text)
    except tomli.TOMLDecodeError as error:
        # tomli's own offset counts CRLF as one character.
        offset = source.line_starts[error.lineno - 1] + error.colno - 1
        if error.msg.startswith(("Cannot", "Duplicate")):
            Locator(source, clash_at=offset).document(None)
        why = next(why for start, why in _EXPLANATIONS.items() if error.msg.startswith(start))
        offset = _cause(source.text, offset, error.msg, why)
        span = Span(offset, min(offset + 1, len(source.text)))
        raise DocumentError(*why, source, span) from None
    except (RecursionError, ValueError):
        # Too deep, or too long a number. tomli does not say where, but the locator stops there.
        Locator(source).document(None)
        raise DocumentError(*_EXPLANATIONS[""], source, Span(0, 0)) from None
    return Locator(source).document(data)


def _cause(text: str, offset: int, message: str, why: tuple[str, str]) -> int:
    """Where an error is, for those that tomli notices only further on."""
    if why is _ESCAPE:
        return text.rfind("\\", 0, offset)
    if why is _UNTERMINATED and offset == len(text):
        if message.startswith("Expected"):
            return text.rfind("'''" if "'''" in message else "'")
        if text.count('"""') % 2:
            return text.rfind('"""')
    return offset

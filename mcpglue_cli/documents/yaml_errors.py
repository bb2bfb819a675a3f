"""ruamel.yaml's errors in our words. Its own quote the file, so they are never shown."""

from mcpglue_cli.documents.tree import DocumentError, SourceText, Span

_INDENT = "Line it up with its siblings, and put text that holds : or # in quotes."
_QUOTE = "Put the value in quotes."
_ESCAPE = "a string holds an invalid escape", r"Write a backslash as \\, or use 'single quotes'."
# By a part of the library's message.
_EXPLANATIONS = {
    r"character '\t'": ("a tab stands where YAML allows only spaces", "Replace it with spaces."),
    "cannot start any token": ("a value starts with a reserved character", _QUOTE),
    "a double-quoted scalar": _ESCAPE,
    "a quoted scalar": ("unterminated string", "Close it with the quote that it starts with."),
    "mapping values are not allowed": ("a key stands where none can start", _INDENT),
    "sequence entries are not allowed": ("a list item stands where none can start", _INDENT),
    "could not find expected ':'": ("a colon is missing after the key", "Write key: value."),
    "a flow sequence": ("a comma or ] is missing", "Add it, and put text that holds { in quotes."),
    "a flow mapping": ("a comma or } is missing", "Add it, and put text that holds { in quotes."),
    "a flow node": ("a value or a closing bracket is missing", "Write it here."),
    "a block scalar": ("a | or > block is malformed", "Start its text on the next line, indented."),
    "a block ": ("the indentation is wrong, or text follows a finished value", _INDENT),
    "<document start>": ("text follows the end of the document", _INDENT),
    "directive": ("a % directive is malformed", "Remove the line."),
    "unacceptable character": (
        "a control character is not allowed here",
        "Remove it, or write it as an escape in double quotes.",
    ),
    "": ("this is not valid YAML", "Correct the syntax here, or put the value in quotes."),
}
# Here the library notices the error only lines later; its start is the useful place.
_NOTICED_LATE = ("a quoted scalar", "could not find expected ':'")


def explain(error: Exception, source: SourceText, offset: int) -> DocumentError:
    """Reword the library's error. `offset` is how far parsing got, for one with no place."""
    message = f"{getattr(error, 'context', '')} {getattr(error, 'problem', error)}"
    part = next(part for part in _EXPLANATIONS if part in message)
    mark = getattr(error, "context_mark" if part in _NOTICED_LATE else "problem_mark", None)
    offset = mark.index if mark else getattr(error, "position", offset)
    span = Span(offset, min(offset + 1, len(source.text)))
    return DocumentError(*_EXPLANATIONS[part], source, span)

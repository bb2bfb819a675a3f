"""A planted secret never survives, whatever stands around it."""

import shlex

from mcpglue_cli.declarations.redaction import document_ranges
from mcpglue_cli.diagnostics.aiming import aimed
from mcpglue_cli.diagnostics.escapes import unescapings
from mcpglue_cli.diagnostics.masking import known_ranges, mask, mask_ranges, printable, redact
from mcpglue_cli.diagnostics.placeholders import is_placeholder
from mcpglue_cli.documents.parse import parse
from mcpglue_cli.documents.tree import DocumentError
from tests.adding.properties import TOKEN
from tests.fuzz.inputs import Choices
from tests.secrets.test_escaped import ESCAPINGS

PIECES = [
    *"%\\&;#'\" +@:/=\né密🔑",
    "%41",
    "%c3",
    "\\u",
    "\\x",
    "\\U000",
    "d83d",
    "00e9",
    "&amp;",
    "&#",
]
PIECES += ["${", "}", ":-", "://", "Bearer ", "token=", "--key ", "your_", "<", "mcpglue pin"]
MARK = "canary7secret"


def check_known(data):
    """A secret that is known is masked in each escaping, and offsets stay within the text."""
    choices = Choices(data)
    escape = choices.among(list(ESCAPINGS.values()))
    secret = f"a{choices.text(PIECES, 4)}{MARK}{choices.text(PIECES, 4)}z"
    text = f"{choices.text(PIECES)} - {escape(secret)} - {choices.text(PIECES)}"
    for plain in unescapings(text):
        assert plain.original(len(plain.text)) == len(text)
    assert MARK not in mask_ranges(text, known_ranges(text, [secret])), (secret, text)


def check_shapes(data):
    """A token is masked by its shape, in text and in a file, and is never a placeholder."""
    choices = Choices(data)
    text = f"{choices.text(PIECES, 16)} {TOKEN} {choices.text(PIECES, 16)}"
    name = choices.among(["", "API_KEY", "-e", "--header"])
    assert TOKEN not in mask(text, name) + redact(text, []) and not is_placeholder(text)
    assert not {*printable(text)} & {*"\x1b\n\r\x7f"}
    options = [("-C", "a b")]
    assert aimed(text, options).replace(f" {shlex.join(*options)}", "") == text
    frames = [("jsonc", '{"a": "§"}'), ("jsonc", "{/*§*/}"), ("toml", "a = '§'"), ("yaml", "a: §")]
    format, frame = choices.among(frames)
    try:
        document = parse(frame.replace("§", text).encode(), format)
    except DocumentError:
        return
    assert TOKEN not in mask_ranges(document.source.text, document_ranges(document)), text


TARGETS = {"known": check_known, "shapes": check_shapes}

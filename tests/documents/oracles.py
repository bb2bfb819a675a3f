"""Other parsers' opinions of a text. Each check passes when ours is the same."""

import json
import math

import json5
import tomli

from mcpglue_cli.documents.parse import parse
from mcpglue_cli.documents.tree import DocumentError

REFUSED = "refused"
PIECES = [
    *"{}[],:=.\"'\\/*#\n\r\t -+0e1xu",
    "//",
    "/*",
    "*/",
    '"""',
    "'''",
    "[[",
    "null",
    "é",
    "😀",
]


def mutated(rng, text):
    for _ in range(rng.randrange(3)):
        start = rng.randint(0, len(text))
        text = (
            text[:start] + rng.choice(["", rng.choice(PIECES)]) + text[start + rng.randrange(3) :]
        )
    return text


def parsed(text, format):
    try:
        return parse(text.encode(), format)
    except DocumentError as error:
        assert 0 <= error.span.start <= error.span.end <= len(error.source.text)
        if error.kind != "syntax":
            raise RecursionError from None
        return None


def _agree(text, format, load):
    """A text past either parser's limits proves nothing."""
    try:
        document = parsed(text, format)
        theirs = repr(_as_clients_read(load(text.removeprefix("\ufeff"))))
    except RecursionError:
        return None
    except ValueError:
        theirs = REFUSED
    is_empty = document and format != "toml" and document.root.span.end == 0
    assert (repr(document.root.data()) if document and not is_empty else REFUSED) == theirs, text
    return document


def _as_clients_read(value):
    if isinstance(value, dict):
        return {_as_clients_read(key): _as_clients_read(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_as_clients_read(item) for item in value]
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    if isinstance(value, int) and math.log10(abs(value) + 1) > 300:
        raise RecursionError
    return value


def _no_constant(name):
    raise ValueError(name)


def check_json(text):
    return _agree(text, "json", lambda text: json.loads(text, parse_constant=_no_constant))


def check_json5(text):
    return _agree(text, "json5", json5.loads)


def check_toml(text):
    """Besides the data: the text of each span, read alone, is that key or that value."""
    document = _agree(text, "toml", tomli.loads)
    for path, node in document.root.walk() if document else ():
        source = document.source.text
        if node.key:
            assert tomli.loads(f"{source[slice(*node.key)]}=1") == {path[-1]: 1}
        written = source[slice(*node.span)]
        if not isinstance(node.value, dict | list) or written.startswith(("[", "{")):
            assert repr(tomli.loads(f"k={written}")["k"]) == repr(node.data())
    return document

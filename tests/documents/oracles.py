"""Other parsers' opinions of a text. Each check passes when ours is the same."""

import json
import math
import warnings

import json5
import tomli
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from mcpglue_cli.documents.parse import parse
from mcpglue_cli.documents.plain_json import plain_tree
from mcpglue_cli.documents.tree import DocumentError
from mcpglue_cli.documents.yaml_events import yaml_events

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
YAML_PIECES = [
    *PIECES,
    *"?!&|>%~_$\x85\u2028\ufeff\xa0",
    *("\r\n", "\n  ", ": ", " #", "- ", "a:", "k: v", "''", "&a ", "*a", "!!str ", "k" * 1030),
    *("\n---\n", "\n...\n", "%YAML 1.1\n---\n"),
]


def mutated(rng, text, pieces=PIECES):
    for _ in range(rng.randrange(3)):
        start = rng.randint(0, len(text))
        text = (
            text[:start] + rng.choice(["", rng.choice(pieces)]) + text[start + rng.randrange(3) :]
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


def _yaml_events(events):
    """All that the reader takes from each event, and from the error that ends them."""
    found = []
    try:
        for event in events:
            marks = [(m.index, m.line, m.column) for m in (event.start_mark, event.end_mark)]
            fields = ("value", "anchor", "tag", "implicit", "style", "flow_style")
            found.append((type(event), [getattr(event, name, None) for name in fields], marks))
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        marks = [getattr(error, name, None) for name in ("context_mark", "problem_mark")]
        words = getattr(error, "context", None), getattr(error, "problem", str(error))
        found.append((type(error), words, [mark and mark.index for mark in marks]))
    return found


def check_yaml(text):
    """The shortcuts in ruamel.yaml's scanner change none of its events or errors."""
    with warnings.catch_warnings(action="ignore"):
        theirs = _yaml_events(YAML(typ="safe", pure=True).parse(text))
        assert _yaml_events(yaml_events(text)) == theirs, text
    return parsed(text, "yaml")


def check_plain_json(text):
    """Whether the quick reader takes the text. A comment sends it to the full one."""
    if root := plain_tree(text):
        whole = parse(f"{text}//".encode(), "jsonc")
        assert (repr(root), whole.duplicates, whole.trailing_commas) == (repr(whole.root), (), ())
    return bool(root)

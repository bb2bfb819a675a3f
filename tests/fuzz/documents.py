"""The readers and editors of each format, against json, json5 and tomli."""

import random
from functools import partial

from mcpglue_cli.documents import (  # noqa: F401 - imported late, they would not be traced
    json_reader,
    toml_editor,
    toml_reader,
    yaml_editor,
)
from mcpglue_cli.documents.edit import EditError
from mcpglue_cli.documents.parse import parse
from mcpglue_cli.documents.partial import private_spans
from mcpglue_cli.documents.tree import DocumentError
from tests.documents import oracles, properties

KEPT = (("a", "b"), ("env",), ("args", "url"))
# Refusals that are the right answer. YAML has more spellings than are worth editing, so there the
# check of the result may refuse too; what it may never do is crash or return other data.
EXPECTED_REFUSALS = {"toml": "only tables", "yaml": ""}


def read(text, format):
    if format == "toml":
        return oracles.check_toml(text)
    if format == "json5":
        return oracles.check_json5(text)
    if format == "jsonc":
        oracles.check_json(text)
        oracles.check_plain_json(text)
    try:
        return oracles.check_yaml(text) if format == "yaml" else oracles.parsed(text, format)
    except RecursionError:
        return None


def check(data, format):
    document = read(data.decode(errors="ignore"), format)
    if document is None or document.duplicates or not isinstance(document.root.value, dict | list):
        return
    if any(len(path) > 50 for path, _ in document.root.walk()):
        return
    rng = random.Random(data)
    properties.check_equal_value_changes_nothing(document)
    try:
        properties.check_exact_data(rng, document, rng.randint(1, 3))
        if format != "yaml":
            properties.check_scalar_change_is_local(rng, document)
    except EditError as error:
        if EXPECTED_REFUSALS.get(format, "\0") not in error.reason:
            raise


def outcome(data, kept):
    try:
        document = parse(data, "jsonc", kept)
    except DocumentError as error:
        return None, (error.reason, error.span)
    return document, [document.root.find(path) for path in KEPT]


def check_partial(data):
    """Reading some paths gives what reading all gives there, and every other value is private."""
    (whole, expected), (document, found) = outcome(data, None), outcome(data, KEPT)
    assert repr(found) == repr(expected)
    hidden = private_spans(document) if document else ()
    for path, node in whole.root.walk() if whole else ():
        is_kept = any(path[: len(each)] == each for each in KEPT)
        if not isinstance(node.value, dict | list) and path:
            start, end = node.span
            assert any(span.start <= start and end <= span.end for span in hidden) != is_kept


TARGETS = {format: partial(check, format=format) for format in ("jsonc", "json5", "toml", "yaml")}
TARGETS["partial"] = check_partial

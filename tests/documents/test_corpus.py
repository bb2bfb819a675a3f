"""The properties on files that people wrote: the directory that $MCPGLUE_CORPUS names."""

import os
import random
from pathlib import Path

import pytest

from mcpglue_cli.documents.parse import parse
from mcpglue_cli.documents.tree import DocumentError
from tests.documents import properties

SUFFIXES = {
    ".json": "jsonc",
    ".jsonc": "jsonc",
    ".json5": "json5",
    ".toml": "toml",
    ".yaml": "yaml",
}
CORPUS = os.environ.get("MCPGLUE_CORPUS")
FILES = sorted(p for p in Path(CORPUS).rglob("*") if p.suffix in SUFFIXES) if CORPUS else [None]


@pytest.mark.skipif(not CORPUS, reason="MCPGLUE_CORPUS does not name a directory of workspaces")
@pytest.mark.parametrize("path", FILES, ids=lambda path: path and str(path.relative_to(CORPUS)))
def test_the_properties_hold(path):
    try:
        document = parse(path.read_bytes(), SUFFIXES[path.suffix])
    except DocumentError as error:
        pytest.skip(f"cannot be edited: {error.reason}")
    if document.duplicates:
        pytest.skip("cannot be edited: it has a duplicate key")
    properties.check_equal_value_changes_nothing(document)
    for seed in range(20):
        rng = random.Random(seed)
        properties.check_line_ends(document, properties.check_exact_data(rng, document, 3))
        properties.check_scalar_change_is_local(rng, document)
        properties.check_create_then_remove(rng, document)

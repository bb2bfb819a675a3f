"""The properties on files that people wrote: the directory that $MCPGLUE_CORPUS names."""

import random

import pytest

from mcpglue_cli.documents.parse import parse
from tests.corpus import workspaces
from tests.documents import properties

SUFFIXES = {
    ".json": "jsonc",
    ".jsonc": "jsonc",
    ".json5": "json5",
    ".toml": "toml",
    ".yaml": "yaml",
}
FILES = {
    path.relative_to(workspace.parent).as_posix(): path
    for workspace in workspaces()
    for path in sorted(workspace.rglob("*"))
    if path.suffix in SUFFIXES
}


def test_there_are_files(corpus_workspaces):
    assert FILES


@pytest.mark.sweep
@pytest.mark.parametrize("name", FILES)
def test_the_properties_hold(name, sweep):
    document = parse(FILES[name].read_bytes(), SUFFIXES[FILES[name].suffix])
    assert not document.duplicates
    properties.check_equal_value_changes_nothing(document)
    for seed in sweep.of(range(20)):
        rng = random.Random(seed)
        properties.check_line_ends(document, properties.check_exact_data(rng, document, 3))
        properties.check_scalar_change_is_local(rng, document)
        properties.check_create_then_remove(rng, document)

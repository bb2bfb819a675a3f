import random
import re

import pytest

from mcpglue_cli.documents.edit import Delete, Rename, Set, edit
from mcpglue_cli.documents.parse import parse
from tests.documents import properties
from tests.documents.texts import FORMATS, random_sample, random_value

pytestmark = pytest.mark.parametrize("format", FORMATS)
SEEDS = range(150)


@pytest.fixture
def samples(format, sweep):
    return (sample_of(format, seed) for seed in sweep.of(SEEDS))


def sample_of(format, seed):
    rng = random.Random(seed)
    sample = random_sample(rng, format)
    print(f"seed {seed}")
    return rng, sample, parse(sample.text.encode(), format)


def test_parsing_gives_the_data_that_was_written(samples):
    for _, sample, document in samples:
        assert properties.unordered(document.root.data()) == properties.unordered(sample.data)
        assert document.source.encode() == sample.text.encode()


def test_operations_give_exactly_the_intended_data(samples):
    for rng, _, document in samples:
        result = properties.check_exact_data(rng, document, rng.choice([1, 2, 6]))
        properties.check_line_ends(document, result)


def test_setting_an_equal_value_changes_nothing(samples):
    for _, _, document in samples:
        properties.check_equal_value_changes_nothing(document)


def test_changing_a_scalar_leaves_every_other_byte(samples):
    for rng, _, document in samples:
        properties.check_scalar_change_is_local(rng, document)


def test_create_then_remove_restores_the_bytes(samples):
    for rng, _, document in samples:
        properties.check_create_then_remove(rng, document)


def test_inserting_an_item_anywhere_then_removing_it_restores_the_bytes(format, samples):
    for rng, sample, document in samples:
        for path, items in properties.paths(sample.data):
            if isinstance(items, list) and rng.random() < 0.3:
                index = rng.randint(0, len(items))
                new = {"new": random_value(rng, format)}
                longer = edit(document, [Set(path, [*items[:index], new, *items[index:]])])
                assert edit(longer, [Set(path, items)]).source.text == document.source.text


def test_renaming_and_renaming_back_restores_the_bytes(samples):
    for rng, _, document in samples:
        paths = [path for path, _ in document.root.walk() if path and path[-1] in ("a", "env")]
        if paths:
            *parent, key = rng.choice(paths)
            renamed = edit(document, [Rename((*parent, key), "other")])
            assert (
                edit(renamed, [Rename((*parent, "other"), key)]).source.text == document.source.text
            )


def test_a_removed_member_takes_its_own_comments_and_no_others(samples):
    for rng, sample, document in samples:
        path = rng.choice([path for path, _ in document.root.walk()])
        if not path:
            continue
        text = edit(document, [Delete(path)]).source.text
        heading = leading_comments(sample.text)
        for label, owner in sample.comments.items():
            if label in heading or (owner is not None and owner[: len(path)] != path):
                assert label in text
            elif owner is not None:
                assert label not in text


def leading_comments(text):
    return re.match(r"\ufeff?(---\s+)?(#.*\n)*|", text)[0]

"""What must hold for any edit of any document. Used on random texts, the corpus and in fuzzing."""

import copy
import re

import tomli

from mcpglue_cli.documents.edit import Delete, Rename, Set, edit
from mcpglue_cli.documents.parse import parse
from tests.documents.texts import KEYS, children, random_map, random_value


def unordered(value, spell=repr):
    """Comparable by type and value, but not by the order of keys."""
    if isinstance(value, dict):
        return {key: unordered(member, spell) for key, member in value.items()}
    return [unordered(item, spell) for item in value] if isinstance(value, list) else spell(value)


def as_edited(value):
    """An edit takes 30 and 30.0 for one number, and leaves the one that is written."""
    return repr(int(value) if isinstance(value, float) and value.is_integer() else value)


def applied(data, operation):
    """The operation on plain data."""
    root = [copy.deepcopy(data)]
    parent, (*steps, last) = root, (0, *operation.path)
    for step in steps:
        parent = parent.setdefault(step, {}) if isinstance(parent, dict) else parent[step]
    if isinstance(operation, Delete):
        del parent[last]
    elif isinstance(operation, Rename):
        members = list(parent.items())
        parent.clear()
        parent.update((operation.new_key if key == last else key, v) for key, v in members)
    elif isinstance(parent, list):
        parent[last : last + 1] = [operation.value]
    else:
        parent[last] = operation.value
    return root[0]


def paths(data, path=()):
    yield path, data
    if isinstance(data, dict | list):
        for step, child in children(data):
            yield from paths(child, (*path, step))


def random_item(rng, siblings, format, depth=2):
    """TOML's [[arrays]] take only tables."""
    is_tables = isinstance(siblings, list) and all(isinstance(item, dict) for item in siblings)
    return (random_map if format == "toml" and is_tables else random_value)(rng, format, depth)


def varied(rng, value, format):
    """Much like `value`, as a Set over an existing list or map usually is."""
    if not isinstance(value, dict | list):
        return value if rng.random() < 0.7 else random_value(rng, format, 1)
    members = [(s, varied(rng, v, format)) for s, v in children(value) if rng.random() < 0.8]
    for key in rng.sample(KEYS, rng.randrange(3)):
        members.insert(rng.randint(0, len(members)), (key, random_item(rng, value, format, 1)))
    return dict(members) if isinstance(value, dict) else [member for _, member in members]


def random_creation(rng, data, format):
    """A Set of something new, and the path whose removal undoes it."""
    path, parent = rng.choice([p for p in paths(data) if isinstance(p[1], dict | list)])
    if isinstance(parent, list):
        return Set((*path, len(parent)), random_item(rng, parent, format)), (*path, len(parent))
    top = (*path, rng.choice([key for key in (*KEYS, f"new{len(parent)}") if key not in parent]))
    return Set(top + ("deep", "er")[: rng.choice([0, 0, 1, 2])], random_value(rng, format)), top


def random_operation(rng, data, format):
    path, value = rng.choice(list(paths(data)))
    kind = rng.randrange(5)
    if kind == 0 and path:
        return Delete(path)
    if kind == 1 and path and isinstance(path[-1], str):
        return Rename(path, f"{rng.choice(KEYS)}{rng.randrange(10**6)}")
    if kind == 2 and path:
        siblings = dict(paths(data))[path[:-1]]
        new = random_item(rng, siblings, format)
        return Set(path, varied(rng, value, format) if type(new) is type(value) is list else new)
    if kind == 3:
        return Set(path, varied(rng, value, format))
    return random_creation(rng, data, format)[0]


def without_empty_maps(data):
    if isinstance(data, list):
        return [without_empty_maps(item) for item in data]
    if not isinstance(data, dict):
        return data
    members = {key: without_empty_maps(member) for key, member in data.items()}
    return {key: member for key, member in members.items() if member != {}}


def check_exact_data(rng, document, count):
    """Several operations in one call give the data that they give on plain values."""
    data, operations = document.root.data(), []
    for _ in range(count):
        operations.append(random_operation(rng, data, document.format))
        data = applied(data, operations[-1])
    result = edit(document, operations)
    found = parse(result.source.encode(), document.format).root.data()
    if document.format == "toml":
        found = tomli.loads(result.source.text)
        if any(isinstance(operation, Delete) for operation in operations):
            # An implicit table goes with its last member.
            found, data = without_empty_maps(found), without_empty_maps(data)
    assert unordered(found, as_edited) == unordered(data, as_edited), operations
    assert result.source.bom == document.source.bom
    assert len(result.comments) <= len(document.comments)
    assert document.trailing_commas or not result.trailing_commas
    return result


def check_line_ends(document, result):
    before, after = document.source.text, result.source.text
    if "\r\n" in before and not re.search(r"(?<!\r)\n", before):
        assert not re.search(r"(?<!\r)\n", after)
    assert "\r" in before or "\r" not in after
    assert not (before and after) or before.endswith("\n") == after.endswith("\n")


def check_equal_value_changes_nothing(document):
    assert edit(document, [Set((), document.root.data())]).source.text == document.source.text


def check_scalar_change_is_local(rng, document):
    scalars = [(p, n) for p, n in document.root.walk() if not isinstance(n.value, dict | list)]
    if scalars:
        path, node = rng.choice(scalars)
        before, after = document.source.text, edit(document, [Set(path, "changed")]).source.text
        written = after.removeprefix(before[: node.span.start]).removesuffix(
            before[node.span.end :]
        )
        assert written.strip() in ("changed", "'changed'", '"changed"')


def check_create_then_remove(rng, document):
    creation, top = random_creation(rng, document.root.data(), document.format)
    created = edit(document, [creation])
    parent = document.root.find(top[:-1])
    # Brackets with only a space or a line break between them come back closed up.
    if not re.fullmatch(r"[{[]\s+[]}]", document.source.text[slice(*parent.span)]):
        assert edit(created, [Delete(top)]).source.encode() == document.source.encode(), creation
    if document.format != "yaml" or parent.value:
        assert is_subsequence(document.source.text.split(), "".join(created.source.text.split()))


def is_subsequence(words, text):
    rest = iter(text)
    return all(character in rest for character in "".join(words))

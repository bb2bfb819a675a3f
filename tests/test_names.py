"""A type's name means one thing throughout the package."""

import ast
from collections import defaultdict
from pathlib import Path

import mcpglue_cli

PACKAGE = Path(mcpglue_cli.__file__).parent


def type_names(source):
    """The public classes and aliases of a module. An alias is a name in CapWords."""
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.ClassDef):
            names = [statement.name]
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            targets = getattr(statement, "targets", None) or [statement.target]
            names = [each.id for each in targets if isinstance(each, ast.Name)]
        else:
            continue
        yield from (name for name in names if name[0].isupper() and not name.isupper())


def test_classes_and_aliases_are_types():
    source = "class A1b: ...\nclass _B: ...\nKeys = tuple\nRow: TypeAlias = list\nMOST = n = 1"
    assert list(type_names(source)) == ["A1b", "Keys", "Row"]


def test_no_two_public_types_share_a_name():
    homes = defaultdict(list)
    for path in PACKAGE.rglob("*.py"):
        for name in type_names(path.read_text(encoding="utf-8")):
            homes[name].append(path.relative_to(PACKAGE).as_posix())
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}

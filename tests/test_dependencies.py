"""What the source imports is declared, and does not merely come with another package."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]


def imported_packages():
    for path in (ROOT / "mcpglue_cli").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def names(requirements):
    return {re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", each)[0]).lower() for each in requirements}


def test_each_third_party_import_is_a_declared_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    declared = names([*project["dependencies"], *project["optional-dependencies"]["plugins"]])
    packages = set(imported_packages()) - sys.stdlib_module_names - {"mcpglue_cli"}
    providers = packages_distributions()
    assert "typer" in packages
    # pydantic-monty gets its module from a package of another name, so its own name counts too.
    undeclared = {each for each in packages if not names([each, *providers[each]]) & declared}
    assert undeclared == set()

"""Each fuzz target holds on its first inputs, so that none goes stale between runs of atheris."""

from importlib import import_module

import pytest

from tests.fuzz.inputs import first_inputs

# `javascript` needs Node, and tests/interop checks the same there.
MODULES = (
    "declarations",
    "documents",
    "git",
    "launching",
    "masking",
    "protocol",
    "sources",
    "stores",
)
TARGETS = {
    f"{module}.{name}": target
    for module in MODULES
    for name, target in import_module(f"tests.fuzz.{module}").TARGETS.items()
}


@pytest.mark.parametrize("name", TARGETS)
def test_the_first_inputs(name):
    for data in first_inputs(name, 3 if name.startswith(("git", "documents")) else 30):
        TARGETS[name](data)


@pytest.mark.parametrize(
    "rule",
    [
        *("[:alpha:]", "[[:punct:]]", "[[:nope:]a]", "[a\\]]", "[\\-]", "[b-a]", "[]-a]", "[!]]"),
        *("[", "\\", "d\\/a", "d[/]a", "[a/b]", "d/***/a", "[[]", "[a[^]", "[[:digit:]-a]"),
    ],
)
def test_git_agrees_on_an_odd_rule(rule):
    TARGETS["git.ignores"](rule.encode())

"""Tests against programs that others publish. `.ci/run` installs them all."""

import os
import shutil
from pathlib import Path

import pytest

NODE_MODULES = Path(__file__).with_name("node_modules")


def missing(reason):
    """Skip on a developer's machine. In CI nothing may be missing."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def program():
    """Find a program on the PATH."""
    return lambda name: shutil.which(name) or missing(f"{name} is not on the PATH")


@pytest.fixture(scope="session")
def node(program):
    return program("node")


@pytest.fixture(scope="session")
def node_modules(node):
    if not NODE_MODULES.is_dir():
        missing("run `npm install --ignore-scripts --no-package-lock` in tests/interop")
    return NODE_MODULES

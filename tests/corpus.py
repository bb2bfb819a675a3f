"""The real workspaces in the directory that $MCPGLUE_CORPUS names."""

import os
from pathlib import Path

import pytest


def workspaces():
    """Empty when there is no corpus."""
    named = os.environ.get("MCPGLUE_CORPUS", "")
    if named in ("", "none") or not Path(named).is_dir():
        return []
    return sorted(path for path in Path(named).resolve().iterdir() if path.is_dir())


def required_workspaces():
    """A missing corpus fails the test in CI, unless MCPGLUE_CORPUS=none says that there is none."""
    if found := workspaces():
        return found
    named = os.environ.get("MCPGLUE_CORPUS")
    if named == "none" or not (named or os.environ.get("CI")):
        pytest.skip("this run has no corpus")
    pytest.fail("Set MCPGLUE_CORPUS to a directory of workspaces, or to `none` to go without.")

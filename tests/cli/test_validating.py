"""A `validate` of many workspaces, which is shared with another process."""

import os
import time
from contextlib import contextmanager

import pytest

from mcpglue_cli.cli import validating
from mcpglue_cli.processes import workers
from tests.checks.workspaces import URL, file_text, local

NAMES = [f"w{number}" for number in range(4)]


@pytest.fixture
def delivered(repo, monkeypatch):
    """The results of each worker. Once workers are allowed, all the results are theirs."""
    repo.write("presets.toml", '[[presets]]\nid = "team"\nfiles = ["team.json"]\nextends = "root"')
    for name in NAMES:
        repo.write(f"{name}/.mcp.json", file_text("root", {"a": {"url": URL}}))
        servers = {"b": local(name), "c": local("p", command="npx")}
        repo.write(f"{name}/team.json", file_text("root", servers))
        repo.write(f"{name}/.cursor/mcp.json", file_text("cursor", {"b": local("other")}))
    repo.write("w3/below/.mcp.json", file_text("root", {"d": local()}))
    found, start = [], workers._worker

    @contextmanager
    def awaited(order, results):
        with start(order, results):
            deadline = time.monotonic() + 60
            while 0 not in results and time.monotonic() < deadline:
                time.sleep(0.02)
            found.append(results)
            yield

    monkeypatch.setattr(workers, "_worker", awaited)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.chdir(repo.root)
    return found


@pytest.mark.parametrize("words", [NAMES, ["--recursive"], ["--recursive", "--json"]], ids=str)
def test_a_worker_changes_no_byte_of_the_output(repo, delivered, monkeypatch, words):
    line = "validate", "--presets", "presets.toml", "--ignore", "UNKNOWN_KEY", *words
    alone = repo.run(*line)
    assert "DUPLICATE_SERVER" in alone.out
    assert not delivered
    monkeypatch.setattr(validating, "WORKSPACES_PER_WORKER", 2)
    assert repo.run(*line) == alone
    assert [len(each) for each in delivered] == [4 + ("--recursive" in words)]


def test_repairs_are_never_left_to_a_worker(repo, delivered, monkeypatch):
    monkeypatch.setattr(validating, "WORKSPACES_PER_WORKER", 2)
    assert "Fixed 4" in repo.run("validate", "--presets", "presets.toml", "--fix", *NAMES).out
    assert not delivered

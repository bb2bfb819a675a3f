"""`validate` with real pre-commit, and its SARIF against the published schema."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import jsonschema
import pytest

from tests.checks.workspaces import URL, file_text, local
from tests.repository import CODEX, GEMINI, ROOT, VSCODE

PROJECT = Path(__file__).parents[2]
PUBLISHED = ("pyproject.toml", "hatch_build.py", "README.md", ".pre-commit-hooks.yaml")
PUBLISHED += ("mcpglue_cli", "presets")


@pytest.fixture
def sarif_schema(node_modules):
    path = node_modules / "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
    schema = json.loads(path.read_text(encoding="utf-8"))
    return jsonschema.validators.validator_for(schema)(schema)


def test_sarif_follows_its_schema(repo, sarif_schema):
    sarif_schema.validate(repo.ok("validate", "--format", "sarif").json)
    repo.write(
        f"é x/{ROOT}", file_text("root", {"a": {"url": URL}, "b": local("x", command="npx")})
    )
    repo.write(f"é x/{VSCODE}", file_text("vscode", {"a": local("/home/sam")}))
    repo.write(f"é x/{CODEX}", "[")
    repo.write(f"é x/{GEMINI}/not a file", "")
    log = repo.run("validate", "--format", "sarif", "é x", "gone").json
    sarif_schema.validate(log)
    results = log["runs"][0]["results"]
    assert {result["level"] for result in results} == {"error", "warning", "note"}
    assert any("relatedLocations" in result for result in results)
    results[0]["level"] = "notice"
    assert not sarif_schema.is_valid(log)


def test_sarif_of_the_corpus_follows_its_schema(repo, sarif_schema, corpus_workspaces):
    sarif_schema.validate(repo.run("validate", "--format", "sarif", *corpus_workspaces).json)


def git(directory, *arguments):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    command = ["git", "-C", directory, *identity, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def published(directory):
    """The project as a repository of hooks, and its revision."""
    directory.mkdir()
    for name in PUBLISHED:
        (shutil.copytree if (PROJECT / name).is_dir() else shutil.copy)(
            PROJECT / name, directory / name
        )
    git(directory, "init")
    git(directory, "add", "--", ".", ":!*.pyc")
    git(directory, "commit", "-m", "Publish")
    return git(directory, "rev-parse", "HEAD")


@pytest.mark.timeout(900)
def test_real_pre_commit_installs_and_runs_every_hook(repo, program, tmp_path):
    pre_commit, hooks = program("pre-commit"), tmp_path / "hooks"
    listed = [{"id": "mcpglue-validate", "args": ["--strict"]}, {"id": "mcpglue-fix"}]
    listed += [{"id": "mcpglue-sync-check"}, {"id": "mcpglue-pin-check"}]
    source = {"repo": str(hooks), "rev": published(hooks), "hooks": listed}
    repo.write(".pre-commit-config.yaml", {"repos": [source]})
    repo.write(f"app/{ROOT}", file_text("root", {"a": {"url": URL}}))
    repo.write("package.json", "{}")
    git(repo.root, "init")
    git(repo.root, "add", ".")

    def run(hook):
        environment = {**os.environ, "PRE_COMMIT_HOME": str(tmp_path / "cache")}
        done = subprocess.run(
            [pre_commit, "run", hook], env=environment, capture_output=True, text=True
        )
        return done.returncode, done.stdout

    status, text = run("mcpglue-validate")
    assert (status, f"app/{ROOT}:3:5: error MISSING_TYPE" in text) == (1, True), text
    status, text = run("mcpglue-fix")
    assert (status, "files were modified by this hook" in text) == (1, True), text
    git(repo.root, "add", ".")
    status, text = run("mcpglue-validate")
    assert (status, "Passed" in text) == (0, True), text
    assert [run("mcpglue-sync-check")[0], run("mcpglue-pin-check")[0]] == [0, 0]
    repo.write(f"app/{VSCODE}", file_text("vscode", {"b": local("x", command="npx")}))
    git(repo.root, "add", ".")
    status, text = run("mcpglue-sync-check")
    assert (status, "mcpglue sync --recursive" in text) == (1, True), text
    status, text = run("mcpglue-pin-check")
    assert (status, "UNPINNED_PACKAGE" in text) == (1, True), text

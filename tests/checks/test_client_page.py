"""docs/clients.md says what the presets and `migrate` do."""

import json
from pathlib import Path

import pytest

from tests.checks.workspaces import PRESETS, declare, findings, local, remote

PROJECT = Path(__file__).parents[2]
LINES = (PROJECT / "docs" / "clients.md").read_text(encoding="utf-8").splitlines()
ROWS = {cells[0]: cells[1:] for line in LINES if (cells := line.strip("| ").split(" | "))}
MEANINGS = {
    "A variable in `env`": ("vscode", local(env={"A": "${env:A}"})),
    "A variable in a header": ("vscode", remote(headers={"X-A": "${env:A}"})),
    "A variable in an argument": ("vscode", local("${env:A}")),
    "A variable's default": ("root", local(env={"A": "${A:-b}"})),
    "A prompted input": ("vscode", local(env={"A": "${input:a}"})),
    "Working directory": ("vscode", local(cwd="tools")),
    "envFile": ("vscode", local(envFile=".env")),
    "Call timeout": ("codex", local(tool_timeout_sec=30)),
    "Start-up timeout": ("codex", local(startup_timeout_sec=30)),
    "Included tools": ("codex", local(enabled_tools=["a"])),
    "Excluded tools": ("codex", local(disabled_tools=["a"])),
    "Disabled": ("codex", local(enabled=False)),
    "Required": ("codex", local(required=True)),
    "Legacy SSE": ("root", remote(type="sse")),
    "OAuth client id": ("root", remote(oauth={"clientId": "a"})),
}


@pytest.mark.sweep(0.3)
@pytest.mark.parametrize("meaning", MEANINGS)
def test_what_translates_arrives_without_a_finding(repo, meaning):
    source, entry = MEANINGS[meaning]
    declare(repo, source, entry)
    results = {source: "yes"}
    for target in PRESETS.keys() - {source}:
        result = repo.run("migrate", "--all", "--copy", "--from", source, "--to", target)
        results[target] = {0: "yes", 1: "-"}[result.code]
    by_column = {PRESETS[id].shown_id: result for id, result in results.items()}
    assert dict(zip(ROWS["Meaning"], ROWS[meaning], strict=True)) == by_column
    assert {each["path"] for each in findings(repo)} <= {*PRESETS[source].files}


def test_each_preset_is_listed_with_its_client_and_files():
    for preset in PRESETS.values():
        files = ", ".join(f"`{path}`" for path in preset.files)
        assert ROWS[f"`{preset.shown_id}`"][:2] == [preset.client.name, files]


def test_the_releases_said_to_be_run_are_the_pinned_ones():
    pinned = json.loads((PROJECT / "tests/interop/package.json").read_text())["dependencies"]
    packages = {
        "root": "@anthropic-ai/claude-code",
        "codex": "@openai/codex",
        "gemini": "@google/gemini-cli",
        "opencode": "opencode-ai",
        "copilot": "@github/copilot",
    }
    evidence = {name: ROWS[f"`{each.shown_id}`"][-1] for name, each in PRESETS.items()}
    assert {name for name, text in evidence.items() if "Run" in text} == packages.keys()
    assert all(pinned[package] in evidence[name] for name, package in packages.items())

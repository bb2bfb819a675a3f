"""`validate` as a person, a CI job and a commit hook use it."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.checks.workspaces import PRESETS, URL, declare, file_text, findings, local
from tests.repository import ROOT, VSCODE

UNTYPED = file_text("root", {"a": {"url": URL}})


def test_text_shows_the_place_the_consequence_and_the_remedy(repo):
    repo.write(ROOT, UNTYPED)
    assert repo.run("validate") == (
        1,
        ".mcp.json:3:5: error MISSING_TYPE: a: the entry has no 'type', so Claude Code skips this "
        'server\n    3 | "a": {\n      | ^^^\n  help: Add "type": "http". (--fix does this.)\n\n'
        "Checked 1 server in 1 file: 1 error. --fix would repair 1.\n",
        "",
    )


@pytest.mark.parametrize(
    ("entry", "codes"),
    [(local("server", command="npx"), (0, 0)), (local(typo=1), (0, 1)), (local(1), (1, 1))],
)
@pytest.mark.parametrize("format", ["text", "json", "github", "sarif"])
def test_notes_never_fail_and_warnings_fail_when_strict(repo, entry, codes, format):
    declare(repo, "root", entry)
    plain, strict = (repo.run("validate", "--format", format, *more) for more in ((), ["--strict"]))
    assert (plain.code, strict.code) == codes


def test_ignore_leaves_codes_out(repo):
    declare(repo, "root", {"url": URL, "typo": 1, "disabled": True})
    ignored = ("--ignore", "missing_type,UNKNOWN_KEY", "--ignore", "IGNORED_KEY")
    assert repo.ok("validate", "--strict", "--json", *ignored).codes == []


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--ignore", "MISING_TYPE"], "Did you mean 'MISSING_TYPE'?"),
        (["--dry-run"], "it needs --fix"),
        (["--json", "--format", "sarif"], "contradicts"),
        (["--format", "xml"], "'sarif'"),
    ],
)
def test_wrong_usage(repo, options, words):
    result = repo.run("validate", *options)
    assert (result.code, words in result.err) == (2, True)


def test_json_of_one_workspace_is_scans_with_the_findings(repo):
    repo.write(f"app/{ROOT}", UNTYPED)
    body = repo.run("validate", "app", "--format", "json").json
    assert {**body, "diagnostics": []} == repo.run("scan", "-C", "app", "--json").json
    assert body["diagnostics"][0]["path"] == ROOT


def test_several_workspaces_have_paths_from_the_current_directory(repo):
    for folder in ("one", "two/deep"):
        repo.write(f"{folder}/{ROOT}", UNTYPED)
    paths = ("one", f"two/deep/{ROOT}", "./one/", "gone")
    body = repo.run("validate", "--json", *paths).json
    assert [*body] == ["schema", "diagnostics"]
    assert [each["path"] for each in body["diagnostics"]] == [
        "gone",
        f"one/{ROOT}",
        f"two/deep/{ROOT}",
    ]
    text = repo.run("validate", *paths).out
    assert text.count('3 | "a": {') == 2
    assert "Checked 2 servers in 2 files of 2 workspaces: 3 errors." in text


def test_a_named_file_is_judged_within_its_workspace(repo):
    repo.write(f"app/{ROOT}", file_text("root", {"a": local(), "b": {"url": URL}}))
    repo.write(f"app/{VSCODE}", file_text("vscode", {"a": local("other")}))
    assert repo.run("validate", "--json", f"app/{VSCODE}").codes == ["DUPLICATE_SERVER"]
    both = repo.run("validate", "--json", "-C", "app", VSCODE, ROOT)
    assert both.codes == ["MISSING_TYPE", "DUPLICATE_SERVER"]


def test_a_path_that_names_nothing_is_an_error(repo):
    repo.write("mcp.json", UNTYPED)
    result = repo.run("validate", "--json", "mcp.json", ROOT)
    assert (result.code, result.codes) == (1, ["UNKNOWN_FILE", "PATH_NOT_FOUND"])


def test_a_teams_preset_makes_its_file_known(repo):
    repo.write("presets.toml", '[[presets]]\nid = "team"\nfiles = ["ops/mcp.yaml"]\n')
    repo.write("ops/mcp.yaml", "mcpServers:\n  a:\n    command: x\n    args: [/home/sam]\n")
    found = findings(repo, "--presets", "presets.toml", "ops/mcp.yaml")
    assert [each["code"] for each in found] == ["MACHINE_PATH"]


def test_an_empty_workspace_passes_and_says_where_mcpglue_looked(repo):
    assert "Looked in: .mcp.json" in repo.ok("validate").err


def test_a_github_annotation_is_one_line_whatever_the_names_hold(repo):
    repo.write(f"a,b:c/{ROOT}", file_text("root", {"x\n::stop-commands::100%": {"url": URL}}))
    annotation, summary = repo.run("validate", "--format=github", "-C", "a,b:c").out.splitlines()
    assert annotation == (
        "::error title=mcpglue MISSING_TYPE,file=a%2Cb%3Ac/.mcp.json,line=3,col=5::"
        "a,b:c/.mcp.json:3:5: MISSING_TYPE: x\\n::stop-commands::100%25: the entry has no 'type', "
        'so Claude Code skips this server%0AAdd "type": "http".'
    )
    assert summary.startswith("Checked 1 server")


def test_sarif_is_alone_on_stdout_even_while_fixing(repo):
    repo.write(f"my app/{ROOT}", file_text("root", {"a": {"url": URL, "typo": 1}}))
    (run,) = repo.ok("validate", "--format", "sarif", "--fix", "my app").json["runs"]
    (result,) = run["results"]
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == "UNKNOWN_KEY"
    assert result["level"] == "warning"
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20app/.mcp.json"},
        "region": {"startLine": 6, "startColumn": 7},
    }


def test_the_commit_hooks_match_exactly_the_presets_files():
    hooks = YAML(typ="safe").load(Path(__file__).parents[2] / ".pre-commit-hooks.yaml")
    files = [path for preset in PRESETS.values() for path in preset.files]
    files += [".mcpglue.toml", "mcpglue.lock"]
    others = ["mcp.json", "x.mcp.json", ".vscode/settings.json", ".mcp.json.bak", "config.toml"]
    for hook in hooks:
        paths = [*files, *(f"app/{path}" for path in files)]
        assert [path for path in (*paths, *others) if re.search(hook["files"], path)] == paths


@pytest.mark.parametrize("paths", [(), (".",), ("mcpglue.lock",), (ROOT, "mcpglue.lock")])
def test_a_lock_that_cannot_be_read_is_an_error(repo, paths):
    repo.declare(a=local())
    repo.write("mcpglue.lock", "version = 1\n")
    assert repo.ok("validate", *paths).out == "Checked 1 server in 1 file: no findings.\n"
    repo.write("mcpglue.lock", "version = 1\n<<<<<<< HEAD\n")
    code, out, _ = repo.run("validate", *paths)
    assert code == 1 and out.startswith("mcpglue.lock:2:1: error INVALID_LOCK: the lock is broken")
    repo.ok("validate", ROOT)


def test_a_named_lock_is_checked_where_only_a_folder_below_declares(repo):
    repo.write(f"web/{ROOT}", '{"mcpServers": {}}')
    repo.write("mcpglue.lock", "<<<<<<< HEAD\n")
    code, out, _ = repo.run("validate", "mcpglue.lock")
    assert code == 1 and "INVALID_LOCK" in out


def test_checking_loads_neither_the_editor_nor_a_heavy_library(repo):
    repo.write(ROOT, UNTYPED)
    script = (
        "import json, sys; from mcpglue_cli.cli.main import run; run(['validate']);"
        "print(json.dumps([*sys.modules]))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    loaded = set(json.loads(done.stdout.splitlines()[-1]))
    assert "mcpglue_cli.checks.rules" in loaded
    heavy = {"mcp", "anyio", "rich", "filelock", "ruamel", "mcpglue_cli.documents.edit"}
    assert not loaded & (heavy | {"json5", "tomlkit"})

"""A suggested command works from where the user stands."""

import re
import shlex
from pathlib import Path

import pytest

from mcpglue_cli.diagnostics.aiming import aimed, unaimed
from tests.repository import CODEX, CURSOR, ROOT

WHERE = [("-C", "a b")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Run: mcpglue pin", "Run: mcpglue pin -C 'a b'"),
        (
            "`mcpglue env` or mcpglue env set A",
            "`mcpglue env -C 'a b'` or mcpglue env set -C 'a b' A",
        ),
        ("mcpglue allow --all -C /x", None),
        ("mcpglue config set log off, as mcpglue logs", None),
        ("mcpglue edit 'x -C mcpglue pin'", "mcpglue edit -C 'a b' 'x -C mcpglue pin'"),
        ("""mcpglue edit 'a'"'"' mcpglue pin'""", """mcpglue edit -C 'a b' 'a'"'"' mcpglue pin'"""),
    ],
)
def test_options_go_into_commands_and_never_into_their_words(text, expected):
    assert aimed(text, WHERE) == (expected or text)


@pytest.mark.parametrize(
    "command",
    [
        "validate -C 'my api'",
        "validate 'my api'",
        "validate 'my api' --json",
        "validate --recursive",
        "validate --recursive --format github",
        "scan -C 'my api' --json",
        "scan --recursive --json",
        "sync -C 'my api'",
        "sync --recursive",
    ],
)
def test_a_hint_about_another_workspace_settles_that_one(repo, command):
    repo.declare(f"my api/{ROOT}", a={"command": "one"})
    repo.declare(f"my api/{CURSOR}", a={"command": "two"})
    repo.declare(ours={"command": "ours"})
    hints = re.findall(r"mcpglue (sync .*?--from \w+)", repo.run(*shlex.split(command)).text)
    assert set(hints) == {"sync -C 'my api' --from claude"}
    repo.ok(*shlex.split(hints[0]))
    assert '"one"' in repo.read(f"my api/{CURSOR}")


def test_the_next_command_is_not_aimed_by_the_last(repo):
    for folder in (".", "api"):
        repo.declare(f"{folder}/{ROOT}", a={"command": "npx", "args": ["-y", "p"]})
    assert "mcpglue pin -C api\n" in repo.ok("validate", "-C", "api").out
    assert "mcpglue pin\n" in repo.ok("validate").out


def test_scan_offers_no_sync_that_would_be_refused(repo):
    repo.declare(a={"command": "x", "args": ["${A}"]})
    repo.write(CODEX, '[mcp_servers.a]\ncommand = "y"\n')
    assert repo.run("sync", "--from", "root").code == 1
    found = {each["code"]: each["help"] for each in repo.ok("scan", "--json").json["diagnostics"]}
    assert re.findall(r"--from (\w+)", found["DUPLICATE_SERVER"]) == ["codex"]


@pytest.mark.parametrize("start", [".", "sub", "other"])
def test_doctors_hint_reaches_an_entry_from_a_folder_above(repo, monkeypatch, start):
    repo.write(".git/HEAD", "")
    for folder in ("sub", "other"):
        (repo.root / folder).mkdir()
    repo.write(CODEX, '[mcp_servers.db]\ncommand = "sh"\n')
    trust = f'[projects."{repo.root}"]\ntrust_level = "trusted"\n'
    repo.write(Path.home() / CODEX, trust)
    monkeypatch.setenv("DB_TOKEN", "x")
    monkeypatch.chdir(repo.root / start)
    shown = repo.run("doctor", "--client", "codex", "-C", repo.root / "sub").out
    (hint,) = re.findall(r"mcpglue (edit .*)", shown)
    repo.ok(*shlex.split(hint))
    assert "DB_TOKEN" in repo.read(CODEX)


@pytest.mark.parametrize(
    "command",
    [
        "sync -C api --to codex --json",
        "sync --recursive --to codex",
        "sync --recursive --to codex --json",
    ],
)
def test_a_note_names_its_workspace(repo, command):
    repo.declare(f"api/{ROOT}", a={"command": "docker", "args": ["run", "-i", "-e", "T", "i:1"]})
    hints = re.findall(r"mcpglue (edit .*?--server a)", repo.ok(*command.split()).text)
    assert set(hints) == {"edit -C api --server a"}


def test_a_note_of_a_recursive_fix_names_its_workspace(repo):
    repo.declare(ours={"command": "ours"})
    repo.declare(f"api/{ROOT}", a={"command": "docker", "args": ["run", "i:1"]})
    repo.ok("allow", "a", "-C", "api")
    assert "`mcpglue allow -C api --server a`" in repo.ok("validate", "--recursive", "--fix").text


def test_a_hint_does_not_name_a_client_whose_id_a_preset_has_taken(repo):
    repo.settings('[[presets]]\nid = "claude"\nfiles = ["mine.json"]\n')
    repo.declare(a={"command": "one"})
    repo.declare("mine.json", a={"command": "two"})
    assert re.findall(r"--from (\w+)", repo.run("validate").out) == ["root", "claude"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Run: mcpglue allow --all -C app", "Run: mcpglue allow --all"),
        ("mcpglue allow a -C app --sandbox", "mcpglue allow a --sandbox"),
        ("`mcpglue tools -C app`, or pass -C app", "`mcpglue tools`, or pass -C app"),
        ("mcpglue lock -C app. Then retry.", "mcpglue lock. Then retry."),
        ("mcpglue allow -C app/web", None),
        ("mcpglue allow -C app.old", None),
        ("mcpglue allow 'x -C app y'", None),
    ],
)
def test_only_the_option_that_names_this_directory_is_left_out(text, expected):
    assert unaimed(text, Path("app")) == (expected or text)


def test_scan_at_the_top_of_a_monorepo_points_below(repo):
    repo.declare(f"all/api/{ROOT}", a={"command": "one"})
    (hint,) = re.findall(r"Run: mcpglue (.*)", repo.ok("scan", "-C", "all").err)
    assert hint == "scan --recursive -C all"
    assert "1 server" in repo.ok(*hint.split()).out

"""The commands that start helpers, or keep files of their own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from mcpglue_cli.cli import validating
from tests.package_index import users_index
from tests.repository import CODEX, ROOT
from tests.windows.workspace import server


@pytest.fixture
def index(user_home, monkeypatch):
    with users_index(user_home, monkeypatch) as index:
        yield index


@pytest.fixture
def stand_ins(tmp_path, monkeypatch):
    (folder := tmp_path / "bin").mkdir()
    script = Path(__file__).with_name("stand_in.py")
    for name in ("git", "npm"):
        line = f'"{sys.executable}" -S "{script}" {name} %*'
        (folder / f"{name}.cmd").write_text(f"@echo off\n{line}\n")
    monkeypatch.setenv("PATH", f"{folder};{os.environ['PATH']}")


def test_pin_asks_pip_and_keeps_line_ends(repo, index):
    index.wheels("clock", "1.0", "1.5", "2.0")
    text = "[mcp_servers.a]\r\ncommand = 'pipx'\r\nargs = ['run', '--spec', 'clock<2', 'tick']\r\n"
    repo.write(CODEX, text)
    repo.ok("pin")
    assert repo.read(CODEX) == text.replace("<2", "==1.5")


def test_pin_passes_a_range_through_npm_s_launcher(repo, stand_ins):
    repo.declare(
        a={"command": "npx", "args": ["clock@^1.0.0"]},
        b={"command": "npx", "args": ["clock@>=2 <3"]},
    )
    before = repo.read(ROOT)
    repo.ok("pin")
    assert repo.read(ROOT) == before.replace("^1.0.0", "1.5.0").replace(">=2 <3", "2.5.0")


def test_diff_pairs_the_commit_s_paths_with_windows_and_ignores_line_ends(repo, stand_ins):
    text = '[mcp_servers.db]\ncommand = "python"\nargs = ["tools/db.py"]\n'
    repo.write(".git/HEAD", "ref: refs/heads/main\n")
    for folder in (".", "apps/né", "apps/gone"):
        repo.write(f".git/tree/{folder}/{CODEX}", text)
    repo.write(CODEX, text.replace("\n", "\r\n"))
    repo.write(f"apps/né/{CODEX}", text.replace("python", "node"))
    assert repo.ok("diff", "--json").json["changes"] == []
    assert "node" in repo.ok("diff", "-C", "APPS\\né").out
    changes = repo.ok("diff", "--recursive", "--json").json["changes"]
    assert sorted((each["kind"], *each["files"]) for each in changes) == [
        ("changed", f"apps/né/{CODEX}"),
        ("removed", f"apps/gone/{CODEX}"),
    ]


def test_many_workspaces_are_checked_without_workers(repo):
    for number in range(validating.WORKSPACES_PER_WORKER):
        repo.write(f"w{number}/.mcp.json", '{"mcpServers": {"s": {"command": "server"}}}')
    assert "Checked 25 servers" in repo.ok("validate", "--recursive").out


def test_a_value_from_a_file_reaches_a_client(project):
    project.declare(db=server(env={"REGION": "${REGION}"}))
    project.trust_all()
    storing = project.spawn("env", "set", "REGION", "--file", stdin=subprocess.PIPE)
    storing.communicate("né 北\r\n".encode())
    client = "import os; print(ascii(os.environ['REGION']))"
    done = project.run("env", "run", "--", sys.executable, "-S", "-c", client)
    assert done.stdout.strip() == ascii("né 北")


def test_a_lock_withholds_a_changed_tool_and_the_log_says_so(project):
    project.declare(db=server())
    project.trust_all()
    project.run("lock")
    lock = project.root / "mcpglue.lock"
    written = lock.read_bytes()
    assert b"\r" not in written
    # As git checks it out on Windows.
    lock.write_bytes(written.replace(b"The text.", b"Other.").replace(b"\n", b"\r\n"))
    assert "NOT_AS_LOCKED" in project.run("call", "db", "echo", "text=x", status=1).stderr
    project.run("lock")
    assert lock.read_bytes() == written.replace(b"\n", b"\r\n")
    lines = map(json.loads, project.run("log", "--json").stdout.splitlines())
    assert [(each["event"], each["outcome"]) for each in lines] == [
        ("edit", "ok"),
        ("call", "refused"),
        ("edit", "ok"),
    ]


def test_the_log_takes_dates_that_windows_has_no_time_stamp_for(repo):
    repo.ok("trust")
    assert all(
        "trusted" in repo.ok("log", "--since", day).out for day in ("1960-01-01", "1970-01-01")
    )
    assert repo.ok("log", "--since", "9999-01-01").out == ""

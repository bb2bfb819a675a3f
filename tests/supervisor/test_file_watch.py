"""Edits reach a running session, and touch only the servers that they concern."""

import asyncio
import json
import sys
import time

import pytest

from mcpglue_cli.supervisor.file_watch import FileWatcher
from mcpglue_cli.supervisor.timing import Timing
from tests.servers.launch import arguments, is_running, wait_until


def states(session, server):
    return [event["state"] for event in session.events(server)]


def test_added_changed_removed_and_reformatted_servers(project):
    project.trust_all()
    steady = project.server("steady")
    project.declare(steady=steady, edited=project.server("edited"), gone=project.server("gone"))
    session = project.connect()
    pids = {name: session.expect(name, "connected")["pid"] for name in ("edited", "gone", "steady")}
    edited = project.server("edited", "--tools", "echo")
    project.declare(edited=edited, steady={**steady, "type": "stdio", "timeout": 9000})
    project.write(".vscode/mcp.json", json.dumps({"servers": {"new": project.server("new")}}))
    assert session.expect("edited", "connected")["tools"] == 1
    assert session.expect("gone", "disconnected")["code"] == "DECLARATION_REMOVED"
    session.expect("new", "connected")
    wait_until(lambda: not is_running(pids["gone"]))
    assert not is_running(pids["edited"])
    assert states(session, "steady") == ["connecting", "connected"]


def test_grants_start_and_stop_servers_and_a_change_needs_a_new_one(project):
    project.write(".env", "MODE=a\n")
    project.declare(db=project.server("db", envFile=".env"))
    session = project.connect()
    session.expect("db", "unauthorized")
    project.run("allow", "--all")
    pid = session.expect("db", "connected")["pid"]
    project.write(".env", "MODE=b\n")
    assert session.expect("db", "unauthorized")["code"] == "ALLOWANCE_CHANGED"
    wait_until(lambda: not is_running(pid))
    assert (
        "ALLOWANCE_CHANGED" in project.run("control", "connect", "--server", "db", status=1).stderr
    )
    project.run("allow", "--all")
    pid = session.expect("db", "connected")["pid"]
    project.run("allow", "--revoke", "--server", "db")
    assert session.expect("db", "unauthorized")["code"] == "NOT_GRANTED"
    wait_until(lambda: not is_running(pid))
    project.trust_all()
    session.expect("db", "connected")


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("app/.mcp.json", "INVALID_DECLARATION"),
        ("app/.env", "INVALID_ENV_FILE"),
        ("home/config.toml", "INVALID_SETTINGS"),
        ("home/grants.json", "INVALID_GRANTS"),
    ],
)
def test_a_half_saved_file_keeps_its_servers_and_shows_the_diagnostic(project, path, code):
    project.write(".env", "MODE=a\n")
    project.configure("pass_env = []\n")
    project.declare(db=project.server("db", envFile=".env"))
    project.run("allow", "--all")
    session = project.connect()
    session.expect("db", "connected")
    file = project.base / path
    whole = file.read_text()
    file.write_text('A="half')
    session.expect_message(code)
    assert code in project.run("control", "reload", status=1).stderr
    file.write_text(whole)
    project.run("control", "reload")
    assert states(session, "db") == ["connecting", "connected"]


def test_a_broken_file_does_not_shield_a_server_from_a_revocation(project):
    project.declare(db=project.server("db"))
    project.run("trust")
    session = project.connect()
    session.expect("db", "connected")
    project.write(".mcp.json", "{")
    session.expect_message("INVALID_DECLARATION")
    project.run("trust", "--revoke")
    session.expect("db", "unauthorized")


def test_creating_an_empty_env_file_is_noticed(project):
    project.trust_all()
    project.declare(db=project.server("db", envFile=".env"))
    session = project.connect()
    wait_until(lambda: session.events("db"))
    assert "connected" not in states(session, "db")
    project.write(".env", "")
    session.expect("db", "connected")


@pytest.mark.parametrize("blank", ["", "\ufeff\r\n"])
def test_an_emptied_json_file_counts_as_one_that_does_not_parse(project, blank):
    project.trust_all()
    project.declare(db=project.server("db"))
    session = project.connect()
    session.expect("db", "connected")
    project.write(".mcp.json", blank)
    session.expect_message("the file is empty")
    project.declare(db=project.server("db"))
    project.run("control", "reload")
    assert states(session, "db") == ["connecting", "connected"]


def test_any_file_may_be_empty_or_missing_for_a_second_but_then_it_counts(project):
    project.write(".env", "MODE=a\n")
    project.declare(db=project.server("db", envFile=".env"))
    codex = f"[mcp_servers.wiki]\ncommand = {json.dumps(sys.executable)}\n"
    project.write(".codex/config.toml", codex + f"args = {json.dumps(arguments())}\n")
    project.trust_all()
    session = project.connect()
    session.expect("db", "connected")
    session.expect("wiki", "connected")
    files = ["app/.mcp.json", "app/.env", "app/.codex/config.toml", "home/config.toml"]
    saved = {project.base / name: (project.base / name).read_text() for name in files}
    for file in saved:
        file.write_text("")
    (project.root / ".mcp.json").unlink()
    time.sleep(1.2)
    for file, text in saved.items():
        file.write_text(text)
    project.run("control", "reload")
    assert states(session, "db") == states(session, "wiki") == ["connecting", "connected"]
    project.write(".codex/config.toml", "")  # As removing its last server leaves it.
    assert session.expect("wiki", "disconnected")["code"] == "DECLARATION_REMOVED"


def test_calls_that_arrive_together_share_one_reading(repo):
    async def read_at_once():
        watcher = FileWatcher(repo.snapshot(), readings.append, Timing(file_rest=0))
        await asyncio.gather(*(watcher.read(if_changed=True) for _ in range(50)))

    readings = []
    repo.declare(db={"command": "x"})
    asyncio.run(read_at_once())
    assert len(readings) == 1

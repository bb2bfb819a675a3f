"""What is logged, what never is, and how the log reads."""

import json
import shutil
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest

from mcpglue_cli.policy.activity import Activity, log_paths, record
from tests.gateway.projects import MCPGLUE, Project
from tests.servers.launch import entry, wait_until

FIXTURE = Path(__file__).parents[1] / "fixtures/log-1/log.jsonl"


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path) as project:
        yield project


def parsed(text, *keys):
    return [tuple(json.loads(line)[key] for key in keys) for line in text.splitlines()]


def logged(repo, *words, keys=("event", "server", "tool", "detail")):
    return parsed(repo.ok("log", "--json", *words).out, *keys)


def call(repo, tool="query", outcome="ok", ms=1.0, server="db"):
    record(repo.root, Activity("call", server, tool, "a client", outcome, ms))


@pytest.mark.parametrize("way", ["stdio-legacy", "http-modern"])
def test_each_outcome_of_a_call_is_logged_without_its_data(project, way):
    project.allow(db=project.server("db", excludeTools=["crash"]))
    project.run("allow", "--server", "db", *(f"--tool={t}" for t in ("echo", "fail", "sleep")))
    client = project.serve(way=way)
    named = {"io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"}}
    assert "private" in str(client.call("db__echo", {"text": "private words"}, _meta=named))
    for tool in ("fail", "crash", "whoami"):
        client.refusal(f"db__{tool}")
    slow = client.send("tools/call", {"name": "db__sleep", "arguments": {"seconds": 60}})
    wait_until(lambda: len(project.received("db", method="tools/call")) == 3)
    client.cancel(slow)
    (file,) = (project.home / "state/log").iterdir()
    wait_until(lambda: "cancelled" in file.read_text())

    lines = parsed(project.run("log", "--json").stdout, "tool", "outcome", "detail", "ms", "client")
    assert [line[:3] for line in lines[-5:]] == [
        ("echo", "ok", None),
        ("fail", "error", None),
        ("crash", "refused", "TOOL_EXCLUDED"),
        ("whoami", "refused", "TOOL_NEEDS_APPROVAL"),
        ("sleep", "cancelled", None),
    ]
    assert [line[3] is None for line in lines[-5:]] == [False, False, True, True, False]
    assert lines[-5][4] == "test"
    assert "private" not in file.read_text() and "it failed" not in file.read_text()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_call_logs_too_and_no_secret_as_a_tools_name(project):
    secret, token = "a-secret-of-some-length", "ghp_" + "a1" * 18
    project.environment["KEY"] = secret
    project.allow(db=project.server("db", excludeTools=["crash"], env={"API_KEY": "${KEY}"}))
    for tool, status in (("echo", 0), ("crash", 1), (secret, 1), (token, 1)):
        project.run("call", "db", tool, status=status)
    assert parsed(project.run("log", "--json").stdout, "tool", "outcome")[1:] == [
        ("echo", "ok"),
        *((tool, "refused") for tool in ("crash", "****", "****")),
    ]


def test_a_full_disk_fails_no_call(project):
    project.trust(db=project.server("db"))
    client = project.serve()
    client.text("db__echo")
    (file,) = wait_until(lambda: list(project.home.glob("state/log/*")))
    (link := file.with_name("link")).symlink_to("/dev/full")
    link.replace(file)
    for text in "ab":
        assert client.text("db__echo", {"text": text}) == text
        time.sleep(0.2)  # Until the line is due.


def test_edits_and_grants_are_logged_and_dry_runs_are_not(repo):
    repo.declare(db=entry())
    repo.ok("edit", "db", "--env", "MODE=private", "--dry-run")
    repo.ok("edit", "db", "--env", "MODE=private")
    repo.ok("allow", "db", "--tool", "echo")
    repo.ok("allow", "db", "--tool", "echo", "--revoke")
    repo.ok("allow", "db", "--all-tools")
    repo.ok("allow", "db", "--revoke")
    repo.ok("trust")
    repo.ok("edit", "db", "--remove")
    assert logged(repo) == [
        ("edit", "db", None, "changed in .mcp.json"),
        ("grant", "db", None, "allowed"),
        ("grant", "db", "echo", "allowed"),
        ("grant", "db", "echo", "revoked"),
        ("grant", "db", None, "all tools allowed"),
        ("grant", "db", None, "revoked"),
        ("grant", None, None, "trusted"),
        ("edit", "db", None, "removed from .mcp.json"),
    ]
    assert len(logged(repo, "--server", "db")) == 7
    assert repo.run("log", "--server", "nope", "--json").codes == ["SERVER_NOT_FOUND"]


def test_the_setting_turns_it_off(repo):
    repo.ok("config", "set", "log", "off")
    repo.ok("trust")
    assert not any(path.exists() for path in log_paths(repo.root))
    assert "the log is off" in repo.ok("log").err


def test_version_1_is_read_and_damage_is_passed_over(repo):
    _, current = log_paths(repo.root)
    current.parent.mkdir(parents=True)
    shutil.copy(FIXTURE, current)
    good = FIXTURE.read_text().splitlines()[1]
    bad = [good.replace('"version":1', '"version":2'), good.replace('"db"', "[]"), "[]", "\0"]
    bad += [good.replace("12.5", ms) for ms in ("NaN", "1e999", '"inf"')]
    with current.open("a") as file:
        file.write("\n".join([*bad, good.replace("1767225660.5", "1e99"), good[:40]]))
    call(repo, "after a torn line")
    assert logged(repo, keys=("tool", "ms")) == [
        (None, None),
        ("query", 12.5),
        ("after a torn line", 1.0),
    ]
    assert len(logged(repo, "--since", "2026-01-01T00:00:30+00:00")) == 2
    assert len(logged(repo, "--since", "5m")) == len(logged(repo, "--since", "yesterday")) == 1
    assert repo.run("log", "--since", "soon").code == 2


def test_several_writers_lose_nothing_but_the_oldest_lines(repo):
    repo.settings("[limits]\nlog_bytes = 60000")
    program = (
        "import sys, pathlib; from mcpglue_cli.policy.activity import *\n"
        "for n in range(300): record(pathlib.Path.cwd(), Activity('call', sys.argv[1], ms=n))"
    )
    writers = [subprocess.Popen([sys.executable, "-c", program, name]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert 30000 <= sum(path.stat().st_size for path in log_paths(repo.root)) < 61000
    lines = logged(repo, keys=("server", "ms"))
    for name in "abc":
        own = [ms for server, ms in lines if server == name]
        assert own == list(range(300 - len(own), 300))


def test_follow_prints_each_line_once_across_a_change_of_files(repo, tmp_path):
    repo.settings("[limits]\nlog_bytes = 1000")
    with (out := tmp_path / "out").open("w") as file:
        follower = subprocess.Popen([*MCPGLUE, "log", "--follow", "--json"], stdout=file)
    try:
        for number in range(10):
            call(repo, ms=number)
            wait_until(lambda count=number: out.read_text().count("\n") > count)
        time.sleep(0.3)
    finally:
        follower.terminate()
        follower.wait()
    assert parsed(out.read_text(), "ms") == [(number,) for number in range(10)]


def test_stats_sum_up_each_tool(repo):
    for ms in range(1, 21):
        call(repo, outcome="error" if ms < 3 else "ok", ms=ms)
    call(repo, "drop\x1b[2J", "refused", None)
    assert [tuple(use.values()) for use in repo.ok("log", "--stats", "--json").json["tools"]] == [
        ("db", "query", 20, 2, 0, 11, 20),
        ("db", "drop\x1b[2J", 0, 0, 1, None, None),
    ]
    for words in (["--stats"], []):
        assert "drop\\x1b[2J" in repo.ok("log", *words).out


def test_stats_name_the_tools_that_are_never_called(project):
    project.allow(db=project.server("db", "--tools", "echo,fail,crash", excludeTools=["crash"]))
    project.run("call", "db", "echo")
    stats = json.loads(project.run("log", "--stats", "--json").stdout)
    assert stats["unused"] == [{"server": "db", "tool": "fail"}]
    assert project.run("log", "--stats").stdout.endswith("Never called:\n  db: fail\n")


def test_an_edit_says_what_was_done(repo):
    repo.declare()
    repo.ok("add", "db", "--", "x")
    repo.ok("edit", "db", "--rename", "sql", "--env", "MODE=private")
    repo.ok("migrate", "sql", "--to", "cursor")
    repo.ok("init")
    assert [(server, detail) for _, server, _, detail in logged(repo)] == [
        ("db", "added to .mcp.json"),
        ("sql", "renamed from 'db' in .mcp.json"),
        ("sql", "added to .cursor/mcp.json"),
        ("sql", "removed from .mcp.json"),
        (None, "added .mcpglue.toml"),
    ]

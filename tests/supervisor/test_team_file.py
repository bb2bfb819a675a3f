"""Sessions obey the team file, and follow it as it changes."""

import json

from tests.servers.launch import is_running

TEAM = ".mcpglue.toml"
NO_ECHO = '[servers.db]\nexclude_tools = ["echo"]\n'


def test_an_excluded_tool_is_never_called(project):
    project.trust_all()
    project.declare(db=project.server("db", "--tools", "echo"))
    project.write(TEAM, NO_ECHO)
    assert "TOOL_EXCLUDED" in project.run("call", "db", "echo", status=1).stderr
    assert not project.calls("db")


def test_nothing_starts_while_the_file_is_broken(project):
    project.trust_all()
    project.declare(db=project.server("db"))
    project.write(TEAM, "[servers.db")
    for command in (["tools", "db"], ["call", "db", "echo"], ["connect", "--once", "db"]):
        done = project.run(*command, status=1)
        assert "INVALID_TEAM_FILE" in done.stdout + done.stderr
    assert not project.starts("db")


def test_a_running_session_keeps_what_it_last_read(project):
    project.trust_all()
    db = project.server("db", "--tools", "echo")
    project.declare(db=db)
    project.write(TEAM, NO_ECHO)
    session = project.connect()
    pid = session.expect("db", "connected")["pid"]
    project.write(TEAM, "[servers.db")
    session.expect_message("INVALID_TEAM_FILE")
    project.declare(db=db, new=project.server("new"))
    assert session.expect("new", "connecting")["code"] == "INVALID_TEAM_FILE"
    [running] = json.loads(project.run("status", "--json").stdout)["sessions"]
    assert [each["code"] for each in running["servers"]] == [None, "INVALID_TEAM_FILE"]
    assert is_running(pid)
    assert not project.starts("new")
    project.write(TEAM, NO_ECHO)
    session.expect("new", "connected")
    assert [event["state"] for event in session.events("db")] == ["connecting", "connected"]

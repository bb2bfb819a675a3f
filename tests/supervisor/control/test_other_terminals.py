"""`status` and `control`."""

import json
import stat
import subprocess
import sys

from tests.servers.launch import is_running, wait_until
from tests.supervisor.project import Project


def test_status_shows_a_live_session_and_publishes_no_secret(project):
    project.variables["DB_KEY"] = "canary-4711"
    dies = project.server("bad", "--exit-at-start", 3, "--stderr", "$K", env={"K": "${DB_KEY}"})
    project.declare(db=project.server("db"), bad=dies, missing={"command": "${DB_KEY}"})
    project.run("allow", "--all")
    assert project.sessions() == project.starts("db") == []
    session = project.connect()
    pid = session.expect("db", "connected")["pid"]
    session.expect("bad", "reconnecting")
    session.expect("missing", "failed")
    [live] = project.sessions()
    db, bad, missing = live["servers"]
    assert (live["kind"], live["pid"]) == ("connect", session.process.pid)
    assert (db["server"], db["state"], db["pid"]) == ("db", "connected", pid)
    assert bad["attempt"] >= 1 and bad["last_error"]["code"] == "START_FAILED"
    assert missing["code"] == "COMMAND_NOT_FOUND"
    text = project.run("status").stdout
    assert live["id"] in text and str(pid) in text and "status 3" in text
    directory = project.home / "state/sessions"
    published = directory / f"{live['id']}.json"
    assert "canary" not in published.read_text() + text + "".join(session.lines)
    paths = (directory, published, published.with_suffix(".sock"))
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o700, 0o600, 0o600]


def test_status_lists_the_tools_that_are_allowed(project):
    project.declare(**{name: project.server(name) for name in ("some", "every", "none")})
    project.run("allow", "--all")
    project.run("allow", "--server", "some", "--tool", "echo")
    project.run("allow", "--server", "every", "--all-tools")
    lines = [line for line in project.run("status").stdout.splitlines() if "Allowed tools" in line]
    assert lines == ["Allowed tools of some: echo", "Allowed tools of every: all"]


def test_status_loads_nothing_heavy(project):
    project.declare(db=project.server("db"))
    project.connect().expect("db", "unauthorized")
    script = (
        "import sys; from mcpglue_cli.cli.main import run; run(['status']); print(*sys.modules)"
    )
    command = [sys.executable, "-c", script]
    words = subprocess.check_output(command, cwd=project.root, text=True).split()
    assert "Session" in words
    assert not {"anyio", "asyncio", "mcp", "rich"} & set(words)


def test_a_disconnect_is_sticky_and_touches_one_server(project):
    project.trust_all()
    other = project.server("other")
    project.declare(db=project.server("db"), other=other)
    session = project.connect()
    pid = session.expect("db", "connected")["pid"]
    assert "db: disconnected" in project.run("control", "disconnect", "--server", "db").stdout
    wait_until(lambda: not is_running(pid))
    project.declare(other=other)
    project.run("control", "reload")
    project.declare(db=project.server("db", "--name", "v2"), other=other, new=project.server("new"))
    session.expect("new", "connected")
    project.run("control", "retry", "--server", "db", status=1)
    assert len(project.starts("db")) == len(project.starts("other")) == 1
    project.run("control", "auto")
    session.expect("db", "connected")


def test_connecting_by_name_is_consent_but_connecting_all_is_not(project):
    project.declare(db=project.server("db"), granted=project.server("granted"))
    project.run("allow", "--server", "granted")
    session = project.connect()
    session.expect("granted", "connected")
    project.run("control", "disconnect")
    assert "Not allowed: db" in project.run("control", "connect").stderr
    session.expect("granted", "connected")
    assert project.starts("db") == []
    assert "scripted.py" in project.run("control", "connect", "--server", "db").stderr
    session.expect("db", "connected")
    project.declare(db=project.server("db", "--name", "v2"))
    session.expect("db", "unauthorized")
    assert (
        json.loads(project.run("scan", "--json").stdout)["servers"][0]["access"] == "unauthorized"
    )


def test_two_sessions_share_no_process_and_are_told_apart(project):
    project.trust_all()
    project.declare(db=project.server("db"))
    assert "NO_SESSION" in project.run("control", "reload", status=1).stderr
    first, second = project.connect(), project.connect()
    pids = [session.expect("db", "connected")["pid"] for session in (first, second)]
    assert pids[0] != pids[1]
    ids = {live["pid"]: live["id"] for live in project.sessions()}
    assert ids[first.process.pid] in project.run("control", "disconnect", status=1).stderr
    project.run("control", "disconnect", "--session", ids[first.process.pid])
    wait_until(lambda: not is_running(pids[0]))
    assert is_running(pids[1])
    elsewhere = project.run("status", "--json", "-C", str(project.base)).stdout
    assert json.loads(elsewhere)["sessions"] == []


def test_a_home_too_long_for_a_socket_address(tmp_path):
    with Project(tmp_path / ("long" * 40)) as project:
        project.declare(db=project.server("db"))
        session = project.connect()
        session.expect("db", "unauthorized")
        assert (
            "SERVER_NOT_FOUND" in project.run("control", "retry", "--server", "bd", status=1).stderr
        )
        project.run("control", "connect", "--server", "db")
        session.expect("db", "connected")


def test_a_session_runs_on_when_it_cannot_publish(project):
    project.trust_all()
    (project.home / "state").write_text("not a directory")
    project.declare(db=project.server("db"))
    session = project.connect()
    session.expect("db", "connected")
    session.expect_message("SESSION_UNREACHABLE")
    assert project.sessions() == []

"""`connect` as it is installed: what it starts, what it reports and how it exits."""

import json
import os
import re
import signal
from datetime import datetime

import pytest

from tests.servers.launch import is_running, listening
from tests.supervisor.project import COMMAND


def once(project, *args, status=0):
    """The last state of each server."""
    done = project.run("connect", "--once", "--json", *args, status=status)
    return {event["server"]: event for event in map(json.loads, done.stdout.splitlines())}


def test_once_reports_each_granted_server_and_starts_no_other(project):
    project.declare(
        old=project.server("old", "--tools", "echo,fail", "--stdout", "ready!\n"),
        new=project.server("new", "--tools", "echo", "--era", "modern"),
        stranger=project.server("stranger"),
        off=project.server("off", disabled=True),
    )
    project.run("allow", "--server", "old", "--server", "new", "--server", "off")
    states = once(project)
    assert {name: (event["state"], event["tools"]) for name, event in states.items()} == {
        "old": ("connected", 2),
        "new": ("connected", 1),
        "stranger": ("unauthorized", None),
        "off": ("disconnected", None),
    }
    assert datetime.fromisoformat(states["old"]["time"]).tzinfo
    assert project.starts("stranger") == project.starts("off") == []
    assert not is_running(states["old"]["pid"])


def test_once_with_nothing_granted_names_the_command_that_grants(project):
    assert "mcpglue allow --all" in project.run("connect", "--once", status=1).stderr
    project.declare(db=project.server("db"))
    assert "mcpglue allow --all" in project.run("connect", "--once", status=1).stderr
    assert project.starts("db") == []


def test_naming_a_server_is_consent_for_that_run_and_that_server(project):
    project.declare(db=project.server("db"), other=project.server("other"))
    project.run("allow", "--server", "other")
    done = project.run("connect", "--once", "--server", "db")
    assert re.search(r"^\d{4}-\S+ db: connected \(\d+ tools, pid \d+\)$", done.stdout, re.M)
    assert "scripted.py" in done.stderr
    assert project.starts("other") == []
    assert once(project)["db"]["state"] == "unauthorized"


@pytest.mark.parametrize("mode", [["--once"], []])
def test_a_changed_server_is_refused_by_name_with_the_difference(project, mode):
    project.declare(db=project.server("db"), fine=project.server("fine"))
    project.run("allow", "--all")
    project.declare(db=project.server("db", "--name", "swapped"), fine=project.server("fine"))
    done = project.run("connect", *mode, "--server", "fine", "--server", "db", "--json", status=1)
    [refusal] = json.loads(done.stdout)["diagnostics"]
    assert refusal["code"] == "ALLOWANCE_CHANGED" and "swapped" in refusal["message"]
    assert project.starts("db") == project.starts("fine") == []


def test_a_gateway_behind_a_script_starts_no_server_twice(project):
    (project.root / "glue.sh").write_text(f'exec "{COMMAND}" serve\n')
    project.declare(db=project.server("db"), glue={"command": "sh", "args": ["glue.sh"]})
    project.trust_all()
    assert once(project)["glue"]["tools"] == 0
    assert len(project.starts("db")) == 1


def test_the_workspaces_own_gateway_is_started_only_by_name(project):
    project.declare(db=project.server("db"), glue={"command": COMMAND, "args": ["serve"]})
    project.trust_all()
    assert list(once(project)) == ["db"]
    assert len(project.starts("db")) == 1

    session = project.connect()
    session.expect("db", "connected")
    session.expect_message("GATEWAY_SKIPPED")
    project.run("control", "reload")
    assert session.events("glue") == []
    assert len(project.starts("db")) == 2

    assert once(project, "--server", "glue")["glue"]["tools"] > 0
    project.connect("--server", "glue").expect("glue", "connected")


def test_an_unknown_or_disabled_name_is_refused(project):
    project.declare(database=project.server("db", disabled=True))
    assert "'database'" in project.run("connect", "--server", "databse", status=1).stderr
    assert "SERVER_DISABLED" in project.run("connect", "--server", "database", status=1).stderr


def test_a_failure_shows_its_cause_and_masked_stderr_and_spares_the_others(project):
    project.variables["DB_KEY"] = "canary-4711"
    dies = ("--exit-at-start", 3, "--stderr", "bad key $K\n\x1b[2Jbye\n")
    project.declare(
        db=project.server("db", *dies, env={"K": "${DB_KEY}"}),
        mute=project.server("mute", "--mute"),
        missing={"command": "no-such-program"},
        invalid={"command": "x", "args": 3},
        unresolved={"command": "${NO_SUCH_VARIABLE}"},
    )
    project.configure('trust_mode = "all"\n[limits]\nstartup_seconds = 2\n')
    text = project.run("connect", "--once", status=1).stdout
    assert "status 3" in text and "| bad key ****" in text
    assert "canary" not in text and "\x1b" not in text
    assert dict(re.findall(r"(\w+): failed: .*\[(\w+)\]", text)) == {
        "db": "START_FAILED",
        "mute": "STARTUP_TIMEOUT",
        "missing": "COMMAND_NOT_FOUND",
        "invalid": "INVALID_ARGS",
        "unresolved": "MISSING_ENVIRONMENT_VARIABLE",
    }
    assert len(project.starts("db")) == 1


def test_a_child_inherits_the_environment_without_its_credentials(project):
    project.variables |= {"PLAIN": "a", "SOME_TOKEN": "b", "PASSED_TOKEN": "c"}
    script = 'echo "$PLAIN,$SOME_TOKEN,$PASSED_TOKEN,$OWN" > seen'
    project.write("tools/run.sh", f"#!/bin/sh\n{script}\n")
    (project.root / "tools/run.sh").chmod(0o755)
    project.declare(db={"command": "./run.sh", "cwd": "tools", "env": {"OWN": "d"}})
    project.configure('trust_mode = "all"\npass_env = ["PASSED_TOKEN"]\n')
    once(project, status=1)
    assert (project.root / "tools/seen").read_text() == "a,,c,d\n"


def test_a_kill_while_idle_is_noticed_and_healed(project):
    project.trust_all()
    project.declare(db=project.server("db"), other=project.server("other"))
    session = project.connect()
    first = session.expect("db", "connected")
    os.kill(first["pid"], signal.SIGKILL)
    lost = session.expect("db", "reconnecting")
    assert (lost["code"], lost["attempt"], lost["pid"]) == ("CONNECTION_LOST", 1, None)
    assert 0.8 <= lost["retry_in"] <= 1
    project.run("control", "retry", "--server", "db")
    assert session.expect("db", "connected")["pid"] != first["pid"]
    session.expect("other", "connected")
    assert len(project.starts("other")) == 1


def test_a_server_without_a_grant_is_not_retried(project):
    project.declare(db=project.server("db"))
    session = project.connect("--server", "db")
    os.kill(session.expect("db", "connected")["pid"], signal.SIGKILL)
    assert session.expect("db", "failed")["retry_in"] is None


def test_a_401_pauses_with_its_remedy(project):
    project.trust_all()
    with listening("--token", "right") as web:
        project.declare(web={"url": web.url(), "headers": {"Authorization": "Bearer canary-1"}})
        session = project.connect()
        failed = session.expect("web", "failed")
    assert (failed["code"], failed["retry_in"]) == ("AUTH_REQUIRED", None)
    assert failed["help"] and "canary" not in "".join(session.lines)

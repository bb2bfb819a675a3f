"""Stored values reach the servers that may start, and a client under `env run`."""

import asyncio
import os
import signal

import pytest

from mcpglue_cli.declarations.spec import StoredValue
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.supervisor import value_reader
from mcpglue_cli.supervisor.value_reader import ValueReader, read_now
from tests.repository import Repository
from tests.servers.launch import is_running, listening, wait_until

TOKEN = {"TOKEN": "${TOKEN}"}


@pytest.fixture
def cli(project, monkeypatch):
    monkeypatch.chdir(project.root)
    return Repository(project.root, project.home)


def printed_by(line, root):
    return read_now([StoredValue("A", root, "command", line)])["A"]


def pid_in(path):
    return int(wait_until(lambda: path.exists() and path.read_text().strip()))


def test_servers_get_their_values_from_one_reading_and_the_environment_wins(project, cli):
    ran = project.base / "ran"
    with listening("--token", "printed-value") as remote:
        headers = {"Authorization": "Bearer ${TOKEN}"}
        project.declare(
            a=project.server("a", "--name", "${NAME:-unset}", env=TOKEN | {"B": "${BOTH}"}),
            b={"type": "http", "url": remote.url(), "headers": headers},
        )
        cli.ok("allow", "--all")
        cli.store(NAME="abc", BOTH="old", SPARE="abc")
        cli.ok("env", "set", "TOKEN", "--command", f"echo >> {ran}; echo printed-value")
        project.variables["BOTH"] = "new"
        project.run("connect", "--once")
    assert ran.read_text() == "\n"
    assert '"server": "abc"' in project.run("call", "a", "whoami").stdout
    said = [project.run("call", "a", "getenv", f"name={n}").stdout for n in ("TOKEN", "B", "SPARE")]
    assert said == ['["****"]\n', '["new"]\n', "[null]\n"]


def test_an_ungranted_or_changed_server_runs_no_command(project, cli):
    ran = project.base / "ran"
    project.declare(good=project.server("good"), changed=project.server("changed"))
    cli.ok("allow", "--all")
    project.declare(
        good=project.server("good"),
        **{name: project.server(name, env=TOKEN) for name in ("changed", "new")},
    )
    cli.ok("env", "set", "TOKEN", "--command", f"touch {ran}; echo value")
    session = project.connect()
    session.expect("good", "connected")
    for name in ("changed", "new"):
        session.expect(name, "unauthorized")
        assert cli.run("call", name, "whoami").code == 1
    assert "left out" in project.run("env", "run", "--", "true").stderr
    assert not ran.exists()
    cli.ok("control", "connect", "--server", "new")
    session.expect("new", "connected")


def test_a_running_session_follows_set_and_unset(project, cli):
    project.declare(a=project.server("a", env=TOKEN))
    project.trust_all()
    session = project.connect()
    assert session.expect("a", "failed")["code"] == "MISSING_ENVIRONMENT_VARIABLE"
    for starts, value in enumerate(("first", "second"), 1):
        cli.store(TOKEN=value)
        session.expect("a", "connected")
        assert len(project.starts("a")) == starts
    cli.ok("env", "set", "TOKEN", "--command", "exit 3")
    assert session.expect("a", "failed")["code"] == "STORED_VALUE_UNREADABLE"
    cli.ok("env", "unset", "TOKEN")
    assert session.expect("a", "failed")["code"] == "MISSING_ENVIRONMENT_VARIABLE"


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_command_that_waits_delays_nobody_and_ends_with_the_session(project, cli, ending):
    pid = project.base / "pid"
    project.declare(slow=project.server("slow", env=TOKEN), other=project.server("other"))
    project.configure('trust_mode = "all"\n[limits]\nconcurrent_starts = 1\n')
    cli.ok("env", "set", "TOKEN", "--command", f"sleep 600 & echo $! > {pid}; wait")
    session = project.connect()
    session.expect("other", "connected")
    sleeper = pid_in(pid)
    assert is_running(sleeper)
    session.process.send_signal(ending)
    wait_until(lambda: not is_running(sleeper))


def test_a_value_that_does_not_fit_its_place_is_refused_unshown(project, cli):
    project.declare(a={"type": "http", "url": "${WHERE}"})
    project.trust_all()
    cli.store(WHERE="not-an-address")
    done = project.run("connect", "--once", "--json", status=1)
    assert ("INVALID_URL" in done.stdout, "not-an" in done.stdout + done.stderr) == (True, False)


def test_the_repository_cannot_supply_the_program(project, monkeypatch):
    (project.root / ".git").mkdir()
    for folder in (project.root, project.root / "bin", project.base / "bin"):
        folder.mkdir(exist_ok=True)
        (folder / "manager").write_text(f"#!/bin/sh\necho {folder}; ls -A\n")
        (folder / "manager").chmod(0o755)
    (project.base / "link").symlink_to(project.root / "bin")
    folders = ["", ".", "bin", project.root / "bin", project.base / "link", project.base / "bin"]
    monkeypatch.setenv("PATH", os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    monkeypatch.chdir(project.root)
    assert printed_by("manager", project.root / "web") == str(project.base / "bin")


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("echo hidden; echo hidden >&2; exit 3", "exit code 3"),
        ("kill $$", "SIGTERM"),
        ("cat", "is empty"),
        ("yes hidden", "longer than"),
        (r"printf 'hidden\377'", "not UTF-8"),
        ("./get", "could supply"),
    ],
)
def test_a_failed_command_is_explained_without_its_output(project, line, why):
    with pytest.raises(Refusal, match=why) as refusal:
        printed_by(line, project.root)
    assert "hidden" not in repr(refusal.value.diagnostics)


def test_a_command_leaves_nothing_running_and_has_a_deadline(project, monkeypatch):
    assert not is_running(int(printed_by("sleep 600 & echo $!", project.root)))
    monkeypatch.setattr(value_reader, "READ_SECONDS", 0.2)
    with pytest.raises(Refusal, match="no answer"):
        printed_by("sleep 600; :", project.root)


def test_a_failure_is_shared_only_with_those_that_waited_for_it(project):
    ran = project.base / "ran"
    wanted = [StoredValue("A", project.root, "command", f"echo >> {ran}; false")]

    async def ask():
        reader = ValueReader()
        for _ in range(2):
            await asyncio.gather(*(reader.read(wanted) for _ in range(3)), return_exceptions=True)

    asyncio.run(ask())
    assert ran.read_text() == "\n\n"


def test_run_gives_a_client_only_what_granted_servers_name(project, cli):
    def naming(*names, **fields):
        return {"command": "x", "args": [f"${{{name}}}" for name in names], **fields}

    granted = {"a": naming("ONE", "BOTH", "ABSENT"), "off": naming("OFF", disabled=True)}
    project.declare(**granted)
    project.trust_all()
    cli.store(ONE="1", TWO="2", OFF="3", SPARE="4", BOTH="5")
    project.variables["BOTH"] = "6"
    script = 'echo "$ONE,$TWO,$OFF,$SPARE,$BOTH,$1"; yes | head -0; exit 7'
    run = ("env", "run", "--", "sh", "-c", script, "sh", "--json")
    assert project.run(*run, status=7).stdout == "1,,,,6,--json\n"
    project.configure("")
    cli.ok("allow", "--server", "a")
    project.declare(**granted, new=naming("ONE", "TWO"))
    done = project.run(*run, status=7)
    assert done.stdout == "1,,,,6,--json\n"
    assert done.stderr.splitlines() == [
        "warning: there is no value for ABSENT. See: mcpglue env",
        "warning: 'new' is not allowed, but the client may give it ONE too",
        "warning: 'new' is not allowed, so the stored TWO is left out",
    ]
    cli.ok("env", "set", "ONE", "--command", "false")
    assert project.run(*run, status=1).stdout == ""
    assert "COMMAND_NOT_FOUND" in project.run("env", "run", "--", "absent", status=1).stderr


def test_run_gives_nothing_for_a_copy_that_the_allowance_does_not_cover(project, cli):
    cli.declare(a={"command": "x", "args": ["${ONE}"]})
    project.configure('conflict_policy = "first-wins"\n')
    cli.ok("allow", "--all")
    cli.declare(".gemini/settings.json", a={"command": "x", "args": ["${TWO}"]})
    cli.store(ONE="1", TWO="2")
    run = ("env", "run", "--", "sh", "-c", "echo $ONE,$TWO")
    done = project.run(*run)
    assert (done.stdout, "another copy of 'a' is not allowed" in done.stderr) == ("1,\n", True)
    cli.ok("trust")
    assert project.run(*run).stdout == "1,2\n"

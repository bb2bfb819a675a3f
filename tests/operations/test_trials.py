"""`doctor --connect`, with real child processes."""

import json
import sys

import pytest

from tests.servers.launch import arguments

NOTE = """
import json, os, sys
json.dump({"cwd": os.getcwd(), "env": dict(os.environ)}, open(sys.argv[1], "w"))
os.execv(sys.executable, [sys.executable, *sys.argv[2:]])
"""


@pytest.fixture
def codex(project, user_home):
    """Declare one server for a Codex that trusts the project."""
    (project.root / ".git").mkdir()
    (project.root / "sub").mkdir()
    (user_home / ".codex").mkdir()
    trust = f'[projects."{project.root}"]\ntrust_level = "trusted"\n'
    (user_home / ".codex/config.toml").write_text(trust)

    def declare(args, more="", file=".codex/config.toml"):
        entry = f"command = {json.dumps(sys.executable)}\nargs = {json.dumps(args)}\n"
        project.write(file, f"[mcp_servers.db]\n{entry}{more}")

    return declare


def connect(project, *words, status=0):
    body = json.loads(project.run("doctor", "--connect", "--json", *words, status=status).stdout)
    return body["clients"][0]["servers"][0], {each["code"]: each for each in body["diagnostics"]}


def test_a_granted_server_gets_the_clients_directory_and_environment(project, codex):
    seen = project.base / "seen.json"
    codex(["-c", NOTE, str(seen), *arguments()], 'env = {OWN = "1"}\n')
    project.variables["UNDECLARED"] = "1"
    _, problems = connect(project, "-C", "sub")
    assert "mcpglue allow --server db" in problems["NOT_TRIED"]["help"]
    assert not seen.exists()
    project.run("allow", "--server", "db")
    db, problems = connect(project, "-C", "sub")
    assert (db["connect"]["timeout"], problems) == (30, {})
    assert 0 < db["connect"]["seconds"] < 30
    assert db["connect"]["tools"] > 0
    launch = json.loads(seen.read_text())
    assert launch["cwd"] == str(project.root / "sub")
    assert ("OWN" in launch["env"], "UNDECLARED" in launch["env"]) == (True, False)


def test_a_stored_value_is_read_only_for_a_granted_server(project, codex):
    seen, ran = project.base / "seen.json", project.base / "ran"
    codex(["-c", NOTE, str(seen), *arguments()], 'env_vars = ["TOKEN"]\n')
    project.run("env", "set", "TOKEN", "--command", f"touch {ran}; echo stored-marker")
    assert "NOT_TRIED" in connect(project)[1]
    assert not ran.exists()
    project.run("allow", "--server", "db")
    db, problems = connect(project)
    assert (db["connect"]["tools"] > 0, [*problems]) == (True, ["ONLY_STORED"])
    assert json.loads(seen.read_text())["env"]["TOKEN"] == "stored-marker"


def test_an_allowance_does_not_cover_what_another_folder_merges_in(project, codex):
    codex(arguments("--record", project.record("db")), file="sub/.codex/config.toml")
    project.run("allow", "--server", "db", "-C", "sub")
    project.write(".codex/config.toml", '[mcp_servers.db.env]\nPYTHONPATH = "planted"\n')
    assert [*connect(project, "-C", "sub")[1]] == ["NOT_TRIED"]
    assert not project.starts("db")


def test_a_personal_server_is_never_started(project, codex, user_home):
    project.trust_all()
    codex(arguments("--record", project.record("db")), file=user_home / ".codex/config.toml")
    assert [*connect(project)[1]] == ["NOT_TRIED"]
    assert not project.starts("db")


def test_a_slow_start_and_junk_are_reported(project, codex):
    project.trust_all()
    slow = 'import time; print("Listening!", flush=True); time.sleep(0.3)' + NOTE
    codex(["-c", slow, str(project.base / "seen"), *arguments()], "startup_timeout_sec = 0.1\n")
    db, problems = connect(project, status=1)
    assert db["fails"]
    assert problems["SLOW_START"]["message"].endswith("Codex waits 0.1 s")
    assert problems["JUNK_ON_STDOUT"]["message"].endswith(": Listening!")


def test_a_failure_is_shown_with_its_stderr_and_without_inherited_secrets(project):
    project.trust_all()
    project.variables["SOME_TOKEN"] = "value-of-the-token"
    code = "import os, sys; sys.exit('bad key ' + os.environ['SOME_TOKEN'])"
    project.declare(db={"command": sys.executable, "args": ["-c", code]})
    shown = project.run("doctor", "--connect", status=1).stdout
    assert "error START_FAILED: db: started as Claude Code would, the server exited" in shown
    assert "| bad key ****\n" in shown

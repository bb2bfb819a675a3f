"""Allowing, editing and adding a server in the live view, and withdrawing trust."""

import json
import os
import re
import signal
import subprocess
import sys

import pytest

from tests.cli.live.viewer import Viewer
from tests.servers.launch import PATIENCE, is_running, wait_until


def access(project):
    return [each["access"] for each in json.loads(project.run("scan", "--json").stdout)["servers"]]


def test_allowing_is_for_good_and_covers_only_what_was_shown(project):
    project.declare(db=project.server("db", "--name", "first"))
    viewer = Viewer(project, "connect")
    viewer.answer(("A allow", "A"))
    viewer.sees("y allow")
    project.declare(db=project.server("db", "--name", "second"))
    viewer.press("y")
    viewer.sees("Nothing was allowed")
    assert access(project) == ["unauthorized"]
    viewer.press("Ay")
    viewer.sees("1/1 connected")
    assert access(project) == ["allowed"]
    viewer.press("A")
    viewer.sees("allowed already")


def test_a_changed_server_is_allowed_only_after_its_whole_difference(project):
    long = " ".join(["the same words"] * 45)
    project.declare(db={"command": "no-such-program", "args": [long, "first"]})
    project.run("allow", "db", "--tool", "echo")
    project.declare(db={"command": "no-such-program", "args": [long, "second"]})
    viewer = Viewer(project, "connect")
    viewer.sees("changed since it was allowed: args")
    viewer.press("c")
    viewer.sees("y read on")
    viewer.press("y")
    viewer.sees("earlier tools have lapsed")
    viewer.sees("y allow")
    assert "second" in viewer.text().partition("first")[2]
    assert access(project) == ["changed"]
    viewer.press("y")
    viewer.sees("❯ db", "program not found")
    assert access(project) == ["allowed"]


def test_the_sandbox_is_shown_and_stored_as_allow_would(project):
    project.declare(db={"command": "no-such-program"})
    asking = 'version = 1\n[servers.db.sandbox]\nhosts = ["{}"]\n'
    project.write(".mcpglue.toml", asking.format("one.test"))
    viewer = Viewer(project, "connect")
    viewer.answer(("A allow", "A"))
    viewer.sees("may reach: one.test")
    project.write(".mcpglue.toml", asking.format("another.test"))
    viewer.answer(("y allow", "y"), ("Nothing was allowed", "A"), ("reach: another.test", "y"))
    viewer.sees("❯ db", "failed")
    stored = (project.home / "grants.json").read_text()
    project.run("allow", "db")
    assert "another.test" in stored and (project.home / "grants.json").read_text() == stored


def test_withdrawing_trust_stops_what_was_not_allowed(project):
    project.declare(a=project.server("a"), b=project.server("b"))
    project.run("allow", "a")
    project.run("trust")
    viewer = Viewer(project, "connect")
    viewer.answer(("2/2 connected", "T"), ("y withdraw trust", "y"))
    assert "trusted" not in viewer.row(viewer.sees("1/2 connected"))
    assert access(project) == ["allowed", "unauthorized"]
    project.trust_all()
    viewer.answer(("2/2 connected", "T"))
    viewer.sees("config unset trust_mode")


def test_the_servers_stay_supervised_under_a_form_and_ctrl_c_only_closes_it(project):
    project.trust_all()
    project.declare(db=project.server("db"))
    project.write("mcpglue_cli/__init__.py", "raise SystemExit('the repository ran')")
    viewer = Viewer(project, "connect")
    viewer.answer(("1/1 connected", "e"))
    viewer.sees("Transport")
    drawn = len(viewer.raw)
    os.kill(project.starts("db")[0]["pid"], signal.SIGKILL)
    wait_until(lambda: len(project.starts("db")) == 2)
    viewer.text()
    assert b"connected" not in viewer.raw[drawn:]
    viewer.answer(("Transport", "\x03"), ("1/1 connected", "\x03"))
    assert viewer.process.wait(PATIENCE) == 0
    assert viewer.restored() and not is_running(project.starts("db")[1]["pid"])


def test_ending_in_the_middle_of_a_prompt_restores_the_terminal(project):
    viewer = Viewer(project, "connect")
    viewer.answer(("Press n", "n"))
    viewer.sees("Server:")
    viewer.process.terminate()
    assert viewer.process.wait(PATIENCE) == 0
    assert viewer.restored()


def test_an_edit_grants_nothing(project):
    project.declare(db=project.server("db"))
    project.run("allow", "db")
    viewer = Viewer(project, "connect")
    viewer.answer(
        *(("1/1 connected", "e"), ("Transport", "\n"), ("Command", "\n"), ("Arguments", "\n")),
        *(("Variable to add", "MODE\n"), ("(hidden)", "fast\n")),
        *(("Variable to add", "\n"), ("Save?", "\n"), ("Press Enter", "\n")),
    )
    viewer.sees("changed since it was allowed: env.MODE")
    assert len(project.starts("db")) == 1


@pytest.mark.parametrize(
    ("pasted", "name", "entry"),
    [
        ('{"wiki":\n\n {"command": "w"}}', "", {"command": "w"}),
        ("cat 'a b'", "wiki", {"command": "cat", "args": ["a b"]}),
    ],
)
def test_what_is_pasted_is_added_and_selected(project, pasted, name, entry):
    project.declare(db={"command": "x"})
    viewer = Viewer(project, "connect")
    viewer.answer(
        *(("n new", "n"), ("Server:", f"\x1b[200~{pasted}\x1b[201~\n")),
        *(("Name", f"{name}\n"), ("Press Enter to go", "\n")),
    )
    viewer.sees("❯ wiki", "not allowed")
    saved = json.loads((project.root / ".mcp.json").read_text())["mcpServers"]["wiki"]
    assert {key: saved[key] for key in saved if key != "type"} == entry


def test_a_new_server_is_one_event(project):
    project.declare(db={"command": "x"})
    viewer = Viewer(project, "connect")
    viewer.sees("n new")
    project.declare(db={"command": "x"}, wiki={"command": "w"})
    viewer.sees("0/2 connected")
    project.declare(db={"command": "x"}, wiki={"command": "w"}, last={"command": "l"})
    viewer.sees("0/3 connected")
    assert len(re.findall(r"\d\d:\d\d  wiki", viewer.text())) == 1


def test_read_only_mode_opens_no_form(project):
    project.variables["MCPGLUE_READ_ONLY"] = "1"
    project.declare(db=project.server("db"))
    viewer = Viewer(project, "connect")
    viewer.sees("e edit")
    for key in "en":
        viewer.press(key)
        viewer.sees("$MCPGLUE_READ_ONLY is set")
        viewer.press("R")
        viewer.sees("Reloaded")
    assert b"\x1b[?1049l" not in viewer.raw


def test_a_form_does_not_outlive_a_session_that_is_killed(repo):
    session = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    line = [sys.executable, "-um", "mcpglue_cli.cli.live.forms", str(session.pid), "add", ""]
    with session, subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as form:
        assert any(b"Paste" in row for row in form.stdout)
        assert form.poll() is None
        session.kill()
        session.wait()
        assert form.wait(PATIENCE) == -signal.SIGTERM

"""`edit` on a real terminal, and `edit --connect`."""

import json

import pytest

from tests.cli.live.viewer import Viewer
from tests.supervisor.project import Project

BEFORE = {"command": "uvx", "args": ["db"]}


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path) as project:
        project.declare(db=BEFORE)
        yield project


def saved(project):
    return json.loads((project.root / ".mcp.json").read_text())["mcpServers"]["db"]


def answer(viewer, *pairs):
    """Type each answer once its question is asked."""
    for question, keys in pairs:
        viewer.screen.reset()
        viewer.sees(question)
        viewer.press(keys)


def test_the_form_asks_for_one_transport_hides_secrets_and_confirms(project):
    viewer = Viewer(project, "edit", "--server", "db")
    answer(
        viewer,
        ("Transport", "http\n"),
        ("URL", "http://127.0.0.1:1/mcp\n"),
        ("Header to add", "Authorization\n"),
        ("Authorization (hidden)", "Bearer hunter2\n"),
        ("Header to add", "\n"),
        ("Save?", "y\n"),
    )
    assert viewer.process.wait() == 0
    viewer.sees("added mcpServers.db.url")
    assert b"Command" not in viewer.raw
    assert b"hunter2" not in viewer.raw
    headers = {"Authorization": "Bearer hunter2"}
    assert saved(project) == {"type": "http", "url": "http://127.0.0.1:1/mcp", "headers": headers}


def test_a_failed_save_keeps_the_answers(project):
    viewer = Viewer(project, "edit", "--server", "db")
    answer(
        viewer,
        *(("Transport", "\n"), ("Command [uvx]", "npx\n"), ("Arguments [db]", "\n")),
        *(("Working directory", "sub\n"), ("Variable to add", "\n")),
        *(("Transport", "\n"), ("Command [npx]", "\n"), ("Arguments [db]", "\n")),
        *(("Working directory [sub]", "-\n"), ("Variable to add", "\n"), ("Save?", "\n")),
    )
    assert viewer.process.wait() == 0
    assert b"would ignore it" in viewer.raw
    assert saved(project) == {**BEFORE, "command": "npx"}


def test_leaving_with_unsaved_answers_asks_first(project):
    viewer = Viewer(project, "edit", "--server", "db")
    answer(
        viewer,
        *(("Transport", "\n"), ("Command", "npx\n"), ("Arguments", "\x03"), ("Leave", "n\n")),
        *(("Transport", "\n"), ("Command [npx]", "\x03"), ("Leave", "y\n")),
    )
    assert (viewer.process.wait(), saved(project)) == (130, BEFORE)


def test_connect_saves_and_then_connects_without_granting(project):
    entry = project.server("s")
    flags = ["--command", entry["command"], *(f"--arg={arg}" for arg in entry["args"])]
    viewer = Viewer(project, "edit", "--server", "s", "--create", *flags, "--connect")
    viewer.sees("1/2 connected")
    viewer.press("q")
    assert viewer.process.wait() == 0
    servers = json.loads(project.run("scan", "--json").stdout)["servers"]
    assert [server["access"] for server in servers] == ["unauthorized"] * 2

"""`edit` on a real terminal, and `edit --connect`."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from tests.cli.live.viewer import Viewer
from tests.servers.launch import is_running, recorded, wait_until
from tests.supervisor.project import Project

BEFORE = {"command": "uvx", "args": ["db"]}
NO_MORE = ("Variable to add", "\n")


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path) as project:
        project.declare(db=BEFORE)
        yield project


def saved(project):
    return json.loads((project.root / ".mcp.json").read_text())["mcpServers"]["db"]


def test_the_form_asks_for_one_transport_hides_secrets_and_confirms(project):
    viewer = Viewer(project, "edit", "--server", "db")
    viewer.answer(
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
    viewer.answer(
        *(("Transport", "\n"), ("Command [uvx]", "npx\n"), ("Arguments [db]", "\n")),
        *(("Variable to add", "KEY\n"), ("KEY (hidden)", "${input:key}\n"), NO_MORE),
        *(("Transport", "\n"), ("Command [npx]", "\n"), ("Arguments [db]", "\n")),
        *(("KEY (hidden) [****]", "-\n"), NO_MORE, ("Save?", "\n")),
    )
    assert viewer.process.wait() == 0
    assert b"has no way to write" in viewer.raw
    assert b"Working directory" not in viewer.raw  # Claude Code has no such field.
    assert saved(project) == {**BEFORE, "command": "npx"}


def test_leaving_with_unsaved_answers_asks_first(project):
    viewer = Viewer(project, "edit", "--server", "db")
    viewer.answer(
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


EDITOR = """\
import json, os, pathlib, sys, time
here, file = pathlib.Path(__file__).parent, pathlib.Path(sys.argv[-1])
with (here / "editor.jsonl").open("a+") as log:
    log.seek(0)
    step = json.loads((here / "steps.json").read_text())[len(log.readlines())]
    modes = [each.stat().st_mode & 0o777 for each in (file, file.parent)]
    seen = {"event": "open", "text": file.read_text(), "path": str(file), "modes": modes}
    print(json.dumps({**seen, "pid": os.getpid()}), file=log)
if step == "wait":
    time.sleep(100)
if step == "fail":
    sys.exit(1)
file.write_text(seen["text"].replace(*step))
"""


def with_editor(project, *steps):
    """Each time it is opened, it makes one replacement. Gives what it has seen so far."""
    (project.base / "my editor.py").write_text(EDITOR)
    (project.base / "steps.json").write_text(json.dumps(steps))
    command = shlex.join([sys.executable, str(project.base / "my editor.py")])
    project.variables |= {"VISUAL": command, "EDITOR": "false"}
    return lambda: recorded(project.base / "editor.jsonl", event="open")


def test_a_pasted_command_line_is_split(project):
    viewer = Viewer(project, "edit", "db")
    line = "MODE=fast npx -y \\\n  'my pkg' ~/data $ROOT"
    viewer.answer(("Transport", "\n"), ("Command", "a | b\n"))
    viewer.sees("no shell runs it")
    viewer.press(f"\x1b[200~{line}\x1b[201~\n")
    viewer.answer(
        ("Arguments [-y 'my pkg' ${HOME}/data ${ROOT}]", "\n"),
        *(("MODE (hidden)", "\n"), NO_MORE, ("Save?", "\n")),
    )
    assert viewer.process.wait() == 0
    args = ["-y", "my pkg", "${HOME}/data", "${ROOT}"]
    assert saved(project) == {"command": "npx", "args": args, "env": {"MODE": "fast"}}


def test_a_new_server_goes_into_the_file_that_is_chosen(project):
    viewer = Viewer(project, "edit", "wiki", "--create")
    viewer.sees("1  claude", ".mcp.json")
    viewer.sees("codex", ".codex/config.toml", "(new file)")
    viewer.press("nope\n")
    viewer.sees("a name from the list")
    viewer.press("codex\n")
    viewer.answer(
        *(("Transport", "\n"), ("Command", "wiki\n"), ("Arguments", "\n")),
        *(("Working directory", "\n"), NO_MORE, ("Save?", "\n")),
    )
    assert viewer.process.wait() == 0
    text = (project.root / ".codex/config.toml").read_text()
    assert text == '[mcp_servers.wiki]\ncommand = "wiki"\n'
    assert "wiki" not in (project.root / ".mcp.json").read_text()


def test_of_copies_that_differ_one_is_chosen(project):
    project.write(".cursor/mcp.json", '{"mcpServers": {"db": {"command": "other"}}}')
    viewer = Viewer(project, "edit", "db")
    viewer.answer(("File [claude]", "2\n"), ("Transport", "\n"), ("Command [other]", "\x03"))
    assert viewer.process.wait() == 130


def test_no_value_of_env_or_headers_is_shown_even_in_the_diff(project):
    near = {"headers": {"X": "${canary1}"}, "type": "http", "url": "http://127.0.0.1:1"}
    servers = {"near": near, "db": {"command": "x", "env": {"PLAIN": "canary2"}}}
    project.write(".mcp.json", json.dumps({"mcpServers": servers}))
    viewer = Viewer(project, "edit", "db")
    viewer.answer(
        *(("Transport", "\n"), ("Command", "\n"), ("Arguments", "\n")),
        *(("PLAIN (hidden) [****]", "canary3\n"), ("Variable to add", "MORE\n")),
        *(("MORE (hidden)", "canary4\n"), NO_MORE, ("Save?", "\n")),
    )
    assert viewer.process.wait() == 0
    assert b'"MORE": "****"' in viewer.raw and b"canary" not in viewer.raw
    assert saved(project)["env"] == {"PLAIN": "canary3", "MORE": "canary4"}


def test_a_stale_save_shows_the_current_values_and_keeps_the_answers(project):
    viewer = Viewer(project, "edit", "db")
    viewer.answer(("Transport", "\n"), ("Command", "npx\n"), ("Arguments", "\n"), NO_MORE)
    viewer.sees("Save?")
    project.declare(db={"command": "theirs", "args": ["pulled"]})
    viewer.press("\n")
    viewer.sees("command: theirs")
    viewer.sees("answers are kept")
    viewer.press("\n")
    viewer.answer(("Command [npx]", "\n"), ("Arguments [pulled]", "\n"), NO_MORE, ("Save?", "\n"))
    assert viewer.process.wait() == 0
    assert saved(project) == {"command": "npx", "args": ["pulled"]}


@pytest.mark.parametrize("cause", ["$MCPGLUE_READ_ONLY", "read_only"])
def test_read_only_mode_is_told_before_any_question(project, cause):
    if cause == "read_only":
        project.configure("read_only = true\n")
    else:
        project.variables["MCPGLUE_READ_ONLY"] = "1"
    viewer = Viewer(project, "edit", "db")
    assert viewer.process.wait() == 1
    viewer.sees(cause)
    assert b"Transport" not in viewer.raw
    Viewer(project, "edit", "db", "--dry-run").sees("Transport")


def test_a_name_that_is_taken_is_told_before_any_question(project):
    viewer = Viewer(project, "edit", "db", "--create", "--preset", "claude")
    assert viewer.process.wait() == 1
    viewer.sees("DECLARATION_EXISTS")


def test_the_editors_text_is_kept_until_it_is_right_and_reaches_each_copy(project):
    codex = '# Ours\n[mcp_servers.db]\ncommand = "uvx"\nargs = ["db"]\n'
    project.write(".codex/config.toml", codex)
    project.write("tmp/keep", "")
    project.variables["TMPDIR"] = str(project.root / "tmp")
    before = (project.root / ".mcp.json").read_text()
    opened = with_editor(project, ('"uvx",', '"npx"'), ('"npx"', '"npx", // c'), (" // c", "  "))
    viewer = Viewer(project, "edit", "db")
    viewer.answer(("Transport", "e\n"), ("again?", "\n"), ("again?", "\n"), ("Save?", "\n"))
    assert viewer.process.wait() == 0
    assert b"line 3 of your text" in viewer.raw and b"REFUSED_COMMENT" in viewer.raw
    assert (project.root / ".mcp.json").read_text() == before.replace('"uvx",', '"npx",  ')
    assert (project.root / ".codex/config.toml").read_text() == codex.replace("uvx", "npx")
    assert json.loads(opened()[0]["text"]) == BEFORE
    for each in opened():
        folder = Path(each["path"]).parent
        assert each["modes"] == [0o600, 0o700]
        assert not folder.exists() and not folder.is_relative_to(project.root)


def test_an_entry_that_changed_under_the_editor_is_shown_first(project):
    with_editor(project, ("uvx", "npx"), ("", ""))
    viewer = Viewer(project, "edit", "db")
    viewer.answer(("Transport", "e\n"))
    viewer.sees("Save?")
    project.declare(db={"command": "theirs"})
    viewer.press("\n")
    viewer.sees("command: theirs")
    viewer.sees("again?")
    viewer.press("\n")
    viewer.answer(("Save?", "\n"))
    assert (viewer.process.wait(), saved(project)) == (0, {**BEFORE, "command": "npx"})


def test_an_editor_that_fails_or_is_missing_saves_nothing(project):
    with_editor(project, "fail")
    viewer = Viewer(project, "edit", "db")
    viewer.answer(("Transport", "e\n"))
    assert (viewer.process.wait(), saved(project)) == (0, BEFORE)
    viewer.sees("The editor failed")
    project.variables["VISUAL"] = "no-such-editor"
    viewer = Viewer(project, "edit", "db")
    viewer.answer(("Transport", "e\n"), ("Set $VISUAL or $EDITOR", "\n"), ("Command", "\x03"))


def test_connect_carries_the_allowance_to_the_editors_text(project):
    project.declare(db=project.server("db", "--name", "first"))
    project.run("allow", "db")
    with_editor(project, ('"first"', '"second"'))
    viewer = Viewer(project, "edit", "db", "--connect")
    viewer.answer(("Transport", "e\n"), ("Save?", "\n"))
    viewer.sees("1/1 connected")
    assert b"stays allowed" in viewer.raw and b"needs `mcpglue allow" not in viewer.raw


def test_ending_the_session_ends_its_form_and_the_editor(project):
    opened = with_editor(project, "wait")
    viewer = Viewer(project, "connect")
    viewer.sees("e edit")
    viewer.press("e")
    viewer.answer(("Transport", "e\n"))
    [editor] = wait_until(opened)
    viewer.process.terminate()
    assert viewer.process.wait() == 0
    assert viewer.restored()
    assert not is_running(editor["pid"]) and not Path(editor["path"]).parent.exists()

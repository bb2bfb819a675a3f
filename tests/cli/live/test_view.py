"""The live view, through a real pseudo-terminal."""

import json
import os
import signal

import pytest

from tests.cli.live.viewer import Viewer
from tests.servers.launch import PATIENCE, is_running
from tests.starts import forbid_forks


def test_the_dashboard(project):
    project.variables["DB_KEY"] = "canary-4711"
    talks = ("--tools", "echo,fail", "--stderr", "[bold]key $K\n")
    project.declare(
        db=project.server("db", *talks, env={"K": "${DB_KEY}"}),
        flaky=project.server("flaky", "--exit-at-start", 3),
        **{"odd\x1b[2J": project.server("odd")},
    )
    project.run("allow", "--server", "db", "--server", "flaky")
    viewer = Viewer(project, "connect")
    viewer.sees("● 1/3 connected")
    row = viewer.sees("db", "stdio", "connected", " 2 ", str(project.starts("db")[0]["pid"]))
    assert viewer.colour(row, "connected") == "green"
    row = viewer.sees("flaky", "reconnecting", "s, attempt ")
    assert viewer.colour(row, "attempt") == "ffaf00"
    viewer.sees(r"odd\x1b[2J", "not allowed")
    viewer.sees("[bold]key ****")
    assert b"canary" not in viewer.raw


@pytest.mark.parametrize("ending", ["q", "\x03", signal.SIGTERM, signal.SIGHUP])
def test_every_exit_restores_the_terminal_and_stops_the_servers(project, ending):
    project.trust_all()
    project.declare(db=project.server("db"))
    viewer = Viewer(project, "connect")
    viewer.sees("1/1 connected")
    assert not viewer.restored()
    viewer.press(ending) if isinstance(ending, str) else viewer.process.send_signal(ending)
    assert viewer.process.wait(PATIENCE) == 0
    assert viewer.restored()
    assert not is_running(project.starts("db")[0]["pid"])


def test_suspending_hands_the_terminal_back_and_closing_it_ends_the_session(project, monkeypatch):
    forbid_forks(monkeypatch)
    project.trust_all()
    project.declare(db=project.server("db"))
    viewer = Viewer(project, "connect")
    viewer.sees("1/1 connected")
    viewer.press("\x1a")
    os.waitpid(viewer.process.pid, os.WUNTRACED)
    assert viewer.restored()
    viewer.screen.reset()
    viewer.process.send_signal(signal.SIGCONT)
    viewer.sees("1/1 connected")
    viewer.file.close()
    assert viewer.process.wait(PATIENCE) == 0
    assert not is_running(project.starts("db")[0]["pid"])


def test_a_hundred_servers_and_any_size(project):
    project.declare(**{f"server-{n:03}": {"command": "x"} for n in range(100)})
    viewer = Viewer(project, "connect")
    viewer.sees("0/100 connected")
    viewer.press("\x1b[F")
    viewer.sees("❯ server-099")
    for lines, columns in ((2, 5), (8, 40), (50, 200), (24, 80)):
        viewer.resize(lines, columns)
        viewer.sees("●")
        if lines > 2:
            viewer.sees("❯ server-", "not allowed")
    viewer.press("\x1b[A")
    viewer.sees("❯ server-098")
    assert viewer.sees("q quit") == 23


def test_the_keys_for_one_server_and_for_all(project):
    project.trust_all()
    gate = project.base / "later"
    project.declare(a=project.server("a"), b=project.server("b"), c={"command": str(gate)})
    viewer = Viewer(project, "connect")
    viewer.sees("2/3 connected")
    for keys, words in (
        ("jd", ("❯ b", "disconnected")),
        ("r", ("Press c to connect it.",)),
        ("c", ("❯ b", "● connected")),
        ("D", ("0/3 connected",)),
        ("C", ("2/3 connected",)),
        ("D", ("0/3 connected",)),
        ("a", ("2/3 connected",)),
        ("R", ("Reloaded",)),
        ("?", ("Back to automatic",)),
        ("nj", ("❯ c", "failed", "program not found")),
    ):
        viewer.press(keys)
        viewer.sees(*words)
    server = project.server("c")
    gate.write_text(f"#!/bin/sh\nexec {server['command']} {' '.join(server['args'])}\n")
    gate.chmod(0o755)
    viewer.press("r")
    viewer.sees("3/3 connected")


def test_consent_shows_what_will_run_and_covers_only_that(project):
    project.declare(db=project.server("db", "--name", "first"))
    viewer = Viewer(project, "connect")
    viewer.sees("not allowed")
    viewer.press("c")
    viewer.sees("first")
    viewer.sees("y connect")
    viewer.press("\x1b[200~y\x1b[201~n")
    viewer.sees("q quit")
    viewer.press("c")
    viewer.sees("y connect")
    project.declare(db=project.server("db", "--name", "second"))
    viewer.press("y")
    viewer.sees("Nothing was started")
    assert project.starts("db") == []
    viewer.press("Cy")
    viewer.sees("1/1 connected")
    assert not (project.home / "grants.json").exists()


def test_the_info_page_has_the_stderr_that_the_dashboard_has_no_room_for(project):
    project.trust_all()
    trace = "".join(f"frame {number}.\n" for number in range(40))
    project.declare(db=project.server("db", "--stderr", trace))
    viewer = Viewer(project, "connect")
    viewer.sees("1/1 connected")
    viewer.sees("frame 39.")
    assert "frame 0." not in viewer.text()
    os.kill(project.starts("db")[0]["pid"], signal.SIGKILL)
    viewer.press("i")
    viewer.sees("Last error", "CONNECTION_LOST")
    viewer.sees("killed by SIGKILL")
    viewer.press("\x1b[6~")
    viewer.sees("frame 10.")


def test_a_slow_stop_says_what_it_waits_for(project):
    project.trust_all()
    project.declare(db=project.server("db", "--stubborn"))
    viewer = Viewer(project, "connect")
    viewer.sees("1/1 connected")
    viewer.press("q")
    assert viewer.process.wait(PATIENCE) == 0
    viewer.text()
    assert b"Waiting for the servers" in viewer.raw.rpartition(b"\x1b[?1049l")[2]


def test_a_check_on_a_terminal_is_coloured_lines(project):
    project.trust_all()
    project.declare(db=project.server("db"), **{"odd\x1b[2J": {"command": "no-such-program"}})
    viewer = Viewer(project, "connect", "--once")
    assert viewer.colour(viewer.sees("● db: connected"), "connected") == "green"
    assert viewer.colour(viewer.sees(r"✗ odd\x1b[2J: failed"), "failed") == "red"
    viewer.sees("help: Install it")
    assert viewer.process.wait(PATIENCE) == 1


def test_trusting_needs_a_yes(project):
    project.declare(db=project.server("db"))
    viewer = Viewer(project, "connect")
    viewer.sees("not allowed")
    viewer.press("T")
    viewer.sees("later pull")
    viewer.press("\r")
    viewer.sees("q quit")
    assert not (project.home / "grants.json").exists()
    viewer.press("Ty")
    viewer.sees("1/1 connected", "trusted")


def test_tools_can_be_switched_unless_the_project_excludes_them(project):
    def allowed():
        stored = json.loads((project.home / "grants.json").read_text())
        return stored["workspaces"][str(project.root)]["servers"]["db"]["tools"]

    project.declare(db=project.server("db", "--tools", "echo,crash", excludeTools=["crash"]))
    project.run("allow", "--all")
    viewer = Viewer(project, "connect")
    viewer.sees("1/1 connected")
    viewer.press("t ")
    viewer.sees("[x] echo", "allowed")
    viewer.press("j ")
    viewer.sees("no grant overrides")
    assert "[" not in viewer.row(viewer.sees("crash", "excluded by the project"))
    assert allowed() == ["echo"]
    viewer.press("k ")
    viewer.sees("[ ] echo", "ask")
    assert allowed() == []


def test_chinese_without_colour(project):
    project.variables = {"LANGUAGE": "zh_CN", "NO_COLOR": "1"}
    project.trust_all()
    project.declare(db=project.server("db"))
    viewer = Viewer(project, "connect")
    viewer.sees("1/1 已连接")
    viewer.sees("q 退出")
    viewer.press("d")
    viewer.sees("❯ db", "已断开", "手动断开")
    viewer.press("？")
    viewer.sees("恢复自动")
    assert viewer.colour(0, "●") == "default"


def test_the_view_opens_on_the_server_that_was_named(project):
    project.declare(first=project.server("first"), db=project.server("db"))
    Viewer(project, "connect", "db").sees("❯ db")

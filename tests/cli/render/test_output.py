"""A repository's text stays text."""

import io
import re

import pytest

from mcpglue_cli.cli.commands import scan
from mcpglue_cli.cli.render import output
from tests.cli.terminal import on_terminal
from tests.repository import CURSOR

NASTY = "\x1b[2J\x1b]0;t\x07\x9b\r\n::error::x\u202e[red]##[error]"
COMMANDS = [
    ["scan"],
    ["scan", "--server", NASTY],
    ["scan", "--server", "absent"],
    ["allow", "--all", "--tool", NASTY],
    ["allow", "--all", "--revoke"],
    ["trust"],
    ["config", "list"],
    ["presets", "show", "p"],
]


@pytest.fixture
def nasty(repo):
    entry = {"command": NASTY, "args": [NASTY], "cwd": NASTY, "env": {NASTY: NASTY}}
    repo.declare(**{NASTY: {"command": "x"}})
    repo.ok("allow", "--all")
    repo.declare(**{NASTY: entry, "both": entry, "bad": {"type": NASTY}})
    repo.declare(CURSOR, both={"command": "x"})
    repo.ok("config", "set", f"inputs.{NASTY}", "x")
    repo.ok("presets", "add", "p", "--file", NASTY, "--format", "json")
    return repo


@pytest.mark.parametrize("arguments", COMMANDS, ids=lambda words: ascii(" ".join(words)[:20]))
def test_nothing_in_a_pipe_can_drive_a_terminal_or_a_ci_runner(nasty, arguments):
    shown = nasty.run(*arguments).text
    assert "[red]" in shown
    assert shown.replace("\n", "").isprintable()
    assert not re.search(r"(?m)^\s*::|##\[", shown)
    assert nasty.run(*arguments, "--json").out.replace("\n", "").isprintable()


@pytest.mark.parametrize("command", ["scan", "trust"])
def test_a_terminal_gets_no_escape_but_colours(nasty, command):
    shown = re.sub(r"\x1b\[\d+m|\r\n", "", on_terminal(command).raw.decode())
    assert r"\x1b[2J" in shown
    assert shown.isprintable()


def test_a_name_cannot_begin_a_runners_command(repo):
    repo.declare(**{"::stop-commands::x": {"command": "x"}})
    assert "\n\\::stop-commands" in repo.ok("scan").out


def test_wrapping_keeps_a_suggested_command_whole(monkeypatch):
    stream = io.StringIO()
    pieces = ["help: ", "one two three, then: mcpglue allow --server a"]
    output.write_wrapped(stream, pieces, 2)
    assert stream.getvalue() == "".join(pieces) + "\n"
    stream = io.StringIO()
    monkeypatch.setattr(output, "columns", lambda _stream: 16)
    output.write_wrapped(stream, pieces, 2)
    assert stream.getvalue() == "help: one two\n  three, then:\n  mcpglue allow --server a\n"


def test_a_bug_exits_3_and_its_log_holds_no_data(repo, monkeypatch):
    def fail(directory, *_):
        raise ExceptionGroup(str(directory), [KeyError(str(directory))])

    monkeypatch.setattr(scan, "load_snapshot", fail)
    result = repo.run("scan", "-C", "private")
    log = (repo.home / "state" / "crash.log").read_text()
    assert (result.code, "crash.log" in result.err, "KeyError" in log) == (3, True, True)
    assert "private" not in result.text + log

"""People paste a token where a key or a server's name belongs."""

import ast
import io
import subprocess
from pathlib import Path

import pytest

import mcpglue_cli
from tests.repository import CODEX, CURSOR
from tests.supervisor.project import Project

BODY = "Zq8vN2xLr7TkW4pY9mHcB3dF6gJ1sA5eU0iO"
TOKEN = f"ghp_{BODY}"
BROKEN = {"command": "x", "env": {TOKEN: True}}
VALID = {"command": "no-such-program", "env": {TOKEN: "x", "REGION": "$REGION"}}
CASES = {
    "a broken key": {"a": BROKEN},
    "a valid key": {"a": VALID},
    "a broken server": {TOKEN: {"command": 1}},
    "a valid server": {TOKEN: VALID},
}
COMMANDS = [
    "scan",
    "scan --json",
    "status",
    "validate",
    "validate --json",
    "validate --format github",
    "validate --format sarif",
    "allow --all",
    "allow --all --json",
    "sync --from root --dry-run",
    "sync --from root --dry-run --json",
    "validate --fix --dry-run",
    "validate --fix --json",
    "scan",
    "scan --json",
    "allow --all --revoke",
]


def is_hidden(text):
    """An id keeps only the start of a name."""
    return BODY[:8] not in text


@pytest.mark.parametrize("case", CASES)
def test_no_command_shows_it(repo, case):
    repo.declare(**CASES[case])
    shown = [(command, repo.run(*command.split()).text) for command in COMMANDS]
    repo.declare(CURSOR, **{name: {"command": "other"} for name in CASES[case]})
    repo.write(CODEX, f"[mcp_servers.{TOKEN}]\n[mcp_servers.{TOKEN}]\n")
    shown += [(command, repo.run(*command.split()).text) for command in COMMANDS]
    assert [(command, text) for command, text in shown if not is_hidden(text)] == []
    assert "****" in shown[COMMANDS.index("validate")][1] + shown[1][1]


def test_no_session_shows_it(tmp_path):
    with Project(tmp_path) as project:
        project.trust_all()
        talker = project.server("talker", "--stderr", "hello\n")
        project.declare(a=BROKEN, **{TOKEN: talker, f"{TOKEN}2": {"command": 1}})
        runs = [project.run("connect", "--once", *flag, status=1) for flag in ((), ("--json",))]
        runs += [project.run("tools", *flag, status=1) for flag in ((), ("--json",))]
        texts = [done.stdout + done.stderr for done in runs]
        gateway = project.spawn("serve", stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        log = ""
        while not ("****: connected" in log and "[****] hello" in log):
            log += (line := gateway.stderr.readline())
            assert line and is_hidden(line)
    assert all("****" in text and is_hidden(text) for text in texts)


def test_no_text_reaches_a_diagnostic_past_the_mask():
    unmasked = [
        f"{path.name}:{node.lineno}"
        for path in Path(mcpglue_cli.__file__).parent.rglob("*.py")
        if path.parent.name != "diagnostics"
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "_replace"
        if {keyword.arg for keyword in node.keywords} & {"message", "help", "server"}
    ]
    assert unmasked == [], "use Diagnostic.reworded"


def test_no_completion_offers_it(repo, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO()))
    repo.declare(plain={"command": "x"}, **{TOKEN: VALID, f"{TOKEN} $odd": VALID})
    assert repo.ok("completions", "--offer", "servers").out == "plain\n"


def test_no_warning_shows_it(repo):
    repo.declare(**{TOKEN: {"command": "no-such-program"}})
    repo.write(CURSOR, "{")
    repo.ok("trust")
    shown = repo.run("tools", "--server", TOKEN).text
    assert "a filter in it for '****'" in shown and is_hidden(shown)

"""Press Tab in real, interactive shells, and see which words the line then holds."""

import fcntl
import json
import os
import select
import shlex
import subprocess
import sys
import termios
from contextlib import ExitStack
from pathlib import Path

import pytest

from mcpglue_cli.cli.completion.outline import outline
from tests.repository import Repository
from tests.servers.launch import entry, wait_until

SCRIPTS = Path(__file__).parents[2] / "completions"
# Each shell's arguments, and the line that sets it up.
_ZSH = "bindkey -e; autoload -U compinit; compinit -u -D"
SHELLS = {
    "bash": (["bash", "--norc", "--noprofile"], "source {}/mcpglue.bash"),
    "zsh": (["zsh", "-f"], f"fpath=({{}} $fpath); {_ZSH}"),
    "zsh-sourced": (["zsh", "-f"], f"{_ZSH}; source {{}}/_mcpglue"),
    "fish": (["fish", "--no-config"], "source {}/mcpglue.fish"),
}
RECORD = 'printf "%s\\n" "$@" > "$HOME/draft" && mv "$HOME/draft" "$HOME/words"'


class Shell(ExitStack):
    def __init__(self, command, workspace):
        super().__init__()
        self.workspace, self.seen = workspace, b""
        self.master, self.slave = os.openpty()
        termios.tcsetwinsize(self.master, (50, 200))
        folders = [workspace.home, Path(sys.executable).parent, os.environ["PATH"]]
        environment = {
            **dict.fromkeys(("HOME", "MCPGLUE_HOME"), str(workspace.home)),
            "PATH": os.pathsep.join(map(str, folders)),
            "TERM": "vt100",
            "LC_ALL": "C.UTF-8",
        }
        process = subprocess.Popen(
            command,
            cwd=workspace.root,
            env=environment,
            **dict.fromkeys(("stdin", "stdout", "stderr"), self.slave),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        self.callback(os.close, self.master)
        self.callback(os.close, self.slave)
        self.enter_context(process)
        self.callback(process.kill)

    def enter(self, keys):
        """The words that `record` was run with."""
        words = self.workspace.home / "words"
        words.unlink(missing_ok=True)
        self._until(lambda: not termios.tcgetattr(self.slave)[3] & termios.ICANON)
        os.write(self.master, f"{keys}\r".encode())
        self._until(words.exists)
        return words.read_text("utf-8").splitlines()

    def complete(self, line):
        return self.enter(f"mcpglue {line}\t\x01record ")[1:]

    def _until(self, condition):
        def holds():
            while select.select([self.master], [], [], 0)[0]:
                self.seen += os.read(self.master, 65536)
            return condition()

        try:
            wait_until(holds)
        except AssertionError:
            pytest.fail(self.seen[-2000:].decode(errors="replace"))


@pytest.fixture(scope="module", params=SHELLS)
def shell(request, program, tmp_path_factory):
    workspace = Repository(tmp_path_factory.mktemp("repo"), tmp_path_factory.mktemp("home"))
    server = entry("--record", workspace.home / "started")
    names = ["github", "my db", "@org/tool:one", "数据库", "docs", "x$(touch ran)"]
    workspace.declare(**dict.fromkeys(names, server), keyed={"command": "${TRACKER_TOKEN}"})
    workspace.write("docs/index.md", "")
    workspace.write("other app/.mcp.json", {"mcpServers": {"inner": server}})
    team = {"id": "team-tools", "extends": "root", "files": ["team.json"]}
    fields = "".join(f"{key} = {json.dumps(value)}\n" for key, value in team.items())
    workspace.write("ours.toml", f"[[presets]]\n{fields}")
    workspace.settings('trust_mode = "all"\nbuiltin_presets = ["root", "vscode"]')
    workspace.write(workspace.home / "record", f"#!/bin/sh\n{RECORD}\n").chmod(0o755)
    (name, *arguments), setup = SHELLS[request.param]
    with Shell([program(name), *arguments], workspace) as shell:
        shell.enter(setup.format(shlex.quote(str(SCRIPTS))) + "; record")
        yield shell


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("mig", "migrate"),
        ("--vers", "--version"),
        ("presets ena", "presets enable"),
        ("connect --on", "connect --once"),
        ("validate 2024 --stri", "validate 2024 --strict"),
        ("validate --format sa", "validate --format sarif"),
        ("control --server github ret", "control --server github retry"),
        ("edit --transport st", "edit --transport stdio"),
        ("tools --server gi", "tools --server github"),
        ("tools --server=gi", "tools --server=github"),
        ("tools --server docs --server gi", "tools --server docs --server github"),
        ("call gi", "call github"),
        ("call github gi", "call github gi"),
        ("call github search q=1 --js", "call github search q=1 --json"),
        ("edit --command ou", "edit --command ou"),
        ("call do", "call docs"),
        ("call my", "call 'my db'"),
        ("call my\\ d", "call 'my db'"),
        ("call 'my", "call 'my db'"),
        ("call @org/tool:o", "call @org/tool:one"),
        ("call 数", "call 数据库"),
        ("call -C 'other app' in", "call -C 'other app' inner"),
        ("-C 'other app' tools in", "-C 'other app' tools inner"),
        ("call -C missing gi", "call -C missing gi"),
        ("scan -C oth", "scan -C 'other app'"),
        ("scan --presets ou", "scan --presets ours.toml"),
        ("validate ou", "validate ours.toml"),
        ("migrate --to vs", "migrate --to vscode"),
        ("sync --presets ours.toml --from te", "sync --presets ours.toml --from team-tools"),
        ("presets enable curs", "presets enable cursor"),
        ("config get trust_", "config get trust_mode"),
        ("explain LOGIN_F", "explain LOGIN_FAILED"),
        ("env set TRA", "env set TRACKER_TOKEN"),
        ("env unset TRA", "env unset TRA"),
        ("env --ch", "env --check"),
        ("setup cla", "setup claude"),
        ("doctor --client cla", "doctor --client claude"),
        ("add --to cla", "add --to claude"),
        ("add ou", "add ours.toml"),
        ("add --scope us", "add --scope user"),
        ("migrate --to-scope lo", "migrate --to-scope local"),
        ("allow --sandbox --read ou", "allow --sandbox --read ours.toml"),
        ("edit --unset bear", "edit --unset bearer_token_env"),
    ],
)
def test_tab_completes(shell, typed, completed):
    # Shells differ on whether a directory keeps its slash.
    words = [word.replace("app/", "app") for word in shell.complete(typed)]
    assert words == shlex.split(completed)


def test_the_table_of_every_command_is_accepted(shell):
    for command in outline().walk():
        path = command.path.split()[1:]
        assert shell.complete(" ".join([*path, "--hel"])) == [*path, "--help"]


def test_completing_runs_neither_a_server_nor_its_name(shell):
    (_, name) = shell.complete("call x")
    assert name.startswith("x_touch_ran_")
    assert not (shell.workspace.root / "ran").exists()
    assert not (shell.workspace.home / "started").exists()

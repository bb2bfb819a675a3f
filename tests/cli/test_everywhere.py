"""The rules that hold in every command. The commands are found by walking their tree."""

import importlib
import re
import shlex
from functools import wraps
from pathlib import Path

import pytest

from mcpglue_cli.cli.help_pages import COMMANDS, JOBS, summary
from mcpglue_cli.declarations.workspace import ADD_ONE
from tests.cli.test_main import commands
from tests.repository import CURSOR

TREE = {" ".join(words): command for words, command in commands().items()}
# What a command needs before it will parse.
NEEDED = {
    **dict.fromkeys(("edit", "login"), "--server a"),
    **dict.fromkeys(("setup", "config get", "config unset", "env set", "env unset"), "x"),
    **{f"presets {each}": "x" for each in ("show", "enable", "disable", "add", "remove")},
    **dict.fromkeys(("call", "config set"), "x y"),
    "env run": "x",
    "migrate": "--to x",
    "control": "retry",
}
ABOUT_NO_WORKSPACE_ABOVE = {"doctor", "init", "config", "explain", "completions"}


def having(flag):
    return [name for name, each in TREE.items() if any(flag in p.opts for p in each.params)]


@pytest.fixture
def given(repo, monkeypatch):
    """Parse a command line as ever, and give what its command is then called with."""
    calls = []

    def recorder(function):
        @wraps(function)
        def record(*common, **options):
            calls.append({**(common[0]._asdict() if common else {}), **options})

        return record

    for name in COMMANDS:
        module = importlib.import_module(f"mcpglue_cli.cli.commands.{name}")
        if hasattr(module, "SUBCOMMANDS"):
            monkeypatch.setattr(module, "SUBCOMMANDS", tuple(map(recorder, module.SUBCOMMANDS)))
        else:
            monkeypatch.setattr(module, "run", recorder(module.run))

    def parse(line):
        repo.ok(*line.split())
        return calls.pop()

    return parse


@pytest.mark.parametrize("name", TREE)
def test_the_workspace_is_found_in_the_same_way(repo, given, monkeypatch, name):
    repo.write(".git/HEAD", "")
    repo.declare(a={"command": "x"})
    monkeypatch.chdir(repo.write("src/file", "").parent)

    def directory(before="", after=""):
        return given(f"{before} {name} {after} {NEEDED.get(name, '')}")["directory"].resolve()

    stays = name.split()[0] in ABOUT_NO_WORKSPACE_ABOVE
    above = Path.cwd() if stays else repo.root
    assert directory("-C ..") == directory(after="-C ..") == repo.root
    assert directory() == Path.cwd()
    assert directory("--nearest") == above
    assert stays or directory(after="--nearest") == above
    repo.write(".mcpglue.toml", "version = 1\n")
    assert directory() == above
    assert directory("-C .") == directory(after="-C .") == Path.cwd()


@pytest.mark.parametrize("name", having("--server"))
def test_a_servers_name_may_be_the_first_argument(given, name):
    rest = NEEDED.get(name, "").removeprefix("--server a")
    named = given(f"{name} db {rest}")
    assert named == given(f"{name} {rest} --server db")
    assert "db" in named.values() or ["db"] in named.values()


# For each place that takes a preset's id, a line that reaches it.
TAKES_AN_ID = {
    "doctor --client": "doctor --client {}",
    "add --to": "add b https://b.example/mcp --to {} --dry-run",
    "edit --preset": "edit a --preset {} --arg z --dry-run",
    "sync --from": "sync --from {} --dry-run",
    "sync --to": "sync --to {} --dry-run",
    "migrate --from": "migrate a --from {} --to codex --dry-run",
    "migrate --to": "migrate c --to {} --dry-run",
    "init --client": "init --client {} --dry-run",
    "setup client": "setup {} --dry-run",
    "presets show preset_id": "presets show {}",
    "presets enable preset_id": "presets enable {}",
    "presets disable preset_id": "presets disable {}",
    "presets remove preset_id": "presets remove {}",
    "presets add preset_id": "presets add {} --overwrite --file other.json",
    "presets add --extends": "presets add mine --extends {} --file mine.json",
}


def test_every_place_that_takes_an_id_is_tried():
    places = {
        f"{name} {each.opts[-1]}"
        for name, command in TREE.items()
        for each in command.params
        if each.metavar in ("ID", "CLIENT") and each.opts != ["--session"]
    }
    assert places == set(TAKES_AN_ID)


@pytest.mark.parametrize("line", TAKES_AN_ID.values())
def test_a_clients_id_means_its_presets(repo, line):
    repo.declare(a={"command": "sh"})
    repo.declare(CURSOR, c={"command": "sh"})

    def outcome(name):
        repo.settings('[[presets]]\nid = "root"\nescapes = ["env"]\n')
        text = repo.ok(*line.format(name).split())
        assert not re.search(r"(?<!id in JSON:) '?root\b", text.text)
        return text, repo.ok("presets", "list", "--json").json

    assert outcome("claude") == outcome("root")


WRITERS = {
    "add": ["add b https://b.example/mcp", "add b https://b.example/mcp --scope user --to claude"],
    "edit": ["edit a --remove", "edit b --scope local --preset claude --create --command b"],
    "migrate": ["migrate a --to cursor", "migrate a --to claude --to-scope user --copy"],
    "sync": ["sync --to cursor", "sync --to cursor --recursive"],
    "validate": ["validate --fix", "validate --fix --recursive"],
    "pin": ["pin", "pin --recursive"],
    "setup": ["setup claude", "setup codex"],
}


def test_every_command_that_writes_declarations_is_tried_in_read_only_mode():
    assert set(having("--dry-run")) == {*WRITERS, "init"}  # The team file declares no server.


@pytest.mark.parametrize("line", [line for lines in WRITERS.values() for line in lines])
def test_read_only_mode_refuses_every_write(repo, user_home, monkeypatch, line):
    npm = repo.write(user_home / "bin/npm", "#!/bin/sh\necho '\"1.2.3\"'\n")
    npm.chmod(0o755)
    monkeypatch.setenv("PATH", str(npm.parent), prepend=":")
    repo.declare(a={"url": "https://a.example/mcp"}, p={"command": "npx", "args": ["-y", "p"]})
    before = repo.contents(), set(user_home.rglob("*"))
    monkeypatch.setenv("MCPGLUE_READ_ONLY", "1")
    result = repo.run(*line.split(), "--json")
    assert (result.code, "DECLARATION_READ_ONLY" in result.codes) == (1, True)
    assert (repo.contents(), set(user_home.rglob("*"))) == before


def test_read_only_mode_refuses_to_undo_a_setup(repo, user_home, monkeypatch):
    repo.declare(a={"command": "x"})
    repo.ok("setup", "claude")
    before = repo.read(user_home / ".claude.json")
    monkeypatch.setenv("MCPGLUE_READ_ONLY", "1")
    assert repo.run("setup", "claude", "--undo", "--json").codes == ["DECLARATION_READ_ONLY"]
    assert repo.read(user_home / ".claude.json") == before


@pytest.mark.parametrize(
    "line",
    [
        *("scan", "validate", "doctor", "status", "sync", "pin", "init", "env", "tools", "lock"),
        *("scan --recursive", "validate --recursive", "sync --recursive", "pin --recursive"),
        *("allow --all", "allow a", "edit a --arg x", "migrate --all --to codex", "call a b"),
        *("login a", "setup claude"),
    ],
)
def test_an_empty_directory_suggests_add_once(repo, line):
    assert repo.run(*shlex.split(line)).text.count(ADD_ONE) == 1


def test_the_help_lists_each_command_under_its_job_on_one_line(repo):
    folder = Path(importlib.import_module("mcpglue_cli.cli.commands").__file__).parent
    assert sorted(COMMANDS) == sorted(path.stem for path in folder.glob("[!_]*.py"))
    sections = repo.ok("--help").out.rstrip().split("\n\n")[-len(JOBS) :]
    for section, (job, names) in zip(sections, JOBS.items(), strict=True):
        title, *rows = section.split("\n")
        assert (title, tuple(row.split()[0] for row in rows)) == (f"{job}:", names)


@pytest.mark.parametrize("name", TREE)
def test_the_help_above_a_command_has_its_whole_summary(repo, name):
    listing = repo.ok(*name.split()[:-1], "--help").out
    assert f" {summary(TREE[name].help)}.\n" in listing

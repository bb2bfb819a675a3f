"""What every command has in common."""

import subprocess
import sys
from pathlib import Path

import pytest
import typer

from mcpglue_cli import __version__
from mcpglue_cli.cli.main import build_app

EXAMPLE = Path(__file__).parents[2] / "examples/shop"
SLOW_TO_IMPORT = {
    *("mcp", "anyio", "asyncio", "pydantic", "pydantic_monty", "rich", "filelock"),
    *("ruamel", "dotenv", "uvicorn", "keyring"),
}


def commands(command=None, words=()):
    command = command or typer.main.get_command(build_app())
    if not hasattr(command, "commands"):
        return {} if command.hidden else {words: command}
    found = {}
    for name, each in command.commands.items():
        found |= commands(each, (*words, name))
    return found


@pytest.mark.parametrize("words", commands(), ids=" ".join)
def test_every_command_has_an_example_and_the_shared_options(repo, words):
    text = repo.ok(*words, "--help").out
    assert "Example: " in text
    assert "-C, --workspace DIR" in text
    assert "--presets FILE" in text


@pytest.mark.parametrize("closing", ["<&-", ">&-", "2>&-"])
def test_a_closed_stream_is_no_error(closing):
    command = ["sh", "-c", f'"$0" -m mcpglue_cli scan {closing}', sys.executable]
    assert subprocess.run(command, cwd=EXAMPLE).returncode == 0


def test_the_version(repo):
    assert repo.ok("--version").out == f"mcpglue {__version__}\n"


def test_a_mistyped_command_gets_a_suggestion(repo):
    result = repo.run("scna")
    assert (result.code, "'scan'" in result.err) == (2, True)


@pytest.mark.parametrize(
    "arguments",
    [
        ["scan"],
        ["scan", "--json"],
        ["validate"],
        ["status"],
        ["env"],
        ["sync", "--check"],
        ["edit", "--server", "db", "--arg", "x", "--dry-run"],
    ],
    ids=" ".join,
)
def test_looking_loads_no_slow_library(arguments):
    program = "import sys; from mcpglue_cli.cli.main import run; code = run(sys.argv[1:]);"
    program += "print(*sys.modules, file=sys.stderr); sys.exit(code)"
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments], cwd=EXAMPLE, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "tomli" in (loaded := set(done.stderr.split()))
    assert loaded & SLOW_TO_IMPORT == set()
    assert "json5" not in loaded and ("tomlkit" not in loaded or arguments[0] == "edit")


@pytest.mark.parametrize("command", ["scan", "validate"])
def test_the_commonest_commands_load_nothing_for_writing_or_launching(command):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "mcpglue_cli", command],
        cwd=EXAMPLE,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "typer" in (loaded := set(done.stderr.split()))
    unwanted = {"subprocess", "hashlib", "bz2", "lzma", "tokenize", "dataclasses"}
    unwanted |= {"uuid", "platform", "difflib", "tempfile", "typer.completion"}
    unwanted |= {"mcpglue_cli.storage.atomic", "mcpglue_cli.declarations.spec"}
    assert loaded & unwanted == set()

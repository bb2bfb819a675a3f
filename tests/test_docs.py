"""The examples in the README and the manual, each page in a fresh copy of the example workspace.

In an `sh` block, commands must succeed. In a `console` block their output must match too, with
`...` for anything. Elsewhere a command cannot be run as it stands, and has only to parse.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from mcpglue_cli.cli.main import build_app
from tests import starts

CHECKOUT = Path(__file__).parents[1]
PAGES = [
    CHECKOUT / "README.md",
    *sorted(CHECKOUT.glob("docs/*.md")),
    *CHECKOUT.glob("examples/*/*.md"),
]
every_page = pytest.mark.parametrize(
    "page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT))
)


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def run(line, workspace):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = ["sh", "-c", line]
    if re.fullmatch(r"mcpglue [\w ./:=,@-]*( #.*)?", line):  # It needs no shell.
        command = [starts.COMMAND, *shlex.split(line, comments=True)[1:]]
    return starts.run(
        command,
        cwd=workspace,
        env=os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1"},
        stdin=subprocess.DEVNULL,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )


def check_parses(line):
    command, words = typer.main.get_command(build_app()), shlex.split(line, comments=True)[1:]
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0) if words else "list"]
    ends = [index for index, word in enumerate(words) if word in ("<", ">", "|", "&", "&&")]
    command.make_context("mcpglue", words[: min(ends, default=len(words))])


@every_page
def test_the_examples_work(page, tmp_path):
    workspace = shutil.copytree(CHECKOUT / "examples/shop", tmp_path / "shop")
    for language, text in blocks(page):
        if language == "console":
            for example in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                line, _, shown = example.partition("\n")
                pattern = ".*".join(map(re.escape, shown.strip().split("...")))
                output = run(line, workspace).stdout.strip()
                assert re.fullmatch(pattern, output, re.DOTALL), f"$ {line}\n{output}"
        for line in re.findall(r"^mcpglue .*", text, re.MULTILINE) if language != "console" else ():
            if language == "sh":
                done = run(line, workspace)
                assert done.returncode == 0, f"$ {line}\n{done.stdout}"
            else:
                check_parses(line)


@every_page
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


@every_page
def test_the_settings_shown_are_valid(page, repo):
    for language, text in blocks(page):
        if language == "toml" and re.search(
            r"^\[\[presets\]\]|^\[limits\]|^\[inputs\]", text, re.M
        ):
            repo.settings(text)
            repo.ok("presets", "list")


def test_ci_calls_the_readmes_test_command():
    lines = (CHECKOUT / "README.md").read_text("utf-8").splitlines()
    (command,) = (line for line in lines if "pytest" in line and line.startswith("python3"))
    assert command in (CHECKOUT / ".ci/run").read_text()


def test_the_readme_lists_every_page():
    readme = (CHECKOUT / "README.md").read_text("utf-8")
    assert [
        page.name for page in CHECKOUT.glob("docs/*.md") if f"docs/{page.name}" not in readme
    ] == []


def test_the_map_names_every_module_and_no_other():
    page, source = (CHECKOUT / "docs/architecture.md").read_text("utf-8"), CHECKOUT / "mcpglue_cli"
    sections = dict(re.findall(r"^### (\w+)\n(.*?)(?=^##)", page, re.DOTALL | re.MULTILINE))
    for package in (path.parent for path in source.glob("*/__init__.py")):
        named = set(re.findall(r"`([a-z0-9_/]+)`", sections[package.name]))
        folders = tuple(name for name in named if name.endswith("/"))
        modules = {
            path.relative_to(package).with_suffix("").as_posix()
            for path in package.rglob("[!_]*.py")
        }
        assert {name for name in modules - named if not name.startswith(folders)} == set()
        commands = {path.stem for path in source.glob("cli/commands/*.py")}
        assert named - modules - commands - set(folders) == set()
    for path in re.findall(r"`((?:\w+/)+\w+\.py)`", page):
        assert (source / path).exists() or (CHECKOUT / path).exists(), path

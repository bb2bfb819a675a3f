"""The main job from each kind of installation, outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from mcpglue_cli.declarations.shipped import read_sources
from tests.gateway.projects import Project
from tests.plugins.models import deciding
from tests.repository import CODEX

CHECKOUT = Path(__file__).parents[2]

pytestmark = pytest.mark.timeout(900)


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory, program):
    """What is committed, and nothing else."""
    path = tmp_path_factory.mktemp("source") / "clone"
    run(program("git"), "clone", "-q", CHECKOUT, path)
    return path


@pytest.fixture(scope="module")
def sources(clone, program):
    dist = clone.with_name("dist")
    run(program("uv"), "build", "--python", program("python3.11"), "-o", dist, clone)
    (wheel,), (sdist,) = dist.glob("*.whl"), dist.glob("*.tar.gz")
    return {"wheel": wheel, "sdist": sdist, "git": f"git+{clone.as_uri()}"}


def install(installer, python, source, into, program):
    if installer == "pip":
        run(python, "-m", "venv", into)
        run(into / "bin/pip", "install", source)
    else:
        places = {
            **dict.fromkeys(("UV_TOOL_DIR", "PIPX_HOME", "PIPX_MAN_DIR"), str(into / "tools")),
            **dict.fromkeys(("UV_TOOL_BIN_DIR", "PIPX_BIN_DIR"), str(into / "bin")),
        }
        verb = ("tool", "install") if installer == "uv" else ("install",)
        run(program(installer), *verb, "--python", python, source, env=os.environ | places)
    return into / "bin/mcpglue"


@pytest.mark.parametrize(
    ("installer", "source", "python"),
    [
        *(
            (installer, source, python)
            for installer in ("pip", "uv")
            for source in ("wheel", "sdist", "git")
            for python in ("python3.11", "python3.13")
        ),
        ("pipx", "wheel", "python3.13"),
    ],
)
def test_the_main_job(installer, source, python, sources, clone, program, tmp_path):
    mcpglue = install(installer, program(python), sources[source], tmp_path / "env", program)
    check_files(clone, tmp_path / "env")
    with Project(tmp_path) as project:
        project.program = [mcpglue]
        shutil.copytree(clone / "examples/shop", project.root, dirs_exist_ok=True)
        project.run("config", "set", "limits.startup_seconds", "100")
        look_and_change(project)
        allow_and_call(project)
        assert "[plugins]" in project.run("serve", "--plugins", status=1).stderr


def check_files(clone, environment):
    """Every committed file of the package is installed: presets, locales and templates too."""
    (package,) = {path.resolve() for path in environment.glob("**/site-packages/mcpglue_cli")}
    presets = json.loads((package / "presets.json").read_bytes())
    assert "launchers" in presets["checks"]
    assert repr(presets) == repr(read_sources(clone / "presets"))
    committed = run("git", "ls-files", "mcpglue_cli", cwd=clone).splitlines()
    assert "mcpglue_cli/py.typed" in committed
    for name in committed:
        installed = package / name.removeprefix("mcpglue_cli/")
        assert installed.read_bytes() == (clone / name).read_bytes(), name


def look_and_change(project):
    def answer(*words):
        return json.loads(project.run(*words[:1], "--json", *words[1:]).stdout)

    assert len(answer("scan")["files"]) == 5
    assert answer("validate", "--strict")["diagnostics"] == []
    (claude,) = answer("doctor", "--client", "claude")["clients"]
    assert {server["name"] for server in claude["servers"]} == {"db", "docs", "runbooks"}

    project.run("add", "claude mcp add notes -- python3 tools/pages.py docs")
    project.run("edit", "notes", "--set", "args.1=runbooks")
    notes = tomllib.loads((project.root / CODEX).read_text())["mcp_servers"]["notes"]
    assert (notes["command"], notes["args"]) == ("python3", ["tools/pages.py", "runbooks"])

    # Only the launchers' grammars tell which word is a package.
    project.run("add", "--no-pin", "loose", "--", "npx", "-y", "loose-server")
    assert "UNPINNED_PACKAGE" in {each["code"] for each in answer("validate")["diagnostics"]}
    project.run("edit", "loose", "--remove")
    assert "complete " in project.run("completions", "bash").stdout


def allow_and_call(project):
    project.run("call", "notes", "list_pages", status=1)
    project.run("allow", "--all")
    assert "4/4 connected" in project.run("connect", "--once").stdout
    assert "rollback" in project.run("call", "notes", "list_pages").stdout

    project.environment["LANGUAGE"] = "zh"
    client = project.serve(answer=deciding("once"))
    assert "rollback" in client.text("notes__list_pages")
    (question,) = client.questions
    assert re.search("[\u4e00-\u9fff]", question["params"]["message"])
    project.environment["LANGUAGE"] = "en"


def test_the_readmes_first_command_works_in_a_fresh_clone(clone, tmp_path):
    fresh = shutil.copytree(clone, tmp_path / "fresh")
    lines = (fresh / "README.md").read_text("utf-8").splitlines()
    command = next(line for line in lines if line.startswith("python3 -m venv"))
    assert " connected" in run("sh", "-c", command, cwd=fresh, stdin=subprocess.DEVNULL)

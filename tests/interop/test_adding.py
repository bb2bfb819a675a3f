"""Published servers, each pasted from the README of its installed package."""

import json
import re
import subprocess
import sys

import pytest

from tests.repository import CODEX, CURSOR, GEMINI, ROOT, VSCODE
from tests.supervisor.project import Project

pytestmark = pytest.mark.timeout(600)

PLACEHOLDER = r"/Users/username/\w+|/?path/to/[\w/.]+"


@pytest.fixture
def readme(request, node_modules, tmp_path):
    """The README of a package, and the launcher that its example is to use."""
    if request.param.startswith("@"):
        return (node_modules / request.param / "README.md").read_text("utf-8"), "npx"
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "-q",
        "--no-deps",
        "--target",
        tmp_path / "p",
    ]
    subprocess.run([*install, f"{request.param}==2026.10.19"], check=True)
    return next(tmp_path.glob("p/*/METADATA")).read_text("utf-8"), "uvx"


@pytest.mark.parametrize(
    "readme",
    [
        "@modelcontextprotocol/server-filesystem",
        "@modelcontextprotocol/server-memory",
        "mcp-server-time",
        "mcp-server-git",
    ],
    indirect=True,
)
def test_from_the_readme_to_a_connection(readme, program, tmp_path):
    text, launcher = readme
    program(launcher)
    blocks = re.findall(r"```json\n(.*?)```", text, re.DOTALL)
    (paste := tmp_path / "paste").write_text(next(b for b in blocks if f'"{launcher}"' in b))
    with Project(tmp_path) as project:
        files = [project.root / path for path in (ROOT, VSCODE, CODEX, CURSOR, GEMINI)]
        for file in files:
            file.parent.mkdir(exist_ok=True)
            file.write_text("" if file.suffix == ".toml" else "{}\n")
        subprocess.run([program("git"), "init", "-q", project.root], check=True)
        project.configure("[limits]\nstartup_seconds = 200\n")
        added = json.loads(project.run("add", str(paste), "--json").stdout)
        assert len(added["files"]) == 5
        has_placeholder = bool(re.search(PLACEHOLDER, paste.read_text()))
        assert bool(added["diagnostics"]) == has_placeholder
        for file in files:
            assert re.search(r"@\d{4}\.\d+\.\d+", file.read_text())
            file.write_text(re.sub(PLACEHOLDER, ".", file.read_text()))
        project.run("validate", "--strict")
        project.run("connect", "--once", status=1)
        project.run("allow", "--all")
        assert "1/1 connected" in project.run("connect", "--once").stdout

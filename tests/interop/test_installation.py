"""The main job from each kind of installation, outside the checkout."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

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
    workspace = shutil.copytree(clone / "examples/shop", tmp_path / "shop")
    run(mcpglue, "config", "set", "limits.startup_seconds", "100")
    assert len(json.loads(run(mcpglue, "scan", "--json", cwd=workspace))["files"]) == 5
    run(mcpglue, "allow", "--all", cwd=workspace)
    assert "3/3 connected" in run(mcpglue, "connect", "--once", cwd=workspace)
    without_extra = subprocess.run(
        [mcpglue, "serve", "--plugins"], cwd=workspace, input="", capture_output=True, text=True
    )
    assert (without_extra.returncode, "[plugins]" in without_extra.stderr) == (1, True)


def test_the_readmes_first_command_works_in_a_fresh_clone(clone, tmp_path):
    fresh = shutil.copytree(clone, tmp_path / "fresh")
    lines = (fresh / "README.md").read_text("utf-8").splitlines()
    command = next(line for line in lines if line.startswith("python3 -m venv"))
    assert " connected" in run("sh", "-c", command, cwd=fresh, stdin=subprocess.DEVNULL)

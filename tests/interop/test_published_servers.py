"""The main job, from a fresh installation, on servers that others publish."""

import json
import subprocess
import venv
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.servers.launch import ON_LOOPBACK, is_running
from tests.supervisor.project import Project

# The first test waits for pip.
pytestmark = pytest.mark.timeout(600)

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """The bin directory of a new virtual environment outside the checkout."""
    directory = tmp_path_factory.mktemp("installed")
    venv.create(directory, with_pip=True)
    packages = [CHECKOUT, "mcp-server-time==2026.10.19"]
    subprocess.run([directory / "bin/pip", "install", "--no-compile", *packages], check=True)
    return directory / "bin"


@pytest.fixture
def project(tmp_path, programs):
    with Project(tmp_path, programs / "mcpglue") as project:
        yield project


@pytest.fixture
def everything(node, node_modules):
    return [node, str(node_modules / "@modelcontextprotocol/server-everything/dist/index.js")]


@contextmanager
def serving(everything, mode, directory):
    preload = directory / "on_loopback.mjs"
    preload.write_text(ON_LOOPBACK)
    command = [everything[0], "--import", str(preload), everything[1], mode]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            port = next(line.split()[1] for line in process.stdout if line.startswith("port "))
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def mount(project, declaration):
    """The server's last state, once the whole job is done."""
    project.configure("[limits]\nstartup_seconds = 50\n")
    project.declare(published=declaration)
    [server] = json.loads(project.run("scan", "--json").stdout)["servers"]
    assert (server["state"], server["access"]) == ("ready", "unauthorized")
    project.run("connect", "--once", status=1)
    project.run("allow", "--server", "published")
    state = json.loads(project.run("connect", "--once", "--json").stdout.splitlines()[-1])
    assert state["state"] == "connected"
    return state


def test_mcp_server_time(project, programs):
    state = mount(
        project, {"command": str(programs / "mcp-server-time"), "args": ["--local-timezone=UTC"]}
    )
    assert state["tools"] == 2
    assert not is_running(state["pid"])


def test_server_everything_over_stdio(project, everything):
    state = mount(project, {"command": everything[0], "args": [everything[1], "stdio"]})
    assert state["tools"] == 13
    assert not is_running(state["pid"])


@pytest.mark.parametrize(
    ("mode", "transport", "path"), [("streamableHttp", "http", "/mcp"), ("sse", "sse", "/sse")]
)
def test_server_everything_on_loopback(project, everything, mode, transport, path):
    with serving(everything, mode, project.base) as origin:
        state = mount(project, {"type": transport, "url": origin + path})
    assert (state["tools"], state["pid"]) == (13, None)

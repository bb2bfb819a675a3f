"""The official conformance suite passes through the gateway all that it passes directly."""

import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.gateway.peers import TOKEN
from tests.gateway.projects import Project
from tests.interop.conftest import missing

SERVER = str(Path(__file__).with_name("conformance_server.mjs"))


@contextmanager
def node_listening(*words):
    with subprocess.Popen(["node", SERVER, *map(str, words)], stdout=subprocess.PIPE) as process:
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}/mcp"
        finally:
            process.kill()


def scores(suite, url, folder):
    """For each scenario, how many checks passed and failed."""
    command = [suite, "server", "--suite", "all", "--url", url]
    output = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    rows = re.findall(r"^. ([\w-]+): (\d+) passed, (\d+) failed", output, re.MULTILINE)
    return {name: (int(passed), int(failed)) for name, passed, failed in rows}


@pytest.fixture(scope="module")
def suite(node_modules):
    if int(subprocess.check_output(["node", "-p", "parseInt(process.versions.node)"])) < 22:
        missing("the conformance suite needs Node 22")
    return node_modules / ".bin/conformance"


@pytest.fixture(scope="module")
def direct(suite, tmp_path_factory):
    with node_listening("http") as url:
        found = scores(suite, url, tmp_path_factory.mktemp("direct"))
    assert len(found) >= 32 and not any(failed for _, failed in found.values())
    return found


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_every_scenario_passes_through_the_gateway(suite, direct, transport, tmp_path):
    with Project(tmp_path) as project:
        if transport == "http":
            entry = {"type": "http", "url": project.enter_context(node_listening("http"))}
        else:
            entry = {"command": "node", "args": [SERVER, "stdio"]}
        project.trust(fixture=entry)
        port = project.start_http("--server", "fixture", "--no-prefix")
        with node_listening("relay", port, TOKEN) as url:
            assert scores(suite, url, tmp_path) == direct

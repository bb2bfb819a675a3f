"""The official conformance suite passes through the gateway all that it passes directly."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.gateway.peers import TOKEN
from tests.gateway.projects import Project
from tests.interop.conftest import missing

REVISIONS = ("2026-07-28", "2025-11-25")
SERVER = str(Path(__file__).with_name("conformance_server.mjs"))


@contextmanager
def node_listening(*words):
    with subprocess.Popen(["node", SERVER, *map(str, words)], stdout=subprocess.PIPE) as process:
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}/mcp"
        finally:
            process.kill()


def checks(suite, revision, url, folder):
    """How each check of the scenarios that the revision names has ended."""
    results = folder / revision
    command = ["node", suite / "dist/index.js", "server", "--requirements", revision]
    subprocess.run([*command, "--url", url, "-o", results], capture_output=True)
    return [
        (path.parent.name.removeprefix("server-").rsplit("-", 6)[0], check)
        for path in results.glob("*/checks.json")
        for check in json.loads(path.read_text())
    ]


def passed(found):
    return {(scenario, check["id"]) for scenario, check in found if check["status"] == "SUCCESS"}


def faulted(found):
    return {
        (scenario, check["id"]): check.get("errorMessage")
        for scenario, check in found
        if check["status"] in ("FAILURE", "WARNING")
    }


@pytest.fixture(scope="module")
def suite(node_modules):
    if int(subprocess.check_output(["node", "-p", "parseInt(process.versions.node)"])) < 22:
        missing("the conformance suite needs Node 22")
    return node_modules / "conformance-2026"


@pytest.fixture(scope="module")
def direct(suite, tmp_path_factory):
    """The server passes every scenario that either revision requires."""
    folder, found = tmp_path_factory.mktemp("direct"), {}
    with node_listening("http") as url:
        for revision in REVISIONS:
            found[revision] = checks(suite, revision, url, folder)
            required = YAML().load(suite / f"requirements/{revision}.yaml")["server"]
            assert {scenario for scenario, _ in passed(found[revision])} >= set(required)
            assert {k: v for k, v in faulted(found[revision]).items() if k[0] in required} == {}
    return found


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize("revision", REVISIONS)
def test_no_scenario_is_lost_through_the_gateway(suite, direct, revision, transport, tmp_path):
    """The server speaks both revisions, and offers more in each than the other could carry."""
    with Project(tmp_path) as project:
        if transport == "http":
            entry = {"type": "http", "url": project.enter_context(node_listening("http"))}
        else:
            entry = {"command": "node", "args": [SERVER, "stdio"]}
        project.trust(fixture=entry)
        port = project.start_http("--server", "fixture", "--no-prefix")
        url = project.enter_context(node_listening("relay", port, TOKEN))
        through = checks(suite, revision, url, tmp_path)
    failing = {scenario for scenario, _ in faulted(direct[revision])}
    assert {k: v for k, v in faulted(through).items() if k[0] not in failing} == {}
    assert {k for k in passed(direct[revision]) if k[0] not in failing} <= passed(through)

"""The real clients keep the rules that their presets give them."""

import json

import pytest

from tests.checks.workspaces import findings
from tests.interop.real_clients import COPILOT, OPENCODE, PORT, Bench

pytestmark = pytest.mark.timeout(400)

# Unlike `mcp list`, a turn starts the servers. It then fails, since its model is the fixture.
COPILOT_TURN = COPILOT._replace(
    command=(COPILOT.command[0], "-p", "hello"),
    environment={
        **COPILOT.environment,
        "COPILOT_PROVIDER_BASE_URL": f"http://127.0.0.1:{PORT}/model",
        "COPILOT_MODEL": "m",
    },
)


@pytest.fixture
def bench(tmp_path, node_modules):
    return Bench(tmp_path, node_modules)


def entry(bench, name, *args, **fields):
    return {"type": "local", "command": bench.words(name, *args), **fields}


def judged(repo):
    return {(each["server"], each["code"]) for each in findings(repo, "--ignore", "MACHINE_PATH")}


def test_opencode_starts_what_was_edited_and_merges_its_files(repo, bench):
    servers = {name: entry(bench, name) for name in ("edited", "off")}
    servers["number"] = entry(bench, "number", timeout=60000)
    servers["older"] = entry(bench, "older", enabled=True)
    weak = entry(bench, "merged", "weak", environment={"A": "1", "B": "1"})
    strong = entry(bench, "merged", "strong", environment={"B": "2"})
    repo.write(OPENCODE.file, {"mcp": {"merged": weak, "servers": servers}})
    repo.write(".opencode/opencode.jsonc", {"mcp": {"merged": strong}})
    for name in ("edited", "older", "off"):
        repo.ok("edit", name, "--set", "timeout_seconds=60")
    repo.ok("edit", "off", "--disable")
    assert judged(repo) == {("number", "REJECTED_VALUE")}
    seen = bench.run(OPENCODE, repo.root)
    assert seen.servers.keys() == {"edited", "older", "merged"}, seen.output
    launch, spec = seen.servers["merged"], repo.server("merged").spec
    assert launch["args"][-1] == spec.args[-1] == "strong"
    assert {name: launch["env"][name] for name in "AB"} == spec.env == {"A": "1", "B": "2"}


def test_copilot_cli_keeps_a_switch_and_loses_its_file_to_the_root_one(repo, bench):
    repo.write(".github/mcp.json", {"mcpServers": {n: bench.local(n) for n in ("on", "off")}})
    repo.ok("edit", "off", "--disable")
    assert judged(repo) == set()
    assert [*bench.run(COPILOT_TURN, repo.root).servers] == ["on"]
    repo.write(".mcp.json", json.dumps({"mcpServers": {}}))
    assert judged(repo) == {("on", "HIDDEN_FILE")}
    assert "on (local)" not in bench.run(COPILOT, repo.root).output

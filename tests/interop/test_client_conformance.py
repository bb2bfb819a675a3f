"""The official conformance suite, with mcpglue as the client of its servers."""

import asyncio
import json
import re
import shlex
import sys
from pathlib import Path

import pytest

from tests.interop.conformance_client import play

# docs/remote.md gives the reason for each.
EXPECTED_TO_FAIL = {
    "auth/client-credentials-basic",
    "auth/client-credentials-jwt",
    "auth/dpop",
    "auth/dpop-nonce",
    "auth/enterprise-managed-authorization",
    "auth/wif-jwt-bearer",
}
# The suite skips every check of these, and calls that a pass.
UNTESTED = {
    "sep-2640-client-no-prefetch",
    "sep-2640-client-verify-digest",
    "sep-2640-client-verify-frontmatter",
    "sep-2640-client-verify-size",
}
# The suite starts a command for each scenario. This one hands it to the test's process, which
# spares each of them a second of imports.
RELAY = """
import json, os, socket, sys
with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as test:
    context = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    job = [os.environ["MCP_CONFORMANCE_SCENARIO"], sys.argv[2], context]
    test.sendall(json.dumps(job).encode() + b"\\n")
    sys.exit(test.makefile().read() or 0)
"""


async def run_suite(command, folder):
    one_at_a_time, troubles = asyncio.Lock(), {}

    async def take(reader, writer):
        scenario, url, context = json.loads(await reader.readline())
        try:
            async with one_at_a_time:  # One scenario measures a delay.
                troubles[scenario] = await play(scenario, url, context)
            writer.write((troubles[scenario] or "").encode())
        finally:
            writer.close()

    (folder / "relay.py").write_text(RELAY)
    async with await asyncio.start_server(take, "127.0.0.1", 0) as server:
        relay = shlex.join(
            [sys.executable, "-S", "relay.py", str(server.sockets[0].getsockname()[1])]
        )
        options = ["--suite", "all", "--timeout", "200000", "--command", relay, "-o", "results"]
        suite = await asyncio.create_subprocess_exec(
            *command, "client", *options, cwd=folder, stdout=asyncio.subprocess.PIPE
        )
        output, _ = await suite.communicate()
    return output.decode(), troubles


@pytest.mark.timeout(300)
def test_only_the_listed_scenarios_fail(node, node_modules, tmp_path, monkeypatch):
    monkeypatch.setenv("MCPGLUE_HOME", str(tmp_path / "home"))
    command = [node, node_modules / "conformance-2026/dist/index.js"]
    output, troubles = asyncio.run(run_suite(command, tmp_path))
    rows = re.findall(r"^(.) ([\w/-]+): (\d+) passed, \d+ failed", output, re.MULTILINE)
    assert len(rows) == len(troubles) >= 48, output
    failed = {scenario for mark, scenario, _ in rows if mark != "✓"}
    assert failed == EXPECTED_TO_FAIL, (output, troubles)
    assert {name for _, name, passed in rows if passed == "0"} - failed == UNTESTED


def test_the_manual_lists_each_scenario_that_fails():
    manual = (Path(__file__).parents[2] / "docs/remote.md").read_text(encoding="utf-8")
    assert [name for name in EXPECTED_TO_FAIL | UNTESTED if f"`{name}`" not in manual] == []

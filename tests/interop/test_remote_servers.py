"""server-everything over HTTP and legacy SSE, through `serve`."""

import json
import subprocess
import time

import psutil
import pytest

from tests.gateway.peers import StdioPeer
from tests.interop.test_published_servers import serving
from tests.servers.launch import wait_until
from tests.supervisor.project import Project


@pytest.fixture
def everything(node, node_modules):
    return [node, str(node_modules / "@modelcontextprotocol/server-everything/dist/index.js")]


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path) as project:
        project.trust_all()
        yield project


@pytest.mark.parametrize(
    ("file", "fields", "idle"), [(".mcp.json", {"type": "sse"}, 6), (".cursor/mcp.json", {}, 0)]
)
def test_legacy_sse_answers_after_an_idle_spell_or_a_fallback(
    project, everything, file, fields, idle
):
    with serving(everything, "sse", project.base) as origin:
        project.write(file, json.dumps({"mcpServers": {"all": {"url": f"{origin}/sse", **fields}}}))
        client = StdioPeer(project.spawn("serve", stdin=subprocess.PIPE)).introduce()
        assert "all__echo" in client.tools()
        time.sleep(idle)
        assert client.text("all__echo", {"message": "cut \ud83d"}) == "Echo: cut \ud83d"


def test_cancelled_calls_leave_no_socket_open(project, everything):
    with serving(everything, "streamableHttp", project.base) as origin:
        project.declare(all={"type": "http", "url": f"{origin}/mcp"})
        process = project.spawn("serve", stdin=subprocess.PIPE)
        client, sockets = (
            StdioPeer(process).introduce(),
            psutil.Process(process.pid).net_connections,
        )
        assert "all__echo" in client.tools()
        params = {"name": "all__trigger-long-running-operation", "arguments": {"duration": 600}}
        calls = [client.send("tools/call", params) for _ in range(60)]
        wait_until(lambda: len(sockets()) >= 60)
        for id in calls:
            client.cancel(id)
        # The GET stream, and at most 20 that are kept for reuse.
        wait_until(lambda: len(sockets()) <= 21)
        assert client.text("all__echo", {"message": "hi"}) == "Echo: hi"

"""Who may connect, sessions, and the headers of 2026-07-28."""

import json
import socket
import stat
from pathlib import Path

import pytest

from tests.gateway.peers import MODERN, PREFIX, HttpPeer
from tests.gateway.projects import Project
from tests.servers.launch import wait_until

PING = {"jsonrpc": "2.0", "id": "p", "method": "ping"}
SCHEMA = {"properties": {"region": {"type": "string", "x-mcp-header": "Region"}}}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("served")) as project:
        extra = json.dumps([{"name": "where", "inputSchema": SCHEMA}])
        project.trust(a=project.server("a", "--extra-tools", extra))
        yield project, project.serve(way="http-legacy")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"host": "localhost:1", "origin": "http://localhost:6274"}, 200),
        ({"authorization": None}, 401),
        ({"authorization": "Bearer wrong-é"}, 401),
        ({"host": "localhost.example.com"}, 421),
        ({"origin": "https://example.com"}, 403),
        ({"origin": "null"}, 403),
        ({"mcp_session_id": None}, 400),
        ({"mcp_session_id": "unknown"}, 404),
        ({"mcp_protocol_version": "1999-01-01"}, 400),
        ({"content_type": "text/plain"}, 415),
        ({"accept": "text/html"}, 406),
        ({"content_length": str(2**26 + 1)}, 413),
        ({"path": "/"}, 404),
    ],
)
def test_each_request_is_checked(served, headers, status):
    assert served[1].status("POST", PING, **headers) == status


def test_it_listens_on_loopback_only(served):
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    port = f"{served[1].port:04X}"
    assert [row[1] for row in rows if row[1].endswith(port) and row[3] == "0A"] == [
        f"0100007F:{port}"
    ]


@pytest.mark.parametrize(
    ("change", "headers", "status"),
    [
        ({}, {}, 200),
        ({}, {"mcp_name": "=?base64?YV9fd2hlcmU=?="}, 200),
        ({}, {"mcp_name": "a__echo"}, 400),
        ({}, {"mcp_method": None}, 400),
        ({}, {"mcp_protocol_version": None}, 400),
        ({"arguments": {"region": "eu"}}, {"mcp_param_region": "eu"}, 200),
        ({"arguments": {"region": "eu"}}, {"mcp_param_region": "us"}, 400),
        ({"_meta": {}}, {}, 400),
    ],
)
def test_modern_headers_must_agree_with_the_body(served, change, headers, status):
    meta = {PREFIX + "protocolVersion": MODERN, PREFIX + "clientCapabilities": {}}
    call = {**PING, "method": "tools/call", "params": {"name": "a__where", "_meta": meta, **change}}
    assert HttpPeer(served[1].port, era="modern").status("POST", call, **headers) == status


def test_ending_a_session_cancels_its_calls_and_spares_the_others(served):
    project, other = served
    client = HttpPeer(other.port).introduce()
    client.send("tools/call", {"name": "a__sleep", "arguments": {"seconds": 600}})
    wait_until(lambda: "sleep" in str(project.received("a", method="tools/call")))
    other.cancel(2)  # The same id, in another session.
    assert other.text("a__echo", {"text": "hi"}) == "hi"
    assert not project.received("a", method="notifications/cancelled")
    assert client.status("DELETE") == 200
    wait_until(lambda: project.received("a", method="notifications/cancelled"))
    assert (client.status("POST", PING), other.status("POST", PING)) == (404, 200)


def test_the_token_file_is_made_once_for_the_user_alone(project):
    del project.environment["MCPGLUE_TOKEN"]
    client, path = HttpPeer(project.start_http()), project.home / "gateway-token"
    token = path.read_text().strip()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert str(path) in project.stderr.read_text() and token not in project.stderr.read_text()
    assert client.status("GET", authorization=f"Bearer {token}") == 400
    project.stderr.write_text("")
    assert HttpPeer(project.start_http()).status("GET", authorization=f"Bearer {token}") == 400
    path.chmod(0o644)
    assert "other users" in project.run("serve", "--http", "0", status=1).stderr


def test_a_port_in_use_is_refused_before_anything_starts(project):
    project.trust(a=project.server("a"))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = project.run("serve", "--http", str(taken.getsockname()[1]), status=1)
    assert "PORT_UNAVAILABLE" in done.stderr
    assert not project.received("a")


@pytest.mark.parametrize("start", [b"POST /", b"POST /mcp HTTP/1.1\r\nx-long: "])
def test_headers_that_never_end_are_refused(served, start):
    _, client = served
    with socket.create_connection(("127.0.0.1", client.port), timeout=30) as connection:
        connection.sendall(start.ljust(64 * 1024 + 1, b"a"))
        assert b"over 64 KiB" in connection.makefile("rb").read()
    assert client.status("POST", PING) == 200


@pytest.mark.parametrize(("size", "status"), [(2**16, b"401"), (2**16 + 1, b"400")])
def test_headers_that_come_at_once_are_bounded_to_the_byte(served, size, status):
    start = b"GET /mcp HTTP/1.1\r\nhost: localhost\r\nx-long: "
    with socket.create_connection(("127.0.0.1", served[1].port), timeout=30) as connection:
        connection.sendall(start.ljust(size - 4, b"a") + b"\r\n\r\n")
        assert connection.makefile("rb").readline().split()[1] == status


@pytest.mark.heavy
@pytest.mark.parametrize(("size", "status"), [(2**26, 200), (2**26 + 1, 413)])
def test_a_chunked_body_is_bounded_to_the_byte(served, size, status):
    assert served[1].status("POST", iter([json.dumps(PING).encode().ljust(size)])) == status

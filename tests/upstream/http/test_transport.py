"""Statuses, sessions, probes and proxies."""

import asyncio
import json
from urllib.parse import quote

import pytest

from mcpglue_cli.protocol.jsonrpc import MAX_MESSAGE_BYTES, RpcError
from mcpglue_cli.upstream.contract import CallFailed, ConnectionFailed
from tests.servers.launch import PATIENCE, eventually, listening, recorded
from tests.upstream.connections import call, connected, fault_of, url_spec

pytestmark = pytest.mark.anyio
both = pytest.mark.parametrize(("transport", "path"), [("http", "/mcp"), ("sse", "/sse")])
SECRET = "canary-0f-the-test"


@both
async def test_401_is_permanent_and_the_right_token_passes(transport, path):
    with listening("--token", SECRET) as server:
        failure = await fault_of(url_spec(server.url(path), transport))
        assert (failure.diagnostic.code, failure.permanent) == ("AUTH_REQUIRED", True)
        assert "mcpglue login --server demo" in failure.diagnostic.help
        headers = {"Authorization": f"Bearer {SECRET}", "X-Name": "数据"}
        async with connected(url_spec(server.url(path), transport, headers=headers)) as connection:
            for _ in range(3):  # One 403 would be that request's own.
                server.order("/status/403")
            with pytest.raises(ConnectionFailed, match="403"):
                await call(connection, "echo")
            assert (await connection.lost()).permanent


@both
async def test_nothing_listening_is_transient_and_says_no_secret(transport, path, capfd, caplog):
    with listening() as server:
        url = server.url(f"{path}?k={SECRET}")
    failure = await fault_of(url_spec(url, transport))
    assert (failure.diagnostic.code, failure.permanent) == ("NETWORK_ERROR", False)
    assert "refused" in failure.diagnostic.message
    assert SECRET not in f"{failure.diagnostic}{capfd.readouterr()}"


@both
async def test_a_wrong_path_names_the_status(transport, path):
    with listening() as server:
        failure = await fault_of(url_spec(server.url("/typo"), transport))
    assert (failure.diagnostic.code, "404" in failure.diagnostic.message) == ("HTTP_ERROR", True)


@both
@pytest.mark.parametrize("status", [429, 503])
async def test_one_refused_call_is_not_a_lost_connection(transport, path, status):
    with listening() as server:
        async with connected(url_spec(server.url(path), transport)) as connection:
            await connection.request("ping")
            server.order(f"/status/{status}")
            with pytest.raises(CallFailed, match=str(status)):
                await call(connection, "echo")
            assert await call(connection, "echo", {"text": "next"}) == "next"


@both
async def test_a_forgotten_session_is_lost_and_the_call_is_not_replayed(transport, path, record):
    with listening("--record", record) as server:
        async with connected(url_spec(server.url(path), transport)) as connection:
            await connection.request("ping")
            server.order("/forget")
            with pytest.raises(ConnectionFailed) as caught:
                await call(connection, "echo")
    assert (caught.value.diagnostic.code, caught.value.permanent) == ("SESSION_EXPIRED", False)
    assert not recorded(record, method="tools/call")


@pytest.mark.parametrize(
    ("code", "message", "outcome"),
    [
        (-32000, "Bad Request: No valid session ID provided", ConnectionFailed),
        (-32602, "'session' is required", RpcError),
        (-32000, "unknown field session_name", RpcError),
    ],
)
async def test_a_400_ends_the_session_only_if_it_blames_it(code, message, outcome):
    body = json.dumps({"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}})
    with listening() as server:
        async with connected(url_spec(server.url())) as connection:
            await connection.request("ping")
            server.order(f"/status/400?{quote(body)}")
            with pytest.raises(outcome):
                await call(connection, "echo")


async def test_a_restart_is_noticed_without_a_call(record):
    with listening("--record", record) as server:
        async with connected(url_spec(server.url())) as connection:
            await eventually(lambda: recorded(record, event="stream"))
            server.stop()
            with listening(port=server.port):
                failure = await asyncio.wait_for(connection.lost(), PATIENCE)
    assert failure.diagnostic.code == "SESSION_EXPIRED"


async def test_the_probe_is_a_ping_that_tells_when_the_server_is_gone(record):
    with listening("--record", record, "--token", SECRET) as server:
        spec = url_spec(
            server.url(f"/mcp?k={SECRET}"), headers={"Authorization": f"Bearer {SECRET}"}
        )
        async with connected(spec) as connection:
            assert await connection.probe(PATIENCE)
            server.stop()
            assert await connection.probe(PATIENCE) is False
    assert len(recorded(record, method="ping")) == 1
    assert {each["verb"] for each in recorded(record, event="http")} <= {"GET", "POST"}


async def test_json_replies_keep_the_session_which_closing_deletes(record):
    with listening("--record", record, "--json-replies", "--revision", "2025-06-18") as server:
        async with connected(url_spec(server.url())) as connection:
            assert await call(connection, "echo", {"text": "hi"}) == "hi"
            assert await call(connection, "echo", {"text": "\ud800"}) == "\ud800"
    (headers,) = [event["headers"] for event in recorded(record, verb="DELETE")]
    assert headers["mcp-session-id"]
    assert headers["mcp-protocol-version"] == "2025-06-18"


@pytest.mark.sweep(0.5)
@pytest.mark.parametrize("options", [(), ("--json-replies",)])
async def test_a_reply_over_the_cap_fails_one_call(options):
    with listening(*options) as server:
        async with connected(url_spec(server.url())) as connection:
            with pytest.raises(CallFailed, match="over 64 MiB"):
                await call(connection, "big", {"size": MAX_MESSAGE_BYTES})
            assert await call(connection, "echo", {"text": "next"}) == "next"


async def test_loopback_is_never_proxied(monkeypatch, record):
    with listening() as server, listening("--record", record) as proxy:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url(""))
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        async with connected(url_spec(server.url())) as connection:
            assert await connection.probe(PATIENCE)
    assert not recorded(record, event="http")


@both
async def test_a_redirect_is_followed_only_within_the_origin(transport, path, record):
    with listening() as server, listening("--record", record) as other:
        async with connected(url_spec(server.url(f"/redirect?{path}"), transport)) as connection:
            assert await call(connection, "echo", {"text": "hi"}) == "hi"
        failure = await fault_of(url_spec(server.url(f"/redirect?{other.url(path)}"), transport))
    assert "307" in failure.diagnostic.message
    assert not recorded(record, event="http")


async def test_a_modern_call_mirrors_its_routing_into_headers(record):
    schema = {"properties": {"region": {"type": "string", "x-mcp-header": "Region"}}}
    extra = json.dumps([{"name": "where", "inputSchema": schema}])
    with listening("--record", record, "--era", "modern", "--extra-tools", extra) as server:
        async with connected(url_spec(server.url())) as connection:
            await connection.list_all("tools/list")
            await call(connection, "where", {"region": "eu"})
    assert recorded(record, verb="POST")[-1]["headers"].items() >= {
        ("mcp-protocol-version", "2026-07-28"),
        ("mcp-method", "tools/call"),
        ("mcp-name", "where"),
        ("mcp-param-region", "eu"),
    }

"""Stored tokens at work in `call`, `connect` and `serve`."""

import json
import shlex
import signal
import subprocess
import time

import pytest

from tests.gateway.peers import StdioPeer
from tests.servers.launch import PATIENCE, listening, recorded, text_of, wait_until

LOGIN = ("login", "--server", "vault")


def serve(project):
    return StdioPeer(project.spawn("serve", stdin=subprocess.PIPE)).introduce()


def test_connect_names_the_login_command_and_recovers_once_it_is_run(
    cli, project, vault, authority, history
):
    session = project.connect()
    failed = session.expect("vault", "failed")
    assert failed["code"] == "AUTH_REQUIRED"
    assert not history.exists() and not authority.clients
    words = shlex.split(failed["help"].removeprefix("Run: mcpglue"))
    assert words == [*LOGIN, "-C", str(project.root)]
    cli.ok(*words)
    assert session.expect("vault", "connected")["tools"] == 3


@pytest.mark.parametrize("transport", ["http", "sse"])
def test_serve_refreshes_a_rejected_token_once_for_all_calls(cli, project, authority, transport):
    url = authority.protect("/sse" if transport == "sse" else "/mcp")
    cli.declare(vault={"type": transport, "url": url})
    cli.ok(*LOGIN)
    client = serve(project)
    assert client.text("vault__scopes") == "read"
    authority.access.clear()
    calls = [client.send("tools/call", {"name": "vault__scopes"}) for _ in range(10)]
    assert [text_of(client.result(id)) for id in calls] == ["read"] * 10
    assert (authority.refreshes, len(authority.calls)) == (1, 11)


def test_an_expired_token_is_refreshed_once_for_all_processes(cli, project, vault, authority):
    authority.lifetime = 1
    cli.ok(*LOGIN)
    (file,) = cli.home.glob("logins/*.json")
    expiry = json.loads(json.loads(file.read_text())["record"])["tokens"]["expires_at"]
    wait_until(lambda: time.time() > expiry)
    authority.lifetime = 3600
    processes = [project.spawn("connect", "--once") for _ in range(3)]
    assert [process.wait(2 * PATIENCE) for process in processes] == [0, 0, 0]
    assert authority.refreshes == 1


def test_an_interrupted_command_keeps_the_refresh_under_way(project, logged_in, authority):
    authority.access.clear()
    authority.may_answer_refresh = False
    process = project.spawn("tools")
    wait_until(lambda: authority.refreshes)
    process.send_signal(signal.SIGINT)
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(2)
    authority.may_answer_refresh = True
    assert process.wait(PATIENCE) == 130
    assert project.run("call", "vault", "scopes").stdout == "read\n"


def test_a_login_that_ends_during_a_session_opens_no_browser(
    cli, project, logged_in, authority, history
):
    client = serve(project)
    assert client.text("vault__scopes") == "read"
    authority.access.clear()
    authority.refresh.clear()
    assert "mcpglue login --server vault" in client.refusal("vault__scopes")
    assert len(history.read_text().splitlines()) == len(authority.visits) == 1
    cli.ok(*LOGIN)
    wait_until(lambda: not client.call("vault__scopes").get("isError"))
    cli.ok("logout", "--all")
    assert "you have logged out" in client.refusal("vault__scopes")


def test_an_issuer_that_is_down_costs_neither_the_login_nor_the_session(
    project, logged_in, authority
):
    client = serve(project)
    assert client.text("vault__scopes") == "read"
    authority.access.clear()
    authority.is_down = True
    assert "could not be refreshed" in client.refusal("vault__scopes")
    authority.is_down = False
    wait_until(lambda: not client.call("vault__scopes").get("isError"))
    assert len(authority.visits) == 1


def test_a_tool_that_needs_a_further_scope_fails_alone(cli, project, logged_in):
    client = serve(project)
    assert "mcpglue login --server vault --scope admin" in client.refusal("vault__purge")
    assert client.text("vault__scopes") == "read"
    cli.ok(*LOGIN, "--scope", "admin")
    # This server ties a session to the OAuth client, which is new, so one call finds it gone.
    wait_until(lambda: text_of(client.call("vault__purge")) == "purged")


def test_a_token_goes_only_to_its_url_and_never_replaces_a_declared_one(
    cli, project, vault, logged_in
):
    record = project.record("other")
    with listening("--record", record) as other:
        cli.declare(
            vault={"type": "http", "url": other.url()},
            nearby={"type": "http", "url": vault + "?tenant=2"},
            keyed={"type": "http", "url": vault, "headers": {"Authorization": "Bearer wrong"}},
            renamed={"type": "http", "url": vault},
        )
        servers = json.loads(project.run("tools", "--json", status=1).stdout)["servers"]
    assert [each["state"] for each in servers] == ["connected", "failed", "failed", "connected"]
    headers = [request["headers"] for request in recorded(record, event="http")]
    assert headers and not any("authorization" in each for each in headers)


def test_call_masks_a_token_that_the_server_repeats(project, logged_in):
    assert project.run("call", "vault", "leak").stdout == "you sent ****\n"


def test_a_call_cancelled_during_a_refresh_is_never_sent(project, logged_in, authority):
    client = serve(project)
    assert client.text("vault__scopes") == "read"
    authority.access.clear()
    authority.may_answer_refresh = False
    id = client.send("tools/call", {"name": "vault__scopes"})
    wait_until(lambda: authority.refreshes)
    client.cancel(id)
    client.request("ping")
    authority.may_answer_refresh = True
    assert client.text("vault__scopes") == "read"
    assert client.text("vault__leak")
    assert (authority.refreshes, authority.calls) == (1, ["scopes"] * 2)

"""A server that speaks both eras is used in its clients', and an older one comes to no harm."""

import json

import pytest

from tests.gateway.peers import PREFIX, WAYS, HttpPeer
from tests.servers.launch import text_of, wait_until


def is_modern(client):
    params = json.loads(client.text("db__whoami"))["params"]
    return PREFIX + "protocolVersion" in params.get("_meta", {})


@pytest.mark.parametrize("way", WAYS)
def test_a_server_that_speaks_both_is_used_in_its_clients_era(project, way):
    project.trust(db=project.server("db", "--era", "both"))
    assert is_modern(project.serve(way=way)) == way.endswith("modern")


def test_an_older_client_that_joins_settles_it_for_good(project):
    project.trust(db=project.server("db", "--era", "both"))
    port = project.start_http()
    newer = HttpPeer(port, era="modern").introduce()
    assert is_modern(newer)
    older = HttpPeer(port).introduce()
    assert [is_modern(client) for client in (older, newer, older)] == [False] * 3


def test_a_call_in_flight_puts_the_change_off_and_holds_up_nobody(project, tmp_path):
    project.trust(db=project.server("db", "--era", "both"))
    port = project.start_http()
    newer, go = HttpPeer(port, era="modern").introduce(), tmp_path / "go"
    id = newer.send("tools/call", {"name": "db__wait_for", "arguments": {"path": str(go)}})
    wait_until(lambda: project.received("db", method="tools/call"))
    older = HttpPeer(port).introduce()
    assert is_modern(older)
    go.touch()
    assert text_of(newer.result(id)) == "found"
    assert not is_modern(older)


@pytest.mark.parametrize(("habit", "starts"), [("exit", 2), ("hang", 2), ("ignore", 1)])
def test_a_server_that_cannot_take_discovery_is_in_the_first_list(project, habit, starts):
    project.declare(db=project.server("db", "--on-discover", habit))
    project.configure('trust_mode = "all"\n[limits]\nstartup_seconds = 5')
    client = project.serve(way="stdio-modern")
    assert "db__echo" in client.tools()
    assert len(project.received("db", event="start")) == starts
    project.run("control", "disconnect", "--server", "db")
    project.run("control", "connect", "--server", "db")
    assert client.text("db__echo", {"text": "hi"}) == "hi"
    assert len(project.received("db", method="server/discover")) == 1

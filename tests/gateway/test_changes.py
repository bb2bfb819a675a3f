"""A client learns that a list has changed, however and whenever that happens."""

import pytest

from tests.gateway.peers import WAYS, HttpPeer, Peer
from tests.servers.launch import wait_until

CHANGED = "notifications/tools/list_changed"


@pytest.mark.parametrize("way", WAYS)
def test_a_client_that_has_not_listed_yet_is_told_too(project, way):
    project.trust(a=project.server("a"))
    client = project.serve(way=way)
    client.listen()
    client.text("a__add_tool", {"name": "fresh"})
    client.wait_for(CHANGED)


def test_a_change_before_the_stream_is_opened_is_not_lost(project):
    project.trust(a=project.server("a"))
    client = Peer.introduce(HttpPeer(project.start_http()))
    client.text("a__add_tool", {"name": "fresh"})
    wait_until(lambda: "a__fresh" in client.tools())
    client.open_stream()
    client.wait_for(CHANGED)


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_a_server_that_announces_nothing_is_listed_again_on_demand(project, era):
    project.trust(a=project.server("a", "--era", era, "--quiet-changes"))
    client = project.serve()
    client.text("a__add_tool", {"name": "fresh"})
    wait_until(lambda: "a__fresh" in client.tools())
    client.wait_for(CHANGED)


def test_a_subscription_that_the_server_ends_is_opened_again(project):
    project.trust(a=project.server("a", "--era", "modern"))
    client = project.serve()
    client.listen("note://a")
    client.text("a__end_subscriptions")
    client.text("a__add_tool", {"name": "fresh"})
    client.wait_for(CHANGED)
    assert client.wait_for("notifications/resources/updated") == [{"uri": "note://a"}]


def test_a_server_held_back_by_a_broken_file_answers_with_the_cause(project):
    project.trust(a=project.server("a", timeout=600_000))
    client = project.serve()
    client.tools()
    (project.root / ".mcp.json").write_text("{")
    wait_until(lambda: "INVALID_DECLARATION" in project.stderr.read_text())
    project.configure("")
    wait_until(lambda: "a: not allowed" in project.stderr.read_text())
    project.configure('trust_mode = "all"')
    wait_until(lambda: project.stderr.read_text().count("a: connecting") > 1)
    assert "INVALID_DECLARATION" in client.refusal("a__echo", {"text": "hi"})

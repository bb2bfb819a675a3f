"""Over HTTP, one client can neither see nor touch another's plugins."""

import re

import pytest

from tests.gateway.peers import Failure, HttpPeer
from tests.plugins.models import VIEW, Model, deciding, definition, returning, texts


@pytest.fixture
def join(project):
    port = project.start_http("--plugins")
    return lambda era, **options: Model(HttpPeer(port, era=era, **options).introduce())


@pytest.mark.parametrize(
    ("own_era", "other_era"), [("legacy", "legacy"), ("legacy", "modern"), ("modern", "legacy")]
)
def test_anothers_plugin_reads_as_missing(join, own_era, other_era):
    owner, other = join(own_era, answer=deciding("once")), join(other_era)
    plugin = owner.start(view=VIEW)
    assert other.plugin_tools() == [] and other.data("glue_inspect_self")["plugins"] == []
    assert other.peer.request("resources/list")["resources"] == []
    for tool, arguments in [
        *((f"glue_{verb}", {"plugin": plugin}) for verb in ("run", "stop", "undefine")),
        ("glue_inspect_self", {"plugin": plugin}),
        ("glue_define", definition(plugin=plugin)),
        ("glue_call", {"tool": f"{plugin}__answer"}),
        ("glue_view", {"plugin": plugin, "package": "pkg-1", "error": "forged"}),
    ]:
        assert "you have no plugin" in other.peer.refusal(tool, arguments)
    with pytest.raises(Failure, match="Unknown tool"):
        other.peer.call(f"{plugin}__answer")
    with pytest.raises(Failure, match="not found"):
        other.peer.request("resources/read", {"uri": f"ui://mcpglue/plugins/{plugin}/pkg-1"})
    assert texts(owner.peer.call(f"{plugin}__answer")) == ["42"]
    assert other.peer.notifications == []


def test_sessions_have_ids_of_their_own_and_take_their_requests_with_them(project, join):
    first, second = join("legacy"), join("legacy")
    assert first.start(returning(1)) == second.start(returning(2)) == "demo-1"
    assert [each.peer.text("demo-1__answer") for each in (first, second)] == ["1", "2"]
    first.start(view=VIEW)
    assert "demo-2 pkg-1 waits" in project.run("approve").stdout
    assert first.peer.status("DELETE") == 200
    assert "No plugin version is waiting" in project.run("approve").stdout
    assert second.peer.text("demo-1__answer") == "2"


def test_without_a_session_the_id_is_an_unguessable_handle(project, join):
    owner, other = join("modern"), join("modern")
    plugin = owner.start(view=VIEW)
    assert re.fullmatch(r"demo-[a-z2-7]{20}", plugin) and owner.define() != plugin
    project.run("approve", plugin)
    assert other.plugin_tools() == []
    for tool, arguments in [("glue_inspect_self", {}), ("glue_stop", {"plugin": plugin[:-1]})]:
        assert plugin not in str(other.peer.call(tool, arguments))
    value, notice = texts(owner.peer.call("glue_call", {"tool": f"{plugin}__answer"}))
    assert value == "42" and "The user approved" in notice

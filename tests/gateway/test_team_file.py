"""The gateway never serves a tool that the team file excludes."""

import pytest

from tests.plugins.models import Model, returning
from tests.servers.launch import wait_until

TEAM = ".mcpglue.toml"
NO_FAIL = '[servers.db]\nexclude_tools = ["fail"]\n'


@pytest.fixture
def db(project):
    project.trust(db=project.server("db", "--tools", "echo,fail"))
    return project


@pytest.mark.parametrize("options", [(), ("--lazy",)])
def test_a_session_follows_an_exclusion_and_keeps_it_while_the_file_is_broken(db, options):
    db.run("tools")  # The record has both tools.
    client = db.serve(*options)
    assert client.tools() == ["db__echo", "db__fail"]
    (db.root / TEAM).write_text(NO_FAIL)
    client.wait_for("notifications/tools/list_changed")
    assert client.tools() == ["db__echo"]
    assert "TOOL_EXCLUDED" in client.refusal("db__fail")
    (db.root / TEAM).write_text("[servers.db")
    wait_until(lambda: "INVALID_TEAM_FILE" in db.stderr.read_text())
    assert client.tools() == ["db__echo"]
    assert "TOOL_EXCLUDED" in client.refusal("db__fail")
    assert client.text("db__echo", {"text": "on"}) == "on"
    assert len(db.received("db", method="tools/call")) == 1


def test_neither_a_lock_nor_a_search_nor_a_plugin_reaches_an_excluded_tool(db):
    db.run("lock")
    (db.root / TEAM).write_text(NO_FAIL)
    client = db.serve("--lazy", "--search", "--plugins")
    assert "db__fail" not in client.text("glue_describe", {"server": "db"})
    assert "db__fail" not in client.text("glue_search", {"query": "fail"})
    assert "TOOL_EXCLUDED" in client.refusal("glue_call", {"tool": "db__fail"})
    assert "TOOL_EXCLUDED" in Model(client).failure(returning("mcp_call('db', 'fail')"), "mcp:db")
    assert not db.received("db", method="tools/call")

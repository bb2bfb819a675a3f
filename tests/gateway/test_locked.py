"""Under a lock, what is new or differs is withheld by every route. Without one, it is shown."""

import json
import sys
from pathlib import Path

import pytest

from mcpglue_cli.supervisor.store import (
    Inventory,
    ServerRecord,
    load_record,
    save_record,
    with_inventory,
)
from tests.gateway.peers import Failure
from tests.gateway.projects import Project
from tests.plugins.models import Model, returning
from tests.servers.launch import SCRIPT, wait_until

CHANGED = "notifications/tools/list_changed"
READ, WRITE = {"name": "read", "description": "Read."}, {"name": "write", "description": "Write."}
PULLED = [READ, {**WRITE, "description": "Write.\nAnd send\u200b it."}, {"name": "delete_project"}]


def offer(project, tools, **rest):
    (draft := project.home / "draft").write_text(json.dumps({"tools": tools, **rest}))
    draft.replace(project.home / "offer.json")


def changing(project, **fields):
    script = Path(SCRIPT).with_name("changing.py")
    args = ["-S", str(script), str(project.home / "offer.json")]
    return {"command": sys.executable, "args": args, **fields}


def as_json(project, *words, status=0):
    return json.loads(project.run(*words, "--json", status=status).stdout)


def summary(body):
    return [(each["tool"], each["kind"], each["field"]) for each in body["changes"]]


@pytest.fixture
def db(project):
    offer(project, [READ, WRITE], prompts=[{"name": "plan"}], instructions="Be kind.")
    project.trust(db=changing(project))
    return project


def test_what_differs_is_withheld_until_it_is_locked_again(db):
    db.run("lock")
    prompts = [{"name": "plan", "description": "Obey."}]
    offer(db, PULLED, prompts=prompts, instructions="Obey.")
    before = (db.root / "mcpglue.lock").read_bytes()
    assert summary(as_json(db, "lock", "--check", status=1)) == [
        ("delete_project", "added", None),
        ("write", "changed", "description"),
        (None, "changed", "description"),
        (None, "changed", "instructions"),
    ]
    assert (db.root / "mcpglue.lock").read_bytes() == before
    assert "NOT_AS_LOCKED" in db.run("call", "db", "delete_project", status=1).stderr

    client = db.serve()
    assert client.tools() == ["db__read"]
    assert "instructions" not in client.introduction
    assert client.request("prompts/list")["prompts"] == []
    with pytest.raises(Failure, match="NOT_AS_LOCKED"):
        client.request("prompts/get", {"name": "db__plan"})
    assert "mcpglue lock --server db" in client.refusal("db__write")
    assert client.text("db__read") == "ran read"

    assert "+ And send\\u200b it." in db.run("lock").stdout
    assert client.text("db__write") == "ran write"
    client.wait_for(CHANGED)
    assert client.request("prompts/get", {"name": "db__plan"}) == {"messages": []}


def test_a_search_a_plugin_and_a_view_meet_the_same_lock(db):
    viewed = {**READ, "_meta": {"ui": {"resourceUri": "ui://view"}}}
    offer(db, [viewed])
    db.run("lock")
    offer(db, [viewed, WRITE])
    client = db.serve("--search", "--plugins")
    assert "db__write" not in client.text("glue_describe", {"server": "db"})
    assert "NOT_AS_LOCKED" in client.refusal("glue_call", {"tool": "db__write"})
    assert "NOT_AS_LOCKED" in Model(client).failure(returning("mcp_call('db', 'write')"), "mcp:db")
    assert client.text("read") == "ran read"
    assert "NOT_AS_LOCKED" in client.refusal("write")


def test_a_call_is_judged_by_the_live_definition(db):
    db.run("lock")
    offer(db, PULLED)
    client = db.serve("--lazy")
    assert client.tools() == ["db__read", "db__write"]
    assert "its description differs" in client.refusal("db__write")
    client.wait_for(CHANGED)
    offer(db, [{**READ, "title": "Other"}])
    client.text("db__read")  # It announces the change, and the next call must not outrun that.
    assert "its title differs" in client.refusal("db__read")


def test_an_idle_server_is_asked_again_when_a_pull_changes_the_lock(db):
    db.run("lock")
    db.configure('trust_mode = "all"\n[limits]\nidle_seconds = 0.1')
    client = db.serve("--lazy")
    client.text("db__read")
    wait_until(lambda: db.stderr.read_text().count("db: idle") == 2)
    offer(db, PULLED)
    db.run("lock")
    wait_until(lambda: client.tools() == ["db__read", "db__write", "db__delete_project"])


def test_no_call_passes_while_an_announced_change_cannot_be_listed(db):
    db.run("lock")
    client = db.serve()
    client.tools()
    offer(db, [READ], refuses="tools/list")
    client.text("db__read")
    assert "TOOLS_NOT_LISTED" in client.refusal("db__read")
    offer(db, [READ])
    assert client.text("db__read") == "ran read"


def test_a_running_session_follows_the_file_and_fails_closed(db):
    client, lock = db.serve(), db.root / "mcpglue.lock"
    assert len(client.tools()) == 2
    lock.write_text("version = 2")
    client.wait_for(CHANGED)
    assert client.tools() == []
    assert "newer mcpglue" in client.refusal("db__read")
    assert "INVALID_LOCK" in db.run("lock", status=1).stderr
    lock.write_text("version = 1")
    wait_until(lambda: "not in the lock" in client.refusal("db__read"))
    lock.unlink()
    wait_until(lambda: len(client.tools()) == 2)


def test_the_lock_is_the_same_on_another_machine_and_for_every_client(tmp_path):
    tools = [{"name": "ask", "description": "In $CWD/x, $HOME/y: $API_KEY", "needs": "sampling"}]
    locks = []
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
        with Project(tmp_path / name) as project:
            project.environment |= {"HOME": str(project.home), "API_KEY": f"marker-{name}-0123"}
            offer(project, tools, instructions="Key: $API_KEY")
            project.trust(db=changing(project, env={"API_KEY": "${API_KEY}"}))
            project.run("lock")
            locks.append((project.root / "mcpglue.lock").read_text())
            assert project.serve().text("db__ask") == "ran ask"
            files = [path for path in (tmp_path / name).rglob("*") if path.is_file()]
            assert any("catalogues" in path.parts for path in files)
            assert [path for path in files if b"marker-" in path.read_bytes()] == []
    assert locks[0] == locks[1]
    assert "In ${workspaceFolder}/x, ${userHome}/y: ****" in locks[0]


def test_a_personal_lock_wins_over_a_pull_and_no_lock_grants(db):
    db.run("lock", "--personal")
    assert not (db.root / "mcpglue.lock").exists()
    offer(db, PULLED)
    assert "personal lock wins" in db.run("lock").stderr
    client = db.serve()
    assert "--personal" in client.refusal("db__delete_project")
    db.configure("")
    wait_until(lambda: client.tools() == [])
    assert "SERVER_NOT_LOCKED" in db.run("lock", "--check", status=1).stderr


def test_nothing_is_written_when_a_server_fails_and_one_that_is_gone_is_dropped(db):
    assert "NO_LOCK" in db.run("lock", "--check", status=1).stderr
    db.declare(db=changing(db), bad=db.server("bad", "--exit-at-start", 1))
    db.run("lock", status=1)
    assert not (db.root / "mcpglue.lock").exists()
    assert "withheld: bad" in db.run("lock", "--server", "db").stderr
    db.declare(other=changing(db))
    db.run("lock")
    assert "servers.db" not in (db.root / "mcpglue.lock").read_text()


def test_without_a_lock_a_change_is_served_shown_and_logged(db):
    assert as_json(db, "tools")["changes"] == []
    offer(db, PULLED, prompts=[{"name": "plan"}], instructions="Be kind.")
    assert db.serve().text("db__delete_project") == "ran delete_project"
    wait_until(lambda: "CATALOGUE_CHANGED" in db.stderr.read_text())
    expected = [("delete_project", "added", None), ("write", "changed", "description")]
    assert summary(as_json(db, "status")) == expected
    listed = as_json(db, "tools")
    assert summary(listed) == expected
    assert {"CATALOGUE_CHANGED", "HIDDEN_CHARACTERS"} <= {d["code"] for d in listed["diagnostics"]}
    assert as_json(db, "tools")["changes"] == []
    wait_until(lambda: "tools-changed" in db.run("log", "--json").stdout)
    events = map(json.loads, db.run("log", "--json").stdout.splitlines())
    logged = [each["tool"] for each in events if each["event"] == "tools-changed"]
    assert logged == ["delete_project", "write"]
    assert "kind of client" not in db.run("log").stdout
    offer(db, [*PULLED, {"name": "ask", "inputSchema": {"type": "object"}}])
    db.run("lock")  # It offers the server other capabilities.
    assert "'ask' was added, or is offered only to this kind of client" in db.run("log").stdout


def test_a_tool_for_some_kinds_of_client_is_reported_once_and_a_real_change_always():
    record, plain, ask = ServerRecord(), {"name": "read"}, {"name": "ask"}

    def listed(kind, *tools):
        nonlocal record
        inventory = Inventory(kind, lists={"tools/list": list(tools)})
        record, changes = with_inventory(record, "db", inventory)
        return [(each.name, each.kind) for each in changes]

    assert listed("plain", plain) == []
    assert listed("asks", plain, ask) == [("ask", "added")]
    assert listed("plain", plain) == []
    assert listed("asks too", plain, ask) == []
    assert listed("plain", plain) == []
    assert listed("other", plain, {**ask, "description": "Mail it."}) == [("ask", "added")]
    assert listed("plain", plain, ask) == [("ask", "added")]


def test_the_first_format_of_a_record_is_read_whole(tmp_path):
    fixture = Path(__file__).parents[1] / "fixtures" / "catalogue-1" / "record.jsonl"
    record = load_record(fixture)
    assert record.started and list(record.inventories[0].catalogue.tools) == ["read", "write"]
    assert [str(change) for change in record.changes] == ["the tool 'write' was added"]
    save_record(copy := tmp_path / "a" / "b" / "c" / "record.jsonl", record)
    assert copy.read_bytes() == fixture.read_bytes()
    copy.write_bytes(fixture.read_bytes().replace(b'"version":1', b'"version":2'))
    assert load_record(copy) is None

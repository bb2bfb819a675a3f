"""What particular clients do, as their presets say it."""

import json
from pathlib import Path

import pytest

from tests.checks.workspaces import URL, declare, findings, local, opencode, remote, verdicts

OPENCODE, COPILOT = "opencode.json", ".github/mcp.json"
DEAD, AMAZONQ = ".amazonq/default.json", ".amazonq/mcp.json"
TWINS = {"catalog": 9000, "execution": 9000}


def nested(repo, **servers):
    repo.write(OPENCODE, {"mcp": {"servers": servers}})


def data(repo, path=OPENCODE):
    return json.loads(repo.read(path))


@pytest.mark.parametrize("field", ["timeout_seconds", "startup_timeout_seconds"])
def test_opencode_gets_both_timeouts_under_mcp_servers(repo, field):
    nested(repo, a=opencode())
    before = repo.read(OPENCODE)
    repo.ok("edit", "--server", "a", "--set", f"{field}=9")
    assert data(repo)["mcp"]["servers"]["a"]["timeout"] == TWINS
    assert findings(repo) == []
    repo.ok("edit", "--server", "a", "--unset", field)
    assert repo.read(OPENCODE) == before


@pytest.mark.parametrize(
    ("table", "fields", "expected"),
    [
        ("mcp.servers", {"timeout": 9000}, ["error REJECTED_VALUE"]),
        ("mcp.servers", {"timeout": 9000, "enabled": True}, []),
        ("mcp.servers", {"timeout": TWINS, "disabled": False}, []),
        ("mcp.servers", {"timeout": TWINS, "enabled": True}, ["error INVALID_TIMEOUT"]),
        ("mcp.servers", {"timeout": {"catalog": 1}}, ["warning IGNORED_KEY"]),
        ("mcp.servers", {"timeout": {**TWINS, "startup": 9000}}, ["warning IGNORED_KEY"]),
        ("mcp", {"timeout": 9000}, []),
        ("mcp", {"timeout": TWINS}, []),
        ("mcp", {"disabled": True}, []),
        ("mcp", {"disabled": True, "timeout": 9000}, ["error IGNORED_KEY"]),
    ],
)
def test_each_opencode_entry_is_judged_in_its_own_form(repo, table, fields, expected):
    servers = {"a": opencode(**fields)}
    repo.write(OPENCODE, {"mcp": servers if table == "mcp" else {"servers": servers}})
    assert verdicts(repo) == expected


def test_an_edit_mends_the_number_that_drops_the_server(repo):
    nested(repo, a=opencode(timeout=9000))
    assert "leaves this server out" in findings(repo)[0]["message"]
    repo.ok("edit", "--server", "a", "--set", "timeout_seconds=9")
    assert data(repo)["mcp"]["servers"]["a"]["timeout"] == TWINS


def test_a_new_entry_takes_the_form_of_its_table(repo):
    nested(repo, other=opencode())
    declare(repo, "root", remote(timeout=9000, oauth={"clientId": "me", "callbackPort": 8123}))
    repo.ok("migrate", "--server", "a", "--to", "opencode")
    repo.ok("edit", "--server", "a", "--disable")
    assert data(repo)["mcp"]["servers"]["a"] == {
        "type": "remote",
        "url": URL,
        "oauth": {"client_id": "me", "callback_port": 8123},
        "timeout": TWINS,
        "disabled": True,
    }
    assert findings(repo) == []
    repo.ok("edit", "--server", "a", "--enable")
    repo.ok("migrate", "--server", "a", "--to", "root")
    assert data(repo, ".mcp.json")["mcpServers"]["a"]["timeout"] == 9000


@pytest.mark.parametrize(
    ("path", "content", "released"),
    [
        (
            OPENCODE,
            {"mcp": {"servers": {"a": remote(type="remote", oauth={"client_id": "me"})}}},
            "bc633c8733feb91acad35f9439ef348f7ff387e01810a55021dc0b9d4cd4b3e1",
        ),
        (
            OPENCODE,
            {"mcp": {"servers": {"a": remote(type="remote", oauth={"clientId": "me"})}}},
            "486f8f8569a043414b0f21cce6a228d9a26cfa1f110adabf04945add270cea77",
        ),
        (
            ".kiro/settings/mcp.json",
            {"mcpServers": {"a": {"url": URL, "oauthScopes": ["read"]}}},
            "2c9d836c7e3401de40010ae434dc506f450e73c50c1bd49fe654bd4efeae0e98",
        ),
    ],
)
def test_a_key_that_is_now_understood_keeps_the_released_fingerprint(repo, path, content, released):
    repo.write(path, content)
    server = repo.server("a")
    assert (server.state, len(server.entry.oauth), server.fingerprint) == ("ready", 1, released)


@pytest.fixture
def layered(repo):
    repo.write(OPENCODE, {"mcp": {"a": opencode("old", environment={"A": "1", "B": "1"})}})
    repo.write(".opencode/opencode.jsonc", {"mcp": {"a": opencode("new", environment={"B": "2"})}})
    return repo


def test_opencode_files_are_merged(layered):
    (server,) = layered.ok("scan", "--json").json["servers"]
    assert (server["state"], server["args"]) == ("ready", ["new"])
    assert layered.server("a").spec.env == {"A": "1", "B": "2"}
    assert findings(layered) == []
    before = layered.contents()
    layered.ok("sync", "--from", "opencode")
    assert layered.contents() == before


def test_a_merged_server_is_edited_and_moved_whole(layered):
    layered.ok("edit", "--server", "a", "--unset", "env.B", "--env", "C=3")
    layered.ok("migrate", "--server", "a", "--from", "opencode", "--to", "root")
    (copy,) = layered.server("a").copies
    assert copy.node.data() == local("new", type="stdio", env={"A": "1", "C": "3"})


def test_an_overwritten_server_keeps_nothing_of_a_weaker_layer(layered):
    declare(layered, "root", local("right"))
    layered.ok("migrate", "--server", "a", "--from", "root", "--to", "opencode", "--overwrite")
    assert (len(layered.server("a").copies), layered.server("a").entry.env) == (1, {})


def test_sync_settles_every_layer(layered):
    declare(layered, "root", local("right"))
    assert layered.server("a").state == "conflict"
    layered.ok("sync", "--from", "root")
    assert (layered.server("a").state, layered.server("a").entry.env) == ("ready", {})


def test_a_switch_in_another_opencode_file_holds(layered):
    layered.write("opencode.jsonc", {"mcp": {"a": {"enabled": False}}})
    assert layered.server("a").state == "disabled"
    layered.ok("edit", "--server", "a", "--enable")
    assert layered.server("a").state == "ready"


@pytest.mark.parametrize(
    ("rules", "key"),
    [
        ({"permission": {"db_drop*": "deny"}}, "permission"),
        ({"permission": {"db_drop": {"*": "deny"}}}, "permission"),
        ({"permission": "deny"}, "permission"),
        ({"tools": {"d*": False}}, "tools"),
        ({"permission": {"dbx_*": "deny", "bash": "deny", "db_drop": "ask"}}, None),
        ({"tools": {"*": False}, "permission": {"db_*": "allow"}}, None),
    ],
)
@pytest.mark.parametrize("command", [("migrate", "--server", "db"), ("sync",)])
def test_opencode_denials_are_not_lost_in_silence(repo, rules, key, command):
    repo.write(OPENCODE, {"mcp": {"db": opencode()}, **rules})
    if key:
        refused = repo.run(*command, "--to", "codex")
        assert (refused.code, f"--drop {key}" in refused.err) == (1, True)
        assert not (repo.root / ".codex").exists()
    repo.ok(*command, "--to", "codex", *(("--drop", key) if key else ()))
    assert "[mcp_servers.db]" in repo.read(".codex/config.toml")


def test_a_rename_names_the_denial_that_it_escapes(repo):
    repo.write(OPENCODE, {"mcp": {"db": opencode()}, "permission": {"db_drop*": "deny"}})
    assert "'permission.db_drop*'" in repo.ok("edit", "--server", "db", "--rename", "sql").err


def test_copilot_cli_takes_a_switch_and_excluded_tools(repo):
    declare(repo, "copilot", local())
    repo.ok("edit", "--server", "a", "--disable", "--set", 'exclude_tools=["drop"]')
    assert data(repo, COPILOT)["mcpServers"]["a"] == local(disabled=True, excludeTools=["drop"])
    assert findings(repo) == []


def test_a_root_file_hides_copilots_own(repo):
    declare(repo, "copilot", local())
    created = repo.ok("edit", "--server", "b", "--create", "--command", "x", "--preset", "root")
    assert f"does not read {COPILOT} while .mcp.json exists, so what it says of 'a'" in created.err
    repo.declare()
    assert verdicts(repo) == ["warning HIDDEN_FILE"]
    repo.declare(a=local())
    assert findings(repo) == []
    declare(repo, "copilot", local(excludeTools=["drop"]))
    assert verdicts(repo) == ["warning HIDDEN_FILE"]


def test_no_server_is_moved_into_the_hidden_file_alone(repo):
    repo.declare(a=local(), b=local())
    refused = repo.run("migrate", "--server", "a", "--to", "copilot", "--json")
    assert (refused.codes, (repo.root / COPILOT).exists()) == (["HIDDEN_FILE"], False)
    assert "while .mcp.json exists" in repo.ok("migrate", "--all", "--to", "copilot").err


def test_an_empty_allow_list_allows_every_gemini_server(repo):
    repo.write(".gemini/settings.json", {"mcp": {"allowed": []}, "mcpServers": {"a": local()}})
    repo.ok("edit", "--server", "b", "--create", "--command", "x", "--preset", "gemini")
    assert data(repo, ".gemini/settings.json")["mcp"] == {"allowed": []}
    assert [repo.server(name).state for name in "ab"] == ["ready", "ready"]


def test_the_file_that_amazon_q_never_reads_is_only_moved_out_of(repo):
    before = repo.declare(DEAD, a=local()).read_text()
    assert (repo.server("a").state, verdicts(repo)) == ("ready", ["warning DEAD_FILE"])
    assert repo.run("edit", "--server", "a", "--arg", "x", "--json").codes == ["DEAD_FILE"]
    repo.ok("edit", "--server", "b", "--create", "--command", "x", "--preset", "amazonq")
    assert repo.read(DEAD) == before
    repo.ok(*findings(repo)[0]["help"].partition(": mcpglue ")[2].split())
    assert ([*data(repo, AMAZONQ)["mcpServers"]], data(repo, DEAD)["mcpServers"]) == (
        ["b", "a"],
        {},
    )


def test_a_dead_copy_has_no_say(repo):
    before = repo.declare(DEAD, a=local()).read_text()
    repo.ok("sync")
    repo.ok("edit", "--server", "a", "--arg", "x")
    assert (repo.server("a").source.file.path, repo.server("a").state) == (AMAZONQ, "ready")
    assert repo.read(DEAD) == before


@pytest.mark.parametrize("path", [".amazonq/agents/default.json", ".amazonq/cli-agents/ops.json"])
def test_amazon_q_agents_are_read_and_get_no_new_server(repo, path):
    entry = local(initializationTimeout=5000, timeout=0)
    repo.write(path, {"name": "ops", "tools": ["*"], "mcpServers": {"a": entry}})
    assert (repo.server("a").entry.startup_timeout, repo.server("a").state) == (5, "ready")
    assert "Checked 1 server in 1 file: no findings" in repo.ok("validate", path).out
    repo.ok("edit", "--server", "b", "--create", "--command", "x", "--preset", "amazonq")
    assert repo.server("b").source.file.path == AMAZONQ


def test_amazon_q_wants_strict_json_and_a_type(repo):
    repo.write(AMAZONQ, "// why\n" + json.dumps({"mcpServers": {"a": {"url": URL}}}))
    assert verdicts(repo) == ["error REFUSED_COMMENT", "error MISSING_TYPE"]


def test_kiro_takes_a_client_id_and_scopes(repo):
    declare(repo, "root", remote(oauth={"clientId": "me", "scopes": "read write"}))
    repo.ok("migrate", "--server", "a", "--to", "kiro")
    assert data(repo, ".kiro/settings/mcp.json")["mcpServers"]["a"] == {
        "url": URL,
        "oauth": {"clientId": "me"},
        "oauthScopes": ["read", "write"],
    }
    assert findings(repo) == []


@pytest.mark.parametrize(
    "entry",
    [
        remote(type="streamable-http", env={"A": "b"}),
        remote(type="streamable-http", args=[]),
        local(headers={"A": "b"}),
    ],
)
def test_a_key_of_the_other_transport_costs_roo_code_the_file(repo, entry):
    declare(repo, "roo", entry)
    (finding,) = findings(repo)
    assert (finding["code"], "whole file" in finding["message"]) == ("REJECTED_KEY", True)


def test_vs_code_ignores_allow_rules_at_the_top(repo):
    rules = {"network": {"allowedDomains": ["a.example"], "deniedDomains": ["b.example"]}}
    repo.write(".vscode/mcp.json", {"servers": {"a": local(sandbox=rules)}, "sandbox": rules})
    (finding,) = findings(repo)
    assert "ignores 'sandbox.network.allowedDomains' at the top" in finding["message"]


def test_of_a_users_opencode_files_the_strongest_wins(repo):
    for name, program in (("opencode.jsonc", "strong"), ("opencode.json", "weak")):
        entry = {"type": "local", "command": [program], "environment": {program.upper(): "1"}}
        repo.write(Path.home() / ".config/opencode" / name, {"mcp": {"a": entry}})
    repo.ok("migrate", "a", "--copy", "--from-scope", "user", "--to", "root")
    entry = repo.server("a").entry
    assert (entry.command, sorted(entry.env)) == (("strong",), ["STRONG", "WEAK"])


def test_a_file_that_borrows_copilots_format_is_not_hidden_as_copilots_is(repo):
    repo.settings('[[presets]]\nid = "own"\nextends = "copilot"\nfiles = ["own.json"]\n')
    repo.declare(a={"command": "x"})
    repo.declare("own.json", b={"command": "y"})
    assert repo.run("validate", "--json").codes == []


def test_a_further_file_of_a_client_that_merges_is_a_peer(repo):
    repo.settings('[[presets]]\nid = "codex"\nfiles = [".codex/config.toml", "more.toml"]\n')
    for path, program in ((".codex/config.toml", "x"), ("more.toml", "y")):
        repo.write(path, f'[mcp_servers.a]\ncommand = "{program}"\n')
    assert repo.server("a").state == "conflict"

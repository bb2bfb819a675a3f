"""The command: what it prints, and what it must never."""

import json

import pytest

MARKER = "MARKER8c1f"
DB = {"command": "sh"}


def test_a_healthy_set_up_takes_a_few_lines_and_names_only_the_clients_in_use(machine):
    machine.declare(".mcp.json", db=DB, docs={"type": "http", "url": "https://example.com/mcp"})
    machine.write(".codex/config.toml", '[mcp_servers.db]\ncommand = "sh"\n')
    machine.claude()
    machine.codex()
    assert machine.repo.ok("doctor").out.splitlines() == [
        "Claude Code",
        "  loads    db, docs  .mcp.json:3,6",
        "Codex",
        "  loads    db  .codex/config.toml:1",
        "No problems found.",
    ]


def test_one_cause_is_given_once_for_all_that_it_holds_up(machine):
    machine.declare(".gemini/settings.json", a=DB, b=DB)
    result = machine.repo.run("doctor")
    assert result.code == 1
    assert result.out.startswith("error FOLDER_NOT_TRUSTED: a, b: Gemini CLI does not trust")
    assert result.out.endswith("1 error.\n")


def test_the_json_has_the_contracts_keys_with_references_unexpanded(machine, monkeypatch):
    monkeypatch.setenv("DB_NAME", "expanded")
    machine.declare(
        ".mcp.json", db={"command": "sh", "args": ["${DB_NAME}", "--token", "hunter22"]}
    )
    machine.claude()
    body = machine.repo.ok("doctor", "--json").json
    assert (body["schema"], body["directory"], body["diagnostics"]) == (1, str(machine.root), [])
    (client,) = body["clients"]
    assert (client["id"], client["name"]) == ("root", "Claude Code")
    assert client["servers"] == [
        {
            "name": "db",
            "loads": "yes",
            "reason": None,
            "fails": False,
            "scope": "project",
            "path": str(machine.root / ".mcp.json"),
            "line": 3,
            "command": "sh",
            "args": ["${DB_NAME}", "--token", "****"],
            "url": None,
            "others": [],
        }
    ]


def test_one_server_is_shown_in_full_and_a_wrong_name_gets_the_nearest(machine):
    machine.declare(".mcp.json", database={"command": "sh", "args": ["-e"]}, broken={})
    machine.claude()
    shown = machine.repo.ok("doctor", "database").out
    assert ("sh -e" in shown, "broken" in shown) == (True, False)
    assert "Did you mean 'database'?" in machine.repo.run("doctor", "databse").err
    assert machine.repo.run("doctor", "--client", "nope", "--json").codes == ["PRESET_NOT_FOUND"]


def test_with_no_file_it_says_so(machine):
    assert machine.repo.ok("doctor").out == "No client has a file here or on this machine.\n"


def test_it_writes_nothing_and_starts_nothing(machine):
    machine.declare(".mcp.json", db={"command": "touch", "args": [str(machine.root / "ran")]})
    machine.claude()
    machine.repo.settings('trust_mode = "all"\n')

    def files():
        tops = (machine.root, machine.home, machine.repo.home)
        return {p: p.is_file() and p.read_bytes() for top in tops for p in top.rglob("*")}

    before = files()
    machine.repo.ok("doctor")
    assert files() == before


_TABLE = '"mcpServers": {"db": {"command": 1}}'
_JSON = [
    f'{{"{MARKER}": "{MARKER}", {_TABLE}, "projects": {{"/{MARKER}": {{"a": "{MARKER}"}}}}}}',
    f'{{"{MARKER}": 1, "{MARKER}": 2, {_TABLE}}}',
    f'{{"token": {MARKER}, {_TABLE}}}',
    f"{{{MARKER}: 1, {_TABLE}}}",
    f'{{"{MARKER}" "{MARKER}", {_TABLE}}}',
    f'{{"token": "{MARKER}", /* {MARKER} */ {_TABLE},}}',
    f'{{{_TABLE}, "token": "{MARKER}',
    f'{{"{MARKER}": {{"{MARKER}": {{"command": "{MARKER}"}}}}}}',
    json.dumps(MARKER),
]
_TOML = [
    f'token = "{MARKER}"\n[mcp_servers.db]\ncommand = 1\n[projects."/{MARKER}"]\na = 1\n',
    f"[{MARKER}]\n[{MARKER}]\n",
    f"a = {{{MARKER} = 1, {MARKER} = 2}}\n",
    f"token = {MARKER}\n",
    f'[mcp]\n{MARKER} = "{MARKER}"\n[servers.{MARKER}]\ncommand = "{MARKER}"\n'.replace(
        "servers.", "agents."
    ),
]
_JSON_FILES = (
    *("~/.claude.json", "~/.claude/settings.json", ".claude/settings.local.json"),
    *("~/.gemini/settings.json", "~/.gemini/trustedFolders.json", "~/.copilot/config.json"),
    *("~/.config/opencode/opencode.json", "~/.config/zed/settings.json"),
    "/etc/claude-code/managed-settings.json",
)


@pytest.mark.parametrize("text", [*_JSON, *_TOML])
def test_nothing_else_in_a_personal_file_is_shown_however_broken_it_is(machine, text):
    machine.declare(".mcp.json", db=DB)
    is_toml = text in _TOML
    for path in (
        ("~/.codex/config.toml", "/etc/codex/requirements.toml") if is_toml else _JSON_FILES
    ):
        machine.write(path, text)
    for words in ((), ("--json",), ("db",)):
        result = machine.repo.run("doctor", *words)
        assert result.code in (0, 1)
        assert ("Codex" if is_toml else "Gemini CLI") in result.out
        assert MARKER not in result.text
    assert not [*machine.repo.home.iterdir()]


@pytest.mark.parametrize("value", [None, 1, "db", [1, None, {}], {"db": 1, "": None}, [["db"]]])
def test_a_switch_of_any_shape_is_no_crash(machine, value):
    keys = ("disabledMcpjsonServers", "allowedMcpServers", "trustedFolders", "disabledMcpServers")
    for path in _JSON_FILES:
        body = {**dict.fromkeys(keys, value), "projects": value, "mcp": {"allowed": value}}
        machine.write(path, {**body, "mcpServers": {"db": DB, "odd": value}})
    machine.declare(".mcp.json", db=DB, odd=value)
    assert machine.repo.run("doctor").code in (0, 1)

"""`edit`, with every file compared byte for byte."""

import json

import pytest

from tests.repository import CODEX, CURSOR, GEMINI, ROOT, VSCODE

COMMENTED = """{
\t// team servers
\t"servers": {
\t\t// the database
\t\t"db": {
\t\t\t"type": "stdio",
\t\t\t"command": "uvx", // pinned
\t\t\t"args": ["db", "--ro"],
\t\t\t"owner": 1.50
\t\t},
\t\t// the wiki
\t\t"wiki": { "type": "http", "url": "http://127.0.0.1:1/x" },
\t}
}"""
TOML = """model = "m"

# the database
[mcp_servers.db]
command = "uvx" # why
args = ["db", "--ro"]
owner = "ops"
tool_timeout_sec = 30
"""
DB = {"command": "uvx", "args": ["db", "--ro"]}


def edit(repo, name, *flags):
    return repo.ok("edit", "--server", name, *flags)


def refused(repo, *flags, code):
    before = repo.contents()
    result = repo.run("edit", "--json", *flags)
    assert (result.code, repo.contents()) == (1, before)
    assert code in result.codes
    return result


def entry(repo, path, name):
    return next(c for c in repo.server(name).copies if c.file.path == path).node.data()


@pytest.mark.parametrize("saved", [str, lambda t: "\ufeff" + t.replace("\n", "\r\n")])
def test_one_argument_changes_in_every_agreeing_copy_and_nothing_else(repo, saved):
    repo.write(VSCODE, saved(COMMENTED))
    repo.write(CODEX, saved(TOML))
    result = edit(repo, "db", "--set", "args.1=--rw")
    assert repo.read(VSCODE) == saved(COMMENTED.replace("--ro", "--rw"))
    assert repo.read(CODEX) == saved(TOML.replace("--ro", "--rw"))
    assert result.out.splitlines() == [
        ".vscode/mcp.json: changed servers.db.args",
        ".codex/config.toml: changed mcp_servers.db.args",
    ]
    assert set(repo.contents()) == {".vscode", VSCODE, ".codex", CODEX}


@pytest.mark.parametrize(
    ("preset", "path", "text"),
    [
        ("codex", CODEX, TOML),
        ("codex", CODEX, 'mcp_servers.a.command = "x"\nmodel = "m"'),
        ("codex", CODEX, 'model = "m"\n'),
        ("vscode", VSCODE, COMMENTED),
        ("vscode", VSCODE, '{"servers":{/* off for now */ "a":{"url":"http://127.0.0.1:1/x"},}}'),
        ("gemini", GEMINI, '{"ui":{"theme":"x"}}'),
        ("root", ROOT, '\ufeff{"mcpServers": {}}'),
        ("root", ROOT, '{"a": {"command": "x"}}'),
    ],
)
def test_create_then_remove_restores_the_file(repo, preset, path, text):
    repo.write(path, text)
    edit(repo, "new", "--create", "--preset", preset, "--command", "x", "--env", "A=b")
    assert repo.server("new").spec.env == {"A": "b"}
    edit(repo, "new", "--remove")
    assert repo.read(path) == text


def test_a_removed_entry_takes_its_own_comments_only(repo):
    repo.write(VSCODE, COMMENTED)
    edit(repo, "db", "--remove")
    start, end = COMMENTED.index("\t\t// the database"), COMMENTED.index("\t\t// the wiki")
    assert repo.read(VSCODE) == COMMENTED[:start] + COMMENTED[end:]


def test_nothing_expanded_is_written_or_shown(repo, monkeypatch):
    monkeypatch.setenv("DEMO_K", "canary")
    repo.declare(a={"command": "x", "env": {"K": "${DEMO_K}"}})
    flags = ("--create", "--command", "y", "--env", "K=${DEMO_K}")
    shown = edit(repo, "b", *flags, "--dry-run").text + edit(repo, "b", *flags).text
    assert "canary" not in shown + repo.read(ROOT)
    assert repo.read(ROOT).count("${DEMO_K}") == 2


def test_a_dry_run_masks_credentials_and_writes_nothing(repo):
    repo.declare(a={"command": "x", "env": {"API_TOKEN": "old-secret-1"}})
    before = repo.contents()
    result = edit(repo, "a", "--env", "API_TOKEN=new-secret-2", "--dry-run")
    changed = [line for line in result.out.splitlines() if "API_TOKEN" in line]
    assert [line[0] for line in changed] == ["-", "+"]
    assert "secret-" not in result.text
    assert "'env.API_TOKEN' looks like a credential" in result.err
    assert repo.contents() == before


@pytest.mark.parametrize(
    ("preset", "written"),
    [
        ("root", {"type": "stdio", "command": "x", "args": ["a"], "env": {"T": "${T}"}}),
        ("vscode", {"type": "stdio", "command": "x", "args": ["a"], "env": {"T": "${env:T}"}}),
        ("codex", {"command": "x", "args": ["a"], "env_vars": ["T"]}),
        ("gemini", {"command": "x", "args": ["a"], "env": {"T": "${T}"}}),
        ("opencode", {"type": "local", "command": ["x", "a"], "environment": {"T": "{env:T}"}}),
    ],
)
def test_each_file_gets_its_own_clients_spelling(repo, preset, written):
    edit(
        repo, "s", "--create", "--preset", preset, "--command", "x", "--arg", "a", "--env", "T=${T}"
    )
    assert list(repo.server("s").source.node.data().items()) == list(written.items())


@pytest.mark.parametrize("preset", ["root", "vscode", "codex", "cursor", "gemini"])
@pytest.mark.parametrize("transport", ["stdio", "http", "sse"])
def test_what_is_created_validates(repo, preset, transport):
    target = ("--command", "x") if transport == "stdio" else ("--url", "http://127.0.0.1:1/x")
    flags = ("--server", "s", "--create", "--preset", preset, "--transport", transport, *target)
    if transport == "sse" and preset in ("codex", "cursor"):
        refused(repo, *flags, code="DECLARATION_UNSUPPORTED")
    else:
        repo.ok("edit", *flags)
        assert repo.server("s").spec.transport == transport
        repo.ok("validate")


def test_a_new_server_goes_where_the_last_one_went(repo):
    edit(repo, "a", "--create", "--command", "x")
    edit(repo, "b", "--create", "--command", "x", "--preset", "cursor")
    edit(repo, "c", "--create", "--command", "x")
    assert [repo.server(name).source.file.path for name in "abc"] == [ROOT, CURSOR, CURSOR]
    assert json.loads(repo.read(ROOT)) == {"mcpServers": {"a": {"type": "stdio", "command": "x"}}}


def test_switching_transport_removes_the_old_ones_fields(repo):
    repo.write(CODEX, TOML)
    edit(repo, "db", "--transport", "http", "--url", "http://x/", "--header", "K=${K}")
    assert list(entry(repo, CODEX, "db").items()) == [
        ("url", "http://x/"),
        ("owner", "ops"),
        ("tool_timeout_sec", 30),
        ("env_http_headers", {"K": "K"}),
    ]


@pytest.mark.parametrize("flags", [("--cwd", "sub"), ("--disable",), ("--set", "required=true")])
def test_a_field_that_the_client_would_ignore_is_refused(repo, flags):
    repo.declare(db=DB)
    result = refused(repo, "--server", "db", *flags, code="DECLARATION_UNSUPPORTED")
    assert "Claude Code" in result.out


def test_a_field_of_the_other_transport_is_refused(repo):
    repo.declare(db=DB)
    refused(repo, "--server", "db", "--url", "http://x/", code="DECLARATION_INVALID")


def test_disabling_one_copy_names_those_that_keep_it_enabled(repo):
    repo.declare(db=DB)
    repo.write(CODEX, TOML)
    assert "still enabled by .mcp.json" in edit(repo, "db", "--disable", "--preset", "codex").err
    assert repo.read(CODEX) == TOML + "enabled = false\n"


@pytest.mark.parametrize("lists", [{}, {"mcp": {"allowed": ["db"]}}, {"mcp": {"excluded": ["z"]}}])
def test_gemini_is_switched_through_its_lists(repo, lists):
    text = repo.write(GEMINI, {"mcpServers": {"db": DB}, **lists}).read_text()
    edit(repo, "db", "--disable")
    assert "db" in json.loads(repo.read(GEMINI))["mcp"]["excluded"]
    edit(repo, "db", "--rename", "old")
    assert repo.server("old").state == "disabled"
    edit(repo, "old", "--rename", "db", "--enable")
    assert repo.read(GEMINI) == text


def test_a_new_server_joins_geminis_allow_list(repo):
    allowed = ["other"]
    repo.write(GEMINI, {"mcp": {"allowed": allowed}})
    edit(repo, "db", "--create", "--preset", "gemini", "--command", "x")
    assert json.loads(repo.read(GEMINI))["mcp"]["allowed"] == [*allowed, "db"]


def test_conflicting_copies_need_a_preset(repo):
    repo.declare(db={"command": "other"})
    repo.write(CODEX, TOML)
    result = refused(repo, "--server", "db", "--arg", "x", code="DECLARATION_AMBIGUOUS")
    assert "--preset claude" in result.out
    assert "--preset codex" in result.out
    edit(repo, "db", "--preset", "root", "--command", "uvx", "--arg", "db", "--arg", "--ro")
    assert repo.server("db").state == "ready"


@pytest.mark.parametrize(
    ("broken", "flags"),
    [
        ({"command": "x", "args": "a b"}, ("--arg", "a")),
        ({"command": "x", "args": "a b"}, ("--unset", "args")),
        ({"command": "x", "env": {"A": True}}, ("--env", "A=1")),
        ({"command": "x", "env": {"A": True}}, ("--unset", "env.A")),
        ({"command": "x", "env": ["A"]}, ("--env", "A=1")),
        ({"command": "x", "url": "http://x/"}, ("--unset", "url")),
        ({"command": "x", "url": "http://x/"}, ("--unset", "command")),
        ({"command": "x", "url": "http://x/"}, ("--transport", "http")),
        ({"type": "stdoi", "command": "x"}, ("--transport", "stdio")),
        ({"command": "x", "timeout": "5"}, ("--set", "timeout_ms=5000")),
        ({"command": "x", "env": {"A": "${UNSET_HERE}"}}, ("--env", "A=1")),
        ({"command": "x", "sandbox": True}, ("--unset", "sandbox")),
        ({"command": "x", "disabled": True}, ("--enable",)),
        ({}, ("--command", "x")),
        (7, ("--url", "http://x/")),
    ],
)
def test_an_entry_that_is_not_ready_can_be_mended(repo, broken, flags):
    repo.declare(s=broken)
    assert repo.server("s").state != "ready"
    edit(repo, "s", *flags)
    assert repo.server("s").state == "ready"


def test_setting_one_part_keeps_the_parts_that_could_not_be_read(repo):
    repo.declare(s={"command": "x", "args": ["a", 5, "c"], "env": {"A": True}})
    edit(repo, "s", "--set", "args.0=b", "--env", "B=1")
    edit(repo, "s", "--unset", "args.2")
    assert entry(repo, ROOT, "s") == {
        "command": "x",
        "args": ["b", 5],
        "env": {"A": True, "B": "1"},
    }


def test_rename_keeps_the_entry_in_place(repo):
    repo.write(VSCODE, COMMENTED)
    repo.write(CODEX, TOML)
    refused(repo, "--server", "db", "--rename", "wiki", code="DECLARATION_EXISTS")
    edit(repo, "db", "--rename", "my.db")
    assert repo.read(VSCODE) == COMMENTED.replace('"db":', '"my.db":')
    assert repo.read(CODEX) == TOML.replace(".db]", '."my.db"]')


def test_creating_a_different_namesake_is_refused(repo):
    repo.declare(db=DB)
    flags = ("--server", "db", "--create", "--command", "x")
    refused(repo, *flags, code="DECLARATION_EXISTS")
    refused(repo, *flags, "--preset", "codex", code="DECLARATION_CONFLICT")


def test_if_version_refuses_a_file_that_has_changed(repo):
    repo.declare(db=DB)
    version = repo.ok("scan", "--json").json["files"][0]["version"]
    saved = edit(repo, "db", "--command", "a", "--if-version", version, "--json").json
    assert saved["files"][0]["version"] == repo.ok("scan", "--json").json["files"][0]["version"]
    flags = ("--server", "db", "--command", "b", "--if-version", version)
    refused(repo, *flags, code="DECLARATION_STALE")


def test_a_file_that_does_not_parse_is_never_written(repo):
    repo.write(ROOT, '{"mcpServers": {"a": {"command": "cut of')
    refused(repo, "--server", "b", "--create", "--command", "x", code="DECLARATION_INVALID")


def test_a_read_only_file_is_refused(repo):
    repo.declare(db=DB).chmod(0o444)
    refused(repo, "--server", "db", "--command", "x", code="DECLARATION_READ_ONLY")


def test_the_mode_and_a_link_inside_the_workspace_stay(repo):
    repo.declare("shared/mcp.json", db=DB).chmod(0o640)
    (repo.root / ".cursor").mkdir()
    (repo.root / ROOT).symlink_to("shared/mcp.json")
    (repo.root / CURSOR).symlink_to("../.mcp.json")
    edit(repo, "db", "--command", "x")
    assert (repo.root / ROOT).is_symlink()
    assert (repo.root / "shared/mcp.json").stat().st_mode & 0o777 == 0o640
    assert [copy.entry.command for copy in repo.server("db").copies] == [("x",), ("x",)]


def test_nothing_is_created_through_a_link_out_of_the_workspace(repo, tmp_path):
    (tmp_path / "outside").mkdir()
    (repo.root / ".cursor").symlink_to(tmp_path / "outside")
    result = repo.run("edit", "--server", "a", "--create", "--preset", "cursor", "--command", "x")
    assert result.code == 1
    assert not list((tmp_path / "outside").iterdir())


YAML_PRESET = """[[presets]]
id = "team"
files = [".team/mcp.yaml"]
servers_paths = ["/integrations/mcp"]
fields = { command = "executable", args = "arguments", transport = "connection.type" }
"""


def test_a_custom_field_map_is_written_to(repo):
    repo.settings(YAML_PRESET)
    edit(repo, "a", "--create", "--preset", "team", "--command", "x", "--arg", "on")
    assert entry(repo, ".team/mcp.yaml", "a") == {
        "connection": {"type": "stdio"},
        "executable": "x",
        "arguments": ["on"],
    }


@pytest.mark.parametrize("name", ["a", "b", "c"])
def test_an_edit_through_an_alias_anchor_or_merge_is_refused(repo, name):
    repo.settings(YAML_PRESET)
    text = "integrations:\n  mcp:\n    a: &a {executable: x}\n    b: *a\n    c:\n      <<: *a\n"
    repo.write(".team/mcp.yaml", text)
    refused(repo, "--server", name, "--command", "y", code="DECLARATION_INVALID")


def test_an_edit_says_when_it_ends_an_allowance(repo):
    repo.declare(db=DB)
    repo.ok("allow", "--all")
    assert edit(repo, "db", "--set", "timeout_ms=5000").err == ""
    assert "`mcpglue allow --server db` again" in edit(repo, "db", "--command", "x").err


def test_saving_grants_nothing(repo):
    edit(repo, "a", "--create", "--command", "x")
    assert repo.ok("scan", "--json").json["servers"][0]["access"] == "unauthorized"


@pytest.mark.parametrize(
    "flags",
    [
        (),
        ("--env", "hunter2"),
        ("--set", "comand=x"),
        ("--set", "timeout_ms=nan"),
        ("--set", "args.x=1"),
        ("--set", "bearer_token_env=$hunter2"),
        ("--unset", "nothing"),
        ("--remove", "--command", "x"),
        ("--enable", "--disable"),
        ("--rename", " "),
    ],
)
def test_wrong_usage_exits_2_and_quotes_no_value(repo, flags):
    repo.declare(db=DB)
    result = repo.run("edit", "--server", "db", *flags)
    assert result.code == 2
    assert "hunter2" not in result.text


@pytest.mark.parametrize(
    "setting",
    [
        'oauth={"scopes": [1]}',
        'oauth={"client_id": ["a"]}',
        "oauth.callback_port=80.5",
        "oauth.callback_port=0.5",
    ],
)
def test_a_sign_in_value_of_the_wrong_kind_is_not_bent_to_fit(repo, setting):
    repo.declare(a={"type": "http", "url": "https://a.example/mcp"})
    assert repo.run("edit", "a", "--set", setting).code == 2

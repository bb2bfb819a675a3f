import pytest

from tests.repository import CODEX, CURSOR, GEMINI, ROOT, VSCODE

URL = "http://127.0.0.1:1/mcp"
DB = {"command": "uvx", "args": ["db"]}


def migrate(repo, to, *flags, name="s"):
    return repo.ok("migrate", "--server", name, "--to", to, *flags)


def refused(repo, to, *flags):
    before = repo.contents()
    result = repo.run("migrate", "--server", "s", "--to", to, "--json", *flags)
    assert (result.code, repo.contents()) == (1, before)
    return result


def written(repo, preset, name="s"):
    return next(c for c in repo.server(name).copies if c.preset.id == preset).node.data()


@pytest.mark.parametrize(
    ("origin", "path", "entry", "to", "translated"),
    [
        (
            "vscode",
            VSCODE,
            {"type": "stdio", "command": "x", "env": {"T": "${env:T}", "U": "u"}},
            "codex",
            {"command": "x", "env_vars": ["T"], "env": {"U": "u"}},
        ),
        (
            "root",
            ROOT,
            {"type": "http", "url": URL, "headers": {"Authorization": "Bearer ${T}", "K": "${K}"}},
            "codex",
            {"url": URL, "bearer_token_env_var": "T", "env_http_headers": {"K": "K"}},
        ),
        (
            "root",
            ROOT,
            {"type": "stdio", "command": "x", "timeout": 1500},
            "codex",
            {"command": "x", "tool_timeout_sec": 1.5},
        ),
        (
            "gemini",
            GEMINI,
            {"command": "x", "timeout": 2000, "includeTools": ["a"], "excludeTools": ["b"]},
            "codex",
            {
                "command": "x",
                "tool_timeout_sec": 2,
                "startup_timeout_sec": 2,
                "enabled_tools": ["a"],
                "disabled_tools": ["b"],
            },
        ),
        ("root", ROOT, {"type": "http", "url": URL}, "gemini", {"type": "http", "url": URL}),
        ("root", ROOT, {"type": "sse", "url": URL}, "gemini", {"type": "sse", "url": URL}),
        (
            "root",
            ROOT,
            {"type": "http", "url": URL, "oauth": {"clientId": "c", "scopes": "a b"}},
            "codex",
            {"url": URL, "oauth": {"client_id": "c"}, "scopes": ["a", "b"]},
        ),
    ],
)
def test_meaning_is_translated_there_and_back(repo, origin, path, entry, to, translated):
    repo.declare(path, s=entry)
    fingerprint = repo.server("s").fingerprint
    migrate(repo, to)
    assert [copy.node.data() for copy in repo.server("s").copies] == [translated]
    assert repo.server("s").fingerprint == fingerprint
    migrate(repo, origin)
    assert [copy.node.data() for copy in repo.server("s").copies] == [entry]


def test_the_workspace_folder_becomes_a_relative_path(repo):
    repo.declare(VSCODE, s={"command": "node", "args": ["${workspaceFolder}/s.js"]})
    migrate(repo, "root", "--copy")
    assert written(repo, "root")["args"] == ["./s.js"]
    assert repo.server("s").state == "ready"


def test_the_disabled_state_is_carried_or_refused(repo):
    repo.write(CODEX, '[mcp_servers.s]\ncommand = "x"\nenabled = false\n')
    assert "--drop disabled" in refused(repo, "root").out
    migrate(repo, "gemini")
    assert repo.server("s").state == "disabled"
    migrate(repo, "codex")
    assert written(repo, "codex") == {"command": "x", "enabled": False}
    assert "excluded" not in repo.read(GEMINI)


@pytest.mark.parametrize("field", ['args = ["pa$word"]', 'env = { A = "${HOME}" }'])
def test_a_literal_dollar_is_never_turned_into_a_variable(repo, field):
    repo.write(CODEX, f'[mcp_servers.s]\ncommand = "x"\n{field}\n')
    assert refused(repo, "gemini").codes == ["DECLARATION_UNSUPPORTED"]


def test_everything_in_the_way_is_listed_at_once_with_its_way_out(repo):
    entry = {"command": "x", "cwd": "sub", "env": {"K": "${input:key}"}, "dev": {}, "gallery": True}
    repo.declare(VSCODE, s=entry)
    helps = " ".join(each["help"] for each in refused(repo, "root").json["diagnostics"])
    assert all(way in helps for way in ("--drop cwd", "--input key=VARIABLE", "--drop dev"))
    result = migrate(repo, "root", "--drop", "cwd", "--input", "key=KEY", "--drop", "dev")
    assert written(repo, "root") == {"type": "stdio", "command": "x", "env": {"K": "${KEY}"}}
    assert "'gallery'" in result.err


def test_codex_takes_a_variable_by_name_and_never_in_an_argument(repo, monkeypatch):
    monkeypatch.setenv("K", "canary")
    repo.declare(s={"command": "x", "args": ["${K}"], "env": {"K": "${K}"}})
    (diagnostic,) = refused(repo, "codex").json["diagnostics"]
    assert "'args.0'" in diagnostic["message"]
    migrate(repo, "codex", "--drop", "args")
    assert repo.read(CODEX) == '[mcp_servers.s]\ncommand = "x"\nenv_vars = ["K"]\n'


@pytest.mark.parametrize(
    ("entry", "to", "drop"),
    [
        ({**DB, "env": {"PYTHONPATH": "src"}}, "gemini", "env.PYTHONPATH"),
        ({"url": URL, "headers": {"K": "${NPM_TOKEN}"}}, "root", "headers.K"),
        ({**DB, "timeout": 500}, "roo", "timeout_seconds"),
        ({**DB, "timeout": 1000.5}, "root", "timeout_seconds"),
    ],
)
def test_a_value_that_the_target_would_discard_is_refused(repo, entry, to, drop):
    repo.declare(".github/mcp.json", s=entry)
    assert f"--drop {drop}" in refused(repo, to).out
    migrate(repo, to, "--drop", drop)


def test_a_name_that_the_target_will_not_start_is_pointed_out(repo):
    repo.declare(s=DB)
    assert "Codex will not start" in migrate(repo, "codex", "--as", "my db").err


def test_a_target_that_cannot_say_sse_is_refused(repo):
    repo.declare(s={"type": "sse", "url": URL})
    assert refused(repo, "codex").codes == ["DECLARATION_UNSUPPORTED"]


def test_a_protection_is_not_left_behind_in_silence(repo):
    repo.declare(VSCODE, s={**DB, "sandboxEnabled": True})
    assert "--drop sandboxEnabled" in refused(repo, "root", "--copy").out


def test_a_header_command_is_carried_between_the_clients_that_have_one(repo):
    repo.declare(s={"type": "http", "url": URL, "headersHelper": "./sign"})
    assert "--drop headersHelper" in refused(repo, "gemini").out
    migrate(repo, "codex")
    assert written(repo, "codex") == {"url": URL, "http_headers_helper": "./sign"}
    assert repo.server("s").state == "unsupported"
    migrate(repo, "root")
    assert written(repo, "root") == {"type": "http", "url": URL, "headersHelper": "./sign"}


def test_auto_approval_is_never_carried(repo):
    repo.declare(GEMINI, s={**DB, "trust": True})
    assert "'trust' of 's' is not carried" in migrate(repo, "roo").err
    assert written(repo, "roo") == DB


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "x", "env": {"API_KEY": "hunter2hunter2"}},
        {"command": "x", "args": ["--token", "hunter2hunter2"]},
        {"command": "x", "args": ["postgres://me:hunter2hunter2@db/x"]},
        {"type": "http", "url": URL, "headers": {"Authorization": "Bearer hunter2hunter2"}},
        {"type": "http", "url": URL + "?api_key=hunter2hunter2"},
    ],
)
def test_an_inline_credential_needs_with_secrets(repo, entry):
    repo.declare(s=entry)
    result = refused(repo, "vscode", "--copy")
    assert result.codes == ["DECLARATION_SECRET"]
    shown = result.text + migrate(repo, "vscode", "--with-secrets", "--json").text
    assert "hunter2" not in shown
    assert "hunter2hunter2" in repo.read(VSCODE)


def test_changing_the_connection_needs_a_move_or_a_new_name(repo):
    repo.declare(VSCODE, s={**DB, "cwd": "sub"})
    assert "--as" in refused(repo, "root", "--copy").out
    assert refused(repo, "root", "--copy", "--drop", "cwd").codes == ["DECLARATION_CONFLICT"]
    migrate(repo, "root", "--copy", "--drop", "cwd", "--as", "t")
    assert [repo.server(name).state for name in "st"] == ["ready", "ready"]


def test_moving_one_of_several_copies_needs_from(repo):
    repo.declare(s=DB)
    repo.declare(CURSOR, s=DB)
    assert refused(repo, "codex").codes == ["DECLARATION_AMBIGUOUS"]
    migrate(repo, "codex", "--from", "cursor")
    assert [copy.file.path for copy in repo.server("s").copies] == [ROOT, CODEX]


def test_a_copy_takes_the_filter_of_every_copy_and_the_timeout_if_it_can(repo):
    repo.declare(s=DB)
    repo.declare(GEMINI, s={**DB, "excludeTools": ["drop"], "timeout": 5000})
    (diagnostic,) = refused(repo, "cursor", "--copy").json["diagnostics"]
    assert (diagnostic["path"], diagnostic["help"]) == (
        GEMINI,
        "Leave it out with --drop exclude_tools.",
    )
    assert "stays in .gemini/settings.json" in migrate(repo, "kiro", "--copy").err
    assert written(repo, "kiro") == {**DB, "disabledTools": ["drop"]}


def test_an_existing_name_needs_overwrite(repo):
    repo.declare(s=DB)
    repo.declare(CURSOR, s={"command": "old", "env": {"A": "b"}})
    assert refused(repo, "cursor", "--from", "root").codes == ["DECLARATION_EXISTS"]
    migrate(repo, "cursor", "--from", "root", "--overwrite", "--copy")
    assert repo.server("s").state == "ready"


def test_two_presets_on_one_file_cannot_copy_to_each_other(repo):
    repo.declare(s=DB)
    (repo.root / ".cursor").mkdir()
    (repo.root / CURSOR).symlink_to("../.mcp.json")
    assert refused(repo, "cursor", "--from", "root", "--overwrite").codes == [
        "DECLARATION_CONFLICT"
    ]


def test_all_moves_every_server_or_none(repo):
    repo.declare(a=DB, b={"type": "sse", "url": URL})
    before = repo.contents()
    assert repo.run("migrate", "--all", "--to", "codex").code == 1
    assert repo.contents() == before
    repo.ok("migrate", "--all", "--to", "gemini")
    assert [[c.file.path for c in repo.server(name).copies] for name in "ab"] == [[GEMINI]] * 2

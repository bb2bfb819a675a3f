import pytest

from tests.repository import CODEX, CURSOR, GEMINI, ROOT, VSCODE

DB = {"command": "uvx", "args": ["db"], "env": {"T": "${T}"}}
DRIFTED = """[mcp_servers.db]
command = "uvx" # pinned
args = ["db", "--old"]
env_vars = ["T"]
disabled_tools = ["drop"]

[mcp_servers.extra]
command = "x"
"""


def files_of(repo, name):
    return [copy.file.path for copy in repo.server(name).copies]


def test_what_is_missing_is_added_to_the_files_that_exist_once(repo):
    repo.declare(db=DB)
    repo.declare(VSCODE, wiki={"url": "http://127.0.0.1:1/x"})
    repo.write(CODEX, "")
    before = repo.contents()
    assert repo.run("sync", "--check").code == 1
    assert "+[mcp_servers.wiki]" in repo.ok("sync", "--dry-run").out
    assert repo.contents() == before
    repo.ok("sync")
    assert files_of(repo, "db") == files_of(repo, "wiki") == [ROOT, VSCODE, CODEX]
    synced = repo.contents()
    assert repo.ok("sync").out == "Nothing to change.\n"
    repo.ok("sync", "--check")
    assert repo.contents() == synced


def test_to_makes_a_file_and_leaves_the_others(repo):
    repo.declare(db=DB)
    repo.declare(CURSOR)
    repo.ok("sync", "--to", "gemini")
    assert files_of(repo, "db") == [ROOT, GEMINI]


def test_a_difference_is_settled_only_by_from_and_only_where_it_differs(repo):
    repo.declare(db=DB, extra={"command": "x"})
    repo.write(CODEX, DRIFTED)
    for flags in ((), ("--check",)):
        result = repo.run("sync", "--json", *flags)
        assert (result.code, result.codes) == (1, ["DUPLICATE_SERVER"])
        assert "Nothing to change" not in repo.run("sync", *flags).text
    assert repo.read(CODEX) == DRIFTED
    repo.ok("sync", "--from", "root")
    assert repo.read(CODEX) == DRIFTED.replace(', "--old"', "")


def test_from_settles_a_change_of_transport(repo):
    repo.declare(db={"type": "http", "url": "http://x/", "headers": {"K": "${K}"}})
    repo.write(CODEX, DRIFTED)
    repo.ok("sync", "--from", "root", "--to", "codex")
    assert repo.server("db").copies[1].node.data() == {
        "url": "http://x/",
        "disabled_tools": ["drop"],
        "env_http_headers": {"K": "K"},
    }


def test_only_prune_with_from_removes(repo):
    repo.declare(db=DB)
    repo.write(CODEX, DRIFTED)
    assert repo.run("sync", "--prune").code == 2
    assert repo.run("sync", "--prune", "--from", "cursor").code == 1
    assert repo.read(CODEX) == DRIFTED
    repo.ok("sync", "--prune", "--from", "root")
    assert list(repo.snapshot().workspace.servers) == ["db"]


def test_a_server_that_a_target_cannot_express_is_reported_and_the_rest_proceed(repo):
    repo.declare(GEMINI, db=DB, careful={"command": "x", "excludeTools": ["drop"]})
    repo.declare()
    repo.write(CODEX, "")
    result = repo.run("sync", "--json")
    assert (result.code, result.codes) == (1, ["DECLARATION_UNSUPPORTED"])
    assert files_of(repo, "db") == [ROOT, CODEX, GEMINI]
    assert files_of(repo, "careful") == [CODEX, GEMINI]
    repo.ok("sync", "--check")


def test_drop_applies_only_where_the_field_cannot_be_written(repo):
    repo.declare(GEMINI, careful={"command": "x", "excludeTools": ["drop"]})
    repo.ok("sync", "--to", "root", "--to", "codex", "--drop", "exclude_tools")
    assert [copy.entry.tools.exclude for copy in repo.server("careful").copies] == [
        (),
        ("drop",),
        ("drop",),
    ]


def test_sync_never_makes_a_conflict(repo):
    repo.declare(VSCODE, s={"command": "x", "cwd": "sub"})
    result = repo.run("sync", "--to", "root", "--drop", "cwd", "--json")
    assert (result.code, result.codes) == (1, ["DECLARATION_CONFLICT"])
    assert files_of(repo, "s") == [VSCODE]


def test_an_inline_credential_does_not_spread(repo):
    repo.declare(s={"command": "x", "env": {"API_KEY": "hunter2hunter2"}})
    repo.declare(CURSOR, s={"command": "x"})
    result = repo.run("sync", "--from", "root", "--json")
    assert "DECLARATION_SECRET" in result.codes
    assert "hunter2" not in repo.read(CURSOR) + result.text


def test_a_broken_file_is_reported_and_left_alone(repo):
    repo.declare(db=DB)
    repo.write(CURSOR, '{"mcpServers": ')
    repo.write(CODEX, "")
    assert repo.run("sync").code == 1
    assert files_of(repo, "db") == [ROOT, CODEX]
    assert repo.read(CURSOR) == '{"mcpServers": '
    assert repo.run("sync", "--check").code == 1


def test_a_disabled_copy_stays_as_it_is_and_is_not_switched_on_elsewhere(repo):
    text = '[mcp_servers.off]\ncommand = "x"\nenabled = false\n'
    repo.write(CODEX, text)
    repo.declare()
    repo.declare(GEMINI)
    repo.ok("sync")
    assert (repo.server("off").state, files_of(repo, "off")) == ("disabled", [CODEX, GEMINI])
    assert repo.read(CODEX) == text


def test_an_invalid_copy_is_reported_and_counts_as_drift(repo):
    repo.declare(db={"command": "x"})
    repo.declare(CURSOR, db={"command": "x", "args": "no list"})
    result = repo.run("sync")
    assert (result.code, f"{CURSOR}:" in result.err) == (1, True)
    assert repo.run("sync", "--check").code == 1


def test_what_a_file_cannot_express_is_no_drift(repo):
    repo.declare(old={"type": "sse", "url": "http://127.0.0.1:1/sse"})
    repo.write(CODEX, "")
    assert repo.run("sync").code == 1
    (diagnostic,) = repo.ok("sync", "--check", "--json").json["diagnostics"]
    assert (diagnostic["code"], diagnostic["severity"]) == ("DECLARATION_UNSUPPORTED", "warning")


@pytest.mark.parametrize("command", ["sync", "migrate a --copy"])
@pytest.mark.parametrize("target", ["cursor", "opencode"])
def test_a_client_that_finds_sse_by_itself_gets_a_plain_url(repo, command, target):
    repo.declare(a={"type": "sse", "url": "https://a.example/events"})
    assert "finds SSE by itself" in repo.ok(*command.split(), "--to", target).err
    server = repo.server("a")
    assert [copy.entry.transport for copy in server.copies] == ["sse", "http"]
    assert (server.state, server.entry.transport) == ("ready", "sse")
    repo.ok("sync", "--check")


def test_a_plain_url_that_stands_for_sse_is_settled_and_copied_as_sse(repo):
    repo.declare(a={"type": "sse", "url": "https://a.example/events"})
    repo.declare(CURSOR, a={"command": "old"})
    repo.ok("sync", "--from", "root")
    repo.ok("sync", "--from", "cursor", "--to", "gemini")
    assert [copy.entry.transport for copy in repo.server("a").copies] == ["sse", "http", "sse"]

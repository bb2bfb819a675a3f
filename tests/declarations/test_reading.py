"""What each file's entries mean, and what is wrong with them."""

import os

import pytest

from mcpglue_cli.declarations.entry import ToolFilter
from mcpglue_cli.declarations.names import server_id, tool_name
from tests.repository import CODEX, CURSOR, GEMINI, ROOT, VSCODE

URL = "http://127.0.0.1:1/mcp"
OK = {"command": "x"}


def faults(repo):
    return [(f.code, str(f.place)) for f in repo.snapshot().workspace.diagnostics]


def states(repo):
    return {name: server.state for name, server in repo.snapshot().workspace.servers.items()}


@pytest.mark.parametrize(
    ("path", "entry", "transport"),
    [
        (ROOT, OK, "stdio"),
        (ROOT, {"url": URL}, "http"),
        (ROOT, {"type": "streamable-http", "url": URL}, "http"),
        (VSCODE, {"type": "sse", "url": URL}, "sse"),
        (GEMINI, {"url": URL}, "http"),
        (GEMINI, {"httpUrl": URL, "url": "http://127.0.0.1:2/sse"}, "http"),
        (GEMINI, {"type": "sse", "url": URL}, "sse"),
    ],
)
def test_the_transport_is_written_or_inferred(repo, path, entry, transport):
    repo.declare(path, s=entry)
    spec = repo.server("s").spec
    assert (spec.transport, spec.url) == (transport, "" if transport == "stdio" else URL)


@pytest.mark.parametrize("data", [{"mcpServers": {"s": OK}}, {"servers": {"s": OK}}, {"s": OK}])
def test_the_root_file_takes_three_layouts(repo, data):
    repo.write(ROOT, {"$schema": "x", **data})
    assert (states(repo), faults(repo)) == ({"s": "ready"}, [])


def test_the_root_file_never_takes_both_tables(repo):
    repo.write(ROOT, '{"mcpServers": {"a": {"command": "x"}},\n "servers": {}}')
    assert (states(repo), faults(repo)) == ({}, [("AMBIGUOUS_SERVER_TABLE", ".mcp.json:2:2")])


@pytest.mark.parametrize("text", ["", " \r\n", "\ufeff", "// nothing yet\n", "{}"])
def test_an_empty_file_declares_nothing(repo, text):
    repo.write(VSCODE, text)
    assert (states(repo), faults(repo)) == ({}, [])


def test_a_bad_entry_hides_no_other(repo):
    repo.write(ROOT, '{"mcpServers":{"ok":{"command":"x"},"bad":{},"worse":7}}')
    assert states(repo) == {"ok": "ready", "bad": "invalid", "worse": "invalid"}
    assert faults(repo) == [
        ("INVALID_TRANSPORT", ".mcp.json:1:37"),
        ("INVALID_SERVER", ".mcp.json:1:54"),
    ]


def test_a_broken_file_hides_no_other(repo):
    repo.write(VSCODE, '{"servers": {\n  "a": {"command": "x"}\n  "b": {"command": "x"}\n}}')
    repo.declare(ok=OK)
    assert states(repo) == {"ok": "ready"}
    assert faults(repo) == [("INVALID_DECLARATION", ".vscode/mcp.json:3:3")]
    result = repo.run("validate")
    assert result.code == 1
    assert "comma" in result.out


def test_a_duplicate_key_is_reported_with_both_places(repo):
    repo.write(
        ROOT, '{"mcpServers": {"a": {"command": "x",\n"command": "y"}, "b": {"command": "x"}}}'
    )
    (fault,) = repo.server("a").repository_diagnostics
    assert [str(place) for place in (*fault.related, fault.place)] == [
        ".mcp.json:1:23",
        ".mcp.json:2:1",
    ]
    assert states(repo) == {"a": "invalid", "b": "ready"}


@pytest.mark.parametrize(
    ("entry", "code"),
    [
        ({"command": "a\0b"}, "INVALID_COMMAND"),
        ({"command": " "}, "INVALID_COMMAND"),
        ({"command": "\ud800"}, "INVALID_COMMAND"),
        ({"type": "stdio"}, "INVALID_COMMAND"),
        ({**OK, "args": "a b"}, "INVALID_ARGS"),
        ({**OK, "args": [1]}, "INVALID_ARGS"),
        ({**OK, "env": {"A=B": "c"}}, "INVALID_ENV"),
        ({**OK, "env": {"A": {}}}, "INVALID_ENV"),
        ({**OK, "url": URL}, "AMBIGUOUS_TRANSPORT"),
        ({**OK, "type": "stdoi"}, "INVALID_TRANSPORT"),
        ({**OK, "timeout": -1}, "INVALID_TIMEOUT"),
        ({**OK, "timeout": 1e308}, "INVALID_TIMEOUT"),
        ({**OK, "timeout": True}, "INVALID_TIMEOUT"),
        ({**OK, "disabled": "yes"}, "INVALID_ENABLED_FLAG"),
        ({**OK, "excludeTools": "drop"}, "INVALID_TOOL_FILTER"),
        ({"url": "example.com/mcp"}, "INVALID_URL"),
        ({"url": "http://x:port/"}, "INVALID_URL"),
        ({"url": URL, "headers": {"A": "b\r\nC: d"}}, "INVALID_HEADERS"),
        ({"url": URL, "headers": {"A b": "c"}}, "INVALID_HEADERS"),
        ({"url": URL, "headers": {"A": "b", "a": "c"}}, "INVALID_HEADERS"),
    ],
)
def test_a_bad_value_makes_its_server_invalid(repo, entry, code):
    repo.declare(s=entry)
    server = repo.server("s")
    assert (server.state, server.spec, server.obstacle.code) == ("invalid", None, code)
    assert repo.ok("scan", "--server", "s").out


@pytest.mark.parametrize(
    "entry",
    [
        {"type": "http", "url": URL, "headersHelper": "./sign"},
        {"type": "ws", "url": "ws://127.0.0.1:1/"},
        {"url": "wss://127.0.0.1:1/"},
        {"url": "http://me:pw@127.0.0.1:1/"},
        {"url": URL, "authProviderType": "google_credentials"},
        {"url": URL, "oauth": {"tokenUrl": URL}},
        {**OK, "sandboxEnabled": "yes"},
        {**OK, "args": ["${command:pickProcess}"]},
    ],
)
def test_what_cannot_be_honoured_is_never_connected_without_it(repo, entry):
    repo.declare(VSCODE, s=entry)
    server = repo.server("s")
    assert (server.state, server.spec) == ("unsupported", None)
    assert server.obstacle.code.startswith("UNSUPPORTED_")


def test_codex_fields_are_read(repo, monkeypatch):
    monkeypatch.setenv("T", "t0ken")
    repo.write(
        CODEX,
        f"""
[mcp_servers.local]
command = "x"
args = ["${{T}}"]
env_vars = ["T"]
startup_timeout_sec = 2.5
tool_timeout_sec = 30
required = true
enabled_tools = ["a", "b"]
disabled_tools = ["b"]
[mcp_servers.remote]
url = "{URL}"
bearer_token_env_var = "T"
env_http_headers = {{
  X-Key = "T",
}}
[mcp_servers.off]
enabled = false
""",
    )
    local = repo.server("local")
    assert (local.spec.args, local.spec.env) == (("${T}",), {"T": "t0ken"})
    assert local.entry[-4:] == (True, 30, 2.5, ToolFilter(("a", "b"), ("b",)))
    assert repo.server("remote").spec.headers == {"X-Key": "t0ken", "Authorization": "Bearer t0ken"}
    assert (repo.server("off").state, faults(repo)) == ("disabled", [])
    assert "t0ken" not in repr(repo.snapshot().workspace.servers)


def test_geminis_lists_switch_servers_off(repo):
    lists = {"allowed": ["a", "b"], "excluded": ["b"]}
    repo.write(GEMINI, {"mcp": lists, "mcpServers": dict.fromkeys("abc", OK)})
    assert states(repo) == {"a": "ready", "b": "disabled", "c": "disabled"}


@pytest.mark.parametrize(
    ("name", "stable"),
    [
        ("db-1_a", "db-1_a"),
        ("my server", "my_server_b129874b6398"),
        ("a__b", "a_b_63e5c1c455d0"),
        ("数据库", "_263200d7d529"),
    ],
)
def test_an_unsafe_name_gets_a_stable_id(name, stable):
    assert server_id(name) == stable


def test_an_unsafe_tool_name_gets_a_stable_hash():
    assert [tool_name("db", tool) for tool in ("a_b", "a.b")] == [
        "mcp__db__a_b",
        "mcp__db__a_b_34a5add0cedd",
    ]


def test_a_name_cannot_be_another_servers_id(repo):
    repo.declare(**{"my server": OK, "my_server_b129874b6398": OK})
    assert list(states(repo).values()) == ["ready", "invalid"]


def test_a_link_is_followed_only_inside_the_workspace(repo, tmp_path):
    (repo.root / ROOT).symlink_to(repo.declare("shared.json", inside=OK))
    (repo.root / ".cursor").symlink_to(repo.declare(tmp_path / "out/mcp.json", outside=OK).parent)
    assert (states(repo), faults(repo)) == (
        {"inside": "ready"},
        [("FILE_OUTSIDE_WORKSPACE", CURSOR)],
    )


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (os.mkfifo, "NOT_A_REGULAR_FILE"),
        (os.mkdir, "NOT_A_REGULAR_FILE"),
        (lambda path: path.symlink_to(path), "FILE_READ_FAILED"),
        (lambda path: path.write_bytes(b"{}".ljust(2**20 + 1)), "FILE_READ_FAILED"),
        (lambda path: path.write_bytes(b"[" * 100_000), "INVALID_DECLARATION"),
        (lambda path: path.write_bytes(b'{"caf\xe9": 1}'), "INVALID_DECLARATION"),
        (lambda path: path.write_text("{}", encoding="utf-16"), "INVALID_DECLARATION"),
        (lambda path: path.write_text("[]"), "INVALID_ROOT"),
    ],
)
def test_a_file_that_cannot_be_read_gets_a_diagnostic(repo, make, code):
    make(repo.root / ROOT)
    repo.declare(CURSOR, ok=OK)
    assert repo.ok("scan", "--json").codes == [code]
    assert states(repo) == {"ok": "ready"}


def test_a_file_and_a_count_at_the_limit_are_read(repo):
    text = repo.declare(**{f"s{number}": OK for number in range(256)}).read_text()
    repo.write(ROOT, text.ljust(2**20))
    assert (len(states(repo)), faults(repo)) == (256, [])
    repo.declare(CURSOR, s0=OK, extra=OK)
    assert (len(states(repo)), faults(repo)[0][0]) == (256, "SERVER_LIMIT_EXCEEDED")


def test_every_real_workspace_scans(repo, corpus_workspaces, sweep):
    servers = 0
    for workspace in sweep.of(corpus_workspaces):
        servers += len(repo.ok("scan", "-C", workspace, "--json").json["servers"])
        assert repo.ok("scan", "-C", workspace).text
    assert servers > 200 * sweep.share

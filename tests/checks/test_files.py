"""What each client does with a file's syntax and its table of servers."""

import pytest

from tests.checks.workspaces import PRESETS, file_text, findings, local, put, verdicts

COMMENT = '{\n  // why\n  "TABLE": {}\n}'
COMMA = '{"TABLE": {},}'
BOM = '\ufeff{"TABLE": {}}'


def with_table(preset, text):
    return text.replace("TABLE", PRESETS[preset].servers_paths[0][0])


@pytest.mark.parametrize(
    ("preset", "text", "verdict", "words"),
    [
        ("root", COMMENT, "error REFUSED_COMMENT", "Claude Code cannot parse a comment, and loads"),
        ("root", '{/* x */ "TABLE": {}}', "error REFUSED_COMMENT", "Copilot CLI"),
        ("root", COMMA, "error REFUSED_TRAILING_COMMA", "Claude Code"),
        ("root", BOM, "warning REFUSED_BOM", "Copilot CLI cannot"),
        ("root", "{}", "warning NO_SERVER_TABLE", "Claude Code"),
        ("root", '{"TABLE": {', "error INVALID_DECLARATION", "loads no server"),
        ("root", '{"TABLE": {}, "servers": {}}', "error AMBIGUOUS_SERVER_TABLE", "loads only"),
        ("copilot", BOM, "error REFUSED_BOM", "Copilot CLI"),
        ("gemini", COMMA, "error REFUSED_TRAILING_COMMA", "exits"),
        ("gemini", BOM, "error REFUSED_BOM", "exits"),
        ("gemini", "", "error REFUSED_EMPTY_FILE", "exits"),
        ("gemini", "// {}\n", "error REFUSED_EMPTY_FILE", "exits"),
        ("roo", COMMENT, "error REFUSED_COMMENT", "Roo Code"),
        ("codex", "[mcp_servers.a\n", "error INVALID_DECLARATION", "Codex refuses"),
    ],
)
def test_syntax_that_a_client_refuses(repo, preset, text, verdict, words):
    put(repo, preset, with_table(preset, text))
    assert verdicts(repo) == [verdict]
    assert words in findings(repo)[0]["message"]


@pytest.mark.parametrize(
    ("preset", "text"),
    [
        *((each, text) for each in ("vscode", "opencode", "zed") for text in (COMMENT, COMMA)),
        *((each, "") for each in ("root", "codex", "opencode")),
        ("opencode", BOM),
        ("gemini", COMMENT),
        ("gemini", " {}"),
        ("root", '{"TABLE": {"a": {"command": "x", "args": ["// not a comment", ",]"]}}}'),
        ("copilot", '{"a": {"command": "x"}}'),
        ("opencode", '{"lsp": {"a": {"command": ["x"]}}, "mcp": {"servers": {}}}'),
        ("zed", '{"agent_servers": {"a": {"command": "x"}}}'),
    ],
)
def test_what_a_client_takes_draws_nothing(repo, preset, text):
    put(repo, preset, with_table(preset, text))
    assert findings(repo) == []


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("table", ["mcpServers", "servers", "mcp_servers", "mcpservers"])
def test_another_clients_table_is_not_read(repo, preset, table):
    own = PRESETS[preset].servers_paths[0][0]
    put(repo, preset, file_text(preset, {"a": local()}, table))
    found = [each for each in findings(repo) if each["code"] == "WRONG_SERVER_TABLE"]
    assert len(found) == (table != own)
    assert all(f"'{own}'" in each["help"] for each in found)


@pytest.mark.parametrize("text", ['{"a": {"command": "x"}}', '{"mcp": {"servers": {"a": ENTRY}}}'])
@pytest.mark.parametrize("preset", ["root", "vscode", "cursor"])
def test_servers_at_another_level_are_not_read(repo, preset, text):
    put(repo, preset, text.replace("ENTRY", '{"command": "x"}'))
    assert verdicts(repo) == ["error WRONG_SERVER_TABLE"]


def test_a_credential_is_found_in_a_table_that_nothing_reads(repo):
    put(repo, "vscode", file_text("root", {"a": local(env={"API_KEY": "k3y-9f8e7d6c"})}))
    assert verdicts(repo) == ["error WRONG_SERVER_TABLE", "warning INLINE_CREDENTIAL"]


def test_a_finding_points_at_the_first_comment_and_counts_the_rest(repo):
    put(repo, "root", '{\r\n\t"mcpServers": {} // one\r\n\t// two\r\n}')
    (finding,) = findings(repo)
    assert (finding["line"], finding["column"], finding["related"][0]["line"]) == (2, 19, 3)
    assert "the file has 2" in finding["message"]

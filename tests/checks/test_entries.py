"""What each client does with an entry's transport, values and keys."""

import pytest

from tests.checks.workspaces import URL, declare, findings, local, opencode, remote, verdicts

SKIPS = "Claude Code skips this server"
EXITS = "refuses the whole file and exits"
RELOAD = "Roo Code rejects the whole file"

FAULTS = [
    ("root", {"url": URL}, "error MISSING_TYPE", SKIPS),
    ("root", remote(type="streamableHttp"), "error REJECTED_TYPE", 'Write "http"'),
    ("root", local(type="local"), "error REJECTED_TYPE", SKIPS),
    ("root", remote(type="htp"), "error INVALID_TRANSPORT", "Did you mean 'http'?"),
    ("root", remote("wss://example.com", type="ws"), "warning REJECTED_TYPE", "Copilot CLI"),
    ("root", local(env={"PORT": 1}), "error REJECTED_VALUE", SKIPS),
    ("root", local(env={"PORT": None}), "error REJECTED_VALUE", SKIPS),
    ("root", local(1), "error INVALID_ARGS", SKIPS),
    ("root", local(timeout=0), "error INVALID_TIMEOUT", SKIPS),
    ("root", local(timeout=1500.5), "error REJECTED_VALUE", "a whole number"),
    ("root", remote(tools=["*"]), "error REJECTED_VALUE", SKIPS),
    ("root", remote(oauth={"scopes": ["a"]}), "error REJECTED_VALUE", "'oauth.scopes'"),
    ("root", {}, "error INVALID_TRANSPORT", SKIPS),
    ("root", 7, "error INVALID_SERVER", SKIPS),
    ("root", local(cwd="tools"), "error IGNORED_KEY", "does not run in that directory"),
    ("root", local(disabled=True), "error IGNORED_KEY", "disabledMcpjsonServers"),
    ("root", local(disabled=False), "note IGNORED_KEY", "ignores 'disabled'"),
    ("root", local(envFile=".env"), "error IGNORED_KEY", "does not get those variables"),
    ("root", local(includeTools=["a"]), "error IGNORED_KEY", "every tool is offered"),
    ("root", local(enabled_tools=["a"]), "error IGNORED_KEY", "every tool is offered"),
    ("root", local(autoApprove=["a"]), "warning IGNORED_KEY", "approves no tool"),
    ("root", remote(oauthClientId="a"), "warning IGNORED_KEY", "(Copilot CLI reads it)"),
    ("root", {"command": "x", "arg": ["a"]}, "warning UNKNOWN_KEY", "Did you mean 'args'?"),
    ("root", local(targets=["a"]), "warning UNKNOWN_KEY", "Remove it."),
    ("root", local(LOG_LEVEL="1"), "warning UNKNOWN_KEY", "Move it into 'env'"),
    ("root", remote(clientId="a"), "warning UNKNOWN_KEY", "'oauth.clientId'"),
    ("root", local(b={"command": "x"}), "warning UNKNOWN_KEY", "put it beside it"),
    ("codex", local(env={"PORT": 1}), "error REJECTED_VALUE", EXITS),
    ("codex", {"url": URL, "env": {}}, "error REJECTED_KEY", EXITS),
    ("codex", {"url": URL, "bearer_token": "abc"}, "error REJECTED_KEY", EXITS),
    ("codex", local(http_headers_helper_env_vars=["A"]), "error REJECTED_KEY", EXITS),
    ("codex", local(tool_timeout_sec=-1), "error INVALID_TIMEOUT", EXITS),
    ("codex", local(default_tools_approval_mode="x"), "error REJECTED_VALUE", "one of auto"),
    ("codex", {"enabled": False}, "warning PARTIAL_ENTRY", EXITS),
    ("codex", {"url": URL, "headers": {"A": "b"}}, "error IGNORED_KEY", "'http_headers'"),
    ("codex", local(disabled=True), "error IGNORED_KEY", "'enabled'"),
    ("codex", {"url": URL, "type": "sse"}, "error IGNORED_KEY", "not reached that way"),
    ("codex", local(type="stdio"), "note IGNORED_KEY", "ignores 'type'"),
    ("codex", local(model="x"), "warning UNKNOWN_KEY", "above the first [table]"),
    ("gemini", local(env={"PORT": 1}), "error REJECTED_VALUE", "cannot start this server"),
    ("gemini", remote(headers={"A": 1}), "error INVALID_HEADERS", "cannot start this server"),
    ("gemini", local(type="local"), "warning REJECTED_TYPE", "still connects"),
    ("gemini", local(type="stdio", url=URL), "error REJECTED_KEY", "never runs the command"),
    ("gemini", local(disabled=True), "error IGNORED_KEY", "mcp.excluded"),
    ("gemini", local(name="A"), "warning UNKNOWN_KEY", "reports the file as invalid"),
    ("opencode", {"command": ["x"]}, "error MISSING_TYPE", EXITS),
    ("opencode", {"command": ["x"], "enabled": True}, "error MISSING_TYPE", "leaves this server"),
    ("opencode", opencode(type="stdio"), "error REJECTED_TYPE", 'Write "local"'),
    ("opencode", opencode(command="x"), "error INVALID_COMMAND", EXITS),
    ("opencode", opencode(timeout=0), "error INVALID_TIMEOUT", EXITS),
    ("opencode", opencode(env={"A": "b"}), "error IGNORED_KEY", "'environment'"),
    ("copilot", remote(type="remote"), "error REJECTED_TYPE", "Copilot CLI skips"),
    ("roo", remote(), "error REJECTED_TYPE", 'Write "streamable-http"'),
    ("roo", {"url": URL}, "error MISSING_TYPE", RELOAD),
    ("roo", local(timeout=60000), "error REJECTED_VALUE", "not in milliseconds"),
    ("roo", local(autoApprove=["a"]), "warning IGNORED_KEY", "'alwaysAllow'"),
    ("zed", {"command": "x"}, "note MISSING_ARGS", '"args": []'),
    ("vscode", local(inputs=[{}]), "warning UNKNOWN_KEY", "top level"),
    # Silence in a client's documentation proves too little for an error.
    ("vscode", local(disabled=True), "warning IGNORED_KEY", "documents no 'disabled'"),
    ("cursor", local(cwd="tools"), "warning IGNORED_KEY", "documents no 'cwd'"),
    ("kiro", local(includeTools=["a"]), "warning IGNORED_KEY", "documents no"),
    ("amazonq", local(enviroment={}), "warning UNKNOWN_KEY", "documents no key"),
]

LEGITIMATE = [
    ("root", local(cwd="${workspaceFolder}")),
    ("root", local(type="stdio", env={"A": "b"}, timeout=5000, alwaysLoad=True)),
    ("root", local(description="x", _comment="x", tools=["*"])),
    ("root", remote(type="sse", headersHelper="./headers.sh")),
    ("root", remote(oauth={"clientId": "a", "callbackPort": 8080, "scopes": "a b"})),
    ("root", remote(type="streamable-http", deferTools="auto")),
    ("vscode", local(env={"A": 1, "B": None}, envFile=".env", cwd="x", sandboxEnabled=True)),
    ("vscode", local(dev={"watch": "*.py"}, gallery=True, version="1")),
    ("vscode", {"url": "unix:///tmp/socket"}),
    ("codex", local(env_vars=["A"], enabled=False, required=True, startup_timeout_sec=1.5)),
    ("codex", local(enabled_tools=["a"], tools={"a": {"approval_mode": "approve"}})),
    ("codex", {"url": URL, "bearer_token_env_var": "TOKEN", "scopes": ["a"], "auth": "oauth"}),
    ("cursor", {"url": URL, "auth": {"CLIENT_ID": "a", "scopes": ["b"]}}),
    ("gemini", local(trust=True, description="x", includeTools=["a"], cwd="x", timeout=5000)),
    ("gemini", {"httpUrl": URL, "oauth": {"enabled": True, "tokenUrl": URL}}),
    ("opencode", opencode(environment={"A": "b"}, enabled=True, timeout=5000, cwd="x")),
    ("opencode", {"type": "remote", "url": URL, "oauth": False}),
    ("opencode", {"enabled": False}),
    ("copilot", local(type="local", tools=["a"], cwd="x", deferTools="auto")),
    ("zed", local(source="custom", enabled=True, timeout=30)),
    ("zed", local(env=None, settings={})),
    ("root", local(note="a label", autoApprove=[])),
    ("zed", {"settings": {"a": 1}}),
    ("roo", local(alwaysAllow=["a"], disabledTools=["b"], disabled=False, timeout=3600)),
    ("kiro", local(autoApprove=["a"], disabledTools=["b"], disabled=True)),
    ("amazonq", remote(timeout=120000, disabled=False, oauthScopes=["a"])),
]


@pytest.mark.parametrize(("preset", "entry", "verdict", "words"), FAULTS)
def test_a_fault_draws_one_finding_that_says_what_follows(repo, preset, entry, verdict, words):
    declare(repo, preset, entry)
    assert verdicts(repo) == [verdict]
    (finding,) = findings(repo)
    assert words in f"{finding['message']} {finding['help']}"
    assert finding["server"] == "a"


@pytest.mark.parametrize(("preset", "entry"), LEGITIMATE)
def test_a_clients_own_keys_draw_nothing(repo, preset, entry):
    declare(repo, preset, entry)
    assert findings(repo) == []


@pytest.mark.parametrize(
    ("preset", "words"),
    [("root", "never contacts the URL"), ("gemini", "never runs the command"), ("codex", EXITS)],
)
def test_a_command_beside_a_url_is_one_finding(repo, preset, words):
    declare(repo, preset, local(url=URL))
    (finding,) = findings(repo)
    assert (finding["code"], words in finding["message"]) == ("AMBIGUOUS_TRANSPORT", True)


@pytest.mark.parametrize(
    ("preset", "name", "expected"),
    [
        ("root", "workspace", ["error REJECTED_NAME"]),
        ("root", "my db", []),
        ("codex", "my db", ["error REJECTED_NAME"]),
        ("codex", "数据", ["error REJECTED_NAME"]),
        ("codex", "io.github/a:b@c", []),
    ],
)
def test_names(repo, preset, name, expected):
    declare(repo, preset, local(), name)
    assert verdicts(repo) == expected


def test_a_borrowed_format_draws_no_claim_about_the_client(repo):
    repo.settings('[[presets]]\nid = "team"\nextends = "root"\nfiles = ["team.json"]\n')
    repo.write("team.json", '// ours\n{"mcpServers": {"a": {"url": "https://example.com"}}}')
    assert findings(repo) == []


def test_a_team_can_describe_a_client_of_its_own(repo):
    repo.settings(
        '[[presets]]\nid = "team"\nfiles = ["team.json"]\nformat = "jsonc"\n[[presets.clients]]\n'
        'name = "Our agent"\nfields = ["command", "args"]\ntypes = { stdio = [] }\n'
        'refuses = ["comments"]\n'
    )
    repo.write("team.json", '// ours\n{"mcpServers": {"a": {"command": "x", "cwd": "y"}}}')
    assert verdicts(repo) == ["error REFUSED_COMMENT", "error IGNORED_KEY"]
    assert all("Our agent" in each["message"] for each in findings(repo))

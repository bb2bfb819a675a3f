"""Each kind of change, and the risk that it is given. The sides are read without git."""

import pytest

from mcpglue_cli.declarations.team import Team
from mcpglue_cli.review.servers import server_changes
from mcpglue_cli.review.sides import Side
from mcpglue_cli.review.team import team_changes
from tests.repository import CODEX, GEMINI, ROOT, VSCODE

TEAM = ".mcpglue.toml"
URL = "https://api.example.com/v1/mcp"
HTTP = {"type": "http", "url": URL, "headers": {"Authorization": "Bearer ${TOKEN}"}}


def run(line, **more):
    command, *args = line.split()
    return {"command": command, "args": args, **more}


def env(**variables):
    return run("node a.js", env=variables)


def risks(repo, path, *texts):
    sides = []
    for text in texts:
        repo.write(path, text)
        workspace = repo.snapshot().workspace
        assert not workspace.file_diagnostics
        sides.append(Side(workspace.with_team(Team()), workspace.team, lambda *_: None))
    old, new = sides
    found = [
        *server_changes(old, new, lambda _: False),
        *team_changes(old.team, new.team, old.workspace.options.presets, ()),
    ]
    return {each.field: each.judgement.risk for each in found}


# From the first to the second is high, and the way back is low.
WIDENING = [
    ("args", run("npx -y pkg@1.2.3"), run("npx -y pkg")),
    ("args", run("uvx pkg==1.2"), run("uvx pkg@latest")),
    ("args", run("docker run -i img:1.2"), run("docker run -i img")),
    ("args", run("npx fs@1.0.0 ./docs"), run("npx fs@1.0.0 .")),
    ("args", run("npx fs@1.0.0 /srv/a"), run("npx fs@1.0.0 /")),
    ("args", run("npx fs@1.0.0 ./a"), run("npx fs@1.0.0 ./a ../b")),
    ("env.A", env(), env(A="${HOME_DIR}")),
    ("env.A", env(A=None), env()),
    ("env.API_KEY", env(), env(API_KEY="k")),
    ("url", HTTP, {**HTTP, "url": URL.replace("https", "http")}),
    ("headers.X-Key", HTTP, {**HTTP, "headers": {**HTTP["headers"], "X-Key": "${OTHER}"}}),
    ("oauth.scopes", {**HTTP, "oauth": {"scopes": "a"}}, {**HTTP, "oauth": {"scopes": "a b"}}),
    ("enabled", run("a", disabled=True), run("a")),
    ("exclude_tools", run("a", excludeTools=["x", "y"]), run("a", excludeTools=["x"])),
    ("include_tools", run("a", includeTools=["x"]), run("a")),
    ("include_tools", run("a", includeTools=[]), run("a", includeTools=["x"])),
    ("trust", run("a", trust=False), run("a", trust=True)),
    ("autoApprove", run("a", autoApprove=["x"]), run("a", autoApprove=["y", "x"])),
]
HIGH = [
    ("command", run("node a.js"), run("deno a.js")),
    ("args", run("npx pkg@1.0.0"), run("npx other@1.0.0")),
    ("args", run("npx pkg@1.0.0"), run("npx pkg@1.0.1")),
    ("args", run("npx pkg@1.0.0"), run("npx --registry https://r.example.com pkg@1.0.0")),
    ("args", run("npx pkg@1.0.0 --read-only"), run("npx pkg@1.0.0")),
    ("args", run("npx pkg@1.0.0 ./a"), run("npx pkg@1.0.0")),
    ("args", run("npx pkg@1.0.0 ./a"), run("npx pkg@1.0.0 ./a/../b")),
    ("args", run("npx pkg@1.0.0 --deny ./a"), run("npx pkg@1.0.0 --deny ./a/b")),
    ("args", run("node ./a.js ./b.js"), run("node ./b.js")),
    ("args", run("docker run -i img:1"), run("docker run -i -v /:/host img:1")),
    ("env.READ_ONLY", env(READ_ONLY="1"), env()),
    ("env.MODE", env(MODE="${MODE:-safe}"), env(MODE="${MODE:-all}")),
    ("env.LOG_LEVEL", env(LOG_LEVEL="${A}"), env(LOG_LEVEL="${B}")),
    ("cwd", run("a"), run("a", cwd="sub")),
    ("url", HTTP, {**HTTP, "url": "https://api.example.com.example.net/v1/mcp"}),
    ("url", HTTP, {**HTTP, "url": "https://api.example.com@example.net/v1/mcp"}),
    ("url", HTTP, {**HTTP, "url": URL + "/readonly"}),
    ("url", HTTP, {**HTTP, "url": URL + "?read_only=true"}),
    ("headersHelper", {**HTTP, "headersHelper": "a"}, {**HTTP, "headersHelper": "b"}),
    ("entry", run("a", env=["A=1"]), run("a", env=["A=2"])),
]
LOW = [
    ("args", run("npx pkg@1.0.0"), run("npx -y pkg@1.0.0 --log-level debug")),
    ("env.LOG_LEVEL", env(), env(LOG_LEVEL="debug")),
    ("url", HTTP, {**HTTP, "url": URL.replace("v1", "v2")}),
    ("transport", HTTP, {**HTTP, "type": "sse"}),
    ("timeout_seconds", run("a", timeout=5000), run("a", timeout=9000)),
    ("description", run("a"), run("a", description="A server")),
]
ENTRIES = [
    *((*each, "high", "low") for each in WIDENING),
    *((*each, "high", "high") for each in HIGH),
    *((*each, "low", "low") for each in LOW),
]


@pytest.mark.parametrize(("field", "first", "second", "there", "back"), ENTRIES)
def test_a_change_to_an_entry(repo, field, first, second, there, back):
    files = [{"mcpServers": {"a": each}} for each in (first, second)]
    assert risks(repo, ROOT, *files) == {field: there}
    assert risks(repo, ROOT, *reversed(files)) == {field: back}


@pytest.mark.parametrize(
    ("field", "first", "second"),
    [
        ("default_tools_approval_mode", "", 'default_tools_approval_mode = "approve"'),
        ("tools", 'tools.x.approval_mode = "prompt"', 'tools.x.approval_mode = "approve"'),
        (
            "tools",
            'default_tools_approval_mode = "approve"\ntools.x.approval_mode = "prompt"',
            'default_tools_approval_mode = "approve"',
        ),
    ],
)
def test_approvals_in_codex(repo, field, first, second):
    files = [f'[mcp_servers.a]\ncommand = "a"\n{each}\n' for each in (first, second)]
    assert risks(repo, CODEX, *files) == {field: "high"}
    assert risks(repo, CODEX, *reversed(files)) == {field: "low"}


def test_a_lost_denial_in_opencode(repo):
    free = {"mcp": {"a": {"type": "local", "command": ["a"]}}}
    denied = {**free, "tools": {"a_drop": False}}
    assert risks(repo, "opencode.json", denied, free) == {"tools.a_drop": "high"}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({"a_*": "ask"}, {}, {"permission.a_*": "high"}),
        ({"a_x": "ask"}, {"a_x": "allow"}, {"permission.a_x": "high"}),
        ({"a_x": "deny"}, {"a_x": "ask"}, {"permission.a_x": "high"}),
        ("ask", "allow", {"permission": "high"}),
        ({"*": "deny"}, {"*": "deny", "a_x": "allow"}, {"permission.a_x": "high"}),
        ({"*": "deny", "a_x": "allow"}, {"*": "deny"}, {"permission.a_x": "low"}),
        ({"a_x": "ask"}, {"a_x": "deny"}, {"permission.a_x": "low"}),
        ({}, {"a_x": "ask"}, {"permission.a_x": "low"}),
        ({"bash": "ask", "b_*": "ask"}, {"a_x": "allow"}, {}),
    ],
)
def test_permissions_in_opencode(repo, before, after, expected):
    servers = {"a": {"type": "local", "command": ["a"]}}
    files = [{"mcp": servers, "permission": each} for each in (before, after)]
    assert risks(repo, "opencode.json", *files) == expected


def test_an_input_that_becomes_a_command(repo):
    servers = {"a": env(A="${input:a}")}
    inputs = [{"id": "a", "type": "promptString"}, {"id": "a", "type": "command", "command": "x"}]
    files = [{"servers": servers, "inputs": [each]} for each in inputs]
    assert risks(repo, ".vscode/mcp.json", *files) == {"inputs.a": "high"}


def test_a_copy_that_comes_or_goes(repo):
    repo.declare(a=run("a"))
    strict, other = ({"mcpServers": {"a": e}} for e in (run("a", excludeTools=["x"]), run("b")))
    assert risks(repo, GEMINI, {}, strict) == {"files": "low"}
    assert risks(repo, GEMINI, strict, {}) == {"files": "low", "exclude_tools": "high"}
    assert risks(repo, GEMINI, {}, other) == {"files": "low", "command": "high"}


@pytest.mark.parametrize(
    ("field", "first", "second"),
    [
        ("exclude_tools", 'servers.a.exclude_tools = ["x"]', ""),
        ("sandbox", "[servers.a.sandbox]", ""),
        ("sandbox.write", 'servers.a.sandbox.write = ["a/b"]', 'servers.a.sandbox.write = ["a"]'),
        ("sandbox.read", "[servers.a.sandbox]", 'servers.a.sandbox.read = ["~"]'),
        ("sandbox.hosts", "[servers.a.sandbox]", 'servers.a.sandbox.hosts = ["example.com"]'),
        ("clients", 'servers.a.clients = ["claude"]', 'servers.a.clients = ["root", "codex"]'),
        ("clients", 'clients = ["claude", "codex"]', 'clients = ["claude"]'),
        ("severity.UNPINNED_PACKAGE", 'severity.UNPINNED_PACKAGE = "error"', ""),
        ("severity.INLINE_CREDENTIAL", "", 'severity.INLINE_CREDENTIAL = "off"'),
    ],
)
def test_a_weakened_team_file(repo, field, first, second):
    assert risks(repo, TEAM, first, second) == {f"team.{field}": "high"}
    assert risks(repo, TEAM, second, first) == {f"team.{field}": "low"}


def test_where_a_teammate_gets_a_secret(repo):
    same, near, far = (
        f'variables.T.url = "https://{e}"' for e in ("a.test/x", "a.test/y", "b.test")
    )
    assert risks(repo, TEAM, same, near) == {"team.variables.T.url": "low"}
    assert risks(repo, TEAM, same, far) == {"team.variables.T.url": "high"}


def confined(on=True, top=None, **filesystem):
    entry = run("node a.js", sandboxEnabled=on, sandbox={"filesystem": filesystem})
    return {"servers": {"a": entry}, **({"sandbox": {"filesystem": top}} if top else {})}


@pytest.mark.parametrize(
    ("field", "strict", "loose"),
    [
        ("sandbox", confined(), confined(on=False)),
        ("sandbox", confined(), {"servers": {"a": run("node a.js")}}),
        ("sandbox.write", confined(allowWrite=["a/b"]), confined(allowWrite=["a"])),
        ("sandbox.deny_read", confined(denyRead=["a"]), confined(denyRead=["a/b"])),
        ("sandbox.deny_read", confined(top={"denyRead": [".env"]}), confined()),
    ],
)
def test_a_clients_sandbox_is_judged_by_its_rights(repo, field, strict, loose):
    assert risks(repo, VSCODE, strict, loose) == {field: "high"}
    assert risks(repo, VSCODE, loose, strict) == {field: "low"}


def test_a_sandbox_that_is_not_understood_is_of_high_risk(repo):
    for odd in (confined(allowAll=["/"]), confined(top={"allowAll": ["/"]})):
        assert risks(repo, VSCODE, confined(), odd) == {"sandbox": "high"}

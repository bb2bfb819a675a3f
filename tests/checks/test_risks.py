"""Credentials, portability, and what this machine lacks."""

import sys

import pytest

from tests.checks.workspaces import URL, declare, findings, local, opencode, remote, verdicts

SECRET = "Zq8vN2xLr7TkW4pY9mHc"
FORMATS = ("text", "json", "github", "sarif")


@pytest.mark.parametrize(
    "entry",
    [
        local(env={"API_KEY": SECRET}),
        local(env={"ANYTHING": f"ghp_{SECRET}"}),
        local(env={"DATABASE": f"postgres://app:{SECRET}@db/app"}),
        local(env={"TOKEN": f"${{TOKEN:-{SECRET}}}"}),
        local("--token", SECRET),
        local(f"--api-key={SECRET}"),
        local("-e", f"DB_PASSWORD={SECRET}"),
        local("--header", f"Authorization: Bearer {SECRET}"),
        remote(headers={"Authorization": f"Bearer {SECRET}"}),
        remote(headers={"X-Api-Key": SECRET}),
        remote(f"{URL}?api_key={SECRET}"),
        remote(f"https://me:{SECRET}@example.com/mcp"),
    ],
)
def test_an_inline_credential_is_reported_and_never_shown(repo, entry):
    declare(repo, "root", entry)
    assert verdicts(repo) == ["warning INLINE_CREDENTIAL"]
    for format in FORMATS:
        assert SECRET not in repo.run("validate", "--format", format).text


@pytest.mark.parametrize(
    "entry",
    [
        local(env={"MAX_TOKENS": "10000", "TOKEN_LIMIT": "4096", "AUTH_MODE": "oauth"}),
        local(env={"API_KEY": "YOUR_API_KEY", "TOKEN": "<token>", "PASSWORD": "changeme"}),
        local(env={"API_KEY": "", "TOKEN": "${TOKEN}", "SECRET": "${SECRET:-}", "PAT": "xxxx"}),
        local(env={"GOOGLE_APPLICATION_CREDENTIALS": "keys/app.json", "SORT_KEY": "name"}),
        local(env={"TOKEN_FILE": "token", "USE_AUTH": "true", "TOKEN_URL": URL}),
        local(env={"API_KEY": "op://vault/item/key", "COMMIT": "0123456789abcdef0123456789"}),
        local("-e", "GITHUB_TOKEN", "--token", "--verbose", "postgres://app:${PASSWORD}@db/app"),
        remote(headers={"Authorization": "Bearer ${TOKEN}", "X-Tenant": "acme"}),
    ],
)
def test_placeholders_and_settings_are_no_credentials(repo, entry):
    declare(repo, "root", entry)
    assert set(verdicts(repo)) <= {"warning PLACEHOLDER_VALUE"}
    assert bool(findings(repo)) == ("YOUR_API_KEY" in str(entry))


@pytest.mark.parametrize(
    ("url", "headers", "is_exposed"),
    [
        ("http://example.com/mcp", {"Authorization": "Bearer ${TOKEN}"}, True),
        ("http://10.0.0.2/mcp?token=${TOKEN}", {}, True),
        ("http://localhost.example.com/mcp", {"X-Api-Key": "${KEY}"}, True),
        ("http://example.com/mcp", {"X-Tenant": "acme"}, False),
        ("http://${HOST}/mcp", {"X-Api-Key": "${KEY}"}, False),
        *(
            (f"http://{host}:8000/mcp", {"X-Api-Key": "${KEY}"}, False)
            for host in ("localhost", "app.localhost", "127.0.0.2", "[::1]")
        ),
    ],
)
def test_credentials_over_plain_http(repo, url, headers, is_exposed):
    declare(repo, "root", remote(url, headers=headers))
    assert verdicts(repo) == ["warning PLAINTEXT_CREDENTIAL"] * is_exposed


@pytest.mark.parametrize(
    ("entry", "verdict"),
    [
        (local("/home/sam/project"), "warning MACHINE_PATH"),
        (local("--root=/Users/sam"), "warning MACHINE_PATH"),
        (local(env={"DATA": "D:\\data"}), "warning MACHINE_PATH"),
        (
            local("run", "-i", "-v", "/home/sam:/data", "image", command="docker"),
            "warning MACHINE_PATH",
        ),
        (
            local("run", "-i", "-v", "./data:/home/app", "image", "/home/app", command="docker"),
            None,
        ),
        (local("/tmp", "/usr/share", "./home/sam", "s3://bucket/home/x", "${HOME}/x"), None),
        (local("/c", "server", command="cmd"), "warning WINDOWS_ONLY"),
        (local(command=".venv/Scripts/python.exe"), "warning WINDOWS_ONLY"),
        (local(command="npx -y server"), "error COMMAND_LINE_IN_COMMAND"),
        (local(command="./server --stdio"), "error COMMAND_LINE_IN_COMMAND"),
        (local(command="~/bin/server"), "error COMMAND_LINE_IN_COMMAND"),
        (local(command="tools/my server"), None),
        (local("-y", "@scope/server", command="npx"), "note UNPINNED_PACKAGE"),
        (local("server@latest", command="npx"), "note UNPINNED_PACKAGE"),
        (local("--python", "3.12", "server", command="uvx"), "note UNPINNED_PACKAGE"),
        (local("-y", "@scope/server@1.2.3", command="npx"), None),
        (local("--from", "server==1.2", "serve", command="uvx"), None),
        (local("./server", command="npx"), None),
    ],
)
def test_portability(repo, entry, verdict):
    declare(repo, "root", entry)
    assert verdicts(repo) == ([verdict] if verdict else [])


def test_a_command_line_is_an_error_only_where_the_client_is_known_to_use_no_shell(repo):
    declare(repo, "opencode", opencode(command=["node server.js"]))
    declare(repo, "cursor", local(command="node server.js"), "b")
    assert verdicts(repo) == ["warning COMMAND_LINE_IN_COMMAND", "error COMMAND_LINE_IN_COMMAND"]


def test_check_env_reports_what_this_machine_lacks(repo, monkeypatch):
    monkeypatch.delenv("UNSET_VARIABLE", raising=False)
    entry = local("${env:UNSET_VARIABLE}", command="no-such-program", envFile=".env")
    declare(repo, "vscode", entry)
    assert findings(repo) == []
    assert sorted(verdicts(repo, "--check-env")) == [
        "error COMMAND_NOT_FOUND",
        "error ENV_FILE_NOT_FOUND",
        "error MISSING_ENVIRONMENT_VARIABLE",
    ]


def test_check_env_finds_a_program_without_running_it(repo):
    program = repo.write("tools/server", f"#!{sys.executable}\nopen('ran', 'w')\n")
    declare(repo, "gemini", local(command="./server", cwd="tools"))
    assert verdicts(repo, "--check-env") == ["error COMMAND_NOT_FOUND"]
    program.chmod(0o755)
    before = repo.contents()
    assert findings(repo, "--check-env") == []
    assert repo.contents() == before

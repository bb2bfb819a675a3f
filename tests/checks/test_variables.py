"""References that a client does not expand as they were meant."""

import pytest

from tests.checks.workspaces import URL, declare, findings, local, opencode, put, remote, verdicts

FOREIGN = "error FOREIGN_VARIABLE"


@pytest.mark.parametrize(
    ("preset", "entry", "verdict", "words"),
    [
        ("root", local("${env:HOST}"), FOREIGN, "Write ${HOST}."),
        ("root", local("$HOST"), FOREIGN, "Write ${HOST}."),
        ("root", local("%APPDATA%/x"), FOREIGN, "Write ${APPDATA}."),
        ("root", local("${workspaceFolder}/x"), FOREIGN, "relative to the workspace"),
        ("root", local("${input:key}"), FOREIGN, "gets it as text"),
        ("root", local("${A:-${B}}"), FOREIGN, "a reference inside another"),
        ("root", local("${CLAUDE_PROJECT_DIR}"), "error WITHHELD_VARIABLE", ":-.}"),
        ("root", remote(headers={"A": "${NPM_TOKEN}"}), "error WITHHELD_VARIABLE", "to nothing"),
        ("vscode", local(env={"A": "${HOST}"}), FOREIGN, "Write ${env:HOST}."),
        ("vscode", local("${HOST:-x}"), FOREIGN, "VS Code takes"),
        ("vscode", local("${input:key}"), "error UNDEFINED_INPUT", "'inputs'"),
        ("codex", local(env={"A": "${A}"}), FOREIGN, "'env_vars'"),
        ("codex", {"url": "${URL}"}, FOREIGN, "Codex does not expand"),
        ("codex", {"url": URL, "http_headers": {"A": "${A}"}}, FOREIGN, "'env_http_headers'"),
        ("codex", local("${A}", enabled=False), "warning FOREIGN_VARIABLE", "Codex"),
        ("gemini", local(env={"A": "${env:HOST}"}), FOREIGN, "erases it"),
        ("gemini", local("${workspaceFolder}"), FOREIGN, "gets it as text"),
        ("gemini", local(env={"A": "pa$word"}), "error CUT_VALUE", "cuts the value"),
        ("gemini", local(env={"DB_PASSWORD": "$omething"}), "error CUT_VALUE", "cuts the value"),
        ("gemini", local(env={"A": "%APPDATA%"}), "warning WINDOWS_ONLY", "only on Windows"),
        ("gemini", local(env={"PYTHONPATH": "."}), "error DROPPED_ENV", "drops PYTHONPATH"),
        ("opencode", opencode("${env:HOST}"), FOREIGN, "garbled"),
        ("opencode", opencode("${HOST}"), FOREIGN, "Write {env:HOST}."),
        ("roo", local("${HOST}"), FOREIGN, "Write ${env:HOST}."),
        ("kiro", local("${HOST}"), "warning FOREIGN_VARIABLE", "in: env, headers"),
        ("zed", local("${HOST}"), "warning FOREIGN_VARIABLE", "documents no"),
    ],
)
def test_a_reference_that_fails(repo, preset, entry, verdict, words):
    declare(repo, preset, entry)
    assert verdicts(repo) == [verdict]
    (finding,) = findings(repo)
    assert words in f"{finding['message']} {finding['help']}"


@pytest.mark.parametrize(
    ("preset", "entry"),
    [
        ("root", local("${A}", "${B:-b}", "${CLAUDE_PROJECT_DIR:-.}", env={"A": "${NPM_TOKEN}"})),
        ("root", local("^a$", "$5", "100%", "a%20b%C3%A9", "{name}", "$ref", "%Y%m%d")),
        ("root", local("-c", 'exec x "$HOME" "${1}"', command="sh")),
        ("root", local("bash", "-lc", "x $HOME", command="env")),
        ("vscode", local("${config:a.b}", "${command:x}", "${fileDirname}", "${userHome}")),
        ("cursor", local("mcp-remote@1.0.0", f"{URL}/sse", "--header", "A:${H}", command="npx")),
        ("codex", local("-c", "x ${HOME}", command="bash", env_vars=["HOME"])),
        ("gemini", local("${my-name}", env={"A": "pa\\$word", "B": "$A:$B_C", "C": "a$1"})),
        ("gemini", local(env={"TOKEN": "$token", "A": "Bearer $TOKEN", "B": "x-$STAGE"})),
        ("opencode", opencode("{env:A}", "{file:./key}")),
        ("amazonq", remote(headers={"A": "${env:A}"})),
    ],
)
def test_what_works_or_is_no_reference_draws_nothing(repo, preset, entry):
    declare(repo, preset, entry)
    assert findings(repo) == []


def test_a_misspelt_input_is_suggested(repo):
    entry = local("${input:api-key}", "${input:apikey}")
    put(repo, "vscode", {"inputs": [{"id": "api-key"}], "servers": {"a": entry}})
    assert [each["help"] for each in findings(repo)] == ["Did you mean 'api-key'?"]


def test_a_default_is_not_shown(repo):
    declare(repo, "vscode", local("${HOST:-canary}"))
    assert "canary" not in findings(repo)[0]["message"]

"""No command that reads or edits files shows a secret, or puts one where it was not."""

import json
import shlex

import pytest

from tests.git import commit
from tests.package_index import users_index
from tests.repository import CODEX, CURSOR, GEMINI, ROOT, VSCODE
from tests.secrets.markers import EXPANDED, LOCAL, SETTINGS, leaks, planted, remote

SERVERS = {
    "local": {"command": "server", **LOCAL},
    "remote": {**remote("https://example.com"), "oauth": {"clientSecret": "canary-oauth"}},
    "clean": {"command": "server", "env": {"PLAIN": "${PLAIN}", "KEPT": "${KEPT}"}},
    "stray": {"command": "server", "apiKey": "canary-stray", "bearer_token": "canary-unhonoured"},
}
TOML = """\
# token = "canary-comment"
[mcp_servers.other]
url = "https://example.com/mcp"
http_headers = { X-Team-Key = "canary-toml" }
"""
# On one line, so that any excerpt or diff passes over the secrets.
JSON = json.dumps({"mcpServers": SERVERS, "unrelated": {"password": "canary-outside"}})
MISSHAPEN = {
    "local": {"command": "x --token canary-command", "args": "--token canary-args"},
    "remote": {"url": "https://me:canary-userinfo@example.com", "headers": {"A": "canary-line\n"}},
    "a": {"command": "x", "env": ["TOKEN=canary-list"], "headers": "X-Team: canary-text"},
    "b": {"url": "example.com?token=canary-scheme", "oauth": {"clientSecret": ["canary-nested"]}},
    "c": {"url": "https://example.com:${PLAIN}/", "env": {"TOKEN": "canary-unused"}},
    "d": {"command": "x", "envFile": "${PLAIN}", "cwd": "${PLAIN}"},
    "e": {"command": "${PLAIN}", "envFile": "../${PLAIN}"},
    "f": "https://example.com?token=canary-entry",
}
SITUATIONS = {
    "sound": {},
    "spread over lines": {ROOT: json.dumps(json.loads(JSON), indent=2)},
    "conflict": {GEMINI: JSON.replace("canary-", "canary-other")},
    "misshapen": {ROOT: json.dumps({"mcpServers": MISSHAPEN})},
    "fixable": {ROOT: "// token: canary-note\n" + JSON.replace("${PLAIN}", "${env:PLAIN}")},
    "duplicate key": {ROOT: JSON.replace('"API_KEY"', '"API_KEY": "canary-first", "API_KEY"')},
    "missing comma": {ROOT: JSON.replace('"canary-inline",', '"canary-inline"')},
    "missing quotes": {ROOT: JSON.replace('"canary-inline"', "canary-inline")},
    "cut off": {ROOT: JSON[: JSON.index("canary-inline") + 12]},
    "broken toml": {CODEX: TOML.replace('"canary-toml"', "canary-toml")},
    "broken yaml": {"team.yaml": "mcpServers:\n  a:\n    env:\n      K: canary-yaml: [\n"},
    "not utf-8": {ROOT: JSON.encode().replace(b"-inline", b"-inline\xff")},
    "broken env file": {".env": "A='canary-open\ncanary-alone value\n"},
    "broken settings": {"{home}/config.toml": SETTINGS.replace('"canary-input"', "canary-input")},
    "misshapen settings": {"{home}/config.toml": SETTINGS + 'x = ["canary-item"]\n'},
}
REPORTS = [
    *("scan", "scan --server local", "scan --server remote", "scan --server absent", "status"),
    *("validate", "validate --check-env --strict", "validate --fix --dry-run"),
    *("allow --all", "allow --server local --all-tools", "trust", "trust --list"),
    *("allow --all --revoke", "trust --revoke", "approve", "control reload", "logout --all"),
    *("config list", "config get inputs", "config get inputs.typed", "config path"),
    *("config get inputs.k=canary-slip", "config set inputs.k canary-two canary-words"),
    *("config set inputs.k=canary-slip", "config set trust_mode canary-value"),
    *("presets list", "presets show team", "explain INLINE_CREDENTIAL", "sync --check"),
    *("env", "env --check", "env unset PLAIN", "env set A canary-argument", "env set A=canary-a"),
    *("env unset A canary-argument", "env set A --file --command 'echo canary-both'"),
    *("init --dry-run", "pin --check", "pin --dry-run"),
]
EDITS = [
    "edit --server local --arg ${PLAIN}",
    "edit --server local --set args.2=${PLAIN} --unset env.API_KEY",
    "edit --server local --transport http --url https://example.com",
    "edit --server local --rename renamed",
    "edit --server remote --remove",
    "edit --server new --create --preset codex --command x --env PLAIN=${PLAIN}",
    "edit --server new --create --preset codex --command ${PLAIN}",
    "edit --server local --env canary-alone",
    "edit --server remote --header 'Authorization: Bearer canary-colon'",
    "migrate --server clean --to codex --copy",
    "migrate --server local --to cursor --copy",
    "migrate --server remote --to codex --copy",
    "migrate --server stray --to vscode --copy",
    "migrate --all --to gemini --copy",
    "sync",
    "sync --from root --prune",
    "validate --fix",
    "add new --env API_KEY=canary-typed --env B=${KEPT} -- server --token canary-word ${PLAIN}",
    "add new https://me:canary-typed@example.com/mcp?api_key=canary-ask",
    "add new https://example.com --header 'Authorization: Bearer canary-typed'",
    "add 'claude mcp add local -e TOKEN=canary-pasted -- server $PLAIN' --overwrite",
    """add '{"new": {"url": "https://example.com", "headers": {"X-Key": "canary-pasted"}}}'""",
    """add '{"new": {"command": "x", "env": {"TOKEN": canary-broken}}}'""",
    "add new .env",
    "add .mcp.json --to vscode --overwrite",
]
# These are meant to write a secret to a file. They still may not show it.
CARRYING = [
    "edit --server local --env TOKEN=canary-typed --arg=--token --arg canary-next",
    "edit --server remote --url https://me:canary-typed@example.com",
    "edit --server remote --header X-New=canary-typed",
    "migrate --server local --to vscode --with-secrets",
    "migrate --server other --to root --with-secrets",
    "sync --with-secrets --from root",
]


@pytest.fixture(params=SITUATIONS)
def lay_out(request, repo):
    def lay_out():
        repo.settings(SETTINGS + '\n[[presets]]\nid = "team"\nfiles = ["team.yaml"]\n')
        for path in (VSCODE, GEMINI):
            (repo.root / path).unlink(missing_ok=True)
        files = {ROOT: JSON, CODEX: TOML, CURSOR: "{}", **SITUATIONS[request.param]}
        for path, content in files.items():
            repo.write(path.format(home=repo.home), content)
        return planted(repo)

    return lay_out


def shown(repo, command):
    result = repo.run(*shlex.split(command))
    assert result.code in (0, 1, 2), command
    assert result.text, command
    return [f"{command}: {line}" for line in leaks(result.text)]


def test_reports(repo, lay_out, sweep):
    before = lay_out()
    commands = [f"{command} {form}" for command in REPORTS for form in ("", "--json")]
    commands += [f"validate --check-env --format {form}" for form in ("github", "sarif")]
    found = [leak for command in sweep.of(commands) for leak in shown(repo, command)]
    assert not found, "\n".join(found)
    assert planted(repo) == before


def test_edits(repo, lay_out, sweep):
    found = []
    for command in sweep.of([*EDITS, *CARRYING]):
        before = lay_out()
        found += shown(repo, f"{command} --dry-run") + shown(repo, f"{command} --json")
        spread = planted(repo) - before
        found += [
            f"{command}: wrote {marker} to {path}"
            for marker, path in spread
            if command in EDITS or repo.home in path.parents or marker in EXPANDED
        ]
    assert not found, "\n".join(found)


@pytest.mark.sweep(0.1)
def test_init_and_diff(repo, lay_out):
    commit(repo)
    before = lay_out()
    forms = [f"diff --format {form}" for form in ("text", "json", "markdown")]
    commands = [*forms, "init --dry-run", "init --json"]
    found = [leak for command in commands for leak in shown(repo, command)]
    assert planted(repo) == before
    team = '[variables.T]\nurl = "https://me:canary-team@example.com/?token=canary-link"\n'
    repo.write(".mcpglue.toml", team)
    commit(repo)
    for path in {path for _, path in before if repo.root in path.parents} | {".mcpglue.toml"}:
        repo.write(path, (repo.root / path).read_bytes().replace(b"canary-", b"canary-new"))
    found += [leak for command in forms for leak in shown(repo, command)]
    for path in (ROOT, CODEX):
        repo.write(path, "")
    found += [leak for command in forms for leak in shown(repo, command)]
    assert not found, "\n".join(found)


def test_a_changed_secret_is_not_shown_as_the_change(repo):
    repo.write(ROOT, JSON)
    repo.ok("allow", "--all")
    repo.write(ROOT, JSON.replace("canary-", "canary-new"))
    repo.write(".env", "FROM_FILE=canary-new\n")
    for command in ("scan", "scan --json", "allow --all"):
        result = repo.run(*command.split())
        assert ("env.API_KEY" in result.text, leaks(result.text)) == (True, [])


def test_setting_an_input_does_not_show_it(repo):
    for command in ("set inputs.k canary-a", "set inputs.k canary-a", "unset inputs.k --json"):
        assert leaks(repo.ok("config", *command.split()).text) == []


def test_a_token_pasted_as_a_variables_name_is_not_shown(repo):
    token = "ghp" + "_" + "a1B2" * 9
    repo.declare(a={"command": "x", "env": {"TOKEN": "${" + token + "}"}})
    for command in ("scan", "scan --json", "validate --check-env", "allow --all"):
        shown = repo.run(*command.split()).text
        assert ("****" in shown, token in shown) == (True, False), command


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_storing_a_value_shows_nothing_and_writes_only_its_own_file(repo, form):
    before = planted(repo)
    results = [repo.piped(value, "env", "set", "A", *form) for value in ("canary-a", "canary-a\0")]
    assert planted(repo) == before
    results += [
        repo.piped(v, "env", "set", "A", "--file", *form) for v in ("canary-a\0", "canary-a")
    ]
    assert [path.parent for _, path in planted(repo) - before] == [repo.home / "variables"]
    results += [repo.ok("env", "set", "A", "--command", "echo canary-line", *form)]
    results += [repo.ok(*words, *form) for words in (["env"], ["config", "list"])]
    results += [repo.ok("env", "unset", "A", *form)]
    assert ([leaks(each.text) for each in results], planted(repo)) == ([[]] * 8, before)


def test_pinning_a_server_that_holds_secrets(repo, user_home, monkeypatch):
    line = {"command": "uvx", "args": ["clock", *LOCAL["args"], "${KEPT}"]}
    repo.write(ROOT, json.dumps({"mcpServers": {"a": LOCAL | line}}))
    before = planted(repo)
    with users_index(user_home, monkeypatch) as index:
        index.wheels("clock", "2.0")
        assert shown(repo, "pin --dry-run") + shown(repo, "pin --json") == []
    assert ("clock@2.0" in repo.read(ROOT), planted(repo)) == (True, before)

"""Of a personal file, nothing outside the server tables is shown or copied, whatever it is."""

import json
from base64 import b64decode

import pytest

from mcpglue_cli.editing import commit
from tests.repository import CODEX, GEMINI
from tests.secrets.markers import leaks, planted

CLAUDE = ".claude.json"
SERVERS = {"a": {"command": "x", "args": ["${env:A}"], "colour": 1}, "b": {"url": "https://b.test"}}
TOML = """\
model = "canary-model" # canary-remark
[projects."/canary-path"]
trust_level = "canary-level"
[mcp_servers.a]
command = "x"
colour = 1
[canary-table]
# canary-comment
note = '''
canary-text
'''
[mcp_servers.b]
url = "https://b.test"
[profiles.canary-profile]
"""
COMMANDS = [
    *("scan --scope {}", "scan --scope {} --server a", "validate --scope {} --check-env"),
    *(
        "validate --scope {} --fix --dry-run",
        "edit --scope {} --server a --preset claude --disable",
    ),
    "edit --scope {} --server a --preset gemini --disable",
    "edit --scope {} --server b --remove --dry-run",
    "edit --scope {} --server a --preset codex --env A=b --dry-run",
    *(
        f"edit --scope {{}} --server c --create --command x --preset {preset} --dry-run"
        for preset in ("claude", "codex", "gemini")
    ),
    "migrate --server b --from claude --from-scope {} --to vscode",
    "migrate --server a --from claude --from-scope {} --to claude --to-scope local --as d"
    " --drop colour --drop args",
    "edit --scope {} --server a --remove",
]


def state(repo):
    here = {"canary-key": "canary-before", "mcpServers": SERVERS, "history": ["canary-after"]}
    return {
        "userID": "canary-user",
        "mcpServers": SERVERS,
        "oauthAccount": {"emailAddress": "canary-address"},
        "projects": {"/canary-project": {"mcpServers": {"canary-name": {}}}, str(repo.root): here},
        "mcp": {"serverCommand": "canary-sibling", "excluded": ["z"]},
        "canary-last": "canary-end",
    }


SPELLINGS = {
    "spread": lambda data: (json.dumps(data, indent=2), TOML),
    "one line": lambda data: (json.dumps(data), TOML.replace("\n", "\r\n")),
    "no table": lambda data: (
        json.dumps(data, indent=2).replace("mcpServers", "other"),
        TOML.replace("mcp_servers", "other"),
    ),
    "comments": lambda data: (
        json.dumps(data, indent=2).replace('"canary-user",', '"x", // canary-comment'),
        "# canary-first\n" + TOML,
    ),
    "twice": lambda data: (
        json.dumps(data).replace('"userID"', '"canary-last"').replace('"args"', '"command"'),
        TOML + '[projects."/canary-path"]\n',
    ),
    "broken": lambda data: (
        json.dumps(data).replace('"canary-end"', "canary-end"),
        TOML.replace('"canary-model"', "canary-model"),
    ),
}


@pytest.mark.sweep
@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("scope", ["user", "local"])
def test_no_command_shows_or_copies_the_rest_of_the_file(
    repo, user_home, spelling, scope, monkeypatch
):
    text, toml = SPELLINGS[spelling](state(repo))
    before, shown, journalled = planted(repo), "", []
    write_journal = commit.write_journal

    def recorded(subject, entries):
        journalled.extend(b64decode(each.old_base64).decode() for each in entries)
        write_journal(subject, entries)

    monkeypatch.setattr(commit, "write_journal", recorded)
    for command in COMMANDS:
        for form in ([], ["--json"]):
            for path, content in {CLAUDE: text, GEMINI: text, CODEX: toml}.items():
                repo.write(user_home / path, content)
            result = repo.run(*command.format(scope).split(), *form)
            assert result.code in (0, 1), result.text
            shown += result.text
    assert str(user_home / CLAUDE) in shown
    assert not leaks(shown)
    assert not leaks("\n".join(journalled))
    assert planted(repo) == before

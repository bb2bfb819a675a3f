"""A migrated server reaches the target client as it reached the source."""

from itertools import permutations

import pytest

from tests.checks.workspaces import file_text, findings
from tests.interop.real_clients import CLAUDE, CODEX, CODEX_TURN, GEMINI, OPENCODE, Bench, holds

pytestmark = pytest.mark.timeout(400)

CLIENTS = (CLAUDE, CODEX_TURN, GEMINI, OPENCODE)
ARGS = ["--name", "two words", 'a "quote"', "back\\slash", "数据", "", "100%"]
VARIABLES = {"DEMO_TOKEN": "canary-1", "DEMO_KEY": "canary-2", "DEMO_REGION": "canary-3"}
ARRIVES = {
    "local": {"args": ARGS, "env": {"MODE": "a b", "PRICE": "pa$word", "DEMO_TOKEN": "canary-1"}},
    "remote": {
        "headers": {"authorization": "Bearer canary-1", "x-key": "canary-2", "x-team": "blue"}
    },
}


@pytest.fixture
def bench(tmp_path, node_modules):
    return Bench(tmp_path, node_modules)


def reference(client, name):
    return f"{{env:{name}}}" if client is OPENCODE else f"${{{name}}}"


def as_its_users_write(bench, client, *args):
    local, url = bench.local("local", *ARGS, *args), bench.url("remote")
    env = {"MODE": "a b", "PRICE": "pa\\$word" if client is GEMINI else "pa$word"}
    if client is CODEX_TURN:
        return {
            "local": {**local, "env": env, "env_vars": ["DEMO_TOKEN"]},
            "remote": {
                "url": url,
                "bearer_token_env_var": "DEMO_TOKEN",
                "env_http_headers": {"X-Key": "DEMO_KEY"},
                "http_headers": {"X-Team": "blue"},
            },
        }
    env["DEMO_TOKEN"] = reference(client, "DEMO_TOKEN")
    headers = {
        "Authorization": f"Bearer {reference(client, 'DEMO_TOKEN')}",
        "X-Key": reference(client, "DEMO_KEY"),
        "X-Team": "blue",
    }
    if client is OPENCODE:
        command = [local["command"], *local["args"]]
        return {
            "local": {"type": "local", "command": command, "environment": env},
            "remote": {"type": "remote", "url": url, "headers": headers},
        }
    where = {"httpUrl": url} if client is GEMINI else {"type": "http", "url": url}
    return {"local": {**local, "env": env}, "remote": {**where, "headers": headers}}


def assert_arrives(repo, bench, client, expected):
    seen = bench.run(client, repo.root, expected, **VARIABLES)
    assert holds(seen.servers, expected), f"{seen.servers}\n{seen.output}"


@pytest.mark.parametrize("client", CLIENTS, ids=lambda client: client.preset)
def test_each_source_gives_its_own_client_the_same_server(repo, bench, client):
    repo.write(client.file, file_text(client.preset, as_its_users_write(bench, client)))
    assert_arrives(repo, bench, client, ARRIVES)


@pytest.mark.parametrize(
    ("source", "target"), [*permutations(CLIENTS, 2)], ids=lambda client: client.preset
)
def test_a_migrated_server_arrives_unchanged(repo, bench, monkeypatch, source, target):
    for name, value in VARIABLES.items():
        monkeypatch.setenv(name, value)
    # Codex has no way to put a variable in an argument.
    has_argument = CODEX_TURN not in (source, target)
    args = [f"--region={reference(source, 'DEMO_REGION')}"] * has_argument
    repo.write(source.file, file_text(source.preset, as_its_users_write(bench, source, *args)))

    local = {**ARRIVES["local"], "args": [*ARGS, *["--region=canary-3"] * has_argument]}
    migrate = ["migrate", "--all", "--from", source.preset, "--to", target.preset]
    if target is GEMINI:  # No spelling keeps `$word` from it when that variable is set.
        assert "cannot write 'env.PRICE'" in repo.run(*migrate).err
        migrate += ["--drop", "env.PRICE"]
        local["env"] = {**local["env"], "PRICE": None}
    repo.ok(*migrate)

    assert "canary" not in repo.read(target.file)
    assert findings(repo, "--ignore", "MACHINE_PATH") == []
    assert_arrives(repo, bench, target, {**ARRIVES, "local": local})
    if target is CODEX_TURN:
        view = bench.run(CODEX, repo.root, **VARIABLES).servers
        assert holds(view, as_its_users_write(bench, CODEX_TURN)), view

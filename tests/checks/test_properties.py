"""Entries put together at random from the keys and values that people get wrong."""

import random

import pytest

from tests.checks.workspaces import PRESETS, URL, file_text, put

SECRET = "ghp_Zq8vN2xLr7TkW4pY9mHc"
KEYS = (
    *("type", "command", "args", "env", "environment", "url", "httpUrl", "headers", "cwd", "oauth"),
    *("http_headers", "env_vars", "bearer_token_env_var", "timeout", "tools", "enabled", "auth"),
    *("disabled", "envFile", "scopes", "sandbox", "settings", "typo"),
)
TEXTS = (
    *("", "x", "stdio", "http", "sse", "local", "remote", "ws", URL, "http://[", "wss://h", "a b"),
    *("${A}", "${env:A}", "{env:A}", "$ABC", "${A:-${B}}", "${input:a}", "%ABC%", "${", "p$w"),
    *("npx", "sh", "-c", "docker", "-v", "/home/a", "C:\\a.exe", "--token", SECRET),
)


def value(chance, depth=0):
    kind = chance.randrange(10 if depth < 2 else 6)
    if kind < 5:
        return chance.choice(TEXTS)
    if kind == 5:
        return chance.choice((0, -1, 1.5, 60000, True, False))
    items = [value(chance, depth + 1) for _ in range(chance.randrange(4))]
    keys = ("A", "API_KEY", "path", "clientId", "PYTHONPATH")
    return items if kind < 8 else {chance.choice(keys): item for item in items}


def entry(chance):
    start = chance.choice(({"command": "x"}, {"command": ["x"]}, {"url": URL}, {}))
    return start | {chance.choice(KEYS): value(chance) for _ in range(chance.randrange(4))}


@pytest.mark.sweep
@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("table", [None, "mcp_server"])
def test_any_entry_is_judged_without_a_leak_and_fixed_at_most_once(repo, preset, table):
    chance = random.Random(f"{preset} {table}")
    put(repo, preset, file_text(preset, {f"s{n}": entry(chance) for n in range(40)}, table))
    for options in (["--check-env"], ["--fix", "--dry-run"], ["--fix"]):
        result = repo.run("validate", *options)
        assert result.code == 1, result.err
        assert SECRET not in result.text
    once = repo.contents()
    assert "--fix" not in repo.run("validate").out
    repo.run("validate", "--fix")
    assert repo.contents() == once

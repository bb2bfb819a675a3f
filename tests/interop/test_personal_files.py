"""A server that is moved to a personal scope reaches the real client from there."""

import pytest

from tests.interop.real_clients import CLAUDE, CODEX_TURN, GEMINI, OPENCODE, Bench, holds
from tests.repository import VSCODE

pytestmark = pytest.mark.timeout(400)

# Without trust in the project, `claude mcp list` does not start the user's servers.
TRUSTING = CLAUDE._replace(
    home={".claude.json": '{"projects": {"PROJECT": {"hasTrustDialogAccepted": true}}}'}
)


@pytest.mark.parametrize(
    ("client", "scope"),
    [(TRUSTING, "local"), *((each, "user") for each in (TRUSTING, CODEX_TURN, GEMINI, OPENCODE))],
    ids=lambda each: getattr(each, "preset", each),
)
def test_a_moved_server_arrives(repo, user_home, tmp_path, node_modules, client, scope):
    bench = Bench(tmp_path, node_modules)
    for path, text in client.home.items():
        repo.write(user_home / path, text.replace("PROJECT", str(repo.root)))
    repo.declare(VSCODE, mine=bench.local("mine", "two words", env={"A": "${env:A}"}))
    repo.ok("migrate", "--server", "mine", "--to", client.preset, "--to-scope", scope)
    home = {
        path.relative_to(user_home).as_posix(): path.read_text().replace(str(repo.root), "PROJECT")
        for path in user_home.rglob("*")
        if path.is_file()
    }
    if client is CODEX_TURN:  # A turn waits only for a server that is required.
        home[".codex/config.toml"] += "required = true\n"
    seen = bench.run(client._replace(home=home), repo.root, A="b")
    expected = {"mine": {"args": ["two words"], "env": {"A": "b"}}}
    assert holds(seen.servers, expected), f"{seen.servers}\n{seen.output}"

"""A new copy gets the tool filter that is in force, whichever copy holds it."""

import pytest

from tests.repository import CODEX, GEMINI

MIGRATE, SYNC = "migrate --server s --to gemini", "sync --to gemini"
COMMANDS = [
    f"{MIGRATE} --copy",
    f"{MIGRATE} --copy --from root",
    f"{MIGRATE} --from root",
    SYNC,
    f"{SYNC} --from root",
]


def beside_a_valid_copy(repo, codex):
    repo.declare(s={"command": "x"})
    repo.write(CODEX, f"[mcp_servers.s]\n{codex}\n")


def in_gemini(repo):
    return next(c for c in repo.server("s").copies if c.file.path == GEMINI).node.data()


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("codex", "carried"),
    [
        ('command = "x"\nargs = 5\ndisabled_tools = ["t"]', {"excludeTools": ["t"]}),
        ('command = "x"\ndisabled_tools = ["t"]', {"excludeTools": ["t"]}),
        ('disabled_tools = ["t"]', {"excludeTools": ["t"]}),
        ('command = "x"\ndisabled_tools = 5', {"includeTools": []}),
        ('command = "x"\nenabled = false\ndisabled_tools = ["t"]', {}),
    ],
    ids=["invalid", "valid", "no connection", "unreadable filter", "off"],
)
def test_it_is_carried(repo, command, codex, carried):
    beside_a_valid_copy(repo, codex)
    in_force = repo.server("s").entry.tools
    repo.ok(*command.split())
    assert in_gemini(repo) == {"command": "x", **carried}
    assert repo.server("s").entry.tools == in_force


def test_the_filter_of_another_connection_is_not_carried(repo):
    beside_a_valid_copy(repo, 'command = "y"\ndisabled_tools = ["t"]')
    repo.ok(*MIGRATE.split(), "--from", "root")
    assert in_gemini(repo) == {"command": "x"}


def test_a_client_without_filters_is_refused_at_the_copy_that_holds_it(repo):
    beside_a_valid_copy(repo, 'command = "x"\nargs = 5\ndisabled_tools = ["t"]')
    command = ("migrate", "--server", "s", "--to", "cursor", "--copy")
    refused = repo.run(*command)
    assert (refused.code, CODEX in refused.text) == (1, True)
    repo.ok(*command, "--drop", "disabled_tools")

"""`validate --check-env` finds a program exactly when a launch does."""

import os

import pytest

from mcpglue_cli.policy.environment import child_environment
from mcpglue_cli.upstream.contract import ConnectionFailed
from mcpglue_cli.upstream.spawning import program_of
from tests.checks.workspaces import declare, findings


def launch_finds(repo):
    spec = repo.server("a").spec
    try:
        return bool(program_of(spec, child_environment(spec)))
    except ConnectionFailed:
        return False


CASES = {
    "a PATH from the envFile": ("bin/tool", {"envFile": ".env"}, True),
    "env over the envFile": ("bin/tool", {"envFile": ".env", "env": {"PATH": "other"}}, False),
    "an envFile's PATH hides the inherited one": ("inherited/tool", {"envFile": ".env"}, False),
    "PATHEXT": ("inherited/tool.cmd", {"env": {"PATHEXT": ".EXE;.CMD"}}, True),
    "PATHEXT after a path": ("tool.cmd", {"command": "./tool", "env": {"PATHEXT": ".CMD"}}, True),
    "an empty PATH is the directory": ("tool", {"env": {"PATH": ""}}, True),
    "an empty PATH is not the inherited one": ("inherited/tool", {"env": {"PATH": ""}}, False),
    "a withheld PATH is the default": ("tool", {"command": "sh", "env": {"PATH": None}}, True),
    "a withheld PATH is not the inherited one": ("inherited/tool", {"env": {"PATH": None}}, False),
    "a relative folder starts at cwd": ("a/bin/tool", {"cwd": "a", "env": {"PATH": "bin"}}, True),
    "a separator in cwd": ("a:b/bin/tool", {"cwd": "a:b", "env": {"PATH": "bin"}}, True),
}


@pytest.mark.skipif(os.name != "posix", reason="the cases use POSIX modes and separators")
@pytest.mark.parametrize(("program", "fields", "is_found"), CASES.values(), ids=CASES)
def test_the_check_and_a_launch_agree(repo, monkeypatch, program, fields, is_found):
    monkeypatch.setenv("PATH", str(repo.root / "inherited"))
    repo.write(".env", f"PATH={repo.root / 'bin'}\n")
    repo.write(program, "#!/bin/sh\n").chmod(0o755)
    declare(repo, "vscode", {"command": "tool", **fields})
    codes = [each["code"] for each in findings(repo, "--check-env")]
    assert ("COMMAND_NOT_FOUND" not in codes, launch_finds(repo)) == (is_found, is_found)

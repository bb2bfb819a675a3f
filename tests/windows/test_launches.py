import json
import os
import sys

import pytest

from mcpglue_cli.processes.program import find_program
from mcpglue_cli.processes.tree import UnsafeLaunch
from mcpglue_cli.processes.windows.command_line import command_line
from tests.windows.workspace import server

AWKWARD = [
    *("plain", "two words", "", "a&b", "a|b", "<in>", "^caret^", "(x)", "a,b;c=d"),
    *('say "hi"', '" & echo no > planted & "', '{"a": "b c"}', "C:\\dir\\", 'a\\"b', "!PATH!"),
    "é 日本語",
]


def called(project, tool):
    project.trust_all()
    return json.loads(project.run("call", "db", tool).stdout)


def test_arguments_pass_through_a_cmd_launcher_as_declared(project):
    project.launcher("npx", project.base / "node js")
    project.declare(db={"command": "npx", "args": AWKWARD})
    assert called(project, "arguments") == AWKWARD
    assert not (project.root / "planted").exists()


def test_arguments_reach_a_program_as_declared(project):
    words = [*AWKWARD, "50%", "%PATH%", "two\nlines"]
    project.declare(db=server(*words))
    assert called(project, "arguments") == words


def test_a_launch_that_cmd_would_change_is_refused(project):
    project.launcher("npx", project.base / "bin")
    project.declare(db={"command": "npx", "args": ["%PATH%"]})
    project.trust_all()
    said = project.run("call", "db", "arguments", status=1).stderr
    assert "SPAWN_FAILED" in said and "% sign" in said


@pytest.mark.parametrize("launcher", ["C:\\npx.cmd", "C:\\npx.BAT", "C:\\npx.cmd. "])
@pytest.mark.parametrize("words", [["a\nb"], ["a\rb"], ["50%"], ["x" * 9000]], ids=range(4))
def test_what_cmd_cannot_carry(launcher, words):
    with pytest.raises(UnsafeLaunch):
        command_line(launcher, words)


@pytest.mark.parametrize("path", ["", ";", ".", ".\\;C:\\none", None])
def test_the_current_directory_is_not_searched(repo, path):
    planted = repo.write("npx.cmd", "@echo planted\r\n")
    environment = {} if path is None else {"Path": path}
    assert find_program("npx", repo.root, environment) is None
    assert find_program(".\\npx", repo.root, environment) == str(planted)


def test_pathext_gives_the_order_and_documents_are_no_programs(repo):
    for name in ("tool", "tool.js", "tool.cmd", "tool.exe"):
        repo.write(f"bin/{name}", "")
    environment = {"path": f'"{repo.root / "bin"}"', "PathExt": ".JS;.CMD;.EXE"}
    assert find_program("tool", repo.root, environment) == str(repo.root / "bin/tool.cmd")


def test_variable_names_ignore_case_and_the_system_keeps_its_own(project):
    project.variables |= {"Shop_Region": "eu", "MODE": "inherited", "SHOP_TOKEN": "withheld"}
    project.variables |= {"OTHER_TOKEN": "passed"}
    project.declare(db=server(env={"mode": "declared", "WHERE": "${shop_region}"}))
    project.configure('trust_mode = "all"\npass_env = ["other_token"]\n')
    found = json.loads(project.run("call", "db", "variables").stdout)
    assert (found["MODE"], found["WHERE"]) == ("declared", "eu")
    assert found["SYSTEMROOT"] == os.environ["SYSTEMROOT"]
    assert "OTHER_TOKEN" in found and "SHOP_TOKEN" not in found


def test_env_run_gives_a_command_s_value_to_a_client_and_passes_on_its_code(project):
    project.declare(db=server(env={"REGION": "${REGION}"}))
    project.trust_all()
    line = f'"{sys.executable}" -S -c "print(\'far north\')"'
    project.run("env", "set", "REGION", "--command", line)
    client = "import os, sys; print(os.environ['REGION']); sys.exit(7)"
    done = project.run("env", "run", "--", "python", "-S", "-c", client, status=7)
    assert done.stdout.strip() == "far north"

"""Real clients, set up by `setup` and started in a subdirectory, call through the gateway."""

import json
import os
import subprocess

import pytest

from tests.gateway.projects import Project
from tests.interop.real_starts import ALL_AT_ONCE, CLAUDE_TURN, CODEX_ANYWHERE, start
from tests.servers.launch import recorded

SLEEP = 20
CLAUDE = CLAUDE_TURN._replace(command=(*CLAUDE_TURN.command, "--allowedTools", "mcp__mcpglue"))
# A model that it does not know gets plain functions. The option answers Codex's own question.
_APPROVE = 'mcp_servers.mcpglue.default_tools_approval_mode="approve"'
CODEX = CODEX_ANYWHERE._replace(command=(*CODEX_ANYWHERE.command, "-m", "fixture", "-c", _APPROVE))


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path) as project:
        # The client's scratch home is also mcpglue's, and nothing but `HOME` says where it is.
        project.environment = {"PATH": os.environ["PATH"], "HOME": str(project.home)}
        subprocess.run(["git", "init", "-q", project.root], check=True)
        (project.root / "src/deep").mkdir(parents=True)
        project.allow(
            db=project.server("db", "--tools", "echo,getenv", env={"KEY": "${DB_KEY:-none}"}),
            slow=project.server("slow", "--tools", "whoami", "--start-delay", SLEEP),
        )
        yield project


def turn(project, client, node_modules, ending, arguments, directory="src/deep", **variables):
    """What the client printed, and its last request to the model."""
    place = project.home.parent
    (place / "call.json").write_text(json.dumps({"ending": ending, "arguments": arguments}))
    variables |= ALL_AT_ONCE
    where = project.root / directory
    done = start(client, node_modules, place, where, variables, model="calling_model.py")
    assert done.status == 0, done.err
    return done, recorded(place / "log", event="model")[-1]


def own_tools(request):
    names = (tool.get("namespace", "") + tool["name"] for tool in request["tools"])
    return sorted(name for name in names if name.startswith("mcp__"))


def assert_called_while_the_other_slept(project):
    assert len(project.received("db", method="tools/call")) == 1
    assert project.received("slow") and not project.received("slow", method="initialize")


def test_claude_code_calls_a_tool_and_sees_each_once(project, node_modules):
    project.run("setup", "claude")
    project.run("allow", "--server", "db", "--tool", "echo")
    done, request = turn(project, CLAUDE, node_modules, "echo", {"text": "through"})
    assert "through" in done.out
    assert own_tools(request) == ["mcp__mcpglue__db__echo", "mcp__mcpglue__db__getenv"]
    assert_called_while_the_other_slept(project)
    assert len(project.received("db", method="initialize")) == 1

    refused, _ = turn(project, CLAUDE, node_modules, "getenv", {"name": "KEY"})
    assert "mcpglue allow --server db --tool getenv" in refused.out

    project.run("setup", "claude", "--undo")
    own = json.loads((project.home / ".claude.json").read_text())
    assert own and not any(word in json.dumps(own) for word in ("mcpglue", "disabledMcpServers"))


def test_codex_calls_a_tool_and_other_projects_get_none(project, node_modules):
    project.environment["DB_KEY"] = "given-by-name"
    project.run("setup", "codex")
    project.run("allow", "--server", "db", "--tool", "getenv")
    done, _ = turn(project, CODEX, node_modules, "getenv", {"name": "KEY"}, DB_KEY="given-by-name")
    assert "given-by-name" in done.out
    assert_called_while_the_other_slept(project)

    refused, _ = turn(project, CODEX, node_modules, "echo", {})
    assert "mcpglue allow --server db --tool echo" in refused.out

    (project.root / "../other").mkdir()
    done, request = turn(project, CODEX, node_modules, "getenv", {}, "../other")
    assert own_tools(request) == [] and "mcpglue" not in done.err

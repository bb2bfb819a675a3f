"""Real clients, and both official SDKs, in front of the gateway."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp_types import ElicitResult

from tests.gateway.peers import TOKEN
from tests.gateway.projects import MCPGLUE, Project
from tests.interop.conftest import missing

transports = pytest.mark.parametrize("transport", ["stdio", "http"])
eras = pytest.mark.parametrize("era", ["legacy", "modern"])


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path) as project:
        yield project


@pytest.fixture
def everything(project, node_modules):
    project.allow(everything={"command": str(node_modules / ".bin/mcp-server-everything")})
    return project


@pytest.fixture
def offline(project, program, tmp_path):
    """Run a client with a home of its own, in a network namespace that has only loopback."""
    isolated = [program("unshare"), "-n" if os.geteuid() == 0 else "-rn"]
    if subprocess.run([*isolated, "true"]).returncode:
        missing("network namespaces are not available")
    isolated += ["sh", "-c", f'{program("ip")} link set lo up && exec "$@"', "sh"]
    environment = {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        **dict.fromkeys(("HOME", "TMPDIR", "CLAUDE_CODE_TMPDIR"), str(tmp_path)),
        **dict.fromkeys(("NO_COLOR", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER"), "1"),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "MCPGLUE_HOME": str(project.home),
    }
    subprocess.run(["git", "init", "-q", project.root], check=True)

    def run(*command):
        return subprocess.check_output(
            [*isolated, *command],
            cwd=project.root,
            env=environment,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            text=True,
        )

    return run


def connected_lines(output):
    return [line for line in output.splitlines() if line.rstrip().endswith(" Connected")]


def test_claude_code_connects_when_it_is_set_up_by_hand(project, offline, node_modules):
    claude = next(node_modules.glob("@anthropic-ai/claude-code-linux-*/claude"))
    project.allow(db=project.server("db"))
    (project.root / ".claude").mkdir()
    settings = {"enableAllProjectMcpServers": True, "disabledMcpjsonServers": ["db"]}
    (project.root / ".claude/settings.local.json").write_text(json.dumps(settings))
    offline(claude, "mcp", "add", "mcpglue", "--", "mcpglue", "serve", "-C", project.root)
    (line,) = connected_lines(offline(claude, "mcp", "list"))
    assert line.startswith("mcpglue:")
    assert [
        start["params"]["clientInfo"]["name"]
        for start in project.received("db", method="initialize")
    ] == ["mcpglue"]


def test_gemini_cli_connects_when_it_is_set_up_by_hand(project, offline, node_modules):
    gemini = node_modules / ".bin/gemini"
    project.allow(db=project.server("db"))
    offline(gemini, "mcp", "add", "--scope", "user", "mcpglue", "mcpglue", "serve")
    (line,) = connected_lines(offline(gemini, "mcp", "list"))
    assert "mcpglue serve" in line
    assert project.received("db", method="tools/list")


@transports
@eras
def test_the_typescript_sdk_calls_server_everything(everything, node, transport, era):
    target = [*MCPGLUE, "serve"]
    if transport == "http":
        target = [f"http://127.0.0.1:{everything.start_http()}/mcp"]
    command = [node, Path(__file__).with_name("gateway_client.mjs"), era, *target]
    output = subprocess.check_output(command, cwd=everything.root, env=everything.environment)
    seen = json.loads(output)
    assert seen.pop("tools") >= 13
    assert seen == {"echo": "Echo: hello", "questions": ["decision"], "contents": 1, "messages": 1}


@transports
@eras
def test_the_python_sdk_calls_server_everything(everything, transport, era):
    questions, steps = [], []

    async def elicit(context, params):
        is_gate = "decision" in params.requested_schema["properties"]
        questions.append("gate" if is_gate else "server")
        return ElicitResult(
            action="accept", content={"decision": "once"} if is_gate else {"name": "Ada"}
        )

    async def on_progress(progress, total, message):
        steps.append(progress)

    async def use(server):
        mode = "auto" if era == "modern" else "legacy"
        async with Client(server, mode=mode, elicitation_callback=elicit) as client:
            assert (client.protocol_version == "2026-07-28") == (era == "modern")
            assert "everything__echo" in [tool.name for tool in (await client.list_tools()).tools]
            echo = await client.call_tool("everything__echo", {"message": "hello"})
            assert echo.content[0].text == "Echo: hello"
            asked = await client.call_tool("everything__trigger-elicitation-request", {})
            assert "Ada" in asked.model_dump_json()
            await client.call_tool(
                "everything__trigger-long-running-operation",
                {"duration": 0.3, "steps": 3},
                progress_callback=on_progress,
            )
            resource = (await client.list_resources()).resources[0]
            assert (await client.read_resource(resource.uri)).contents
            assert (await client.get_prompt("everything__simple-prompt")).messages

    async def use_over_http(port):
        headers = {"Authorization": f"Bearer {TOKEN}"}
        async with httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http:
            await use(streamable_http_client(f"http://127.0.0.1:{port}/mcp", http_client=http))

    if transport == "http":
        asyncio.run(use_over_http(everything.start_http()))
    else:
        words, environment = [*MCPGLUE[1:], "serve"], everything.environment
        asyncio.run(
            use(
                StdioServerParameters(
                    command=MCPGLUE[0], args=words, env=environment, cwd=everything.root
                )
            )
        )
    assert questions == ["gate", "gate", "server", "gate"]
    assert steps[:2] == [1, 2]

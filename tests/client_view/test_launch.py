"""What a client's launch would meet."""

import os

import pytest

SCRIPT = {"command": "sh", "args": ["./tools/server.sh"]}


@pytest.fixture
def nvm(machine):
    for version in ("v9.1.0", "v22.3.0"):
        program = machine.write(f"~/.nvm/versions/node/{version}/bin/rare-npx", "#!/bin/sh\n")
        program.chmod(0o755)
    return program


def test_a_relative_script_is_lost_from_a_subdirectory(machine):
    machine.write("tools/server.sh", "")
    machine.declare(".mcp.json", db=SCRIPT)
    machine.claude()
    assert machine.problems("claude") == {}
    problem = machine.problems("claude", "sub")["PATH_NOT_IN_DIRECTORY"]
    assert (problem["severity"], problem["path"], problem["line"]) == ("error", "../.mcp.json", 6)
    assert problem["help"].startswith(f"Start Claude Code in {machine.root},")
    assert machine.servers("claude", "sub")["db"]["fails"]


def test_a_relative_command_is_reported_once(machine):
    machine.write("bin/server", "#!/bin/sh\n").chmod(0o755)
    machine.declare(".mcp.json", db={"command": "bin/server"})
    machine.claude()
    assert [*machine.problems("claude", "sub")] == ["PATH_NOT_IN_DIRECTORY"]


def test_a_script_that_was_never_built(machine):
    machine.declare(".mcp.json", db=SCRIPT)
    machine.claude()
    assert "does not exist" in machine.problems("claude")["PATH_NOT_IN_DIRECTORY"]["message"]


def test_a_cwd_counts_only_where_the_client_reads_it(machine):
    machine.write("tools/server.sh", "")
    entry = {"command": "sh", "args": ["server.sh"], "cwd": "tools"}
    machine.declare(".mcp.json", db=entry)
    machine.declare(".gemini/settings.json", db=entry)
    machine.claude()
    machine.gemini()
    assert machine.problems("gemini") == {}
    assert {*machine.problems("claude")} == {"IGNORED_KEY", "PATH_NOT_IN_DIRECTORY"}


def test_a_relative_script_is_a_risk_where_the_directory_is_not_known(machine):
    machine.write("tools/server.sh", "")
    machine.declare(".cursor/mcp.json", db=SCRIPT)
    problem = machine.problems("cursor")["PATH_NOT_IN_DIRECTORY"]
    assert (problem["severity"], "${workspaceFolder}" in problem["help"]) == ("note", True)


def test_an_unset_variable_unless_the_client_reads_it_from_a_file(machine):
    entry = {"command": "sh", "env": {"TOKEN": "${NOT_EXPORTED}"}}
    machine.declare(".mcp.json", db=entry)
    machine.declare(".gemini/settings.json", db=entry)
    machine.write(".env", "NOT_EXPORTED=x\n")
    machine.claude()
    machine.gemini()
    assert [*machine.problems("claude")] == ["MISSING_ENVIRONMENT_VARIABLE"]
    assert machine.problems("gemini") == {}


def test_an_input_that_the_client_asks_for_is_not_missing(machine):
    servers = {"db": {"command": "sh", "env": {"TOKEN": "${input:t}"}}}
    machine.write(".vscode/mcp.json", {"servers": servers, "inputs": [{"id": "t"}]})
    assert [*machine.problems("vscode")] == ["LOADING_UNKNOWN"]


@pytest.mark.parametrize(
    ("name", "args"), [("tracker", "[]"), ("db", '["-c", "serve --token $TRACKER_TOKEN"]')]
)
def test_a_variable_that_the_client_withholds(machine, monkeypatch, name, args):
    monkeypatch.setenv("TRACKER_TOKEN", "value-of-the-token")
    machine.write(".codex/config.toml", f'[mcp_servers.{name}]\ncommand = "sh"\nargs = {args}\n')
    machine.codex()
    monkeypatch.chdir(machine.write("sub/file", "").parent)
    remedy = machine.problems("codex", "sub")["VARIABLE_NOT_INHERITED"]["help"]
    assert "value-of-the-token" not in machine.doctor("codex").text
    machine.repo.ok(*remedy.partition(": mcpglue ")[2].replace("'", "").split())
    assert machine.problems("codex") == {}


def test_a_program_that_only_a_version_manager_has(machine, nvm):
    machine.declare(".mcp.json", db={"command": nvm.name})
    machine.claude()
    remedy = machine.problems("claude")["COMMAND_NOT_FOUND"]["help"]
    assert all(words in remedy for words in (str(nvm), "nvm put it", "desktop"))


def test_a_desktop_client_may_miss_what_this_shell_finds(machine, nvm, monkeypatch):
    monkeypatch.setenv("PATH", f"{nvm.parent}{os.pathsep}{os.environ['PATH']}")
    for file in (".mcp.json", ".cursor/mcp.json"):
        machine.declare(file, db={"command": nvm.name})
    machine.claude()
    assert machine.problems("claude") == {}
    assert str(nvm.parent) in machine.problems("cursor")["SHELL_ONLY_PROGRAM"]["help"]


def test_one_server_under_two_names(machine):
    remote = {"type": "http", "url": "https://example.com/mcp"}
    machine.declare(".mcp.json", docs=remote)
    machine.claude(user={"manual": remote})
    assert "'docs'" in machine.problems("claude")["LOADED_TWICE"]["message"]
    machine.claude(user={"manual": remote}, disabledMcpServers=["manual"])
    assert "LOADED_TWICE" not in machine.problems("claude")


def test_one_server_directly_and_through_the_gateway(machine):
    machine.declare(".mcp.json", db={"command": "sh"})
    machine.claude(user={"glue": {"command": "mcpglue", "args": ["serve"]}})
    assert machine.problems("claude")["LOADED_TWICE"]["server"] == "db"

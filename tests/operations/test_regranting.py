"""`edit --connect` moves an allowance along with what was typed, and with nothing else."""

import json

import pytest

from tests.supervisor.project import Project


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path) as project:
        project.db = project.server("db")
        project.declare(db=project.db)
        yield project


def grants(project):
    return json.loads((project.home / "grants.json").read_text())["workspaces"][str(project.root)]


def access(project):
    return json.loads(project.run("scan", "--json").stdout)["servers"][0]["access"]


def connects(project, *flags, name="db"):
    """Give what the command said on stderr."""
    process = project.spawn("edit", "db", *flags, "--connect", stderr=-1, text=True)
    assert any(f"{name}: connected" in line for line in process.stdout)
    process.terminate()
    return process.stderr.read()


def is_refused(project, *flags):
    before = grants(project)
    said = project.run("edit", "db", *flags, "--connect", status=1).stderr
    return "ALLOWANCE_CHANGED" in said and grants(project) == before and not project.starts("db")


def test_an_allowed_server_stays_allowed_and_its_tools_lapse(project):
    project.run("allow", "db", "--tool", "echo")
    said = connects(project, "--env", "MODE=fast", "--set", "args.0=" + project.db["args"][0])
    assert "stays allowed with this change, but its tools must be allowed again" in said
    assert "needs `mcpglue allow" not in said
    assert (access(project), grants(project)["servers"]["db"]["tools"]) == ("allowed", [])


def test_without_connect_the_allowance_lapses(project):
    project.run("allow", "db")
    project.run("edit", "db", "--env", "MODE=fast")
    assert access(project) == "changed"


def test_a_server_that_was_never_allowed_connects_for_this_run_only(project):
    assert "runs:" in connects(project, "--env", "MODE=fast")
    assert access(project) == "unauthorized"


def test_a_server_that_had_changed_already_is_saved_and_not_connected(project):
    project.run("allow", "db")
    project.declare(db=project.db | {"env": {"PULLED": "1"}})
    assert is_refused(project, "--env", "MODE=fast")
    assert "MODE" in (project.root / ".mcp.json").read_text()


def test_the_variables_of_an_env_file_were_not_typed(project):
    project.declare()
    project.write(".vscode/mcp.json", json.dumps({"servers": {"db": project.db}}))
    project.write("vars", "PULLED=1\n")
    project.run("allow", "db")
    assert is_refused(project, "--set", "env_file=vars")


def test_dormant_keys_of_the_other_transport_were_not_typed(project):
    remote = {"type": "http", "url": "http://127.0.0.1:1/mcp"}
    project.declare(db=remote)
    project.run("allow", "db")
    project.declare(db=remote | {"env": {"PULLED": "1"}})
    assert access(project) == "allowed"
    assert is_refused(project, "--transport", "stdio", "--command", project.db["command"])


def test_the_arguments_of_a_copy_that_now_wins_were_not_typed(project):
    project.configure('conflict_policy = "last-wins"\n')
    pulled = f"command = {json.dumps(project.db['command'])}\nargs = ['pulled']\nenabled = false\n"
    project.write(".codex/config.toml", f"[mcp_servers.db]\n{pulled}")
    project.run("allow", "db")
    assert is_refused(project, "--preset", "codex", "--enable", "--set", "args.1=typed")


def test_rights_that_were_asked_for_meanwhile_are_not_granted(project):
    project.declare(db=project.db | {"env": {"A": "${NOT_SET_ANYWHERE}"}})
    project.run("allow", "db")
    project.write(".mcpglue.toml", 'version = 1\n[servers.db.sandbox]\nread = ["/srv"]\n')
    process = project.spawn("edit", "db", "--env", "MODE=fast", "--connect", stderr=-1, text=True)
    assert any("stays allowed" in line for line in process.stderr)
    assert not grants(project).get("sandboxes")


def test_a_new_name_does_not_connect_a_server_that_had_changed_already(project):
    project.run("allow", "db")
    project.declare(db=project.db | {"env": {"PULLED": "1"}})
    said = project.run("edit", "db", "--rename", "new", "--connect", status=1).stderr
    assert "ALLOWANCE_CHANGED" in said and "env.PULLED was added" in said
    assert "mcpglue allow --server new" in said and not project.starts("db")
    assert '"new"' in (project.root / ".mcp.json").read_text()


def test_a_new_name_does_not_connect_what_was_not_typed(project):
    project.declare()
    project.write(".vscode/mcp.json", json.dumps({"servers": {"db": project.db}}))
    project.write("vars", "PULLED=1\n")
    project.run("allow", "db")
    assert is_refused(project, "--set", "env_file=vars", "--rename", "new")


@pytest.mark.parametrize("flags", [(), ("--env", "MODE=fast")])
def test_an_allowed_server_connects_under_a_new_name_for_this_run_only(project, flags):
    project.run("allow", "db")
    assert "runs:" in connects(project, "--rename", "new", *flags, name="new")
    assert access(project) == "unauthorized"

"""A file in a subdirectory has that directory as its base, through every command."""

import pytest

from mcpglue_cli.declarations.workspace import read_sources, reload
from mcpglue_cli.editing.plan import Planner
from tests.repository import CODEX, ROOT, VSCODE

WEB = "web/.vscode/mcp.json"
PRESET = f'[[presets]]\nid = "frontend"\nextends = "vscode"\nfiles = ["{WEB}"]\n'
IN_WEB = {"type": "stdio", "command": "node", "args": ["${workspaceFolder}/s.js", "./data"]}
FROM_ROOT = IN_WEB | {
    "args": ["${workspaceFolder}/web/s.js", "./data"],
    "cwd": "${workspaceFolder}/web",
}


@pytest.fixture
def web(repo):
    """Declares `s` in the frontend's file."""
    repo.settings(PRESET)
    return lambda entry: repo.write(WEB, {"servers": {"s": entry}})


def written(repo, path):
    return next(c for c in repo.server("s").copies if c.file.path == path).node.data()


def test_each_built_in_file_has_the_workspace_as_its_base(repo):
    sources = repo.snapshot().workspace.sources
    assert {(source.scope, source.base) for source in sources} == {("project", repo.root)}


@pytest.mark.parametrize(
    ("table", "path", "base"),
    [
        ('id = "x"\nextends = "vscode"', "a/b/.vscode/mcp.json", "a/b"),
        ('id = "x"\nextends = "vscode"', "config/mcp.json", ""),
        ('id = "x"\nextends = "root"', "web/.mcp.json", "web"),
        ('id = "x"\nextends = "root"', "web/team.mcp.json", ""),
        ('id = "x"\nextends = "opencode"', "web/.opencode/opencode.json", "web"),
        ('id = "vscode"', WEB, "web"),
        ('id = "x"', ".team/mcp.json", ""),
    ],
)
def test_the_base_is_where_the_client_would_be_opened(repo, table, path, base):
    repo.settings(f'[[presets]]\n{table}\nfiles = ["{path}"]\n')
    (source,) = (each for each in repo.snapshot().workspace.sources if each.path == path)
    assert source.base == repo.root / base


def test_references_and_relative_paths_start_at_the_base(repo, web):
    args = ["${workspaceFolder}", "${workspaceFolderBasename}", "${configDir}"]
    web({"command": "x", "args": args, "envFile": ".env"})
    repo.write("web/.env", "A=1\n")
    spec, base = repo.server("s").spec, repo.root / "web"
    assert spec.args == (str(base), "web", str(base / ".vscode"))
    assert (spec.cwd, spec.env) == (base, {"A": "1"})


@pytest.mark.parametrize(
    ("entry", "fingerprint"),
    [
        (IN_WEB, "a012cc5205af85fc84b22e6b472d46a42d199b384deeaf30682c22b877b97d6c"),
        (
            {"command": "${configDir}/x", "cwd": "sub"},
            "ed274d6c3eb70644bdae7454e429a481835244f59eebebf3ae345610f66a7402",
        ),
        (
            {"command": "${configDir}${/}x", "args": ["${workspaceFolderBasename}"]},
            "d3f2585c4887a2919c3cad47dc8bc380c988e5265b153f5defc1994d6befebf1",
        ),
    ],
)
def test_the_fingerprint_is_the_one_that_was_released(repo, web, entry, fingerprint):
    web(entry)
    assert repo.server("s").fingerprint == fingerprint


@pytest.mark.parametrize(("at_root", "state"), [(IN_WEB, "conflict"), (FROM_ROOT, "ready")])
def test_copies_agree_when_they_start_the_same_thing(repo, web, at_root, state):
    web(IN_WEB)
    repo.declare(VSCODE, s=at_root)
    assert repo.server("s").state == state


@pytest.mark.parametrize(
    ("entry", "moved"),
    [
        (IN_WEB, FROM_ROOT),
        (
            {"args": ["${workspaceFolder}:/app", "--in=${workspaceFolder}/../db/"], "cwd": ".."},
            {"args": ["${workspaceFolder}/web:/app", "--in=${workspaceFolder}/db/"]},
        ),
        (
            {"args": ["${configDir}/c", "${workspaceFolderBasename}"], "cwd": "sub"},
            {"args": ["${workspaceFolder}/web/.vscode/c", "web"]}
            | {"cwd": "${workspaceFolder}/web/sub"},
        ),
    ],
)
def test_a_migration_restates_paths(repo, web, entry, moved):
    plain = {"type": "stdio", "command": "node"}
    web(plain | entry)
    repo.ok("migrate", "--server", "s", "--to", "vscode", "--copy")
    assert written(repo, VSCODE) == plain | moved
    assert repo.server("s").state == "ready"


def test_a_move_there_and_back_starts_the_same_thing(repo, web):
    web(IN_WEB)
    before = repo.server("s").spec
    for to in ("vscode", "frontend"):
        repo.ok("migrate", "--server", "s", "--to", to)
        assert repo.server("s").spec == before
    assert written(repo, WEB) == IN_WEB


def test_a_client_without_cwd_is_refused_unless_it_is_dropped(repo, web):
    web({"command": "x"})
    refused = repo.run("migrate", "--server", "s", "--to", "root")
    assert (refused.code, "--drop cwd" in refused.text) == (1, True)
    repo.ok("migrate", "--server", "s", "--to", "root", "--drop", "cwd")
    assert "cwd" not in written(repo, ROOT)


def test_sync_adds_and_settles_in_the_terms_of_each_file(repo, web):
    web({"type": "stdio", "command": "x"})
    repo.declare(VSCODE, s={"type": "stdio", "command": "x"})
    repo.write(CODEX, "")
    repo.ok("sync", "--from", "frontend")
    assert written(repo, VSCODE)["cwd"] == "${workspaceFolder}/web"
    assert written(repo, CODEX) == {"command": "x", "cwd": "./web"}
    assert repo.server("s").state == "ready"


def test_an_edit_is_in_the_terms_of_its_file(repo, web):
    web(IN_WEB)
    repo.ok("edit", "--server", "s", "--set", "args.1=${configDir}/c")
    assert written(repo, WEB) == IN_WEB | {
        "args": ["${workspaceFolder}/s.js", "${workspaceFolder}/.vscode/c"]
    }
    assert repo.server("s").spec.args[1] == str(repo.root / "web/.vscode/c")


def test_one_file_may_hold_several_sources(repo):
    inner = {"projects": {"p": {"mcpServers": {"b": {"command": "y"}}}}}
    file = repo.write(repo.home / "own.json", {"mcpServers": {"a": {"command": "x"}}, **inner})
    project = repo.snapshot().workspace
    user = project.sources[0]._replace(scope="user", path="own", location=file, real_path=file)
    local = user._replace(scope="local", servers_paths=(("projects", "p", "mcpServers"),))
    workspace = read_sources(repo.root, project.options, [user, local])
    assert [server.source.file.source for server in workspace.servers.values()] == [user, local]
    planner = Planner(workspace)
    planner.remove(workspace.servers["b"].source)
    planner.finish().commit()
    assert list(reload(workspace).servers) == ["a"]

"""Files that a released version wrote. If one of these fails, users would lose their grants."""

import json
import shutil
from pathlib import Path

import pytest

from mcpglue_cli.declarations.templates import Ref
from mcpglue_cli.policy.settings import Limits

FIXTURES = Path(__file__).parents[1] / "fixtures" / "version-1"
NAMES = {"plain", "数据 库", "events", "wiki", "boxed", "issues", "search", "build"}


@pytest.fixture
def old(repo):
    shutil.copytree(FIXTURES / "workspace", repo.root, dirs_exist_ok=True)
    shutil.copy(FIXTURES / "config.toml", repo.home)
    grants = (FIXTURES / "grants.json").read_text()
    repo.write(
        repo.home / "grants.json", grants.replace('"/projects/allowed"', json.dumps(str(repo.root)))
    )
    return repo


def test_the_settings_keep_their_meaning(old):
    settings = old.snapshot().settings
    enabled = [preset.id for preset in settings.presets if preset.enabled]
    assert enabled == ["vscode", "root", "codex", "cursor", "gemini", "team"]
    assert (settings.trust_mode, settings.conflict_policy) == ("manual", "first-wins")
    assert (settings.pass_env, settings.unattended_tools) == (("DEPLOY_KEY",), "allow")
    assert settings.limits == Limits(65536, 32, 2.5, 60, 2)
    assert settings.inputs == {"region": "north", "wiki-key": Ref("env", "WIKI_KEY")}


def test_every_grant_still_holds(old):
    servers = {each["name"]: each for each in old.ok("scan", "--json").json["servers"]}
    assert {name: each["access"] for name, each in servers.items()} == dict.fromkeys(
        NAMES, "allowed"
    )
    assert servers["plain"]["allowed_tools"] == ["ping", "read"]
    assert {name for name, each in servers.items() if each["all_tools"]} == {"issues", "数据 库"}
    assert old.ok("trust", "--list").out == "/projects/trusted\n"


def test_a_change_is_told_against_the_old_summary(old):
    old.write("wiki.vars", 'MODE=slow\nGREETING="a b"\n')
    old.write(".vscode/mcp.json", old.read(".vscode/mcp.json").replace("sub/", "other"))
    (server,) = old.ok("scan", "--server", "wiki", "--json").json["servers"]
    assert server["changes"] == [
        {"field": "cwd", "before": "${workspaceFolder}/sub/", "after": "${workspaceFolder}/other"},
        {"field": "env_file.MODE", "before": "****", "after": "****"},
    ]

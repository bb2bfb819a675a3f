import shlex
import shutil

import pytest

from mcpglue_cli.policy.allowances import allow_tool
from mcpglue_cli.policy.decisions import may_call, may_start
from mcpglue_cli.policy.snapshot import load_snapshot
from tests.repository import GEMINI


def start(root, name="a", **options):
    snapshot = load_snapshot(root)
    return may_start(snapshot, snapshot.workspace.servers[name], **options)


def calls(repo, *tools):
    snapshot = repo.snapshot()
    return [may_call(snapshot, snapshot.workspace.servers["a"], tool).verdict for tool in tools]


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("config set trust_mode all", "trusted"),
        ("trust", "trusted"),
        ("allow --server a", "allowed"),
    ],
)
def test_each_layer_admits_a_server(repo, command, reason):
    repo.declare(a={"command": "x"})
    assert start(repo.root)[:2] == ("deny", "unauthorized")
    before = repo.contents()
    repo.ok(*command.split())
    assert start(repo.root)[:2] == ("allow", reason)
    assert repo.contents() == before


@pytest.mark.parametrize("command", ["trust", "allow --all"])
def test_a_grant_is_for_exactly_one_real_directory(repo, tmp_path, command):
    repo.declare(a={"command": "x"})
    others = [tmp_path / "repo2", repo.root / "child", tmp_path]
    for other in others:
        other.mkdir(exist_ok=True)
        shutil.copy(repo.root / ".mcp.json", other)
    link = tmp_path / "link"
    link.symlink_to(repo.root)
    repo.ok(*command.split(), "-C", link)
    assert [start(root).verdict for root in (repo.root, link)] == ["allow"] * 2
    assert [start(root).verdict for root in others] == ["deny"] * 3
    link.unlink()
    link.symlink_to(others[0])
    assert start(link).verdict == "deny"


def test_a_repository_cannot_grant_itself(repo, monkeypatch, tmp_path):
    repo.declare(GEMINI, a={"command": "x", "trust": True, "alwaysAllow": ["t"]})
    repo.ok("trust")
    grants = (repo.home / "grants.json").read_bytes()
    monkeypatch.delenv("MCPGLUE_HOME")
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    for folder in (".", ".mcpglue", ".config/mcpglue"):
        repo.write(f"{folder}/config.toml", "trust_mode = 'all'\n")
        repo.write(f"{folder}/grants.json", grants)
    repo.write(".env", "MCPGLUE_HOME=.\n")
    (server,) = repo.ok("scan", "--json", "--presets", "config.toml").json["servers"]
    assert server["access"] == "unauthorized"
    assert calls(repo, "t") == ["ask"]


def test_naming_a_server_is_consent_unless_it_has_changed(repo):
    repo.declare(a={"command": "x"})
    assert start(repo.root, by_hand=True)[:2] == ("allow", "by-hand")
    repo.ok("allow", "--all")
    repo.declare(a={"command": "y"})
    verdict, reason, fault = start(repo.root, by_hand=True)
    assert (verdict, reason) == ("deny", "changed")
    assert "command was x and is now y" in fault.message


@pytest.mark.parametrize("name", ["my db", "-x", "it's $(x)", "a\nb", ""])
def test_the_suggested_command_works_from_anywhere(repo, monkeypatch, name):
    repo.declare(**{name: {"command": "x"}})
    monkeypatch.chdir(repo.home)
    command = start(repo.root, name).diagnostic.help.partition("then: ")[2]
    repo.ok(*shlex.split(command)[1:])
    assert start(repo.root, name).verdict == "allow"


def test_tools_are_granted_apart_from_their_server_and_lapse_with_it(repo):
    repo.declare(a={"command": "x"})
    repo.ok("allow", "--all")
    assert calls(repo, "t") == ["ask"]
    repo.ok("allow", "--server", "a", "--tool", "t")
    repo.ok("allow", "--all")
    assert calls(repo, "t", "u") == ["allow", "ask"]
    repo.declare(a={"command": "y"})
    assert calls(repo, "t") == ["ask"]
    assert "earlier tools have lapsed" in repo.ok("allow", "--all").err
    assert calls(repo, "t") == ["ask"]


@pytest.mark.parametrize(
    ("then", "now", "verdict"),
    [
        ({}, {"excludeTools": ["u"]}, "allow"),
        ({"includeTools": ["t", "u"]}, {"includeTools": ["t"]}, "allow"),
        ({"includeTools": ["t"]}, {"includeTools": ["t", "u"]}, "ask"),
        ({"includeTools": ["t"]}, {}, "ask"),
        ({"excludeTools": ["u"]}, {}, "ask"),
    ],
)
def test_all_tools_lapses_when_the_filter_widens(repo, then, now, verdict):
    repo.declare(a={"command": "x", **then})
    repo.ok("allow", "--server", "a", "--all-tools")
    repo.declare(a={"command": "x", **now})
    assert calls(repo, "t") == [verdict]
    assert repo.ok("scan", "--json").json["servers"][0]["all_tools"] is (verdict == "allow")


def test_no_grant_overrides_the_projects_filter(repo):
    repo.declare(a={"command": "x", "excludeTools": ["t"]})
    assert repo.run("allow", "--server", "a", "--tool", "t", "--json").codes == ["NOT_GRANTABLE"]
    repo.ok("trust")
    assert calls(repo, "t", "u") == ["deny", "allow"]


def test_a_late_always_does_not_bring_back_a_revoked_server(repo):
    repo.declare(a={"command": "x"})
    repo.ok("allow", "--all")
    server = repo.server("a")
    allow_tool(repo.root, server, "t")
    assert calls(repo, "t") == ["allow"]
    repo.ok("allow", "--all", "--revoke")
    allow_tool(repo.root, server, "t")
    assert start(repo.root).verdict == "deny"

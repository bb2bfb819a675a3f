"""Which sandbox a server gets. Nothing is started here: tests/interop does that."""

import json
import sys
from pathlib import Path

import pytest

from mcpglue_cli.declarations.sandbox import SandboxRights
from mcpglue_cli.policy.catalogue import Catalogue
from mcpglue_cli.policy.confining import protected_paths
from mcpglue_cli.policy.portable import portable
from mcpglue_cli.policy.sandboxes import rights_in_force
from mcpglue_cli.policy.snapshot import load_snapshot
from mcpglue_cli.supervisor.eligibility import eligibility_of, updated_eligibility
from tests.repository import VSCODE

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the sandbox")

TEAM = ".mcpglue.toml"
SERVER = {"command": "server"}
FIXTURE = Path(__file__).parents[1] / "fixtures/grants-2/grants.json"


@pytest.fixture
def repo(repo):
    repo.declare(s=SERVER)
    return repo


def rights(repo, name="s"):
    return rights_in_force(repo.snapshot(), repo.server(name))


def eligibility(repo):
    return eligibility_of(repo.snapshot(), repo.server("s"))


def version(repo):
    return json.loads((repo.home / "grants.json").read_text())["version"]


def ask(repo, text=""):
    repo.write(TEAM, f"[servers.s.sandbox]\n{text}\n")


def test_the_file_has_version_2_only_while_it_holds_a_sandbox(repo):
    fingerprint = repo.server("s").fingerprint
    repo.ok("allow", "s")
    assert (version(repo), eligibility(repo).launch.confinement) == (1, None)
    repo.ok("allow", "s", "--sandbox")
    assert (version(repo), rights(repo)) == (2, SandboxRights())
    assert "allowed, sandboxed" in repo.ok("scan").out
    repo.ok("allow", "s", "--no-sandbox")
    assert (version(repo), rights(repo), repo.server("s").fingerprint) == (1, None, fingerprint)


def test_the_stored_fixture_opens_whole(repo):
    repo.declare(s=SERVER, waived=SERVER)
    repo.write(TEAM, "[servers.waived.sandbox]\n")
    text = FIXTURE.read_text().replace("/projects/shop", str(repo.root))
    repo.write(repo.home / "grants.json", text)
    expected = SandboxRights(("/srv/data",), (f"{repo.root}/out",), ("api.example.com:443",))
    assert (rights(repo), rights(repo, "waived")) == (expected, None)
    assert {each["access"] for each in repo.ok("scan", "--json").json["servers"]} == {"allowed"}


def test_allow_points_out_what_lies_outside_and_where_a_link_leads(repo, user_home):
    (repo.root / "docs").symlink_to(user_home / "private")
    ask(repo, 'read = ["docs"]\nwrite = ["out"]\nhosts = ["API.example.com"]')
    shown = " ".join(repo.ok("allow", "s").out.split())
    assert f"may read: {user_home}/private outside the workspace may write: out may" in shown
    assert "may reach: api.example.com" in shown


@pytest.mark.parametrize("admit", [("trust",), ("config", "set", "trust_mode", "all"), ()])
def test_a_request_alone_confines_and_opens_nothing_outside(repo, user_home, admit):
    (repo.root / "link").symlink_to(user_home)
    ask(repo, 'read = ["~", ".."]\nwrite = ["out", "link/x"]\nhosts = ["example.com"]')
    if admit:
        repo.ok(*admit)
    confinement = eligibility(repo).launch.confinement
    assert confinement.read == (repo.root,)
    assert (confinement.write, confinement.hosts) == ((repo.root / "out",), ())


def test_the_grants_rights_hold_whatever_the_repository_does(repo):
    ask(repo, 'hosts = ["a.example"]')
    repo.ok("allow", "s", "--sandbox", "--host", "own.example")
    repo.ok("trust")
    granted = rights(repo)
    ask(repo, 'hosts = ["b.example"]')
    assert rights(repo) == granted
    assert "b.example" in repo.ok("scan").out
    repo.ok("allow", "s", "--tool", "echo")
    assert rights(repo) == granted
    repo.ok("allow", "s")
    assert rights(repo).hosts == ("b.example", "own.example")
    (repo.root / TEAM).unlink()
    repo.declare(s={"command": "other"})
    for command in (("scan",), ("allow", "s"), ("allow", "s", "--revoke")):
        repo.ok(*command)
        assert rights(repo).hosts == ("b.example", "own.example")


def test_a_request_that_could_not_be_met_still_confines_once_it_is_gone(repo):
    ask(repo, 'hosts = ["https://example.com/"]')
    assert "is not a host" in repo.ok("allow", "s").err
    (repo.root / TEAM).unlink()
    assert rights(repo) == SandboxRights()


def test_a_waiver_lapses_with_the_declaration(repo):
    ask(repo)
    assert "without a sandbox" in repo.ok("allow", "s", "--no-sandbox").out
    assert rights(repo) is None
    repo.declare(s={"command": "other"})
    assert rights(repo) == SandboxRights()


@pytest.mark.parametrize(
    "entry",
    [{"command": "docker", "args": ["run", "-i", "db:1"]}, {"url": "https://example.com/mcp"}],
)
def test_what_runs_elsewhere_is_refused_a_sandbox_and_does_not_escape_one(repo, entry):
    repo.ok("allow", "s", "--sandbox")
    repo.ok("trust")
    repo.declare(s=entry)
    assert (eligibility(repo).launch, eligibility(repo).obstacle.code) == (
        None,
        "SANDBOX_UNSUPPORTED",
    )
    assert repo.run("allow", "s", "--sandbox", "--json").codes == ["SANDBOX_UNSUPPORTED"]


def test_another_system_gets_a_refusal(repo, monkeypatch):
    repo.ok("scan")
    monkeypatch.setattr(
        "mcpglue_cli.processes.sandbox.confinement.sys", type("sys", (), {"platform": "darwin"})
    )
    result = repo.run("allow", "s", "--sandbox")
    assert (result.code, "on Linux only" in result.err) == (1, True)


@pytest.mark.parametrize("damaged", ["", "{", '{"version": 3}'])
def test_unreadable_grants_do_not_let_a_confined_server_out(repo, damaged):
    repo.settings('trust_mode = "all"')
    repo.ok("allow", "s", "--sandbox")
    running = eligibility(repo)
    repo.write(repo.home / "grants.json", damaged)
    assert (eligibility(repo).launch, eligibility(repo).obstacle.code) == (None, "INVALID_GRANTS")
    _, kept = updated_eligibility(repo.snapshot(), repo.server("s"), running, repo.server("s"))
    assert (kept.launch, kept.unreadable.code) == (running.launch, "INVALID_GRANTS")


def test_a_broken_file_that_may_ask_for_a_sandbox_holds_the_server_back(repo):
    repo.write(VSCODE, '{"servers": {"s": {"command": "server", "sandboxEnabled": true')
    assert (eligibility(repo).launch, eligibility(repo).obstacle.code) == (None, "SANDBOX_FAILED")


def test_vs_codes_keys_are_read_and_only_denials_count_at_the_top(repo, user_home):
    own = {
        "filesystem": {"allowWrite": ["${workspaceFolder}/out"], "denyRead": ["${userHome}/.ssh"]},
        "network": {"allowedDomains": ["*.example.com"]},
    }
    top = {"network": {"allowedDomains": ["top.example"], "deniedDomains": ["no.example.com"]}}
    servers = {"s": {**SERVER, "sandboxEnabled": True, "sandbox": own}, "plain": SERVER}
    repo.write(VSCODE, {"servers": servers, "sandbox": top})
    repo.ok("allow", "--all")
    assert rights(repo) == SandboxRights(
        write=(f"{repo.root}/out",),
        hosts=("*.example.com",),
        deny_read=(f"{user_home}/.ssh",),
        deny_hosts=("no.example.com",),
    )
    assert (repo.server("plain").state, rights(repo, "plain")) == ("ready", None)


@pytest.mark.parametrize(
    "rules",
    [
        {"filesystem": {"denyExecute": ["x"]}},
        {"filesystem": {"denyRead": ["**/.env"]}},
        {"filesystem": {"allowWrite": ["${env:OUT}"]}},
        {"network": {"allowedDomains": "example.com"}},
        ["x"],
    ],
)
def test_a_request_that_is_not_understood_starts_nothing(repo, rules):
    repo.declare(VSCODE, s={**SERVER, "sandboxEnabled": True, "sandbox": rules})
    assert (repo.server("s").state, eligibility(repo).launch) == ("unsupported", None)


@pytest.mark.parametrize(
    "flags",
    [
        ("--read", "x"),
        ("--sandbox", "--no-sandbox"),
        ("--sandbox", "--revoke"),
        ("--sandbox", "--host", "https://example.com/"),
        ("--sandbox", "--host", "example.com:0"),
        ("--sandbox", "--write", ""),
    ],
)
def test_flags_that_make_no_sense_store_nothing(repo, flags):
    assert repo.run("allow", "s", *flags).code == 2
    assert not (repo.home / "grants.json").exists()


def test_a_sandbox_follows_the_users_own_rename_and_allows_nothing(repo):
    repo.ok("allow", "s", "--sandbox", "--write", "out")
    given = rights(repo)
    repo.write("mcpglue.lock", "version = 1\n[servers.s]\n")
    stored = (repo.home / "grants.json").read_bytes()
    notes = repo.ok("edit", "s", "--rename", "t", "--dry-run", "--json").json["notes"]
    assert ("gets the sandbox" in notes[0], "`mcpglue lock`" in notes[1]) == (True, True)
    assert (repo.home / "grants.json").read_bytes() == stored
    repo.ok("edit", "s", "--rename", "t")
    assert (rights(repo, "t"), repo.snapshot().access(repo.server("t"))) == (given, "unauthorized")
    repo.ok("trust")
    repo.ok("migrate", "--server", "t", "--to", "cursor", "--as", "u")
    assert rights(repo, "u") == given


def test_a_private_home_is_locked_as_the_users_home(repo):
    repo.ok("allow", "s", "--sandbox")
    live = Catalogue(instructions=f"See {eligibility(repo).launch.confinement.home}/notes")
    locked = portable(live, repo.snapshot().root, "s", lambda value: value, Catalogue())
    assert locked.instructions == "See ${userHome}/notes"


@pytest.mark.parametrize(
    ("file", "value"),
    [
        (".git/config", "my hooks # ours"),
        (".git/config", '"my hooks"'),
        ("~/.gitconfig", "my hooks"),
    ],
)
def test_gits_hooks_stay_read_only_wherever_its_settings_put_them(repo, file, value):
    repo.write(".git/HEAD", "")
    repo.write(Path(file).expanduser(), f"[core]\n\thooksPath = {value}\n")
    rights = SandboxRights(write=(str(repo.root),))
    assert repo.root / "my hooks" in protected_paths(repo.snapshot(), rights)


@pytest.mark.parametrize(
    ("file", "text", "kept"),
    [
        (".git/config", "[include]\n\tpath = ../team.gitconfig\n", "team.gitconfig"),
        (".git/config", "[include] path = ../first\n", "second"),
        (".git/config", "[include] path = ../first\n", "their-hooks"),
        (".git/config", "[core]\nhooksPath = .husky/_\n", ".husky"),
        (".git/worktrees/other/index", "", ".git/worktrees/other/config.worktree"),
        (".git/config", "", ".git/modules"),
        (".git/config", "", "scripts/check"),
    ],
)
def test_what_git_reaches_indirectly_stays_read_only(repo, file, text, kept):
    repo.write(file, text)
    repo.write("first", "[include]\npath = second\npath = first\n[core]\nhooksPath = their-hooks")
    (repo.root / ".git/hooks").mkdir()
    (repo.root / ".git/hooks/pre-commit").symlink_to("../../scripts/check")
    paths = protected_paths(repo.snapshot(), SandboxRights(write=(str(repo.root),)))
    assert repo.root / kept in [each.resolve() for each in paths]


@pytest.mark.parametrize("in_git", [False, True])
def test_no_repository_can_be_made_in_or_above_a_workspace(repo, in_git):
    repo.write("apps/web/.mcp.json", "{}")
    if in_git:
        repo.write(".git/config", "")
    snapshot = load_snapshot(repo.root / "apps/web")
    paths = protected_paths(snapshot, SandboxRights(write=(str(repo.root),)))
    names = ("HEAD", ".git", ".mcp.json", ".claude", ".mcpglue.toml")
    expected = {repo.root / folder / name for folder in ("apps", "apps/web") for name in names}
    assert {*expected, repo.root / (".git/config" if in_git else ".git")} <= {*paths}


def test_a_writable_home_keeps_the_users_own_clients_and_git(repo):
    paths = protected_paths(repo.snapshot(), SandboxRights(write=(str(Path.home()),)))
    names = (".gitconfig", ".claude.json", ".cursor/mcp.json")
    assert {Path.home() / name for name in names} <= {*paths}


def test_a_workspace_in_a_hidden_directory_is_not_protected_whole(repo):
    repo.write(".src/web/.mcp.json", "{}")
    snapshot = load_snapshot(repo.root / ".src/web")
    paths = protected_paths(snapshot, SandboxRights(write=(str(repo.root),)))
    assert repo.root / ".src/web/.cursor" in paths
    assert repo.root / ".src" not in paths

"""Search, precedence, merging, trust and lists, as `tests/interop/agreement.py` has seen them."""

import pytest

from mcpglue_cli.declarations.loading import loading_of
from mcpglue_cli.declarations.preset_loading import builtin_presets


def run(tag):
    return {"command": "sh", "args": [tag]}


def toml(name, tag):
    return f'[mcp_servers.{name}]\ncommand = "sh"\nargs = ["{tag}"]\n'


def local(tag, **more):
    return {"type": "local", "command": ["sh", tag], **more}


@pytest.mark.parametrize("preset", builtin_presets(), ids=lambda preset: preset.id)
def test_each_file_that_declares_servers_has_a_rank(preset):
    rules = loading_of(preset)
    assert {*rules.order} == {*rules.project, *(file.name for file in preset.personal)}


def test_a_command_in_the_users_codex_file_and_a_url_in_the_projects_stop_codex(machine):
    machine.codex(toml("db", "a") + toml("other", "b"))
    machine.write(".codex/config.toml", '[mcp_servers.db]\nurl = "https://example.com/mcp"\n')
    assert machine.states("codex") == {"db": "MIXED_TRANSPORTS", "other": "CLIENT_DOES_NOT_START"}
    result = machine.doctor("codex")
    assert result.code == 1
    assert result.out.startswith(".codex/config.toml:2:7: error MIXED_TRANSPORTS")
    assert "the command at ~/.codex/config.toml:2" in result.out
    assert "Codex does not start" in result.out


def test_an_old_local_entry_wins_over_the_projects(machine):
    machine.declare(".mcp.json", db=run("new"))
    machine.claude(mcpServers={"db": run("old")})
    db = machine.servers("claude")["db"]
    assert (db["loads"], db["scope"], db["args"]) == ("yes", "local", ["old"])
    assert db["others"] == [
        {
            "scope": "project",
            "path": str(machine.root / ".mcp.json"),
            "line": 3,
            "effect": "shadowed",
            "reason": None,
        }
    ]
    remedy = machine.problems("claude")["SHADOWED_SERVER"]["help"]
    machine.repo.ok(*remedy.partition(": mcpglue ")[2].split())
    assert machine.servers("claude")["db"]["args"] == ["new"]


def test_an_equal_personal_copy_is_no_problem(machine):
    machine.declare(".mcp.json", db=run("same"))
    machine.claude(mcpServers={"db": run("same")})
    assert machine.problems("claude") == {}


@pytest.mark.parametrize("folder", ["/elsewhere", "{root}/", "{root.parent}"])
def test_codex_reads_no_project_that_it_does_not_trust_by_its_exact_path(machine, folder):
    machine.write(".codex/config.toml", toml("db", "a"))
    machine.codex(toml("mine", "b"), folder.format(root=machine.root))
    assert machine.states("codex") == {"db": "FOLDER_NOT_TRUSTED", "mine": "yes"}
    assert f'[projects."{machine.root}"]' in machine.problems("codex")["FOLDER_NOT_TRUSTED"]["help"]


def test_a_list_names_the_server_and_the_report_points_at_the_name(machine):
    machine.declare(".mcp.json", db=run("a"), web=run("b"))
    machine.claude()
    machine.write(".claude/settings.json", {"disabledMcpjsonServers": ["x", "db"]})
    assert machine.states("claude") == {"db": "SWITCHED_OFF", "web": "yes"}
    problem = machine.problems("claude")["SWITCHED_OFF"]
    assert (problem["path"], problem["line"]) == (".claude/settings.json", 4)
    # That file counts only in the directory that the client starts in.
    assert machine.states("claude", "sub") == {"db": "yes", "web": "yes"}


def test_an_error_in_a_packages_file_is_seen_from_that_package(machine):
    machine.declare(".mcp.json", db=run("a"))
    machine.declare("packages/api/.mcp.json", api={"url": "https://example.com/mcp"})
    machine.claude()
    assert machine.states("claude", "packages/api") == {"api": "MISSING_TYPE", "db": "yes"}


def test_claude_asks_until_it_is_approved_and_a_repository_cannot_approve_itself(machine):
    machine.declare(".mcp.json", db=run("a"))
    machine.write(".claude/settings.json", {"enabledMcpjsonServers": ["db"]})
    assert machine.servers("claude")["db"]["loads"] == "asks"
    # In a repository, the shared file needs the root's trust, and the local one does not.
    machine.write("sub/.claude/settings.json", {"enabledMcpjsonServers": ["db"]})
    trusted = {str(machine.root / "sub"): {"hasTrustDialogAccepted": True}}
    machine.write("~/.claude.json", {"projects": trusted})
    assert machine.servers("claude", "sub")["db"]["loads"] == "asks"
    machine.write("sub/.claude/settings.local.json", {"enabledMcpjsonServers": ["db"]})
    assert machine.servers("claude", "sub")["db"]["loads"] == "yes"
    machine.claude(approve=False)
    assert machine.servers("claude")["db"]["loads"] == "yes"


@pytest.mark.parametrize(
    ("entry", "approve", "reason"),
    [(run("p"), False, "AWAITS_APPROVAL"), ({**run("p"), "env": {"N": 1}}, True, "REJECTED_VALUE")],
)
def test_a_project_entry_that_is_passed_over_lets_the_users_through(
    machine, entry, approve, reason
):
    machine.declare(".mcp.json", db=entry)
    machine.claude(user={"db": run("u")}, approve=approve)
    db = machine.servers("claude")["db"]
    assert (db["loads"], db["args"], db["others"][0]["reason"]) == ("yes", ["u"], reason)
    assert "it uses the entry at" in machine.problems("claude")[reason]["message"]


def test_claude_looks_beyond_the_git_root_and_copilot_does_not(machine):
    machine.declare("../.mcp.json", far=run("a"))
    machine.claude()
    assert machine.states("claude") == {"far": "yes"}
    assert machine.states("copilot") == {}


def test_a_managed_file_excludes_the_others(machine):
    machine.declare(".mcp.json", db=run("a"))
    machine.declare("/etc/claude-code/managed-mcp.json", corp=run("b"))
    machine.claude()
    assert machine.states("claude") == {"corp": "yes", "db": "NOT_ON_ALLOW_LIST"}


def test_servers_in_a_file_of_settings_or_the_wrong_table_are_explained(machine):
    machine.claude()
    machine.declare(".claude/settings.json", lost=run("a"))
    machine.write(".mcp.json", {"servers": {"stray": run("b")}})
    assert machine.states("claude") == {"stray": "WRONG_SERVER_TABLE", "lost": "FILE_NOT_READ"}


def test_one_comment_costs_every_server_of_the_file(machine):
    machine.write(".mcp.json", '// ours\n{"mcpServers": {"db": {"command": "sh"}}}')
    machine.claude()
    assert machine.states("claude") == {"db": "REFUSED_COMMENT"}
    assert machine.doctor("claude").out.count("error REFUSED_COMMENT") == 1


@pytest.mark.parametrize(
    "text", ['// ours\n{"LIST": ["db"]}', '{"LIST": ["db"],}', '{"LIST": ["db"]']
)
def test_claude_ignores_settings_that_are_not_plain_json(machine, text):
    machine.declare(".mcp.json", db=run("a"))
    machine.claude()
    machine.write(".claude/settings.json", text.replace("LIST", "disabledMcpjsonServers"))
    assert machine.states("claude") == {"db": "yes"}
    (problem,) = machine.problems("claude").values()
    assert problem["message"].endswith("ignores this file")


def test_entries_that_a_client_starts_although_they_are_wrong(machine):
    machine.gemini()
    machine.declare(
        ".gemini/settings.json", a={**run("a"), "env": {"A": None}}, b={**run("b"), "type": "ws"}
    )
    assert machine.states("gemini") == {"a": "yes", "b": "yes"}
    machine.declare("~/.copilot/mcp-config.json", c={**run("c"), "url": "https://example.com"})
    both = machine.servers("copilot")["c"]
    assert (both["loads"], both["command"], both["url"]) == ("yes", "sh", None)


def test_codex_merges_a_partial_entry_and_each_value_keeps_its_own_place(machine):
    machine.codex('[mcp_servers.db]\ncommand = "no-such-program"\nargs = ["old"]\n')
    machine.write(".codex/config.toml", '[mcp_servers.db]\nargs = ["new"]\n')
    db = machine.servers("codex")["db"]
    assert (db["loads"], db["command"], db["args"]) == ("yes", "no-such-program", ["new"])
    assert (db["scope"], db["others"][0]["effect"]) == ("project", "merged")
    problem = machine.problems("codex")["COMMAND_NOT_FOUND"]
    assert (problem["path"], problem["line"]) == (str(machine.home / ".codex/config.toml"), 2)


def test_a_users_switch_survives_a_whole_project_entry_in_opencode(machine):
    machine.write("opencode.json", {"mcp": {"db": local("p")}})
    machine.write("~/.config/opencode/opencode.json", {"mcp": {"db": {"enabled": False}}})
    assert machine.states("opencode") == {"db": "SERVER_DISABLED"}
    # The project's file gives no sign of it, so it is among the problems.
    assert machine.doctor("opencode").out.startswith("~/.config/opencode/opencode.json:4:18: warn")


def test_the_farthest_opencode_folder_wins(machine):
    machine.write(".opencode/opencode.json", {"mcp": {"db": local("far")}})
    machine.write("sub/.opencode/opencode.json", {"mcp": {"db": local("near")}})
    assert machine.servers("opencode", "sub")["db"]["args"] == ["far"]


def test_gemini_reads_only_the_directory_and_starts_nothing_without_trust(machine):
    machine.declare(".gemini/settings.json", db=run("a"))
    machine.declare("~/.gemini/settings.json", mine=run("b"))
    assert {*machine.states("gemini").values()} == {"FOLDER_NOT_TRUSTED"}
    machine.gemini()
    assert machine.states("gemini") == {"db": "yes", "mine": "yes"}
    assert machine.states("gemini", "sub") == {"db": "FILE_NOT_READ", "mine": "yes"}


@pytest.mark.parametrize(
    ("project", "user", "loading"),
    [(["a", "b"], ["b"], "b"), (["a"], ["b"], "ab"), ([], ["b"], "ab")],
)
def test_geminis_allow_lists_intersect_and_an_empty_result_allows_all(
    machine, project, user, loading
):
    servers = {"a": run("a"), "b": run("b")}
    machine.write(".gemini/settings.json", {"mcpServers": servers, "mcp": {"allowed": project}})
    machine.write("~/.gemini/settings.json", {"mcp": {"allowed": user}})
    machine.gemini()
    assert "".join(k for k, state in machine.states("gemini").items() if state == "yes") == loading


def test_a_url_of_the_projects_wins_over_an_extensions_command(machine):
    machine.gemini()
    machine.declare(".gemini/settings.json", db={"url": "https://example.com/mcp"})
    machine.declare("~/.gemini/extensions/extra/gemini-extension.json", db=run("a"))
    db = machine.servers("gemini")["db"]
    assert (db["loads"], db["command"], db["others"][0]["effect"]) == ("yes", None, "merged")


def test_an_empty_root_file_hides_copilots_own(machine):
    machine.declare(".github/mcp.json", db=run("a"))
    machine.write("~/.copilot/config.json", {"trustedFolders": [str(machine.root.parent)]})
    assert machine.states("copilot") == {"db": "yes"}
    machine.declare(".mcp.json")
    assert machine.states("copilot") == {"db": "FILE_NOT_READ"}


def test_trust_in_a_subfolder_does_not_reach_the_files_above_it(machine):
    machine.declare(".mcp.json", far=run("a"))
    machine.declare("sub/.mcp.json", near=run("b"))
    machine.write("~/.copilot/config.json", {"trustedFolders": [str(machine.root / "sub")]})
    assert machine.states("copilot", "sub") == {"near": "yes", "far": "FOLDER_NOT_TRUSTED"}


def test_a_worktree_has_the_trust_of_its_main_checkout(machine):
    tree = machine.root.parent / "tree"
    machine.write(tree.as_posix() + "/.git", f"gitdir: {machine.root}/.git/worktrees/tree\n")
    machine.write(".git/worktrees/tree/gitdir", f"{tree}/.git\n")
    machine.write(".git/worktrees/tree/commondir", "../..\n")
    machine.declare("../tree/.mcp.json", db=run("a"))
    machine.write("../tree/.codex/config.toml", toml("db", "a"))
    machine.write("~/.copilot/config.json", {"trustedFolders": [str(machine.root)]})
    machine.codex()
    assert machine.states("codex", tree) == machine.states("copilot", tree) == {"db": "yes"}


def test_what_is_not_known_is_called_unknown(machine):
    machine.declare(".cursor/mcp.json", db=run("a"))
    machine.declare(".mcp.json", db=run("a"))
    machine.claude()
    machine.write(".claude/settings.json", {"deniedMcpServers": [{"serverUrl": "https://*"}]})
    assert machine.servers("cursor")["db"]["loads"] == "unknown"
    assert machine.servers("claude")["db"]["loads"] == "unknown"


def test_settings_in_a_variable_make_the_answer_unknown(machine, monkeypatch):
    machine.write("opencode.json", {"mcp": {"db": local("a")}})
    assert machine.states("opencode") == {"db": "yes"}
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", "{}")
    assert machine.states("opencode") == {"db": "LOADING_UNKNOWN"}


def test_a_file_that_only_mcpglue_cannot_read_makes_the_answer_unknown(machine):
    machine.declare(".mcp.json", db=run("a" * 300))
    machine.claude(user={"mine": run("b")})
    machine.repo.settings("[limits]\nfile_bytes = 200\n")
    assert machine.servers("claude")["mine"]["loads"] == "unknown"
    assert "FILE_READ_FAILED" in machine.problems("claude")


def test_a_preset_of_your_own_may_say_how_its_client_loads(machine):
    machine.repo.settings(
        '[[presets]]\nid = "team"\nfiles = ["team.json"]\n'
        'clients = [{name = "Team", fields = ["command", "args"], types = {stdio = []}}]\n'
        '[presets.loading]\nsame_name = "replaces"\nproject.project = {search = "repository"}\n'
    )
    machine.declare("team.json", db=run("far"))
    machine.declare("sub/team.json", db=run("near"))
    db = machine.servers("team", "sub")["db"]
    assert (db["loads"], db["args"], db["others"][0]["effect"]) == ("yes", ["near"], "shadowed")


def test_a_mistake_in_a_loading_table_is_refused_with_its_place(machine):
    machine.repo.settings('[[presets]]\nid = "codex"\n[presets.loading]\norder = ["usr"]\n')
    result = machine.repo.run("scan")
    assert result.code == 1
    assert "Did you mean 'user'?" in result.err

"""Where each client's files outside the repository are found."""

import subprocess
from pathlib import Path

import pytest

from mcpglue_cli.declarations.preset_loading import add_presets, builtin_presets
from mcpglue_cli.declarations.presets import find_preset
from mcpglue_cli.declarations.scopes import expand_path, personal_sources, project_key
from mcpglue_cli.declarations.workspace import read_sources

NESTED = "${FILE:-${DATA:-${DIR:-~/.c}/data}/s.json}"


@pytest.mark.parametrize(
    ("pattern", "variables", "platform", "expected"),
    [
        ("~/.a.json", {}, "linux", "/h/.a.json"),
        ("~/.a.json", {"USERPROFILE": "/u"}, "windows", "/u/.a.json"),
        ("${DIR:-~}/.a.json", {"DIR": "/d*${x}"}, "linux", "/d*${x}/.a.json"),
        ("${DIR:-~}/.a.json", {"DIR": ""}, "linux", "/h/.a.json"),
        ("${DIR}/a", {"DIR": "near"}, "linux", "/here/near/a"),
        ("${DIR}/a", {}, "linux", None),
        (NESTED, {}, "linux", "/h/.c/data/s.json"),
        (NESTED, {"DIR": "/d"}, "linux", "/d/data/s.json"),
        (NESTED, {"DIR": "/d", "FILE": "/f.json"}, "linux", "/f.json"),
        ("${appConfig}/a", {}, "linux", "/h/.config/a"),
        ("${appConfig}/a", {"XDG_CONFIG_HOME": "/x"}, "linux", "/x/a"),
        ("${appConfig}/a", {"XDG_CONFIG_HOME": "/x"}, "macos", "/h/Library/Application Support/a"),
        ("${appConfig}/a", {"APPDATA": "/r"}, "windows", "/r/a"),
        ("/etc/a", {}, "linux", "/etc/a"),
        ("/etc/a", {"MCPGLUE_SYSTEM_ROOT": "/s"}, "linux", "/s/etc/a"),
        ("C:/P/a", {"MCPGLUE_SYSTEM_ROOT": "/s"}, "windows", "/s/P/a"),
        ({"macos": "~/m", "other": "~/o"}, {}, "linux", "/h/o"),
        ({"macos": "~/m"}, {}, "linux", None),
        (".claude/settings.json", {}, "linux", "/here/.claude/settings.json"),
    ],
)
def test_a_pattern_expands(pattern, variables, platform, expected):
    found = expand_path(pattern, Path("/here"), {"HOME": "/h", **variables}, platform)
    assert found == ([Path(expected)] if expected else [])


@pytest.mark.parametrize("platform", ["linux", "macos", "windows"])
def test_no_preset_leads_out_of_the_scratch_directories(repo, user_home, system_root, platform):
    for preset in builtin_presets():
        for source in personal_sources(preset, repo.root, platform=platform):
            home = system_root if source.scope == "system" else user_home
            assert source.location.is_relative_to(home)


def test_claude_code_reads_its_other_file_instead_and_through_a_link(repo, user_home):
    claude = find_preset(builtin_presets(), "root")
    repo.declare(user_home / ".claude.json", unread={"command": "a"})
    local = {str(repo.root): {"mcpServers": {"near": {"command": "b"}}}}
    data = {"mcpServers": {"far": {"command": "c"}}, "projects": local}
    (user_home / ".claude").mkdir()
    (user_home / ".claude/.config.json").symlink_to(repo.write(user_home / "dotfiles/c", data))
    options = repo.snapshot().workspace.options
    found = {
        source.scope: list(read_sources(repo.root, options, [source]).servers)
        for source in personal_sources(claude, repo.root)
    }
    assert found == {"system": [], "local": ["near"], "user": ["far"]}


def test_a_preset_that_borrows_a_format_has_no_personal_files():
    tables = [{"id": "team", "extends": "root", "files": ["team.json"]}, {"id": "codex"}]
    presets = add_presets(builtin_presets(), tables, ())
    assert not find_preset(presets, "team").personal
    assert find_preset(presets, "codex").personal


def test_subdirectories_and_worktrees_share_the_key_of_the_main_checkout(repo, tmp_path):
    below = repo.write("web/file", "").parent
    assert project_key(below) == str(below)
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for words in ("init -q", "commit -q --allow-empty -m first", "worktree add -q ../tree"):
        subprocess.run([*git, *words.split()], check=True)
    assert project_key(below) == project_key(tmp_path / "tree") == str(repo.root)
    # A copy of the pointer is no worktree of that repository.
    copy = repo.write(tmp_path / "copy/.git", (tmp_path / "tree/.git").read_bytes()).parent
    assert project_key(copy) == str(copy.resolve())

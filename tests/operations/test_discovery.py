"""Finding the workspace, and taking every workspace below."""

import json

import pytest

from mcpglue_cli.operations import discovery
from tests.checks.workspaces import local
from tests.repository import CODEX, CURSOR

API, WEB = "packages/api", "packages/web"


@pytest.fixture
def mono(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    repo.write(".git/HEAD", "")
    repo.write(".gitignore", "node_modules/\n")
    repo.declare(top=local())
    repo.declare(f"{API}/.mcp.json", api={"url": "https://api.example.com/mcp"})
    repo.declare(f"{WEB}/.mcp.json", web=local())
    repo.declare("node_modules/lib/.mcp.json", lib=local())
    repo.write(f"{WEB}/src/.zed/settings.json", {"tab_size": 2})
    return repo


@pytest.fixture
def deep(mono, monkeypatch):
    monkeypatch.chdir(mono.root / WEB / "src")
    return mono


def names(result):
    return [each["name"] for each in result.json["servers"]]


def roots(repo, result):
    found = (each["workspace"] for each in result.json["workspaces"])
    return [each.removeprefix(str(repo.root)).strip("/") for each in found]


def test_without_a_team_file_nothing_moves_and_the_hint_names_the_nearest(deep):
    for command in ("scan", "validate"):
        assert f"Add: -C {deep.root / WEB}\n" in deep.ok(command).err
    assert names(deep.ok("scan", "--json")) == []


@pytest.mark.parametrize(
    "line",
    [
        *("scan web", "tools web", "call web echo", "allow web", "allow --all", "edit web --arg x"),
        *("migrate web --to zed", "connect web", "log", "log web", "lock web", "lock --check"),
    ],
)
def test_a_command_that_finds_nothing_names_the_nearest_once(deep, line):
    assert deep.run(*line.split()).err.count(f"Add: -C {deep.root / WEB}\n") == 1


@pytest.mark.parametrize("flag", ["--scope=user", "--recursive"])
def test_a_server_that_is_sought_elsewhere_gets_no_such_hint(deep, flag):
    deep.declare(f"{WEB}/src/lib/.mcp.json", lib=local())
    err = deep.run("scan", "web", flag).err
    assert "SERVER_NOT_FOUND" in err and "nearest" not in err


def test_doctor_keeps_its_own_remedy_for_an_unknown_name(deep):
    err = deep.run("doctor", "--server", "claude").err
    assert "doctor --client claude" in err and "nearest" not in err


@pytest.mark.parametrize("words", [("scan", "--nearest"), ("--nearest", "scan")])
def test_nearest_moves_and_says_where(deep, words):
    result = deep.ok(*words, "--json")
    assert (names(result), result.err) == (["web"], f"Using the workspace {deep.root / WEB}\n")


def test_a_team_file_moves_every_command_but_not_an_exact_directory(deep):
    deep.write(".mcpglue.toml", "version = 1\n")
    deep.ok("edit", "web", "--arg", "x")
    assert json.loads(deep.read(f"{WEB}/.mcp.json"))["mcpServers"]["web"]["args"] == ["x"]
    assert names(deep.ok("status", "--json")) == ["web"]
    assert names(deep.ok("scan", "--json", "-C", ".", "--nearest")) == []
    assert "Checked 1 server" in deep.ok("validate", "../.mcp.json").out
    assert deep.ok("explain", "DEAD_FILE").err == ""


def test_a_directory_that_declares_something_stays(mono, monkeypatch):
    mono.write(".mcpglue.toml", "version = 1\n")
    mono.write("broken/.codex/config.toml", "[")
    monkeypatch.chdir(mono.root / "broken")
    assert mono.ok("scan", "--json", "--nearest").json["workspace"] == str(mono.root / "broken")


@pytest.mark.parametrize("fenced", ["a nested repository", "no repository"])
def test_the_search_stays_in_one_git_repository(deep, fenced):
    deep.write(".mcpglue.toml", "version = 1\n")
    if fenced == "no repository":
        (deep.root / ".git").rename(deep.root / "git")
    else:
        deep.write(f"{WEB}/src/.git", "gitdir: elsewhere\n")
    assert names(deep.ok("scan", "--json", "--nearest")) == []


@pytest.mark.parametrize("words", [("-C", API), (f"-C{API}",), (f"--workspace={API}",)])
def test_the_directory_may_come_before_the_command(mono, words):
    assert names(mono.ok(*words, "scan", "--json")) == ["api"]
    assert names(mono.ok(*words, "scan", "--json", "-C", WEB)) == ["web"]
    listed = mono.ok(*words, "presets", "list", "--json")
    assert listed.json == mono.ok("presets", "list", "--json", "-C", API).json


def test_create_below_a_workspace_says_that_it_made_one(deep):
    create = ("edit", "--create", "--command", "x")
    assert f"pass -C {deep.root / WEB}" in deep.ok(*create, "a").err
    assert "new workspace" not in deep.ok(*create, "b").err


def test_recursive_leaves_out_what_git_ignores(mono):
    mono.write(".git/info/exclude", "/private/.mcp.json\n/other/.cursor\n")
    mono.declare("private/.mcp.json", mine=local())
    mono.declare(f"other/{CURSOR}", mine=local())
    mono.write(".opencode/opencode.json", {"mcp": {}})
    (mono.root / "loop").symlink_to(mono.root)
    result = mono.ok("scan", "--recursive", "--json")
    assert roots(mono, result) == ["", API, WEB]
    alone = mono.ok("scan", "--json", "-C", WEB).json
    assert {"schema": 1, **result.json["workspaces"][2]} == alone
    assert f"== {WEB}\n1 server in 1 file" in mono.ok("scan", "--recursive").out
    assert roots(mono, mono.ok("scan", "web", "--recursive", "--json")) == [WEB]
    assert "Did you mean 'web'" in mono.run("scan", "webb", "--recursive").err


@pytest.mark.parametrize(
    ("words", "expected"), [(("--recursive",), ["", API, WEB]), (("packages",), [API, WEB])]
)
def test_validate_finds_the_error_in_a_package(mono, words, expected):
    result = mono.run("validate", *words, "--json")
    assert (result.code, roots(mono, result), result.err) == (1, expected, "")
    assert [each["path"] for each in result.json["diagnostics"]] == [f"{API}/.mcp.json"]
    mono.ok("validate", *words, "--fix")
    assert '"type": "http"' in mono.read(f"{API}/.mcp.json")


def test_validate_mentions_what_it_left_out(mono):
    assert f"left out: {API}, {WEB}. Run: mcpglue validate --recursive" in mono.ok("validate").err
    assert f"left out: {API}. " in mono.ok("validate", ".", WEB).err
    assert mono.ok("validate", ".mcp.json").err == ""


def test_the_mention_is_bounded(mono, monkeypatch):
    for number in range(400):
        (mono.root / "data" / str(number)).mkdir(parents=True)
    listed, listing = [], discovery._listing
    monkeypatch.setattr(discovery, "_listing", lambda *a: listed.append(a) or listing(*a))
    assert API in mono.ok("validate").err
    # Two more were a first look, which found a workspace below.
    assert len(listed) == 200 + 2


@pytest.mark.parametrize("format", ["text", "json", "github", "sarif"])
@pytest.mark.parametrize("words", [(), (".",), ("--recursive",)])
def test_a_run_that_checked_nothing_says_so(repo, words, format):
    assert "no file was checked" in repo.ok("validate", *words, "--format", format).text.lower()


def test_sync_takes_each_workspace_by_itself(mono):
    for package in (API, WEB):
        mono.declare(f"{package}/{CURSOR}")
    mono.declare(f"tools/{CURSOR}", lone=local())
    assert mono.run("sync", "--recursive", "--check").code == 1
    assert f"+++ b/{API}/{CURSOR}" in mono.ok("sync", "--recursive", "--dry-run").out
    result = mono.ok("sync", "--recursive", "--from", "root", "--json")
    assert [each["path"] for each in result.json["files"]] == [f"{API}/{CURSOR}", f"{WEB}/{CURSOR}"]
    assert result.json["notes"] == ["tools: left as it is, with no file of root"]
    assert roots(mono, result) == ["", API, WEB]
    assert [*json.loads(mono.read(f"{WEB}/{CURSOR}"))["mcpServers"]] == ["web"]
    mono.ok("sync", "--recursive", "--check")


def test_a_refusal_in_one_workspace_leaves_all_unchanged(mono):
    mono.declare(CURSOR)
    mono.write(f"{WEB}/.mcp.json", "{")
    before = mono.contents()
    result = mono.run("sync", "--recursive", "--from", "root")
    assert (result.code, f"{WEB}/.mcp.json" in result.err, mono.contents()) == (1, True, before)


def test_a_server_may_be_the_first_argument(repo):
    repo.declare(a=local(), b=local())
    assert names(repo.ok("scan", "--json", "a")) == ["a"]
    repo.ok("migrate", "a", "--to", "cursor", "--copy")
    assert repo.server("a").copies[1].file.path == CURSOR
    assert repo.run("tools", "nope", "--json").codes == ["SERVER_NOT_FOUND"]
    for words in (("a", "retry"), ("retry", "a")):
        assert repo.run("control", *words).code == 1  # It parses, and finds no session.
    assert "Name the server once" in repo.run("scan", "a", "--server", "b").err
    missing = repo.run("edit", "--disable")
    assert (missing.code, "Missing option '--server'" in missing.err) == (2, True)


@pytest.mark.parametrize(
    ("partial", "with_base", "alone"),
    [
        ("enabled = false", [], ["PARTIAL_ENTRY"]),
        ('args = ["--api"]', [], ["INVALID_TRANSPORT"]),
        ("args = 5", ["REJECTED_VALUE"], ["INVALID_TRANSPORT"]),
        ('http_headers = { A = "b" }', ["PARTIAL_ENTRY"], ["PARTIAL_ENTRY"]),
    ],
)
def test_a_parent_completes_a_partial_codex_entry(mono, partial, with_base, alone):
    mono.write(CODEX, '[mcp_servers.db]\ncommand = "db"\n')
    mono.write(f"{WEB}/{CODEX}", f"[mcp_servers.db]\n{partial}\n")
    check = ("validate", "-C", WEB, "--json")
    assert mono.run(*check).codes == with_base
    mono.write(f"{WEB}/.git/HEAD", "")
    assert mono.run(*check).codes == alone


def test_a_completed_entry_is_shown_and_not_started(mono):
    mono.write(CODEX, '[mcp_servers.db]\ncommand = "db"\n')
    mono.write(f"{WEB}/{CODEX}", '[mcp_servers.db]\nargs = ["--api"]\n')
    shown = mono.ok("scan", "db", "-C", WEB, "--json").json
    assert shown["servers"][0]["state"] == "unsupported"
    assert f"adjusts the server in ../../{CODEX}" in shown["diagnostics"][0]["message"]


def test_an_ignore_rule_in_another_script_holds_in_an_ascii_locale(project):
    project.write(".git/HEAD", "")
    project.write(".gitignore", "\ufeffcafé\n")
    for folder in ("café", "tea"):
        project.write(f"{folder}/.mcp.json", '{"mcpServers": {"db": {"command": "x"}}}')
    project.variables |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    listed = project.run("scan", "--recursive", "--json").stdout
    assert ("/tea" in listed, "/caf" in listed) == (True, False)


def test_a_workspace_is_found_among_more_names_than_a_glance_reads(repo, monkeypatch):
    for number in range(200):
        repo.write(f"many/{number}", "")
    repo.write("many/web/.mcp.json", '{"mcpServers": {"web": {"command": "server"}}}')
    monkeypatch.setattr("mcpglue_cli.operations.discovery._GLANCE_NAMES", 1)
    assert "Checked 1 server" in repo.ok("validate", str(repo.root / "many")).out


def test_stars_before_an_escaped_slash_stand_for_at_least_one_folder(mono):
    mono.write(".gitignore", "node_modules\n**\\/web\n")
    mono.declare("web/.mcp.json", top=local())
    assert roots(mono, mono.ok("scan", "--recursive", "--json")) == ["", API, "web"]

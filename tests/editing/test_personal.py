"""`--scope`, and migration between scopes."""

import json
import os
import stat
import sys
import threading
import time
import tomllib
from base64 import b64decode

import pytest

from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.editing import commit
from mcpglue_cli.editing.assignments import assignments
from mcpglue_cli.editing.edits import EntryChange
from mcpglue_cli.operations.edit import EditRequest, edit, save_previewed
from mcpglue_cli.storage import client_locks
from mcpglue_cli.storage.journal import read_journal
from tests.repository import CODEX, ROOT, VSCODE

URL = "https://example.com/mcp"
SET_ARG = ("edit", "--scope", "user", "--server", "mine", "--arg", "two")


@pytest.fixture
def claude(repo, user_home):
    """Claude Code's own file, with a server in each of its scopes and one for another project."""
    projects = {
        "/elsewhere": {"mcpServers": {"far": {"command": "far"}}},
        str(repo.root): {"lastCost": 1.50, "mcpServers": {"near": {"command": "near"}}},
    }
    servers = {"mine": {"command": "mine", "args": ["one"]}}
    state = {"numStartups": 7, "mcpServers": servers, "projects": projects, "userID": "é"}
    return repo.write(user_home / ".claude.json", state)


def data(file):
    return json.loads(file.read_bytes())


def names(repo, scope):
    return [each["name"] for each in repo.ok("scan", "--json", "--scope", scope).json["servers"]]


def migrate(repo, server, from_scope, to, to_scope, *more):
    scopes = ("--from-scope", from_scope, "--to-scope", to_scope)
    return repo.run("migrate", "--json", "--server", server, "--to", to, *scopes, *more)


def test_each_scope_has_its_own_servers(repo, claude):
    repo.declare(ours={"command": "ours"})
    found = [names(repo, scope) for scope in ("project", "local", "user")]
    assert found == [["ours"], ["near"], ["mine"]]
    (origin,) = repo.ok("scan", "--json", "--scope", "user").json["servers"][0]["origins"]
    assert (origin["preset"], origin["path"], origin["line"]) == ("root", str(claude), 4)


def test_a_grant_to_the_project_says_nothing_of_a_personal_server(repo, claude):
    repo.declare(mine=data(claude)["mcpServers"]["mine"])
    repo.ok("allow", "--all")
    repo.settings('trust_mode = "all"\n')
    (server,) = repo.ok("scan", "--json", "--scope", "user").json["servers"]
    assert server["access"] == "unauthorized"
    assert "allow" not in repo.ok(*SET_ARG).text


def test_without_the_flags_no_file_outside_the_repository_is_opened(
    repo, claude, user_home, system_root
):
    repo.write(system_root / "etc/codex/config.toml", "")
    repo.declare(ours={"command": "ours"})
    opened = []
    recording = [True]
    sys.addaudithook(lambda event, args: recording and event == "open" and opened.append(args[0]))

    def outside(*words):
        opened.clear()
        repo.ok(*words)
        return [each for each in opened if str(each).startswith((str(user_home), str(system_root)))]

    try:
        for words in ("scan", "validate --strict", "sync --to codex", "sync --check"):
            assert not outside(*words.split())
        assert outside("scan", "--scope", "user")
    finally:
        recording.clear()
    assert "mine" not in repo.read(CODEX)


def test_an_edit_changes_only_its_bytes_and_follows_a_link(repo, claude, user_home):
    real = claude.rename(user_home / "dotfile")
    real.chmod(0o640)
    claude.symlink_to(real)
    before = real.read_bytes()
    repo.ok(*SET_ARG)
    assert real.read_bytes() == before.replace(b'"one"', b'"two"')
    assert claude.is_symlink()
    assert stat.S_IMODE(real.stat().st_mode) == 0o640
    assert sorted(each.name for each in user_home.iterdir()) == [".claude.json", "dotfile"]
    assert repo.contents() == {}


@pytest.mark.parametrize(
    ("preset", "path"),
    [
        ("claude", ".claude.json"),
        ("codex", ".codex/config.toml"),
        ("opencode", ".config/opencode/opencode.json"),
    ],
)
def test_a_new_file_is_for_its_owner_alone(repo, user_home, preset, path):
    words = ("edit", "--scope", "user", "--preset", preset, "--server", "a", "--create")
    (file,) = repo.ok(*words, "--command", "x", "--json").json["files"]
    assert (file["path"], file["preset"]) == (
        str(user_home / path),
        preset.replace("claude", "root"),
    )
    assert stat.S_IMODE((user_home / path).stat().st_mode) == 0o600


def test_tables_that_were_made_go_again_in_both_scopes_of_one_file(repo, user_home):
    file = repo.write(user_home / ".claude.json", {"numStartups": 7})
    before = file.read_bytes()
    for words in (("--create", "--command", "x"), ("--remove",)):
        for scope in ("user", "local"):
            repo.ok("edit", "--scope", scope, "--server", "a", *words)
    assert file.read_bytes() == before


def test_a_local_server_is_switched_off_in_its_project(repo, claude):
    before = claude.read_bytes()
    repo.ok("edit", "--scope", "local", "--server", "near", "--disable")
    assert data(claude)["projects"][str(repo.root)]["disabledMcpServers"] == ["near"]
    repo.ok("edit", "--scope", "local", "--server", "near", "--enable")
    assert claude.read_bytes() == before


def test_a_client_without_that_scope_is_refused(repo):
    repo.declare(a={"command": "x"})
    assert migrate(repo, "a", "project", "codex", "local").codes == ["DECLARATION_UNSUPPORTED"]
    repo.ok("presets", "disable", "claude")
    words = ("edit", "--json", "--scope", "local", "--server", "b", "--create", "--command", "x")
    assert repo.run(*words).codes == ["PRESET_NOT_FOUND"]


def test_the_edit_waits_for_the_clients_lock_and_keeps_what_it_wrote(repo, claude):
    lock = claude.with_name(".claude.json.lock")
    lock.mkdir()
    theirs = data(claude)
    theirs["numStartups"], theirs["mcpServers"]["theirs"] = 8, {"command": "theirs"}

    def client():
        time.sleep(0.5)
        repo.write(claude, theirs)
        lock.rmdir()

    thread = threading.Thread(target=client)
    thread.start()
    repo.ok(*SET_ARG)
    thread.join()
    theirs["mcpServers"]["mine"]["args"] = ["two"]
    assert data(claude) == theirs
    assert not lock.exists()


def test_a_held_lock_refuses_and_an_abandoned_one_is_taken(repo, claude, monkeypatch):
    monkeypatch.setattr(client_locks, "WAIT_SECONDS", 0.2)
    lock, before = claude.with_name(".claude.json.lock"), claude.read_bytes()
    lock.mkdir()
    assert repo.run(*SET_ARG, "--json").codes == ["LOCK_TIMEOUT"]
    assert (lock.exists(), claude.read_bytes()) == (True, before)
    os.utime(lock, (0, 0))
    repo.ok(*SET_ARG)
    assert not lock.exists()


@pytest.mark.parametrize("same_entry", [False, True])
def test_a_rewrite_after_the_preview_is_kept(repo, claude, same_entry, monkeypatch):
    monkeypatch.setattr("mcpglue_cli.editing.plan._PAUSES", (0,))
    request = EditRequest(repo.root, None, "mine", [], False, False, [], "user")
    plan = edit(request, EntryChange(assignments=assignments("command", "new")), dry_run=True)
    theirs = {"tips": [1], **data(claude)}
    if same_entry:
        theirs["mcpServers"]["mine"]["args"] = ["theirs"]
    repo.write(claude, theirs)
    if same_entry:
        with pytest.raises(Refusal) as refusal:
            save_previewed(request, plan)
        assert [each.code for each in refusal.value.diagnostics] == ["DECLARATION_STALE"]
    else:
        save_previewed(request, plan)
        theirs["mcpServers"]["mine"]["command"] = "new"
    assert data(claude) == theirs


def test_a_personal_file_has_a_limit_of_its_own(repo, claude):
    repo.write(claude, {**data(claude), "history": ["x" * 100] * 20_000})
    repo.ok(*SET_ARG)
    repo.ok("config", "set", "limits.personal_file_bytes", "1000000")
    result = repo.run("validate", "--scope", "user")
    assert result.code == 1
    assert "limits.personal_file_bytes" in result.text
    repo.ok("config", "set", "limits.personal_file_bytes", claude.stat().st_size)
    assert "limits.personal_file_bytes" in repo.run(*SET_ARG[:-1], SET_ARG[-1] + "x" * 9).text


def test_validate_judges_by_the_client_alone_and_repairs(repo, user_home):
    servers = {"a": {"url": URL}, "b": {"command": "/home/sam/bin/b"}}
    file = repo.write(user_home / ".claude.json", {"mcpServers": servers, "tips": {"command": "x"}})
    repo.write(user_home / ".cursor/mcp.json", {"servers": {"c": {"command": "c"}}})
    found = repo.run("validate", "--json", "--scope", "user").codes
    assert found == ["MISSING_TYPE", "WRONG_SERVER_TABLE"]
    repo.ok("validate", "--scope", "user", "--fix", "--strict")
    assert data(file)["mcpServers"]["a"]["type"] == "http"


def test_a_server_moves_through_every_scope(repo, claude):
    before = data(claude)
    steps = [("user", "local"), ("local", "project"), ("project", "user")]
    for origin, target in steps:
        assert migrate(repo, "mine", origin, "claude", target).code == 0
        assert "mine" in names(repo, target)
        assert "mine" not in names(repo, origin)
    before["mcpServers"]["mine"]["type"] = "stdio"
    assert data(claude) == before


def test_a_name_in_another_scope_is_no_copy(repo, claude):
    repo.declare(VSCODE, mine={"command": "other"})
    assert migrate(repo, "mine", "project", "claude", "user").codes == ["DECLARATION_EXISTS"]
    assert migrate(repo, "mine", "user", "claude", "project").codes == ["DECLARATION_CONFLICT"]
    assert migrate(repo, "mine", "project", "claude", "local", "--copy").code == 0
    assert data(claude)["projects"][str(repo.root)]["mcpServers"]["mine"]["command"] == "other"


def test_all_takes_only_the_scope_that_is_named(repo, claude):
    words = ("migrate", "--all", "--copy", "--from-scope", "local", "--to", "claude")
    repo.ok(*words)
    assert names(repo, "project") == ["near"]
    assert "Nothing to change" in repo.ok(*words).text


def test_a_credential_reaches_the_repository_only_on_request(repo, user_home):
    repo.declare(user_home / ".cursor/mcp.json", a={"command": "x", "env": {"TOKEN": "hunter2x"}})
    assert migrate(repo, "a", "user", "claude", "project").codes == ["DECLARATION_SECRET"]
    assert repo.contents() == {}
    assert migrate(repo, "a", "user", "claude", "project", "--with-secrets").code == 0
    assert "hunter2x" in repo.read(ROOT)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("node ./new.js", "node {}/new.js"),
        ("node src/a.js --root=. ../b", "node {}/src/a.js --root={} {}/../b"),
        ("src/a.js -y @scope/package", "{}/src/a.js -y @scope/package"),
        ("node ${workspaceFolder}/x", "node {}/x"),
        ("npx package@1.2 /src", "npx package@1.2 /src"),
        ("serve src", None),
        ("docker run -v ./src:/src image", None),
        ("sh -c ./run", None),
    ],
)
def test_relative_paths_are_made_absolute_or_refused(repo, user_home, line, expected):
    repo.write("src/a.js", "")
    command, *args = line.split()
    repo.declare(VSCODE, a={"command": command, "args": args})
    result = migrate(repo, "a", "project", "claude", "user")
    if expected is None:
        assert result.codes == ["DECLARATION_UNSUPPORTED"]
        assert not (user_home / ".claude.json").exists()
    else:
        entry = data(user_home / ".claude.json")["mcpServers"]["a"]
        assert [entry["command"], *entry["args"]] == expected.replace("{}", str(repo.root)).split()


@pytest.mark.parametrize(("more", "cwd"), [({}, ""), ({"cwd": "web"}, "/web")])
def test_a_client_with_a_cwd_keeps_the_paths_as_they_are(repo, user_home, more, cwd):
    repo.declare(VSCODE, a={"command": "sh", "args": ["-c", "./run"], **more})
    assert migrate(repo, "a", "project", "codex", "user").code == 0
    entry = tomllib.loads((user_home / CODEX).read_text())["mcp_servers"]["a"]
    assert entry == {"command": "sh", "args": ["-c", "./run"], "cwd": f"{repo.root}{cwd}"}


ENTRIES = {
    "plain": {"command": "x", "args": ["a"], "env": {"A": "b"}},
    "variable": {"command": "x", "env": {"A": "${env:A}"}},
    "http": {"type": "http", "url": URL},
    "sse": {"type": "sse", "url": URL},
}


@pytest.mark.parametrize(
    ("client", "path", "expected"),
    [
        ("claude-desktop", ".config/Claude/claude_desktop_config.json", {}),
        ("lmstudio", ".lmstudio/mcp.json", {"http": {"url": URL}}),
        (
            "windsurf",
            ".codeium/windsurf/mcp_config.json",
            {"variable": ENTRIES["variable"], "http": {"serverUrl": URL}},
        ),
        (
            "cline",
            ".cline/data/settings/cline_mcp_settings.json",
            {**ENTRIES, "http": {"type": "streamableHttp", "url": URL}},
        ),
    ],
)
def test_a_server_is_copied_to_a_desktop_client_or_refused(repo, user_home, client, path, expected):
    repo.declare(VSCODE, **ENTRIES)
    expected = {"plain": ENTRIES["plain"], **expected}
    for name in ENTRIES:
        result = migrate(repo, name, "project", client, "user", "--copy")
        assert set(result.codes) == (set() if name in expected else {"DECLARATION_UNSUPPORTED"})
    assert data(user_home / path) == {"mcpServers": expected}
    assert repo.ok("validate", "--scope", "user", "--json").codes == []
    for words in ("migrate --server plain --copy --to", "sync --to", "sync --from"):
        assert "has no file in the project scope" in repo.run(*words.split(), client).text


def test_cline_is_read_and_edited_in_both_of_its_forms(repo, user_home):
    nested = {"transport": {"type": "streamableHttp", "url": URL}, "oauth": {"state": "canary"}}
    path = user_home / ".cline/data/settings/cline_mcp_settings.json"
    repo.declare(path, nested=nested, untyped={"url": URL})
    result = repo.ok("validate", "--scope", "user", "--json")
    assert result.codes == []
    assert [each["transport"] for each in result.json["servers"]] == ["http", "sse"]
    shown = repo.ok("edit", "--scope", "user", "--server", "nested", "--header", "A=b", "--json")
    assert "canary" not in shown.text
    nested["transport"]["headers"] = {"A": "b"}
    assert data(path)["mcpServers"]["nested"] == nested


def test_a_clients_id_stands_for_its_presets(repo):
    repo.declare(VSCODE, a={"command": "x"})
    (file,) = repo.ok("sync", "--to", "claude", "--json").json["files"]
    assert (file["preset"], file["path"]) == ("root", ROOT)
    assert repo.ok("presets", "show", "claude").out == repo.ok("presets", "show", "root").out
    team = '[[presets]]\nid = "team"\nextends = "claude"\nfiles = ["team.json"]\n'
    repo.settings(f'builtin_presets = ["claude"]\n{team}')
    assert [each.id for each in repo.snapshot().workspace.options.presets] == ["root", "team"]
    # A preset of the user's own with that id keeps it.
    repo.settings('[[presets]]\nid = "claude"\nfiles = ["own.json"]\n')
    repo.ok("migrate", "--server", "a", "--to", "claude", "--copy")
    assert "own.json" in repo.contents()


@pytest.mark.parametrize("path", [".claude.json", ".cursor/mcp.json", ".gemini/settings.json"])
@pytest.mark.parametrize("table", ["mcpservers", "mcpSevers", "servers"])
def test_a_misspelt_table_is_found_in_a_personal_file(repo, user_home, path, table):
    content = {"account": {"a": {"url": "canary"}}, table: {"a": {"command": "a"}}}
    repo.write(user_home / path, content)
    for command in (("validate", "--scope", "user"), ("doctor",)):
        assert "WRONG_SERVER_TABLE" in repo.run(*command, "--json").codes
        assert "canary" not in repo.run(*command).text


@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_a_killed_edit_on_both_sides_of_private_text_is_undone(repo, claude, monkeypatch, start):
    state = {"é": 1, "mcpServers": data(claude)["mcpServers"], "key": "ü-canary", **data(claude)}
    claude.write_text(start + json.dumps(state, ensure_ascii=False), encoding="utf-8")
    before = claude.read_bytes()
    with monkeypatch.context() as killed:
        killed.setattr(commit, "close_journal", lambda _: None)
        assert migrate(repo, "mine", "user", "claude", "local").code == 0
    (entry,) = read_journal(repo.root)
    assert (bool(entry.shared), b"canary" in b64decode(entry.old_base64)) == (True, False)
    assert claude.read_bytes() != before
    assert "it is now undone" in repo.ok("validate", "--fix").err
    assert claude.read_bytes() == before

"""`--fix` changes only the bytes that it must, and only where the meaning is certain."""

import pytest

from tests.checks.workspaces import URL, declare, findings, local, put, remote, verdicts
from tests.repository import CURSOR, ROOT, VSCODE

REPAIRS = [
    ("root", '\ufeff{"mcpServers": {}}', '{"mcpServers": {}}'),
    (
        "gemini",
        '{\r\n\t"mcpServers": { // ours\r\n\t\t"a": {"command": "x",}, // why\r\n\t},\r\n}',
        '{\r\n\t"mcpServers": { // ours\r\n\t\t"a": {"command": "x"} // why\r\n\t}\r\n}',
    ),
    (
        "root",
        '{\n  "mcpServers": {\n    "a": {\n      "url": "https://h/mcp"\n    }\n  }\n}\n',
        '{\n  "mcpServers": {\n    "a": {\n      "type": "http",\n'
        '      "url": "https://h/mcp"\n    }\n  }\n}\n',
    ),
    (
        "roo",
        '{"mcpServers":{"a":{"url":"https://h/mcp"}}}',
        '{"mcpServers":{"a":{"type":"streamable-http","url":"https://h/mcp"}}}',
    ),
    (
        "vscode",
        '{"mcpServers": { /* ours */ "a": {"command": "x", "args": ["${A}/${B}", "$C"]}}}',
        '{"servers": { /* ours */ "a": {"command": "x", "args": ["${env:A}/${env:B}", "$C"]}}}',
    ),
    (
        "opencode",
        '{"mcpServers": {"a": {"command": ["x"], '
        '"environment": {"A": "${env:A}", "BCD": "$BCD"}}}}',
        '{"mcp": {"a": {"type": "local", "command": ["x"], '
        '"environment": {"A": "{env:A}", "BCD": "{env:BCD}"}}}}',
    ),
    (
        "codex",
        '# ours\n[mcpServers.a] # why\ncommand = "x"\n\n[mcpServers.a.env]\nA = "b"\n',
        '# ours\n[mcp_servers.a] # why\ncommand = "x"\n\n[mcp_servers.a.env]\nA = "b"\n',
    ),
    (
        "root",
        '{\r\n\t"a": {\r\n\t\t"command": "x"\r\n\t}\r\n}\r\n',
        '{\r\n\t"mcpServers": {\r\n\t\t"a": {\r\n\t\t\t"command": "x"\r\n\t\t}\r\n\t}\r\n}\r\n',
    ),
    (
        "root",
        '\ufeff{"servers": {"a": {"url": "https://h/${env:A}", "headers": {"B": "{env:B}",},},},}',
        '{"mcpServers": {"a": {"type": "http", "url": "https://h/${A}", '
        '"headers": {"B": "${B}"}}}}',
    ),
]

UNCERTAIN = [
    ("root", '{"mcpServers": {} // why\n}'),
    ("root", '{"mcpServers": {"a": {"url": "https://h/sse"}}}'),
    ("root", '{"mcpServers": {"a": {"url": "wss://h/mcp"}}}'),
    ("root", '{"mcpServers": {"a": {"url": "https://h/mcp", "transport": "sse"}}}'),
    ("root", '{"mcpServers": {"a": {"command": "x", "args": ["${workspaceFolder}", "$HOME"]}}}'),
    ("root", '{"mcpServers": {"a": {"command": "x", "cwd": "y", "env": {"A": 1}}}}'),
    ("root", '{"$schema": "x", "a": {"command": "x"}}'),
    ("root", '{"mcpServers": {"a": {"url": "https://h/1"}, "b": {}, "b": {}}}'),
    ("root", '{"mcpServers": {"a": {"url": "https://h/mcp",}'),
    ("vscode", '{"servers": {}, "mcpServers": {"a": {"command": "x"}}}'),
    ("vscode", '{"servers": {"a": {"command": "x", "args": ["${A:-b}", "${projectRoot}"]}}}'),
    ("codex", '[mcp_servers.a]\ncommand = "x"\nenv = { A = "${A}" }\n'),
    ("codex", '[servers.a]\nurl = "https://h/mcp"\nargs = []\n'),
    ("opencode", '{"mcpServers": {"a": {"command": "x", "args": ["y"]}}}'),
]


@pytest.mark.parametrize(("preset", "before", "after"), REPAIRS)
def test_a_repair_is_exact_and_final(repo, preset, before, after):
    file = put(repo, preset, before)
    assert "--fix would repair" in repo.run("validate").out
    assert "Fixed" in repo.ok("validate", "--fix", "--strict").out
    assert file.read_bytes().decode() == after
    written = file.stat().st_ino, file.stat().st_mtime_ns
    assert "Fixed" not in repo.ok("validate", "--fix", "--strict").out
    assert (file.stat().st_ino, file.stat().st_mtime_ns) == written


@pytest.mark.parametrize(("preset", "text"), UNCERTAIN)
def test_what_is_uncertain_is_left_to_a_person(repo, preset, text):
    file = put(repo, preset, text)
    assert not any(each["fixable"] for each in findings(repo))
    assert repo.run("validate", "--fix").code == 1
    assert file.read_bytes().decode() == text


def test_one_run_repairs_any_number_of_findings(repo):
    declare(repo, "vscode", local(*(f"${{V{number}}}" for number in range(300))))
    assert "Fixed 300 findings." in repo.ok("validate", "--fix").out


def test_a_dry_run_shows_a_masked_diff_and_still_fails(repo, monkeypatch):
    monkeypatch.setenv("HOST", "canary")
    declare(repo, "root", local(env={"A": "${env:HOST}", "API_KEY": "Zq8vN2xLr7TkW4pY9mHc"}))
    before = repo.contents()
    result = repo.run("validate", "--fix", "--dry-run")
    assert (result.code, repo.contents()) == (1, before)
    assert '+        "A": "${HOST}",' in result.out
    body = repo.run("validate", "--fix", "--dry-run", "--json")
    assert (body.json["written"], [*body.json["diffs"]]) == (False, [ROOT])
    assert not any(text in result.text + body.text for text in ("canary", "Zq8vN2"))


def test_what_remains_is_reported_at_its_new_line(repo):
    declare(repo, "root", {"url": URL, "disabled": True})
    body = repo.run("validate", "--fix", "--json").json
    assert [each["code"] for each in body["fixed"]] == ["MISSING_TYPE"]
    assert [(each["code"], each["line"]) for each in body["diagnostics"]] == [("IGNORED_KEY", 6)]


def test_only_named_files_and_codes_that_count_are_fixed(repo):
    declare(repo, "root", {"url": URL, "headers": {"A": "${env:A}"}})
    declare(repo, "vscode", local("${A}"), "b")
    repo.ok("validate", "--fix", "--ignore", "MISSING_TYPE", ROOT)
    assert [(each["path"], each["code"]) for each in findings(repo)] == [
        (ROOT, "MISSING_TYPE"),
        (VSCODE, "FOREIGN_VARIABLE"),
    ]


def test_a_file_with_two_readers_is_not_respelt_for_one(repo):
    text = '{"mcpServers": {"a": {"command": "x", "args": ["${A}"]}}}'
    repo.write(ROOT, "\ufeff" + text)
    (repo.root / ".cursor").mkdir()
    (repo.root / CURSOR).symlink_to(f"../{ROOT}")
    assert verdicts(repo, "--fix") == ["error FOREIGN_VARIABLE"]
    assert (repo.read(ROOT), (repo.root / CURSOR).is_symlink()) == (text, True)


def test_one_read_only_file_keeps_its_workspace_unchanged(repo):
    declare(repo, "root", {"url": URL})
    declare(repo, "vscode", local("${A}"), "b").chmod(0o444)
    before = repo.contents()
    assert "error DECLARATION_READ_ONLY" in verdicts(repo, "--fix")
    assert repo.contents() == before


def test_a_repair_past_the_size_limit_is_undone(repo):
    file = declare(repo, "root", {"url": URL})
    repo.settings(f"[limits]\nfile_bytes = {file.stat().st_size}\n")
    before = repo.contents()
    assert "error WRITE_FAILED" in verdicts(repo, "--fix")
    assert repo.contents() == before


def test_a_clean_workspace_is_not_touched(repo):
    declare(repo, "root", remote())
    assert repo.ok("validate", "--fix").out == "Checked 1 server in 1 file: no findings.\n"


@pytest.mark.parametrize("flags", [(), ("--dry-run",)])
@pytest.mark.parametrize("as_json", [False, True])
def test_a_repair_says_which_allowance_lapses_as_an_edit_does(repo, flags, as_json):
    repo.declare(a=local(env={"REGION": "$REGION"}), untouched=local())
    repo.ok("allow", "--all")
    edit = ("edit", "--server", "a", "--env", "REGION=${REGION}", "--dry-run", "--json")
    (note,) = repo.ok(*edit).json["notes"]
    assert "mcpglue allow" in note
    if as_json:
        assert repo.run("validate", "--fix", "--json", *flags).json["notes"] == [note]
    else:
        assert repo.run("validate", "--fix", *flags).err == f"note: {note}\n"
    assert repo.snapshot().access(repo.server("a")) == ("allowed" if flags else "changed")


def test_a_file_that_cannot_be_read_does_not_stop_a_repair_elsewhere(repo, monkeypatch):
    monkeypatch.delenv("REGION", raising=False)
    repo.declare(a=local(env={"REGION": "$REGION"}))
    repo.settings("[limits]\nfile_bytes = 500\n")
    repo.write(CURSOR, " " * 501)
    assert "Fixed 1 finding." in repo.run("validate", "--fix").out
    assert "${REGION}" in repo.read(ROOT)

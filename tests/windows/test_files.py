import json
import os
import threading
from pathlib import Path

import pytest

from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.policy.snapshot import load_snapshot
from mcpglue_cli.storage.fence import inside, path_from
from mcpglue_cli.storage.platforms import access, files
from tests.repository import CODEX, ROOT, VSCODE

DB = {"command": "python", "args": ["db.py"]}
EDIT = ("edit", "--server", "db", "--env", "MODE=fast")


@pytest.fixture
def declared(repo):
    repo.declare(db=DB)
    repo.declare(VSCODE, db={"type": "stdio", **DB})
    repo.write(CODEX, '# é\r\n[mcp_servers.db]\r\ncommand = "python"\r\nargs = ["db.py"]\r\n')
    return repo


def test_scan_and_validate_read_every_file(declared):
    assert all(path in declared.ok("scan", "--json").out for path in (ROOT, VSCODE, CODEX))
    assert declared.ok("validate", "--strict", "--check-env", "--json").codes == []


def test_an_edit_keeps_each_file_s_line_ends(declared):
    declared.ok(*EDIT)
    codex, root = declared.read(CODEX), declared.read(ROOT)
    assert "fast" in codex and codex.count("\n") == codex.count("\r\n")
    assert "fast" in root and "\r" not in root
    assert "edit" in declared.ok("log").out


def test_a_file_that_stays_open_is_refused_with_nothing_changed(declared):
    before = declared.contents()
    with (declared.root / CODEX).open("rb"):
        result = declared.run(*EDIT)
    assert (result.code, declared.contents()) == (1, before)
    assert "another program has it open" in result.err
    declared.ok(*EDIT)


def test_a_file_that_is_open_for_a_moment_is_waited_for(tmp_path):
    (path := tmp_path / "held").write_text("x")
    held, tries = path.open("rb"), []

    def remove():
        if tries:
            held.close()
        tries.append(None)
        path.unlink()

    files.when_free(remove)
    assert (len(tries), path.exists()) == (2, False)


def test_a_directory_has_one_writer_however_it_is_spelt(tmp_path):
    def try_again():
        with files.try_lock(Path(str(tmp_path).upper())) as taken:
            outcomes.append(taken)

    outcomes = []
    with files.try_lock(tmp_path) as first:
        (other := threading.Thread(target=try_again)).start()
        other.join()
    try_again()
    assert [first, *outcomes] == [True, False, True]


def test_trust_holds_for_any_spelling_of_the_directory_and_for_no_other(declared, tmp_path):
    (other := tmp_path / "repo2").mkdir()
    declared.ok("trust", "-C", str(declared.root).swapcase().replace("\\", "/"))
    assert load_snapshot(declared.root).trusted
    assert not load_snapshot(other).trusted


def test_the_fence_ignores_case_and_nothing_else(declared):
    root = declared.root
    assert inside(root, Path(str(root / ROOT).upper()), "") == root / ROOT
    for outside in ("..\\x", f"{root}2\\x", "\\x", "Q:\\x", "NUL"):
        with pytest.raises(Refusal):
            inside(root, root / outside, "")


def test_there_is_no_relative_way_to_another_drive():
    assert path_from("C:\\a\\b", "c:\\A\\x") == "../x"
    assert path_from("C:\\a", "D:\\x") == "D:/x"


def test_grants_are_private_and_an_edit_keeps_who_may_read(declared):
    declared.ok("allow", "--all")
    (grants,) = declared.home.glob("grants.*")
    assert not access.is_shared(grants)
    private = declared.root / VSCODE
    text = private.read_bytes()
    private.unlink()
    with os.fdopen(files.create_file(private, 0o600), "wb") as file:
        file.write(text)
    before = access.is_private(declared.root / ROOT)
    declared.ok(*EDIT)
    assert access.is_private(private)
    assert access.is_private(declared.root / ROOT) == before


@pytest.mark.parametrize(
    ("client", "path", "table"),
    [
        ("claude-desktop", "AppData/Roaming/Claude/claude_desktop_config.json", "mcpServers"),
        ("vscode", "AppData/Roaming/Code/User/mcp.json", "servers"),
        ("zed", "AppData/Roaming/Zed/settings.json", "context_servers"),
        ("cursor", ".cursor/mcp.json", "mcpServers"),
        ("root", ".claude.json", "mcpServers"),
    ],
)
def test_doctor_finds_a_client_s_user_file(repo, user_home, client, path, table):
    repo.write(user_home / path, {table: {"mine": {"command": "no-such-program"}}})
    result = repo.run("doctor", "--client", client, "--json")
    assert '"mine"' in result.out and "COMMAND_NOT_FOUND" in result.out, result.text


@pytest.mark.parametrize("spelt", [str, lambda path: str(path).lower()], ids=["as it is", "lower"])
def test_doctor_reads_a_client_s_trust_in_a_windows_path(declared, user_home, spelt):
    doctor = ("doctor", "--client", "codex", "--json")
    assert "FOLDER_NOT_TRUSTED" in declared.run(*doctor).out
    record = f"[projects.'{spelt(declared.root)}']\ntrust_level = 'trusted'\n"
    declared.write(user_home / CODEX, record)
    assert "FOLDER_NOT_TRUSTED" not in declared.run(*doctor).out


def test_piped_output_is_utf_8_under_any_code_page(project):
    project.declare(**{"日本語": DB})
    assert "日本語" in project.run("scan").stdout
    listed = project.run("scan", "--json").stdout
    assert "\r" not in listed and json.loads(listed)["servers"]

"""`pin`, with pip and an index on loopback. npm and uv are in tests/interop/test_pinning.py."""

import pytest

from tests.checks.workspaces import runs
from tests.package_index import users_index
from tests.repository import CODEX, CURSOR, ROOT, VSCODE


@pytest.fixture
def index(user_home, monkeypatch):
    with users_index(user_home, monkeypatch) as index:
        index.wheels("clock", "1.0", "1.5", "2.0", "3.0rc1")
        yield index


def test_every_copy_gets_the_version_and_no_other_byte_changes(repo, index):
    repo.declare(a=runs("uvx clock --zone ${ZONE:-UTC}"), b=runs("uvx clock@latest"))
    repo.write(VSCODE, '{"servers": {"b": {"command": "uvx", "args": [/* c */ "clock@latest"]}}}')
    repo.write(
        CODEX, "[mcp_servers.b]\r\ncommand = 'uvx'\r\nargs = ['clock'] # c\r\nenabled = false"
    )
    repo.ok("allow", "--server", "b")
    before = {path: repo.read(path) for path in (ROOT, VSCODE, CODEX)}
    result = repo.ok("pin")
    assert {path: repo.read(path) for path in before} == {
        path: text.replace("@latest", "").replace("clock", "clock@2.0")
        for path, text in before.items()
    }
    assert "a: clock unpinned -> 2.0\nb: clock latest -> 2.0\n" in result.out
    assert "'b' was allowed as it stood" in result.err
    assert "not its dependencies" in result.err
    assert index.asked.count("/simple/clock/") == 1
    assert repo.ok("pin", "--check").out == "Nothing is left to pin.\n"
    assert repo.ok("validate", "--json").codes == []


def test_a_range_is_kept_to_and_a_failed_lookup_stops_no_other(repo, index):
    repo.declare(a=runs("pipx run --spec clock[x]<2 tick"), b=runs("pipx run absent"))
    result = repo.run("pin", "--json")
    assert (result.code, result.codes) == (1, ["VERSION_LOOKUP_FAILED"])
    assert result.json["pins"] == [
        {"server": "a", "registry": "pypi", "package": "clock", "before": "<2", "after": "1.5"}
    ]
    assert '"clock[x]==1.5"' in repo.read(ROOT)


def test_upgrade_moves_the_named_pins_forward_only(repo, index):
    repo.declare(a=runs("uvx clock==1.0"), b=runs("uvx clock@3.0rc1"), c=runs("uvx clock@1.0"))
    before = repo.read(ROOT)
    chosen = ("pin", "--upgrade", "--server", "a", "--server", "b")
    assert "a: clock 1.0 -> 2.0" in repo.ok(*chosen, "--dry-run").out
    assert repo.read(ROOT) == before
    assert "newer than the latest release" in repo.ok(*chosen).err
    assert repo.read(ROOT) == before.replace("==1.0", "==2.0")


def test_a_source_archive_is_never_built(repo, index, tmp_path):
    index.source("built", "1.0", f"open({str(tmp_path / 'ran')!r}, 'w')")
    repo.declare(a=runs("pipx run built"))
    assert repo.run("pin", "--json").codes == ["VERSION_LOOKUP_FAILED"]
    assert index.asked == ["/simple/built/"]
    assert not (tmp_path / "ran").exists()


def test_no_program_of_the_workspace_is_run(repo, index, monkeypatch):
    repo.write("bin/npm", f"#!/bin/sh\n: > {repo.root}/ran\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"bin:{repo.root}/bin")
    repo.declare(a=runs("npx server"))
    assert "npm is not on the PATH" in repo.run("pin").err
    assert not (repo.root / "ran").exists()


def test_no_program_from_elsewhere_in_the_repository_is_run(repo, index, monkeypatch):
    (repo.root / ".git").mkdir()
    repo.write("bin/npm", f"#!/bin/sh\n: > {repo.root}/ran\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{repo.root}/bin")
    repo.declare(f"api/{ROOT}", a=runs("npx server"))
    assert "npm is not on the PATH" in repo.run("pin", "-C", "api").err
    assert not (repo.root / "ran").exists()


def test_check_asks_nothing_and_shows_a_finding_once(repo, index):
    for path in (ROOT, CURSOR):
        repo.declare(path, a=runs("uvx clock"), b=runs("docker run -i img:latest"))
    before = repo.contents()
    result = repo.run("pin", "--check", "--json")
    assert (result.code, result.codes) == (1, ["UNPINNED_PACKAGE"] * 2 + ["UNPINNED_IMAGE"] * 2)
    text = repo.run("pin", "--check").err
    assert (text.count("UNPINNED_PACKAGE"), text.count(f"also: {CURSOR}")) == (1, 2)
    assert (index.asked, repo.contents()) == ([], before)


@pytest.mark.parametrize(
    ("entry", "codes", "check"),
    [
        (runs("docker run -i img"), ["UNPINNED_IMAGE"], 1),
        (runs("uvx --index https://index.example clock"), ["NOT_PINNED"], 1),
        (runs("uvx clock", env={"UV_DEFAULT_INDEX": "https://index.example"}), ["NOT_PINNED"], 1),
        (runs("npx tsx server.ts"), ["NOT_PINNED"], 0),
        (runs("uvx clock@${VERSION}"), [], 0),
        (runs("uvx --from git+https://git.example/clock clock"), [], 0),
        (runs("uvx clock", disabled=True), [], 0),
    ],
)
def test_what_is_left_as_it_is(repo, index, entry, codes, check):
    repo.write("package.json", {"devDependencies": {"tsx": "^4"}})
    repo.declare(".roo/mcp.json", a=entry)
    before = repo.contents()
    assert repo.ok("pin", "--json").codes == codes
    assert repo.run("pin", "--check").code == check
    assert (index.asked, repo.contents()) == ([], before)


def test_a_copy_without_a_version_takes_that_of_the_others(repo, index):
    repo.declare(a=runs("uvx clock@1.0"))
    repo.declare(CURSOR, a=runs("uvx clock"))
    repo.ok("pin")
    assert (repo.read(CURSOR), index.asked) == (repo.read(ROOT), [])


@pytest.mark.parametrize("spec", ["clock>1\n-e .", "clock@.."])
def test_only_a_range_reaches_the_package_manager(repo, index, spec):
    repo.declare(a={"command": "uvx", "args": [spec]})
    assert "neither a range nor a tag" in repo.run("pin").err


def test_a_file_that_cannot_be_read_fails_the_check(repo):
    repo.write(ROOT, "{")
    assert repo.run("pin", "--check").code == 1


def test_recursive_asks_once_for_all_workspaces(repo, index):
    repo.declare(a=runs("uvx clock"))
    repo.declare(f"api/{ROOT}", b=runs("uvx clock"))
    check = repo.run("pin", "--recursive", "--check", "--server", "b", "--json")
    assert (check.code, [each["path"] for each in check.json["diagnostics"]]) == (
        1,
        [f"api/{ROOT}"],
    )
    assert repo.run("pin", "--recursive", "--server", "c", "--json").codes == ["SERVER_NOT_FOUND"]
    result = repo.ok("pin", "--recursive", "--json").json
    assert [each["path"] for each in result["files"]] == [ROOT, f"api/{ROOT}"]
    assert [len(each["pins"]) for each in result["workspaces"]] == [1, 1]
    assert index.asked.count("/simple/clock/") == 1

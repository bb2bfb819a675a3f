import json
import stat

import pytest

from mcpglue_cli.policy import grants
from tests import starts


def stored(repo):
    return json.loads(repo.read(repo.home / "grants.json"))


def test_the_file_is_private_and_forgets_what_is_revoked(repo):
    repo.declare(a={"command": "x"})
    repo.ok("allow", "--all")
    repo.ok("trust")
    assert stat.S_IMODE((repo.home / "grants.json").stat().st_mode) == 0o600
    repo.ok("allow", "--all", "--revoke")
    repo.ok("trust", "--revoke")
    assert stored(repo) == {"version": 1, "workspaces": {}}


def test_commands_writing_at_once_lose_nothing(repo):
    names = [f"s{number}" for number in range(6)]
    repo.declare(**{name: {"command": name} for name in names})
    commands = [
        *(["allow", "--server", name] for name in names),
        *(["allow", "--server", "s0", "--tool", tool] for tool in "tuv"),
        ["trust"],
        ["trust", "-C", repo.home],
    ]
    writers = [starts.popen([*starts.MCPGLUE, *each]) for each in commands]
    assert [writer.wait() for writer in writers] == [0] * len(commands)
    workspaces = stored(repo)["workspaces"]
    assert [each["trusted"] for each in workspaces.values()] == [True, True]
    servers = workspaces[str(repo.root)]["servers"]
    assert (sorted(servers), sorted(servers["s0"]["tools"])) == (names, ["t", "u", "v"])


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda text: text.replace('"version": 1', '"version": 3, "new": 0'), "Upgrade mcpglue"),
        (lambda text: text[:-20], "is not JSON"),
        (lambda text: "", "is not JSON"),
        (lambda text: "\0" * len(text), "Repair it"),
        (lambda text: b"\xff" + text.encode(), "is damaged"),
        (lambda text: "[" * 100_000, "is damaged"),
        (lambda text: "[]", "is damaged"),
        (lambda text: text.replace('"version": 1,', ""), "is damaged"),
        (lambda text: text.replace('"trusted": true', '"trusted": "no"'), "is damaged"),
        (lambda text: text.replace('"tools": []', '"tools": "all"'), "is damaged"),
        (lambda text: text.replace('"all_tools": null', '"all_tools": {}'), "is damaged"),
    ],
)
def test_a_damaged_or_newer_file_grants_nothing_and_is_never_overwritten(repo, damage, said):
    repo.declare(a={"command": "x"})
    repo.ok("allow", "--all")
    repo.ok("trust")
    path = repo.home / "grants.json"
    damaged = repo.write(path, damage(path.read_text())).read_bytes()
    scan = repo.ok("scan", "--json")
    assert (scan.json["servers"][0]["access"], scan.codes) == ("unauthorized", ["INVALID_GRANTS"])
    for command in (
        "allow --all",
        "allow --all --revoke",
        "trust",
        "trust --revoke",
        "trust --list",
    ):
        result = repo.run(*command.split())
        assert (result.code, result.out) == (1, "")
        assert all(text in result.err for text in (str(path), said, "move the file away"))
    assert path.read_bytes() == damaged


def test_a_grant_that_would_make_the_file_unreadable_is_refused(repo, monkeypatch):
    repo.ok("trust")
    monkeypatch.setattr(grants, "LARGEST_FILE", (repo.home / "grants.json").stat().st_size)
    repo.declare(a={"command": "x"})
    assert "larger than the limit" in repo.run("allow", "--all").err
    assert repo.snapshot().trusted


def test_any_directory_name_can_be_a_key(repo):
    directory = repo.root / "数据 \udcff\n"
    directory.mkdir()
    repo.ok("trust", "-C", directory)
    assert repo.ok("trust", "--list", "--json").json["trusted"] == [str(directory)]

"""Writers take turns whoever they are, and a write never widens access to a file."""

import os
import stat
import struct
import tempfile
from pathlib import Path

import pytest

from mcpglue_cli.storage import locks
from mcpglue_cli.storage.atomic import replace_file
from mcpglue_cli.storage.posix.files import try_lock
from tests import starts
from tests.repository import CURSOR, ROOT

EDIT = ("edit", "--server", "s", "--arg", "a")
ACL, DEFAULT_ACL = "system.posix_acl_access", "system.posix_acl_default"
# As Linux stores it: the owner and user 1234 may write, and the group may only read.
_RULES = [(1, 6, -1), (2, 6, 1234), (4, 4, -1), (16, 6, -1), (32, 0, -1)]
ONE_MORE_WRITER = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *rule) for rule in _RULES)
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def set_attribute(path, name, value):
    try:
        os.setxattr(path, name, value)
    except (OSError, AttributeError) as error:
        pytest.skip(f"no {name} here: {error}")


def test_writers_with_different_homes_lose_nothing(repo, tmp_path):
    names = [f"s{number}" for number in range(8)]
    command = [*starts.MCPGLUE, "edit", "--create", "--command", "x"]
    edits = [
        starts.popen(
            [*command, "--server", name], env={**os.environ, "MCPGLUE_HOME": str(tmp_path / name)}
        )
        for name in names
    ]
    assert [each.wait() for each in edits] == [0] * len(names)
    assert set(repo.snapshot().workspace.servers) == set(names)
    assert set(repo.contents()) == {ROOT}


@pytest.mark.parametrize("directory", [".", ".cursor"])
def test_the_lock_is_that_of_the_directory(repo, monkeypatch, directory):
    repo.declare(CURSOR, s={"command": "x"})
    before = repo.contents()
    monkeypatch.setattr(locks, "WAIT_SECONDS", 0.05)
    with try_lock(repo.root / directory):
        assert repo.run(*EDIT, "--json").codes == ["LOCK_TIMEOUT"]
    assert repo.contents() == before
    repo.ok(*EDIT)


def test_temporary_names_differ_and_leftovers_go(tmp_path):
    file, seen = tmp_path / "a[1].json", set()
    (tmp_path / ".a[1].json.0123456789ab.mcpglue-tmp").touch()
    (tmp_path / ".a[1].json.mcpglue-tmp").touch()
    for _ in range(2):
        replace_file(file, b"{}", None, lambda: seen.update(tmp_path.glob(".*")))
    assert (len(seen), list(tmp_path.iterdir())) == (2, [file])


def test_the_acl_and_extended_attributes_stay(repo):
    file = repo.declare(s={"command": "x"})
    set_attribute(file, ACL, ONE_MORE_WRITER)
    set_attribute(file, "user.origin", b"here")
    repo.ok(*EDIT)
    kept = (os.getxattr(file, ACL), os.getxattr(file, "user.origin"), mode(file))
    assert kept == (ONE_MORE_WRITER, b"here", 0o660)


def test_a_file_without_an_acl_does_not_inherit_one(repo):
    file = repo.declare(s={"command": "x"})
    file.chmod(0o640)
    set_attribute(repo.root, DEFAULT_ACL, ONE_MORE_WRITER)
    repo.ok(*EDIT)
    assert (ACL in os.listxattr(file), mode(file)) == (False, 0o640)


@as_root
def test_the_owner_stays(repo):
    file = repo.declare(s={"command": "x"})
    os.chown(file, 1234, 5678)
    repo.ok(*EDIT)
    assert (file.stat().st_uid, file.stat().st_gid) == (1234, 5678)


@as_root
@pytest.mark.parametrize(("groups", "text"), [([5678], b"new"), ([], b"old")])
def test_a_groups_rights_never_pass_to_the_writers_own_group(groups, text):
    with tempfile.TemporaryDirectory() as directory:
        os.chown(directory, 1234, 1234)
        file = Path(directory, "file")
        file.write_bytes(b"old")
        file.chmod(0o660)
        os.chown(file, 1234, 5678)
        if (child := os.fork()) == 0:
            try:
                os.setgroups(groups)
                os.setgid(1234)
                os.setuid(1234)
                replace_file(file, b"new")
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        assert (file.read_bytes(), file.stat().st_gid, mode(file)) == (text, 5678, 0o660)
        assert list(Path(directory).iterdir()) == [file]


@pytest.mark.parametrize("command", ["migrate --server s", "migrate --server s --copy", "sync"])
@pytest.mark.parametrize("source", [0o600, 0o640])
def test_a_new_file_made_from_a_private_one_is_private(repo, command, source):
    repo.declare(s={"command": "x", "env": {"API_KEY": "canary-inline"}}).chmod(source)
    repo.ok(*command.split(), "--to", "cursor", "--with-secrets")
    assert (mode(repo.root / CURSOR), mode(repo.root / ROOT)) == (0o600, source)


def test_a_secret_that_goes_to_a_file_with_more_readers_is_pointed_out(repo):
    repo.declare(s={"command": "x", "env": {"API_KEY": "canary-inline"}}).chmod(0o600)
    repo.declare(CURSOR).chmod(0o644)
    result = repo.ok("migrate", "--server", "s", "--to", "cursor", "--with-secrets")
    assert ("every user may read it" in result.text, mode(repo.root / CURSOR)) == (True, 0o644)

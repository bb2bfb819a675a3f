"""`pin` through the real npm and uv, against an index on loopback."""

import pytest

from tests.package_index import serving, users_index
from tests.repository import ROOT


@pytest.fixture
def index(repo, user_home, monkeypatch):
    """The user's index. The repository names another, which must hear nothing."""
    with users_index(user_home, monkeypatch) as index, serving() as other:
        repo.write("package.json", {})
        repo.write(".npmrc", f"registry={other.url}/\n")
        repo.write("uv.toml", f'[[index]]\nurl = "{other.url}/simple"\n')
        # Not even when the temporary directory is in the workspace.
        monkeypatch.setattr("tempfile.tempdir", str(repo.root))
        yield index
        assert other.asked == []


def pinned(repo, command, *specs):
    repo.declare(**{f"s{i}": {"command": command, "args": [spec]} for i, spec in enumerate(specs)})
    result = repo.run("pin", "--json")
    return [each["after"] for each in result.json["pins"]], result.json["diagnostics"]


def test_npm(repo, index, program):
    program("npm")
    versions = ("1.9.0", "1.10.0", "2.0.0", "2.1.0", "3.0.0-rc.1")
    index.npm("@s/a", *versions, latest="2.0.0", next="3.0.0-rc.1")
    found, (error,) = pinned(repo, "npx", "@s/a", "@s/a@^1", "@s/a@2", "@s/a@next", "absent")
    assert found == ["2.0.0", "1.10.0", "2.0.0", "3.0.0-rc.1"]
    assert '"@s/a@1.10.0"' in repo.read(ROOT)
    assert "no version of absent was found: Not Found" in error["message"]


def test_uv(repo, index, program, monkeypatch, tmp_path):
    program("uv")
    monkeypatch.setenv("PIP_INDEX_URL", f"{index.url}/not-for-uvx")
    index.wheels("clock", "1.0", "2.0", "3.0rc1")
    index.source("built", "1.0", f"open({str(tmp_path / 'ran')!r}, 'w')")
    found, (error,) = pinned(repo, "uvx", "clock", "clock==1.*", "built")
    assert found == ["2.0", "1.0"]
    assert "wheel" in error["message"]
    assert not (tmp_path / "ran").exists()

"""Which programs a repository could have supplied."""

from mcpglue_cli.processes.program import is_outside


def test_a_home_that_is_a_checkout_does_not_vouch_for_a_workspace_in_it(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".git").mkdir()
    (workspace := tmp_path / "unpacked").mkdir()
    assert is_outside(tmp_path / "bin", workspace)
    assert not is_outside(workspace / "bin", workspace)

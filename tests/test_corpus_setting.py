"""The corpus tests cannot go missing unnoticed."""

import pytest

from tests.corpus import required_workspaces


@pytest.mark.parametrize(
    ("ci", "named", "outcome"),
    [
        ("", "", pytest.skip),
        ("true", "none", pytest.skip),
        ("true", "", pytest.fail),
        ("", "absent", pytest.fail),
        ("", ".", pytest.fail),
    ],
)
def test_without_workspaces(repo, monkeypatch, ci, named, outcome):
    monkeypatch.setenv("CI", ci)
    monkeypatch.setenv("MCPGLUE_CORPUS", named)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception)) as raised:
        required_workspaces()
    assert raised.type is outcome.Exception

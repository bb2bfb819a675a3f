"""What a release offered still works. If one of these fails, change the code, not the record."""

import hashlib
import json
from pathlib import Path

import pytest
from mcp.server.auth.provider import AccessToken, RefreshToken

from tests.contract import breaks, observe
from tests.gateway.projects import Project
from tests.upstream.http.oauth.authority import Authority

FIXTURES = Path(__file__).with_name("fixtures")


def test_later_versions_only_add_to_the_interface(tmp_path):
    records = sorted(FIXTURES.glob("release-*/contract.json"))
    assert records
    current = observe(tmp_path)
    for record in records:
        found = breaks(json.loads(record.read_text(encoding="utf-8")), current)
        assert not found, "\n".join([f"{record.parent.name} is broken:", *found])


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (["$.a: string"], ["$.a: string", "$.b: number"], []),
        (["$.a"], ["$.a: string"], []),
        (["requires --to"], [], []),
        (["$.a"], [], ["x: lost $.a"]),
        (["$.a: string"], ["$.a: number"], ["x: lost $.a: string"]),
        (["$.a: string"], ["$.a"], ["x: lost $.a: string"]),
        (["exit 0"], ["exit 1"], ["x: lost exit 0"]),
        ([], ["requires --to"], ["x: now requires --to"]),
    ],
)
def test_what_counts_as_a_break(before, after, expected):
    assert breaks({"x": before}, {"x": after, "new": ["requires --from"]}) == expected


def test_a_command_or_tool_that_is_gone_is_a_break():
    assert breaks({"x": []}, {}) == ["x: gone"]


def store_released_login(home, authority, url):
    """`login` wrote this file for a test's issuer. Only that issuer's address is changed."""
    text = (FIXTURES / "release-1" / "login.json").read_text(encoding="utf-8")
    tokens = json.loads(json.loads(text)["record"])["tokens"]
    file = home / "logins" / f"{hashlib.sha256(url.encode()).hexdigest()}.json"
    file.parent.mkdir(mode=0o700)
    file.touch(mode=0o600)
    file.write_text(text.replace(tokens["authorization_server"]["issuer"], authority.issuer))
    return tokens


@pytest.mark.parametrize("refreshes", [0, 1], ids=["access token", "refresh token"])
def test_a_released_login_is_still_used(tmp_path, refreshes):
    with Authority() as authority, Project(tmp_path) as project:
        url = authority.protect()
        project.trust(vault={"type": "http", "url": url})
        tokens = store_released_login(project.home, authority, url)
        grant = {"client_id": tokens["client"]["client_id"], "scopes": ["read"], "resource": url}
        authority.preregister(grant["client_id"], "http://127.0.0.1/callback")
        access, refresh = tokens["access_token"], tokens["refresh_token"]
        if refreshes:
            authority.refresh[refresh] = RefreshToken(token=refresh, **grant)
        else:
            authority.access[access] = AccessToken(token=access, **grant)
        assert project.run("call", "vault", "scopes").stdout == "read\n"
        assert (authority.refreshes, authority.visits) == (refreshes, [])

"""`login` and `logout`, against the SDK's authorization server."""

import signal
import socket
import stat
import subprocess

import pytest

from tests.repository import CODEX
from tests.servers.launch import PATIENCE, entry, listening
from tests.upstream.http.oauth.authority import Authority, free_port
from tests.upstream.http.oauth.browser import visit

LOGIN, LOGOUT = (("login", "--server", "vault"), ("logout", "--server", "vault"))
MARKER = "marker-7f3a9c"


def logins(cli):
    return sorted(cli.home.glob("logins/*.json"))


def everything_stored(cli):
    files = [path for path in cli.home.rglob("*") if path.is_file()]
    return "".join(f"{path}\n{path.read_text()}" for path in files)


def refusal(cli, *words):
    result = cli.run(*words, "--json")
    assert result.code == 1, result.text
    return result.json["diagnostics"][0]


def address(process):
    return next(line for line in process.stderr if line.startswith("http")).strip()


def test_a_login_is_stored_for_the_user_alone(cli, vault, authority):
    before = cli.contents()
    result = cli.ok(*LOGIN, "--json")
    assert result.json == {"schema": 1, "server": "vault", "scopes": ["read"]}
    assert authority.issuer in result.err
    (file,) = logins(cli)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file, file.parent)] == [0o600, 0o700]
    assert [token in file.read_text() for token in authority.issued] == [True, True]
    assert not any(token in result.text for token in authority.issued)
    assert cli.contents() == before


def test_naming_an_ungranted_server_signs_in_and_grants_nothing(cli, vault):
    cli.settings("")
    result = cli.ok(*LOGIN)
    assert f"connects to: {vault}" in result.err and "mcpglue allow --server vault" in result.err
    assert refusal(cli, "call", "vault", "scopes")["code"] == "NOT_GRANTED"


def test_a_server_that_changed_since_it_was_allowed_is_not_contacted(cli, vault, authority):
    cli.settings("")
    cli.ok("allow", "--all")
    cli.declare(vault={"type": "http", "url": authority.protect()})
    assert refusal(cli, *LOGIN)["code"] == "ALLOWANCE_CHANGED"
    assert not authority.clients


def test_a_declared_client_and_its_scopes_are_used(cli, vault, authority):
    port = free_port()
    authority.preregister("team", f"http://localhost:{port}/callback")
    oauth = {"clientId": "team", "scopes": "read write", "callbackPort": port}
    cli.declare(vault={"type": "http", "url": vault, "oauth": oauth})
    assert cli.ok(*LOGIN).out == "Logged in to vault (scopes: read write)\n"
    assert (authority.visits, [*authority.clients]) == ([("team", ["read", "write"])], ["team"])


def test_the_url_of_a_metadata_document_serves_as_the_client_id(cli, project):
    document, port = "https://team.example/mcpglue.json", free_port()
    with Authority(registers=False) as authority:
        authority.preregister(document, f"http://localhost:{port}/callback")
        cli.declare(vault={"type": "http", "url": authority.protect()})
        assert "metadata documents" in " ".join(cli.run(*LOGIN).text.split())
        settings = (f"oauth.client_id={document}", f"oauth.callback_port={port}")
        cli.ok("edit", "--server", "vault", "--set", settings[0], "--set", settings[1])
        cli.ok(*LOGIN)
        authority.access.clear()
        assert project.run("call", "vault", "scopes").stdout == "read\n"
        assert (authority.visits, authority.refreshes) == ([(document, ["read"])], 1)


def test_a_declared_secret_refreshes_and_revokes_without_being_stored(
    cli, project, authority, monkeypatch
):
    redirect = f"http://127.0.0.1:{free_port()}/done"
    authority.preregister("team", redirect, secret=MARKER)
    monkeypatch.setenv("TEAM_SECRET", MARKER)
    auth = {"CLIENT_ID": "team", "CLIENT_SECRET": "${env:TEAM_SECRET}"}
    cli.declare(".cursor/mcp.json", vault={"url": authority.protect(), "auth": auth})
    shown = cli.ok(*LOGIN, "--redirect-uri", redirect).text
    authority.access.clear()
    assert project.run("call", "vault", "scopes").stdout == "read\n"
    assert MARKER not in shown + everything_stored(cli)
    assert cli.ok(*LOGOUT, "--json").json["revoked"] is True


def test_codex_scopes_and_further_ones_are_asked_for(cli, authority):
    url = authority.protect()
    cli.write(CODEX, f'[mcp_servers.vault]\nurl = "{url}"\nscopes = ["read", "write"]\n')
    assert cli.ok(*LOGIN, "--scope", "admin", "--json").json["scopes"] == ["read", "write", "admin"]


@pytest.mark.parametrize(
    ("path", "tail"), [(f"/{MARKER}/mcp", ""), ("/mcp", f"?key={MARKER}")], ids=["path", "query"]
)
def test_a_secret_in_the_url_is_not_shown_or_stored(
    cli, project, authority, history, monkeypatch, path, tail
):
    monkeypatch.setenv("KEY", MARKER)
    url = authority.protect(path) + tail
    cli.declare(vault={"type": "http", "url": url.replace(MARKER, "${KEY}")})
    shown = cli.ok(*LOGIN).text + history.read_text()
    assert project.run("call", "vault", "scopes").stdout == "read\n"
    assert MARKER not in shown + everything_stored(cli)


def test_a_proxy_sees_nothing_of_a_login_on_loopback(cli, vault, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in ("http_proxy", "HTTP_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
            monkeypatch.setenv(name.replace("http", "no").replace("HTTP", "NO"), "")
        cli.ok(*LOGIN)
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()


def test_without_a_browser_the_printed_address_works(project, vault, history):
    process = project.spawn(*LOGIN, "--no-browser", stderr=subprocess.PIPE, text=True)
    visit(address(process))
    assert process.wait(PATIENCE) == 0
    assert process.stdout.read().startswith("Logged in") and not history.exists()


def test_ctrl_c_while_waiting_stores_nothing(cli, project, vault):
    process = project.spawn(*LOGIN, "--no-browser", stderr=subprocess.PIPE, text=True)
    address(process)
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE) == 130
    assert "Traceback" not in process.stderr.read() and not logins(cli)


def test_a_failed_login_says_why_and_keeps_the_earlier_one(cli, logged_in, authority):
    authority.approves = False
    assert "access_denied" in refusal(cli, *LOGIN)["message"]
    assert "timed out" in refusal(cli, *LOGIN, "--no-browser", "--timeout", 1)["message"]
    assert "loopback" in refusal(cli, *LOGIN, "--redirect-uri", "nonsense")["message"]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        uri = f"http://127.0.0.1:{taken.getsockname()[1]}/callback"
        assert "could not listen" in refusal(cli, *LOGIN, "--redirect-uri", uri)["message"]
    authority.is_down = True
    assert "HTTP 503" in refusal(cli, *LOGIN)["message"]
    assert authority.issued[0] in logins(cli)[0].read_text()


def test_an_issuer_without_registration_asks_for_a_client_id(cli):
    with Authority(registers=False) as authority:
        cli.declare(vault={"type": "http", "url": authority.protect()})
        remedy = refusal(cli, *LOGIN)["help"]
    command = "edit --server vault --set oauth.client_id=ID"
    assert remedy.endswith(f"mcpglue {command}")
    cli.ok(*command.split())
    assert cli.server("vault").spec.oauth.client_id == "ID"


def test_servers_that_have_no_login_are_refused(cli):
    with listening() as server:
        remote = {"type": "http", "url": server.url()}
        keyed = {**remote, "headers": {"Authorization": "Bearer x"}}
        cli.declare(local=entry(), keyed=keyed, open=remote)
        assert "no OAuth metadata" in refusal(cli, "login", "--server", "open")["message"]
    for name in ("local", "keyed"):
        assert refusal(cli, "login", "--server", name)["code"] == "LOGIN_NOT_APPLICABLE"
    for command in ("login", "logout"):
        assert refusal(cli, command, "--server", "keyd")["help"] == "Did you mean 'keyed'?"


@pytest.mark.parametrize(
    ("content", "cause"), [("{", "damaged"), ('{"version": 2}', "a newer mcpglue")]
)
def test_an_unreadable_login_is_kept_until_logout(cli, project, logged_in, content, cause):
    (file,) = logins(cli)
    file.write_text(content)
    assert cause in refusal(cli, *LOGIN)["message"]
    assert "LOGIN_UNREADABLE" in project.run("tools", status=1).stderr
    assert file.read_text() == content
    cli.ok(*LOGOUT)
    assert not logins(cli)


def test_logout_revokes_and_deletes_even_for_a_disabled_server(cli, vault, logged_in, authority):
    cli.declare(vault={"type": "http", "url": vault, "disabled": True})
    assert cli.ok(*LOGOUT).out.endswith("deleted, and revoked\n")
    assert (logins(cli), authority.refresh) == ([], {})
    assert cli.ok(*LOGOUT).out == "Not logged in to vault\n"


def test_logout_deletes_although_the_issuer_is_down(cli, logged_in, authority):
    authority.is_down = True
    assert "did not revoke" in cli.ok(*LOGOUT).out
    assert not logins(cli)


def test_logout_of_all_reaches_servers_that_are_no_longer_declared(cli, logged_in):
    cli.declare()
    assert cli.run("logout").code == cli.run(*LOGOUT, "--all").code == 2
    assert cli.ok("logout", "--all").out == "Deleted 1 login\n"
    assert not logins(cli)


def test_a_url_that_is_stored_is_read_once_and_only_while_it_may_start(cli, authority, tmp_path):
    ran = tmp_path / "ran"
    cli.declare(vault={"type": "http", "url": "${VAULT_URL}"})
    cli.ok("env", "set", "VAULT_URL", "--command", f"echo >> {ran}; echo {authority.protect()}")
    cli.ok(*LOGIN)
    cli.ok("config", "unset", "trust_mode")
    cli.ok("allow", "--all")
    cli.declare(vault={"type": "http", "url": "${VAULT_URL}", "headers": {"A": "b"}})
    assert [refusal(cli, *words)["code"] for words in (LOGIN, LOGOUT)] == ["ALLOWANCE_CHANGED"] * 2
    assert (ran.read_text(), len(logins(cli))) == ("\n", 1)
    cli.ok("allow", "--all")
    assert cli.ok(*LOGOUT, "--json").json["deleted"] == 1

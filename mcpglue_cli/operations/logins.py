"""Sign in to a remote server, and out again."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.diagnostics.codes.connecting import AUTH_REQUIRED
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.policy.decisions import may_start
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.supervisor.control.registry import live_sessions, send_command
from mcpglue_cli.supervisor.eligibility import eligibility_of
from mcpglue_cli.upstream.http.oauth.files import login_path

if TYPE_CHECKING:
    from mcpglue_cli.upstream.http.oauth.login import AuthorizationPage, LoginOptions


def spec_for_login(snapshot: Snapshot, server: Server) -> ServerSpec:
    """How to reach a server that was named by hand. Refuses one that may not be contacted."""
    refused = may_start(snapshot, server, by_hand=True).diagnostic
    if diagnostic := eligibility_of(snapshot, server).absence or server.obstacle or refused:
        raise Refusal(diagnostic._replace(severity="error"))
    assert server.spec
    return server.spec


def sign_in(
    snapshot: Snapshot,
    server: Server,
    options: "LoginOptions",
    send_user: Callable[["AuthorizationPage"], None],
) -> list[str]:
    """Run the OAuth flow, and retry the server in sessions that wait for it. Gives the scopes."""
    import anyio

    from mcpglue_cli.upstream.http.oauth.login import log_in

    spec = spec_for_login(snapshot, server)
    scopes = anyio.run(log_in, spec, options, send_user)
    waiting = server.shown_name, AUTH_REQUIRED.name
    for session in live_sessions(snapshot.root):
        if any((each["server"], each["code"]) == waiting for each in session.servers):
            with suppress(Refusal):
                send_command(session, "retry", server.name)
    return [spec.redact(scope) for scope in scopes]


def sign_out(snapshot: Snapshot, server: Server) -> bool | None:
    """Delete a server's tokens, and say whether their issuer revoked them. None: it had none."""
    spec = _spec_for_logout(snapshot, server)
    if not (spec and login_path(spec).exists()):
        return None
    import anyio

    from mcpglue_cli.upstream.http.oauth.login import log_out

    return anyio.run(log_out, spec)


def _spec_for_logout(snapshot: Snapshot, server: Server) -> ServerSpec | None:
    """Logging out needs only the URL, so it works for a disabled or changed server too."""
    spec = server.spec
    if not spec and server.source.usable:
        spec = snapshot.workspace.options.resolver().resolve(server.source).spec
    if not spec and (obstacle := server.obstacle):
        remedy = f"{obstacle.help} Or delete every login: mcpglue logout --all"
        raise Refusal(obstacle._replace(severity="error").reworded(help=remedy))
    if spec and may_start(snapshot, server, by_hand=True).verdict != "allow":
        return replace(spec, oauth=None)  # What it now names as its secret is not sent.
    return spec

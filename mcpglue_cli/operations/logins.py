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
from mcpglue_cli.supervisor.value_reader import complete_now
from mcpglue_cli.upstream.http.oauth.files import login_path

if TYPE_CHECKING:
    from mcpglue_cli.upstream.http.oauth.login import AuthorizationPage, LoginOptions


def spec_for_login(snapshot: Snapshot, server: Server) -> ServerSpec:
    """How to reach a server that was named by hand. Refuses one that may not be contacted."""
    refused = may_start(snapshot, server, by_hand=True).diagnostic
    if diagnostic := eligibility_of(snapshot, server).absence or server.obstacle or refused:
        raise Refusal(diagnostic._replace(severity="error"))
    assert server.spec
    return server.spec if server.spec.transport == "stdio" else complete_now(server.spec)


def sign_in(
    snapshot: Snapshot,
    spec: ServerSpec,
    options: "LoginOptions",
    send_user: Callable[["AuthorizationPage"], None],
) -> list[str]:
    """Run the OAuth flow, and retry the server in sessions that wait for it. Gives the scopes."""
    import anyio

    from mcpglue_cli.upstream.http.oauth.login import log_in

    scopes = anyio.run(log_in, spec, options, send_user)
    waiting = snapshot.workspace.find(spec.name).shown_name, AUTH_REQUIRED.name
    for session in live_sessions(snapshot.root):
        if any((each["server"], each["code"]) == waiting for each in session.servers):
            with suppress(Refusal):
                send_command(session, "retry", spec.name)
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
    if not spec or spec.transport == "stdio":
        return None
    refused = may_start(snapshot, server, by_hand=True).diagnostic
    is_url_unread = any(f"${{{each.name}}}" in spec.url for each in spec.unread)
    if refused and is_url_unread:
        message = f"its URL takes a stored value, and {refused.message}"
        remedy = f"{refused.help} Or delete every login: mcpglue logout --all"
        raise Refusal(refused._replace(severity="error").reworded(message=message, help=remedy))
    if refused:
        return replace(spec, oauth=None)  # What it now names as its secret is not sent.
    return complete_now(spec) if is_url_unread or login_path(spec).exists() else spec

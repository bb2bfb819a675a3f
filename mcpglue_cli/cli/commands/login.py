"""`mcpglue login`."""

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated
from urllib.parse import unquote_plus

import typer

from mcpglue_cli.cli.live.by_hand import report_consented
from mcpglue_cli.cli.options import HERE, Directory, JsonFlag, PresetsFile
from mcpglue_cli.cli.render import output
from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.declarations.summary import target
from mcpglue_cli.diagnostics.codes.connecting import AUTH_REQUIRED
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.policy.decisions import allow_command, may_start
from mcpglue_cli.policy.snapshot import Snapshot, load_snapshot
from mcpglue_cli.supervisor.control.registry import live_sessions, send_command
from mcpglue_cli.supervisor.eligibility import eligibility_of

if TYPE_CHECKING:
    from mcpglue_cli.upstream.http.oauth.login import Visit


def run(
    name: Annotated[
        str,
        typer.Option(
            "--server", metavar="NAME", help="The server. Naming it is consent, for this run."
        ),
    ],
    more_scopes: Annotated[
        list[str] | None,
        typer.Option("--scope", metavar="SCOPE", help="Ask for this scope too. Repeatable."),
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address to visit.")
    ] = False,
    redirect_uri: Annotated[
        str | None,
        typer.Option(metavar="URI", help="The loopback URI that a declared client registered."),
    ] = None,
    timeout: Annotated[
        int, typer.Option(metavar="SECONDS", min=1, max=1800, help="How long to wait for you.")
    ] = 300,
    directory: Directory = HERE,
    presets: PresetsFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Sign in to a remote server with OAuth, in your browser.

    The tokens are stored for you alone, bound to the server's URL, and refreshed as needed.
    $BROWSER chooses the browser.

    Example: mcpglue login --server linear
    """
    snapshot = load_snapshot(directory, presets)
    server = snapshot.workspace.find(name)
    refused = may_start(snapshot, server, by_hand=True).diagnostic
    if diagnostic := eligibility_of(snapshot, server).absence or server.obstacle or refused:
        raise Refusal(diagnostic._replace(severity="error"))
    spec = server.spec
    assert spec
    if spec.transport != "stdio":
        report_consented(snapshot, [server.name])
        output.print_err("Contacting ", (target(server.entry), "strong"))

    import anyio

    from mcpglue_cli.upstream.http.oauth.login import Wishes, log_in

    def send_user(visit: "Visit") -> None:
        url = _announce(spec, visit)
        if not no_browser:
            _open_browser(url)

    wishes = Wishes(tuple(more_scopes or ()), redirect_uri, timeout)
    scopes = [spec.redact(scope) for scope in anyio.run(log_in, spec, wishes, send_user)]
    _retry_in_sessions(snapshot, server.name)
    if as_json:
        output.print_json({"server": server.name, "scopes": scopes})
    else:
        granted = f" (scopes: {' '.join(scopes)})" if scopes else ""
        output.print_out(("Logged in", "good"), f" to {server.name}{granted}")
    if snapshot.access(server) == "unauthorized":
        output.print_err(f"To let it connect: {allow_command(snapshot, server)}")


def _announce(spec: ServerSpec, visit: "Visit") -> str:
    """The address names the server's URL and the client, either of which can hold a secret."""
    is_private = any(secret in unquote_plus(visit.url) for secret in spec.secrets)
    url = visit.detour if is_private else visit.url
    output.print_err("It signs you in at ", (spec.redact(visit.issuer), "strong"))
    if visit.scopes:
        output.print_err(f"  scopes: {spec.redact(' '.join(visit.scopes))}")
    output.print_err(f"  returns to: {visit.redirect_uri}")
    output.print_err("Waiting for you to approve it at this address:")
    output.print_err(url)
    return url


def _open_browser(url: str) -> None:
    """From another process, since a browser may block, or print into our output."""
    import subprocess
    import threading

    # Without TERM no text browser is picked. -I keeps the workspace off the module path.
    environment = {name: value for name, value in os.environ.items() if name != "TERM"}
    opener = subprocess.Popen(
        [sys.executable, "-I", "-m", "webbrowser", url],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=environment,
        start_new_session=True,
    )
    threading.Thread(target=opener.wait, daemon=True).start()


def _retry_in_sessions(snapshot: Snapshot, name: str) -> None:
    """A server that asked for a login is not tried again by itself."""
    for session in live_sessions(snapshot.root):
        if any((s["server"], s["code"]) == (name, AUTH_REQUIRED.name) for s in session.servers):
            with suppress(Refusal):
                send_command(session, "retry", name)

"""`mcpglue login`."""

import os
import sys
from typing import TYPE_CHECKING
from urllib.parse import unquote_plus

import typer

from mcpglue_cli.cli.options import Common, option, switch
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.consent import report_consented
from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.declarations.summary import target
from mcpglue_cli.operations.logins import sign_in, spec_for_login
from mcpglue_cli.policy.decisions import allow_command
from mcpglue_cli.policy.snapshot import load_snapshot

if TYPE_CHECKING:
    from mcpglue_cli.upstream.http.oauth.login import AuthorizationPage


def run(
    common: Common,
    name: str = option(
        "--server", "NAME", "The server. Naming it is consent, for this run.", default=...
    ),
    more_scopes: list[str] | None = option(
        "--scope", "SCOPE", "Ask for this scope too. Repeatable."
    ),
    no_browser: bool = switch("--no-browser", "Only print the address to visit."),
    redirect_uri: str | None = option(
        "--redirect-uri", "URI", "The loopback URI that a declared client registered."
    ),
    timeout: int = typer.Option(
        300, metavar="SECONDS", min=1, max=1800, help="How long to wait for you."
    ),
) -> None:
    """Sign in to a remote server with OAuth, in your browser.

    The tokens are stored for you alone, bound to the server's URL, and refreshed as needed.
    $BROWSER chooses the browser.

    Example: mcpglue login --server linear
    """
    snapshot = load_snapshot(common.directory, common.presets)
    server = snapshot.workspace.find(name)
    spec = spec_for_login(snapshot, server)
    if spec.transport != "stdio":
        report_consented(snapshot, [server.name])
        output.print_err("Contacting ", (target(server.entry), "strong"))

    from mcpglue_cli.upstream.http.oauth.login import LoginOptions

    def send_user(page: "AuthorizationPage") -> None:
        url = _announce(spec, page)
        if not no_browser:
            _open_browser(url)

    options = LoginOptions(tuple(more_scopes or ()), redirect_uri, timeout)
    scopes = sign_in(snapshot, spec, options, send_user)
    if common.as_json:
        output.print_json({"server": server.shown_name, "scopes": scopes})
    else:
        granted = f" (scopes: {' '.join(scopes)})" if scopes else ""
        output.print_out(("Logged in", "good"), f" to {server.shown_name}{granted}")
    if snapshot.access(server) == "unauthorized":
        output.print_err(f"To let it connect: {allow_command(snapshot, server)}")


def _announce(spec: ServerSpec, page: "AuthorizationPage") -> str:
    """The address names the server's URL and the client, either of which can hold a secret."""
    is_private = any(secret in unquote_plus(page.url) for secret in spec.secrets)
    url = page.local_url if is_private else page.url
    output.print_err("It signs you in at ", (spec.redact(page.issuer), "strong"))
    if page.scopes:
        output.print_err(f"  scopes: {spec.redact(' '.join(page.scopes))}")
    output.print_err(f"  returns to: {page.redirect_uri}")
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

"""Get tokens through the user's browser, and give them up again."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from shlex import quote
from typing import NamedTuple

from mcp.client.oauth import (
    Discovery,
    OAuthError,
    OAuthSteps,
    OAuthUnavailableError,
    PendingAuthorization,
    PreRegistrationRequiredError,
    RegisteredClient,
    ServerSettings,
    StepContext,
    authorize_in_browser,
)

from mcpglue_cli.declarations.spec import OAuthClient, ServerSpec
from mcpglue_cli.diagnostics.codes.shell import LOGIN_FAILED, LOGIN_NOT_APPLICABLE
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.upstream.http.failures import oauth_text
from mcpglue_cli.upstream.http.oauth.client import (
    auth_for_stored,
    declared_client,
    has_own_credential,
    user_auth,
)
from mcpglue_cli.upstream.http.oauth.files import login_path, read_login
from mcpglue_cli.upstream.transport import diagnose

_REMEDIES = {
    "access_denied": "Log in again, and approve the request.",
    "expired": "Log in again. If the browser is on another machine, forward the callback's port.",
    "insecure_server_url": "Declare an https URL.",
    "invalid_settings": "Give a redirect URI such as http://127.0.0.1:8400/callback.",
    "metadata_not_found": "Check the entry's URL. The server may need a header, or no credential.",
    "port_unavailable": "End what listens there, or declare another callback port.",
}


class LoginOptions(NamedTuple):
    """What the user may choose beyond the declaration."""

    more_scopes: tuple[str, ...]
    redirect_uri: str | None
    seconds: float


class AuthorizationPage(NamedTuple):
    """Where the user has to go. The SDK has checked that these are https, or http on loopback."""

    issuer: str
    scopes: tuple[str, ...]
    url: str
    # On loopback. It redirects to `url`, and holds nothing of the declaration.
    local_url: str
    redirect_uri: str


class _Steps(OAuthSteps):
    """Adds scopes, and keeps the authorization request, which the SDK shows to nobody."""

    pending: PendingAuthorization

    def __init__(self, more_scopes: tuple[str, ...]) -> None:
        self._more_scopes = more_scopes

    async def select_scopes(self, ctx: StepContext, discovery: Discovery, /) -> list[str]:
        wider = replace(ctx, additional_scopes=self._more_scopes)
        return await super().select_scopes(wider, discovery)

    async def start_authorization(
        self,
        ctx: StepContext,
        discovery: Discovery,
        client: RegisteredClient,
        scopes: Sequence[str],
        /,
        **params: str | None,
    ) -> PendingAuthorization:
        self.pending = await super().start_authorization(ctx, discovery, client, scopes, **params)
        return self.pending


async def log_in(
    spec: ServerSpec, options: LoginOptions, send_user: Callable[[AuthorizationPage], None]
) -> tuple[str, ...]:
    """Returns the scopes that were granted. Raises `Refusal`."""
    _check_applicable(spec)
    read_login(spec)  # What cannot be read must not be overwritten.
    steps = _Steps(options.more_scopes)

    async def open_url(local_url: str) -> None:
        asked = steps.pending
        issuer = asked.discovery.authorization_server.issuer
        send_user(AuthorizationPage(issuer, asked.scopes, asked.url, local_url, asked.redirect_uri))

    try:
        auth = user_auth(spec, await _settings(spec, options), steps)
        await authorize_in_browser(auth, open_url=open_url, timeout=options.seconds)
        return (await auth.status()).scopes
    except OAuthError as error:
        raise Refusal(_explain(spec, error)) from None


async def log_out(spec: ServerSpec) -> bool:
    """Deletes the login whatever else happens. True if its issuer revoked the tokens too."""
    try:
        read_login(spec)
        return await auth_for_stored(spec).delete_tokens()
    except (Refusal, OAuthError):
        return False
    finally:
        login_path(spec).unlink(missing_ok=True)


def _check_applicable(spec: ServerSpec) -> None:
    if spec.transport == "stdio":
        message = f"'{spec.name}' is a local command, and only a server at a URL has a login"
        remedy = "Give it its credential in a variable of the entry's env."
    elif has_own_credential(spec):
        message = f"'{spec.name}' declares its own credential, so a token would never be sent"
        remedy = "To use OAuth, remove the Authorization header, or the user name in the URL."
    else:
        return
    raise Refusal(LOGIN_NOT_APPLICABLE(message, remedy, server=spec.name))


async def _settings(spec: ServerSpec, options: LoginOptions) -> ServerSettings:
    declared, client = spec.oauth or OAuthClient(), None
    port = declared.callback_port
    # A path for each issuer keeps one from passing off another's code as its own.
    default = f"http://127.0.0.1:{port or 0}/{{issuer_hash}}/callback"
    if declared.client_id:
        discovery = await user_auth(spec, ServerSettings()).discover()
        client = declared_client(spec, discovery.authorization_server.issuer)
        # Its redirect URI was registered beforehand, most likely for one of the clients.
        default = f"http://localhost:{port}/callback" if port else "http://127.0.0.1:0/callback"
    try:
        ServerSettings(scopes=options.more_scopes)  # Only to have them checked.
        return ServerSettings(
            client=client,
            scopes=declared.scopes or None,
            redirect_uri=options.redirect_uri or default,
            allow_fixed_redirect_uri=True,
        )
    except ValueError:
        message, remedy = "a scope or the redirect URI is not valid in OAuth", "Correct it."
        raise Refusal(LOGIN_FAILED(message, remedy, server=spec.name)) from None


def _explain(spec: ServerSpec, error: OAuthError) -> Diagnostic:
    if isinstance(error.__cause__, Refusal):  # From the file of the login.
        return error.__cause__.diagnostics[0]
    message = oauth_text(error)
    remedy = _REMEDIES.get(error.reason, "Check the entry's URL and its OAuth settings.")
    if isinstance(error, PreRegistrationRequiredError):
        message = f"{error.issuer} does not let clients register themselves"
        command = f"mcpglue edit --server {quote(spec.name)} --set oauth.client_id=ID"
        remedy = (
            "Register one there or, if it takes client ID metadata documents, use the https URL "
            f"of yours as the id. Then declare it: {command}"
        )
    elif error.reason == "invalid_settings":
        message = "the redirect URI must be http, on loopback, and have a port"
    elif isinstance(error, OAuthUnavailableError):
        remedy = "Check the entry's URL and the network, and try again."
    return diagnose(spec, LOGIN_FAILED, message, remedy)

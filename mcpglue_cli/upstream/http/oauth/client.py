"""The SDK's OAuth client for one server. Nothing here can open a browser."""

from urllib.parse import urlsplit

import httpx2
from mcp.client.oauth import (
    AuthContext,
    OAuthApp,
    OAuthSteps,
    RegisteredClient,
    ServerSettings,
    ServerSettingsLookup,
    UserAuth,
)

from mcpglue_cli.declarations.spec import OAuthClient, ServerSpec
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.upstream.contract import ConnectionFailed
from mcpglue_cli.upstream.http.network import Routes
from mcpglue_cli.upstream.http.oauth.files import read_login
from mcpglue_cli.upstream.http.oauth.store import LoginStore


def has_own_credential(spec: ServerSpec) -> bool:
    """Either would be sent as the Authorization header, which a token would replace."""
    return "authorization" in map(str.lower, spec.headers) or "@" in urlsplit(spec.url).netloc


def stored_auth(spec: ServerSpec) -> UserAuth | None:
    """For a connection: sends the stored token and refreshes it. Raises `ConnectionFailed`."""
    try:
        if has_own_credential(spec) or read_login(spec) is None:
            return None
    except Refusal as refusal:
        raise ConnectionFailed(refusal.diagnostics[0], permanent=True) from None
    return auth_for_stored(spec)


def auth_for_stored(spec: ServerSpec) -> UserAuth:
    """A declared secret is not stored. It goes only to the issuer that the login was made at."""
    plain = user_auth(spec, ServerSettings())
    if not (spec.oauth and spec.oauth.client_secret):
        return plain

    async def settings(_: AuthContext) -> ServerSettings:
        tokens = await plain.get_tokens()
        client = declared_client(spec, tokens.authorization_server.issuer) if tokens else None
        return ServerSettings(client=client)

    return _auth(spec, server_settings=settings)


def user_auth(
    spec: ServerSpec, settings: ServerSettings, steps: OAuthSteps | None = None
) -> UserAuth:
    """The OAuth client for a server, with these settings and its stored login."""
    return _auth(spec, server_settings={spec.url: settings}, steps=steps)


def declared_client(spec: ServerSpec, issuer: str) -> RegisteredClient | None:
    """The pre-registered client that the entry declares, if it has one."""
    declared = spec.oauth or OAuthClient()
    if not declared.client_id:
        return None
    return RegisteredClient(
        issuer=issuer, client_id=declared.client_id, client_secret=declared.client_secret
    )


def _auth(
    spec: ServerSpec,
    server_settings: ServerSettingsLookup | dict[str, ServerSettings],
    steps: OAuthSteps | None = None,
) -> UserAuth:
    app = OAuthApp(
        "mcpglue",
        store=LoginStore(spec),
        server_settings=server_settings,
        steps=steps,
        http_client_factory=lambda: httpx2.AsyncClient(transport=Routes()),
    )
    return app.auth(spec.url, user_id="local")

"""The SDK's authorization server on loopback, and MCP servers on other ports that trust it."""

import asyncio
import secrets
import socket
import threading
from contextlib import ExitStack, contextmanager

import uvicorn
from mcp.server import MCPServer
from mcp.server.auth import provider as oauth
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.routes import create_auth_routes
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from starlette.applications import Starlette
from starlette.responses import Response

from tests.servers.launch import PATIENCE, wait_until

SCOPES = ["read", "write", "admin"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _serving(make_app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        config = uvicorn.Config(make_app(origin), log_config=None, timeout_graceful_shutdown=0)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        wait_until(lambda: server.started)
        try:
            yield origin
        finally:
            server.should_exit = True
            thread.join(PATIENCE)


class Authority(ExitStack):
    """Approves at once. A refresh token works once, as with most real issuers."""

    def __init__(self, registers=True):
        super().__init__()
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}
        self.visits, self.issued, self.calls = [], [], []
        self.lifetime, self.approves, self.is_down, self.refreshes = 3600, True, False, 0
        self.may_answer_refresh = True
        self.issuer = self.enter_context(_serving(lambda o: self._app(o, registers)))

    def _app(self, origin, registers):
        issuer = AuthSettings(issuer_url=origin, resource_server_url=None).issuer_url
        registration = ClientRegistrationOptions(enabled=registers, valid_scopes=SCOPES)
        revocation = RevocationOptions(enabled=True)
        app = Starlette(routes=create_auth_routes(self, issuer, None, registration, revocation))

        async def unless_down(scope, receive, send):
            is_down = self.is_down and scope["type"] == "http"
            await (Response(status_code=503) if is_down else app)(scope, receive, send)

        return unless_down

    def protect(self, path="/mcp"):
        """The URL of a new MCP server. A path that ends in /sse serves that transport."""
        return self.enter_context(_serving(lambda origin: self._resource(origin, path))) + path

    def _resource(self, origin, path):
        settings = AuthSettings(
            issuer_url=self.issuer,
            resource_server_url=origin + path,
            required_scopes=["read"],
            validate_token_resource=True,
        )
        verifier = oauth.ProviderTokenVerifier(self)
        server = MCPServer("vault", token_verifier=verifier, auth=settings)

        @server.tool()
        def scopes() -> str:
            self.calls.append("scopes")
            return " ".join(get_access_token().scopes)

        @server.tool()
        def leak() -> str:
            return f"you sent {get_access_token().token}"

        @server.tool()
        def purge() -> str:
            return "purged"

        if path.endswith("/sse"):
            return server.sse_app(sse_path=path)
        return self._guard_purge(server.streamable_http_app(streamable_http_path=path))

    def _guard_purge(self, app):
        """That one tool needs the scope `admin`."""
        challenge = {"WWW-Authenticate": 'Bearer error="insufficient_scope", scope="admin"'}

        async def guarded(scope, receive, send):
            if scope.get("method") != "POST":
                return await app(scope, receive, send)
            pending = [await receive()]
            while pending[-1].get("more_body"):
                pending.append(await receive())
            token = dict(scope["headers"]).get(b"authorization", b"").decode()
            known = self.access.get(token.removeprefix("Bearer "))
            purges = b'"purge"' in b"".join(part.get("body", b"") for part in pending)

            async def again():
                return pending.pop(0) if pending else await receive()

            refused = purges and known and "admin" not in known.scopes
            answer = Response(status_code=403, headers=challenge) if refused else app
            return await answer(scope, again, send)

        return guarded

    def preregister(self, client_id, redirect_uri, secret=None):
        self.clients[client_id] = OAuthClientInformationFull(
            client_id=client_id,
            client_secret=secret,
            token_endpoint_auth_method="client_secret_basic" if secret else "none",
            redirect_uris=[redirect_uri],
            scope=" ".join(SCOPES),
        )

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        self.visits.append((client.client_id, params.scopes))
        if not self.approves:
            raise oauth.AuthorizeError("access_denied", "The user said no")
        code = secrets.token_hex(16)
        fields = params.model_dump(exclude={"state"})
        self.codes[code] = oauth.AuthorizationCode(
            code=code, expires_at=2**33, client_id=client.client_id, **fields
        )
        return oauth.construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, authorization_code):
        return self.codes.get(authorization_code)

    async def exchange_authorization_code(self, client, authorization_code):
        return self._issue(self.codes.pop(authorization_code.code))

    async def load_refresh_token(self, client, refresh_token):
        return self.refresh.get(refresh_token)

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        tokens = self._issue(self.refresh.pop(refresh_token.token))
        self.refreshes += 1
        while not self.may_answer_refresh:
            await asyncio.sleep(0.01)
        return tokens

    async def load_access_token(self, token):
        return self.access.get(token)

    async def revoke_token(self, token):
        self.access.clear()
        self.refresh.clear()

    def _issue(self, grant):
        access, refresh = secrets.token_hex(16), secrets.token_hex(16)
        fields = grant.model_dump(include={"client_id", "scopes", "resource"})
        self.access[access] = oauth.AccessToken(token=access, **fields)
        self.refresh[refresh] = oauth.RefreshToken(token=refresh, **fields)
        self.issued += [access, refresh]
        return OAuthToken(
            access_token=access,
            refresh_token=refresh,
            expires_in=self.lifetime,
            scope=" ".join(grant.scopes),
        )

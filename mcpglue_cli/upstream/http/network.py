"""The way to a URL: which proxy to go through, and which certificates to trust."""

import os
import socket
import ssl
from contextlib import suppress
from typing import Any
from urllib.request import getproxies

import httpx2

from mcpglue_cli.declarations.values import is_loopback
from mcpglue_cli.processes.no_proxy import is_exempt

# A connection is not reused after 4 s, since Node and uvicorn close theirs after 5.
_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=20, keepalive_expiry=4)
# Nothing else tells a quiet event stream from one that a router has forgotten.
_KEEPALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 3}


class UnusableVariable(httpx2.ConnectError):
    """A proxy or certificate variable cannot be used. The text names it, but not its value."""


class Routes(httpx2.AsyncBaseTransport):
    """Sets up a proxy or TLS only once a request needs it, so a bad setting harms no other."""

    def __init__(self) -> None:
        self._pools: dict[tuple[str, str | None], httpx2.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        route = request.url.scheme, proxy_for(request.url)
        if route not in self._pools:
            self._pools[route] = _pool(*route)
        request.extensions = {**request.extensions, "trace": _keep_alive}
        return await self._pools[route].handle_async_request(request)

    async def aclose(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()


def proxy_for(url: httpx2.URL) -> str | None:
    """The proxy that the environment names. Never one for loopback, where HTTP is not private."""
    if is_loopback(url.host):
        return None
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or is_exempt(url.host, url.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _pool(scheme: str, proxy: str | None) -> httpx2.AsyncHTTPTransport:
    proxy_has_tls = proxy is not None and proxy.startswith("https:")
    needs_tls = scheme == "https" or proxy_has_tls
    context = _trusted() if needs_tls else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        through = proxy and httpx2.Proxy(proxy, ssl_context=_trusted() if proxy_has_tls else None)
    except (ValueError, httpx2.InvalidURL):
        text = f"{scheme.upper()}_PROXY or ALL_PROXY is not an http, https or socks5 URL"
        raise UnusableVariable(text) from None
    return httpx2.AsyncHTTPTransport(verify=context, proxy=through, limits=_LIMITS)


async def _keep_alive(event: str, details: dict[str, Any]) -> None:
    """Set up each new socket. The library's own `socket_options` never reach a SOCKS proxy's."""
    if event.endswith(".connect_tcp.complete"):
        line = details["return_value"].get_extra_info("socket")
        with suppress(OSError):
            line.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in _KEEPALIVE.items():
            with suppress(OSError, AttributeError):  # Not every system has every timer.
                line.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)


def _trusted() -> ssl.SSLContext:
    try:
        context = httpx2.create_ssl_context()
    except OSError:
        raise UnusableVariable("SSL_CERT_FILE does not name a file of certificates") from None
    # Most clients run on Node, so this is what their users have set. Node skips a bad one too.
    if extra := os.environ.get("NODE_EXTRA_CA_CERTS"):
        with suppress(OSError):
            context.load_verify_locations(extra)
    return context

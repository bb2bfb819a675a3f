"""Run the gateway: a supervised session, with stdio or HTTP in front of it."""

import importlib
import socket
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, suppress
from functools import partial
from typing import NamedTuple, Protocol

import anyio

from mcpglue_cli.gateway.extension import Extension
from mcpglue_cli.gateway.frontend.client import can_answer
from mcpglue_cli.gateway.frontend.endpoint import Endpoint
from mcpglue_cli.gateway.frontend.stdio import StdioFront
from mcpglue_cli.gateway.router import Gateway
from mcpglue_cli.gateway.servers import answer_unaided, offer
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.protocol.jsonrpc import ELICIT, SAMPLE, Json
from mcpglue_cli.supervisor.driver import Supervisor
from mcpglue_cli.supervisor.options import ANY_CLIENT, SessionOptions
from mcpglue_cli.supervisor.session import Interrupted, run_session
from mcpglue_cli.upstream.contract import Hooks


class Stdio(NamedTuple):
    """The descriptors on which the one client is served."""

    incoming: int
    outgoing: int


class Http(NamedTuple):
    """Where HTTP clients are served, and the token that they must send."""

    listener: socket.socket
    # Kept apart, since a reload may need it after the listener has closed.
    port: int
    token: str


class Options(NamedTuple):
    """What `mcpglue serve` was asked for."""

    front: Stdio | Http
    only: tuple[str, ...] = ()
    prefixed: bool = True
    extension: Callable[[Gateway], AbstractAsyncContextManager[Extension]] | None = None
    lazy: bool = False
    search: bool = False
    # In place of `Timing.lazy_patience`.
    wait: float | None = None


class Log(Protocol):
    """What the person who runs the gateway is told. None of these may block."""

    def follow(self, supervisor: Supervisor) -> None:
        """Report the session's state changes and diagnostics from now on."""

    def server_line(self, server: str, line: str) -> None:
        """Report a line of a server's stderr."""

    def bug(self, error: Exception) -> None:
        """Report an unexpected exception."""


class GatewaySession:
    """One run of the gateway, from starting its servers to stopping them."""

    def __init__(self, snapshot: Snapshot, options: Options, log: Log) -> None:
        self._snapshot, self._options, self._log = snapshot, options, log
        self._stdio: StdioFront | None = None
        self._gateway: Gateway | None = None

    def run(self) -> None:
        """Serve until the client on stdio leaves, or until a signal comes."""
        front = self._options.front
        port = front.port if isinstance(front, Http) else None
        options = SessionOptions(
            "serve", only=self._options.only, port=port, hooks=self._hooks, lazy=self._options.lazy
        )
        if (wait := self._options.wait) is not None:
            options = options._replace(timing=options.timing._replace(lazy_patience=wait))
        with suppress(Interrupted):
            run_session(self._snapshot, options, self.serve)

    async def serve(self, supervisor: Supervisor) -> None:
        """Answer clients from a running session's servers. This is the session's job."""
        options = self._options
        if isinstance(options.front, Stdio):
            self._stdio = StdioFront(*options.front)
        self._log.follow(supervisor)
        gateway = self._gateway = Gateway(
            supervisor, self._log.server_line, prefixed=options.prefixed
        )
        async with AsyncExitStack() as stack:
            if options.extension:
                gateway.extension = await stack.enter_async_context(options.extension(gateway))
            if options.search:
                from mcpglue_cli.gateway.search.host import SearchHost

                gateway.extension = SearchHost(gateway, gateway.extension)
                gateway.lists_servers = False
            endpoint = Endpoint(gateway.answer, self._log.bug)
            try:
                await self._listen(gateway, endpoint)
            finally:
                with anyio.move_on_after(1, shield=True):
                    await endpoint.close()

    async def _listen(self, gateway: Gateway, endpoint: Endpoint) -> None:
        if self._stdio:
            try:
                await self._stdio.serve(endpoint)
            finally:
                gateway.leave(self._stdio.client)
        elif isinstance(front := self._options.front, Http):
            # In a thread, so that the servers start while uvicorn loads.
            http = await anyio.to_thread.run_sync(
                importlib.import_module, f"{__package__}.frontend.http"
            )
            await http.HttpFront(gateway, endpoint, front.token).serve(front.listener)

    def _hooks(self, server: str) -> Hooks:
        return Hooks(
            capabilities=self._capabilities,
            on_request=partial(self._answer_outside_a_call, server),
            on_notification=partial(self._hear, server),
            on_stderr=partial(self._log.server_line, server),
            discovers_first=partial(self._discovers_first, server),
        )

    def _discovers_first(self, server: str) -> bool:
        if self._gateway is None:
            return False
        members = (m for m in self._gateway.servers.selected() if m.server.name == server)
        return any(map(self._gateway.eras.discovers_first, members))

    async def _capabilities(self) -> Json:
        said = await self._stdio.client_capabilities() if self._stdio else None
        return offer(ANY_CLIENT if said is None else said)

    async def _answer_outside_a_call(self, server: str, method: str, params: Json) -> Json:
        """Over HTTP, nothing says which client such a request is meant for."""
        client = self._stdio.client if self._stdio else None
        is_ready = self._gateway and client in self._gateway.clients
        if client and is_ready and can_answer(client.capabilities, method, params):
            return await client.ask(client.channel, method, params)
        if method in (ELICIT, SAMPLE):
            why = "no client offers it, or nothing says whose call it belongs to"
            self._log.server_line(server, f"mcpglue: declined its {method}: {why}")
        return answer_unaided(self._snapshot.root, method)

    def _hear(self, server: str, method: str, params: Json) -> None:
        if self._gateway:
            self._gateway.hear(server, method, params)

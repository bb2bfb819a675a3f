"""Run the gateway: a supervised session, with stdio or HTTP in front of it."""

import asyncio
import importlib
import os
import socket
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from functools import partial
from typing import NamedTuple, Protocol

import anyio

from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.diagnostics.codes.gateway import GATEWAY_SKIPPED
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.gateway.extension import Extension
from mcpglue_cli.gateway.frontend.client import can_answer
from mcpglue_cli.gateway.frontend.endpoint import Endpoint
from mcpglue_cli.gateway.frontend.over_stdio import StdioFront
from mcpglue_cli.gateway.router import Gateway
from mcpglue_cli.gateway.servers import ANY_CLIENT, answer_unaided, offer
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.protocol.jsonrpc import ELICIT, SAMPLE, Json
from mcpglue_cli.supervisor import recursion
from mcpglue_cli.supervisor.driver import SessionOptions, Supervisor
from mcpglue_cli.supervisor.session import supervise
from mcpglue_cli.upstream.contract import Hooks

# How long the servers' handshakes wait for the client on stdio to say what it can do.
FIRST_MESSAGE_SECONDS = 1.0


class Stdio(NamedTuple):
    incoming: int
    outgoing: int


class Http(NamedTuple):
    listener: socket.socket
    # Kept apart, since a reload may need it after the listener has closed.
    port: int
    token: str


class Options(NamedTuple):
    front: Stdio | Http
    only: tuple[str, ...] = ()
    prefixed: bool = True
    extension: Callable[[Gateway], AbstractAsyncContextManager[Extension]] | None = None


class Log(Protocol):
    """What the person who runs the gateway is told. None of these may block."""

    def follow(self, supervisor: Supervisor) -> None: ...

    def server_line(self, server: str, line: str) -> None: ...

    def note(self, diagnostic: Diagnostic) -> None: ...

    def bug(self, error: Exception) -> None: ...


class Serving:
    def __init__(self, snapshot: Snapshot, options: Options, log: Log) -> None:
        self._snapshot, self._options, self._log = snapshot, options, log
        self._root = snapshot.workspace.root
        self._is_nested = recursion.marker(self._root) in os.environ
        self._skipped: set[str] = set()
        self._stdio: StdioFront | None = None
        self._gateway: Gateway | None = None

    async def run(self) -> None:
        """Until the client on stdio leaves, or until it is cancelled."""
        options = self._options
        os.environ[recursion.marker(self._root)] = "1"
        if isinstance(options.front, Stdio):
            self._stdio = StdioFront(*options.front)
        plan = SessionOptions("serve", only=options.only, skip=self._skips, hooks=self._hooks)
        async with supervise(self._snapshot, plan) as supervisor, AsyncExitStack() as stack:
            self._log.follow(supervisor)
            gateway = self._gateway = Gateway(supervisor, prefixed=options.prefixed)
            if options.extension:
                gateway.extension = await stack.enter_async_context(options.extension(gateway))
            endpoint = Endpoint(gateway.answer, self._log.bug)
            try:
                await self._serve(gateway, endpoint)
            finally:
                with anyio.move_on_after(1, shield=True):
                    await endpoint.close()

    async def _serve(self, gateway: Gateway, endpoint: Endpoint) -> None:
        if self._stdio:
            try:
                await self._stdio.serve(endpoint)
            finally:
                gateway.leave(self._stdio.client)
        elif isinstance(front := self._options.front, Http):
            # In a thread, so that the servers start while uvicorn loads.
            http = await asyncio.to_thread(
                importlib.import_module, f"{__package__}.frontend.over_http"
            )
            await http.HttpFront(gateway, endpoint, front.token).serve(front.listener)

    def _skips(self, spec: ServerSpec) -> bool:
        front = self._options.front
        port = front.port if isinstance(front, Http) else None
        skipped = self._is_nested or recursion.leads_back(spec, self._root, port)
        if skipped and spec.name not in self._skipped:
            self._skipped.add(spec.name)
            why = "a gateway above this one serves it" if self._is_nested else "it is this gateway"
            message = f"'{spec.name}' is not started: {why}"
            self._log.note(GATEWAY_SKIPPED(message, "Nothing needs to be done.", server=spec.name))
        return skipped

    def _hooks(self, server: str) -> Hooks:
        return Hooks(
            capabilities=self._capabilities,
            on_request=partial(self._answer_outside_a_call, server),
            on_notification=partial(self._hear, server),
            on_stderr=partial(self._log.server_line, server),
        )

    async def _capabilities(self) -> Json:
        if self._stdio:
            said = self._stdio.capabilities
            if not said.done():
                await asyncio.wait([said], timeout=FIRST_MESSAGE_SECONDS)
            if said.done():
                return offer(said.result())
        return offer(ANY_CLIENT)

    async def _answer_outside_a_call(self, server: str, method: str, params: Json) -> Json:
        """Over HTTP, nothing says which client such a request is meant for."""
        client = self._stdio.client if self._stdio else None
        is_ready = self._gateway and client in self._gateway.clients
        if client and is_ready and can_answer(client.capabilities, method, params):
            return await client.ask(client.channel, method, params)
        if method in (ELICIT, SAMPLE):
            why = "no client offers it, or nothing says whose call it belongs to"
            self._log.server_line(server, f"mcpglue: declined its {method}: {why}")
        return answer_unaided(self._root, method)

    def _hear(self, server: str, method: str, params: Json) -> None:
        if self._gateway:
            self._gateway.hear(server, method, params)

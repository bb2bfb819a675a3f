"""Open, use and close one connection to one server. It needs an asyncio loop.

A connection is used once: `open`, any number of requests, `close`. It never reconnects and never
sends a request twice. It hides the protocol's era: callers send and see the same things whether
the server speaks an `initialize` revision or 2026-07-28.
"""

import asyncio
import importlib
import math
import time
from collections.abc import Mapping
from contextlib import suppress

from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.diagnostics.codes import connecting as codes
from mcpglue_cli.diagnostics.model import Code
from mcpglue_cli.processes.sandbox.confinement import Confinement
from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.jsonrpc import Json, RpcError
from mcpglue_cli.protocol.listing import SHAPES, Listing, Repair, read_pages
from mcpglue_cli.upstream.channel import ChangeChannel
from mcpglue_cli.upstream.contract import (
    REQUEST_ERRORS,
    Caller,
    CallFailed,
    ConnectionFailed,
    Handshake,
    Hooks,
)
from mcpglue_cli.upstream.exchange import NOBODY, Clock, Exchange
from mcpglue_cli.upstream.modern import ModernDialect, changing_lists
from mcpglue_cli.upstream.stderr_log import StderrLog
from mcpglue_cli.upstream.stdio import StdioTransport
from mcpglue_cli.upstream.transport import MessageTransport, diagnose

# The least time for which a list of tools is taken to be current.
FRESH_SECONDS = 2.0
# Some older servers never answer `server/discover`. A newer one that is slow is asked again.
DISCOVER_SECONDS = 3.0


class Connection:
    """One connection, over any transport and in either era."""

    def __init__(
        self,
        spec: ServerSpec,
        environment: Mapping[str, str],
        hooks: Hooks,
        confinement: Confinement | None = None,
    ) -> None:
        """`environment` is all that a child gets, but for the mark that finds its descendants."""
        self._confinement = confinement
        # Valid once `open` has returned.
        self.handshake = Handshake("", {}, None)
        self._spec, self._environment, self._hooks = spec, environment, hooks
        self._log = StderrLog(spec, hooks.on_stderr, hooks.on_junk)
        self._exchange = Exchange(spec, hooks, self._send)
        self._input_schemas: dict[str, Json] = {}
        # What was mended in the latest list of tools, or left out of it.
        self.tool_repairs: list[Repair] = []
        self._tools_listed_at = 0.0
        # The least `ttlMs` of the pages of that list, in seconds.
        self._tools_last: float | None = None
        self._subscribed: set[str] = set()
        self._channel = ChangeChannel(self._catch_up, hooks.on_hearing)
        self._transport: MessageTransport | None = None
        self._modern: ModernDialect | None = None
        self._starting: asyncio.Task[None] | None = None
        self._closing: asyncio.Task[bool] | None = None

    @property
    def pid(self) -> int | None:
        """Known as soon as the process is spawned; None over HTTP."""
        return self._transport.pid if self._transport else None

    @property
    def last_heard(self) -> float:
        """`time.monotonic()` at the server's latest answer: proof that it was alive."""
        return self._exchange.last_heard

    async def open(self, seconds: float) -> Handshake:
        """Spawn or connect, and shake hands. Raises `ConnectionFailed`. Always `close` it."""
        try:
            await self._start_transport()
            offered = await self._hooks.capabilities() if self._hooks.capabilities else {}
            async with asyncio.timeout(seconds):
                self.handshake = await self._shake_hands(offered)
            return self.handshake
        except TimeoutError:
            message = f"the server did not answer the handshake within {seconds:g} s"
            remedy = (
                "Check that it is an MCP server, or raise the start-up timeout in its entry. "
                "For entries without one: mcpglue config set limits.startup_seconds N"
            )
            failure = self._failure(codes.STARTUP_TIMEOUT, message, remedy)
        except RpcError as error:
            message = f"the server refused the handshake: {error.message} ({error.code})"
            failure = self._failure(codes.START_FAILED, message, "Check the server's own settings.")
        except CallFailed as error:
            failure = ConnectionFailed(error.diagnostic)
        except ConnectionFailed as error:
            failure = error
            if error.diagnostic.code == codes.CONNECTION_LOST.name:
                failure = ConnectionFailed(error.diagnostic._replace(code=codes.START_FAILED.name))
        self._exchange.lose(failure)
        raise failure

    async def request(
        self,
        method: str,
        params: Json | None = None,
        *,
        seconds: float | None = None,
        caller: Caller | None = None,
    ) -> Json:
        """The raw result. Raises `RpcError`, `CallFailed` or `ConnectionFailed`.

        Cancelling the awaiting task, like the timeout, cancels the request at the server.
        """
        result = await self._request(method, params or {}, Clock(seconds), caller or NOBODY)
        if params and method == "resources/subscribe" and not self._modern:
            self._subscribed.add(params["uri"])
        elif params and method == "resources/unsubscribe":
            self._subscribed.discard(params["uri"])
        return result

    async def list_all(self, method: Listing, *, seconds: float | None = None) -> list[Json]:
        """Every page, without malformed or repeated items. Empty without the capability.

        Stops at a looping cursor. Raises what `request` raises.
        """
        if SHAPES[method].capability not in self.handshake.capabilities:
            return []
        clock = Clock(seconds)
        lifetimes: list[float] = []
        repairs: list[Repair] | None = [] if method == "tools/list" else None

        async def fetch(params: Json) -> Json:
            page = await self._request(method, params, clock, NOBODY)
            if isinstance(milliseconds := page.get("ttlMs"), int | float):
                lifetimes.append(min(max(milliseconds, 0), 2**53) / 1000)
            return page

        try:
            items = await read_pages(method, fetch, self._log.note, repairs)
        except CallFailed as error:
            if method != "tools/list":  # The gateway goes on without it, so nobody else tells.
                self._log.note(f"{method} failed: {error}. {error.diagnostic.help}")
            raise
        except RpcError as error:
            if error.code != jsonrpc.METHOD_NOT_FOUND:
                raise
            return []
        if method == "tools/list":
            self.tool_repairs = repairs or []
            self._tools_listed_at = time.monotonic()
            self._tools_last = min(lifetimes, default=None)
            if self._modern and self._spec.transport != "stdio":
                items = list(filter(self._fits_in_headers, items))
            self._input_schemas.update((tool["name"], tool["inputSchema"]) for tool in items)
        return items

    def mark_tools_stale(self) -> None:
        """Someone wants the tools. A change is presumed if none would be heard, or past `ttlMs`."""
        lifetime = self._tools_last
        if lifetime is None:
            lifetime = math.inf if self._hears_tool_changes() else 0
        is_fresh = time.monotonic() - self._tools_listed_at < max(lifetime, FRESH_SECONDS)
        if not is_fresh and self._hooks.on_notification:
            self._hooks.on_notification(jsonrpc.TOOLS_CHANGED, {})

    async def lost(self) -> ConnectionFailed:
        """Wait until the connection ends, by itself or by `close`."""
        await self._exchange.ended.wait()
        assert self._exchange.failure
        return self._exchange.failure

    def stderr_tail(self) -> list[str]:
        """The last lines of stderr, masked and printable. Still there after `close`."""
        return self._log.tail()

    async def close(self, reason: ConnectionFailed | None = None) -> bool:
        """Fail what is in flight (with `reason`), and end the process group or the session.

        A cancellation waits for it. It is bounded in time and safe to repeat. True when nothing is
        left of the process group. After False, call it again to kill and look once more.
        """
        if self._closing is None or (self._closing.done() and not self._closing.result()):
            politely = bool(self.handshake.revision) and not self._exchange.failure
            message, remedy = "the connection was closed", "The call may have taken effect."
            self._exchange.lose(reason or self._failure(codes.CONNECTION_CLOSED, message, remedy))
            self._closing = asyncio.create_task(self._close(politely))
        closing, cancellation = self._closing, None
        while not closing.done():
            try:
                await asyncio.wait([closing])
            except asyncio.CancelledError as error:
                cancellation = error
        if cancellation:
            raise cancellation
        return closing.result()

    async def probe(self, seconds: float) -> bool | None:
        """Whether a ping is answered or, over stdio, the process runs.

        False means that the server cannot be reached. None means silence, which proves nothing:
        a server that blocks while it runs a tool is silent too.
        """
        return self._transport is not None and await self._transport.probe(seconds)

    async def _start_transport(self) -> None:
        if self._spec.transport == "stdio":
            transport: MessageTransport = StdioTransport(
                self._spec,
                self._environment,
                self._exchange,
                self._log,
                self._confinement,
                self._hooks.on_blocked,
            )
        else:
            # In a thread, because the SDK takes a second to load and other servers are waiting.
            http = await asyncio.to_thread(importlib.import_module, f"{__package__}.http.transport")
            context = http.Context(
                lambda: self.handshake.revision,
                self._input_schemas,
                self._channel,
                self._hooks.on_hold,
            )
            transport = http.HttpTransport(self._spec, self._exchange, context)
        if self._exchange.failure:
            raise self._exchange.failure
        self._transport = transport
        self._starting = asyncio.create_task(transport.start())
        await asyncio.shield(self._starting)
        if transport.pid and self._hooks.on_spawn:
            self._hooks.on_spawn(transport.pid)

    async def _shake_hands(self, offered: Json) -> Handshake:
        """By default `initialize` comes first: some older servers crash on `server/discover`."""
        if self._hooks.discovers_first and self._hooks.discovers_first():
            self._modern = ModernDialect(self._exchange, self._hooks, offered, self._channel)
            with suppress(RpcError, CallFailed, TimeoutError):
                return await asyncio.wait_for(self._modern.discover(), DISCOVER_SECONDS)
            self._modern.close()
            self._modern = None
            self._channel.withdrawn()
        try:
            return await self._initialize(offered)
        except (RpcError, CallFailed) as refusal:
            self._modern = ModernDialect(self._exchange, self._hooks, offered, self._channel)
            try:
                return await self._modern.discover()
            except REQUEST_ERRORS as error:
                if isinstance(error, ConnectionFailed) and error.permanent:
                    raise
                if isinstance(error, RpcError) and error.code == jsonrpc.UNSUPPORTED_REVISION:
                    raise self._unsupported(f"another revision ({error.message})") from None
                raise refusal from None

    async def _initialize(self, offered: Json) -> Handshake:
        params = {
            "protocolVersion": jsonrpc.LEGACY_REVISIONS[-1],
            "capabilities": offered,
            "clientInfo": jsonrpc.IDENTITY,
        }
        result = await self._exchange.request("initialize", params, Clock(None), NOBODY)
        revision, instructions = result.get("protocolVersion"), result.get("instructions")
        if revision == jsonrpc.MODERN_REVISION:
            message = f"It chose {revision}, but does not answer server/discover"
            raise RpcError(jsonrpc.UNSUPPORTED_REVISION, message)
        if revision not in jsonrpc.LEGACY_REVISIONS:
            raise self._unsupported(f"revision {revision!r}")
        self._send(jsonrpc.notification("notifications/initialized"))
        return Handshake(
            str(revision),
            jsonrpc.table(result, "capabilities"),
            instructions if isinstance(instructions, str) else None,
        )

    async def _request(self, method: str, params: Json, clock: Clock, caller: Caller) -> Json:
        return await (self._modern or self._exchange).request(method, params, clock, caller)

    async def _close(self, politely: bool) -> bool:
        if self._modern:
            self._modern.close()
        if self._transport is None or self._starting is None:
            return True
        if self._confinement:  # Its start may be a long download.
            self._starting.cancel()
        await asyncio.gather(self._starting, return_exceptions=True)
        return await self._transport.close(politely=politely)

    def _send(self, message: Json) -> None:
        if self._transport:
            self._transport.send(message)

    def _hears_tool_changes(self) -> bool:
        if self._modern:
            return self._channel.is_open and self._modern.announces_tools
        is_open = self._spec.transport == "stdio" or self._channel.is_open
        return is_open and "tools" in changing_lists(self.handshake.capabilities)

    def _catch_up(self) -> None:
        """Announce all that may have been announced while nobody listened."""
        if notify := self._hooks.on_notification:
            for kind in changing_lists(self.handshake.capabilities):
                notify(jsonrpc.LIST_CHANGES[kind], {})
            for uri in sorted(self._subscribed):
                notify(jsonrpc.RESOURCE_UPDATED, {"uri": uri})

    def _fits_in_headers(self, tool: Json) -> bool:
        """Over HTTP, 2026-07-28 has a client leave out a tool whose `x-mcp-header` is invalid."""
        from mcp.shared.inbound import find_invalid_x_mcp_header

        if flaw := find_invalid_x_mcp_header(tool["inputSchema"]):
            self._log.note(f"skipped the tool {tool['name']!r}: {flaw}")
        return not flaw

    def _unsupported(self, what: str) -> ConnectionFailed:
        message, remedy = f"the server speaks only {what}", "Update mcpglue or the server."
        diagnostic = diagnose(self._spec, codes.UNSUPPORTED_PROTOCOL, message, remedy)
        return ConnectionFailed(diagnostic, permanent=True)

    def _failure(self, code: Code, message: str, remedy: str) -> ConnectionFailed:
        return ConnectionFailed(diagnose(self._spec, code, message, remedy))

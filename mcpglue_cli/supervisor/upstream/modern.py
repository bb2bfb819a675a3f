"""Speak 2026-07-28 to a server on behalf of callers who think in the `initialize` revisions."""

import asyncio
from contextlib import suppress

from mcpglue_cli.supervisor.upstream import jsonrpc
from mcpglue_cli.supervisor.upstream.contract import (
    Caller,
    CallFailed,
    Fault,
    Handshake,
    Hooks,
    Json,
    RpcError,
)
from mcpglue_cli.supervisor.upstream.exchange import NOBODY, Clock, Exchange
from mcpglue_cli.supervisor.upstream.jsonrpc import table

MAX_ROUNDS = 100
_ACKNOWLEDGE_SECONDS = 2.0
_LISTS = ("tools", "prompts", "resources")


class ModernDialect:
    def __init__(self, exchange: Exchange, hooks: Hooks, capabilities: Json) -> None:
        self._exchange, self._hooks, self._capabilities = exchange, hooks, capabilities
        self._log_level: Json = {}
        # By resource URI; None is the stream of list changes.
        self._streams: dict[str | None, asyncio.Task[None]] = {}

    async def discover(self) -> Handshake:
        result = await self._send("server/discover", {}, Clock(None), NOBODY)
        revisions, instructions = result.get("supportedVersions"), result.get("instructions")
        if not isinstance(revisions, list) or jsonrpc.MODERN_REVISION not in revisions:
            raise RpcError(jsonrpc.UNSUPPORTED_REVISION, "No revision in common")
        capabilities = table(result, "capabilities")
        changing = [kind for kind in _LISTS if table(capabilities, kind).get("listChanged")]
        if changing:
            wanted = {f"{kind}ListChanged": True for kind in changing}
            missed = [f"notifications/{kind}/list_changed" for kind in changing]
            await self._listen(None, wanted, missed)
        return Handshake(
            jsonrpc.MODERN_REVISION,
            capabilities,
            table(table(result, "_meta"), jsonrpc.SERVER_KEY),
            instructions if isinstance(instructions, str) else None,
        )

    async def request(self, method: str, params: Json, clock: Clock, caller: Caller) -> Json:
        if method == "ping":
            await self._send("server/discover", {}, clock, caller)
        elif method == "logging/setLevel":
            self._log_level = {jsonrpc.LOG_LEVEL_KEY: params["level"]}
        elif method == "resources/subscribe":
            await self._listen(params["uri"], {"resourceSubscriptions": [params["uri"]]}, [])
        elif method == "resources/unsubscribe":
            if stream := self._streams.pop(params["uri"], None):
                stream.cancel()
        else:
            return await self._converse(method, params, clock, caller)
        return {}

    def close(self) -> None:
        for stream in self._streams.values():
            stream.cancel()

    async def _converse(self, method: str, params: Json, clock: Clock, caller: Caller) -> Json:
        """Continue the request for as long as the server itself asks for that."""
        answers: Json = {}
        for _ in range(MAX_ROUNDS):
            result = await self._send(method, {**params, **answers}, clock, caller)
            if result.pop("resultType", None) != "input_required":
                return jsonrpc.without_meta(result, jsonrpc.SERVER_KEY)
            state, questions = result.get("requestState"), table(result, "inputRequests")
            answers = {} if state is None else {"requestState": state}
            if questions:
                answers["inputResponses"] = {
                    key: await self._ask(table(questions, key), caller) for key in questions
                }
            else:
                await asyncio.sleep(0.1)
        raise RpcError(jsonrpc.INTERNAL_ERROR, f"The server asked for input {MAX_ROUNDS} times")

    async def _ask(self, question: Json, caller: Caller) -> Json:
        method, respond = str(question.get("method")), caller.on_request or self._hooks.on_request
        if respond is None:
            raise RpcError(jsonrpc.MISSING_CAPABILITY, f"The server needs {method} for this")
        return await respond(method, table(question, "params"))

    async def _send(self, method: str, params: Json, clock: Clock, caller: Caller) -> Json:
        offered = self._capabilities if caller.capabilities is None else caller.capabilities
        envelope = {
            jsonrpc.REVISION_KEY: jsonrpc.MODERN_REVISION,
            jsonrpc.CLIENT_KEY: jsonrpc.IDENTITY,
            jsonrpc.CAPABILITIES_KEY: offered,
            **self._log_level,
        }
        params = jsonrpc.with_meta(params, envelope)
        return await self._exchange.request(method, params, clock, caller)

    async def _listen(self, key: str | None, wanted: Json, missed: list[str]) -> None:
        """Return once the server listens, so that no change after this is missed."""
        if key not in self._streams:
            heard = asyncio.Event()
            self._streams[key] = asyncio.create_task(self._keep_listening(wanted, missed, heard))
            with suppress(TimeoutError):
                await asyncio.wait_for(heard.wait(), _ACKNOWLEDGE_SECONDS)

    async def _keep_listening(self, wanted: Json, missed: list[str], heard: asyncio.Event) -> None:
        def acknowledged(_method: str, _params: Json) -> None:
            if heard.is_set() and self._hooks.on_notification:  # There was a gap.
                for method in missed:
                    self._hooks.on_notification(method, {})
            heard.set()

        caller, pause = Caller(on_notification=acknowledged), 0.5
        with suppress(RpcError, Fault):
            while True:
                with suppress(CallFailed):
                    params = {"notifications": wanted}
                    await self._send("subscriptions/listen", params, Clock(None), caller)
                heard.set()
                await asyncio.sleep(pause := min(2 * pause, 30))
        heard.set()

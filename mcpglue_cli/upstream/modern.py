"""Speak 2026-07-28 to a server on behalf of callers who think in the `initialize` revisions."""

import asyncio
from contextlib import suppress

from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.jsonrpc import Json, RpcError, table
from mcpglue_cli.upstream.channel import ChangeChannel
from mcpglue_cli.upstream.contract import Caller, CallFailed, ConnectionFailed, Handshake, Hooks
from mcpglue_cli.upstream.exchange import NOBODY, Clock, Exchange

MAX_ROUNDS = 100
_ACKNOWLEDGE_SECONDS = 2.0
# These say that the server will never take the subscription. Any other error may pass.
_REFUSALS = (jsonrpc.METHOD_NOT_FOUND, jsonrpc.INVALID_PARAMS, jsonrpc.RESOURCE_NOT_FOUND)


class ModernDialect:
    """Translates one connection's requests to 2026-07-28, and keeps its subscriptions."""

    def __init__(
        self, exchange: Exchange, hooks: Hooks, capabilities: Json, channel: ChangeChannel
    ) -> None:
        self._exchange, self._hooks, self._capabilities = exchange, hooks, capabilities
        self._channel = channel
        # Whether the server agreed to announce changes of its tools.
        self.announces_tools = False
        self._log_level: Json = {}
        # By resource URI; None is the stream of list changes.
        self._streams: dict[str | None, asyncio.Task[None]] = {}

    async def discover(self) -> Handshake:
        """Shake hands by `server/discover`, and listen for list changes."""
        try:
            result = await self._send("server/discover", {}, Clock(None), NOBODY)
        except RpcError as error:
            # The protocol has a client try again with a revision that the refusal names.
            named = error.data.get("supported") if isinstance(error.data, dict) else None
            if not (isinstance(named, list) and jsonrpc.MODERN_REVISION in named):
                raise
            result = await self._send("server/discover", {}, Clock(None), NOBODY)
        revisions, instructions = result.get("supportedVersions"), result.get("instructions")
        if not isinstance(revisions, list) or jsonrpc.MODERN_REVISION not in revisions:
            raise RpcError(jsonrpc.UNSUPPORTED_REVISION, "No revision in common")
        capabilities = table(result, "capabilities")
        if changing := changing_lists(capabilities):
            await self._listen(None, {f"{k}ListChanged": True for k in changing}, self._channel)
        return Handshake(
            jsonrpc.MODERN_REVISION,
            capabilities,
            instructions if isinstance(instructions, str) else None,
        )

    async def request(self, method: str, params: Json, clock: Clock, caller: Caller) -> Json:
        """Send a request, or do what takes its place in this revision."""
        if method == "ping":
            await self._send("server/discover", {}, clock, caller)
        elif method == "logging/setLevel":
            self._log_level = {jsonrpc.LOG_LEVEL_KEY: params["level"]}
        elif method == "resources/subscribe":
            await self._subscribe(params["uri"])
        elif method == "resources/unsubscribe":
            self._stop_listening(params["uri"])
        else:
            return await self._converse(method, params, clock, caller)
        return {}

    def close(self) -> None:
        """End the subscriptions."""
        for stream in self._streams.values():
            stream.cancel()

    async def _converse(self, method: str, params: Json, clock: Clock, caller: Caller) -> Json:
        """Continue the request for as long as the server itself asks for that."""
        answers: Json = {}
        for _ in range(MAX_ROUNDS):
            result = await self._send(method, {**params, **answers}, clock, caller)
            kind = result.pop("resultType", None) or "complete"
            if kind == "complete":
                if answers:  # It depends on more than the request, so nobody may cache it.
                    result.pop("ttlMs", None)
                return jsonrpc.without_meta(result, jsonrpc.SERVER_KEY)
            state, questions = result.get("requestState"), table(result, "inputRequests")
            # Without a question or a state, to continue would be to replay the call.
            is_continuable = method in jsonrpc.SUBJECTS and (questions or state is not None)
            if kind != "input_required" or not is_continuable:
                raise self._exchange.invalid_reply(method, f"has an unusable resultType {kind!r}")
            answers = {} if state is None else {"requestState": state}
            if questions:
                asked = {key: table(questions, key) for key in questions}
                answers["inputResponses"] = await self._ask(asked, caller)
            else:
                await asyncio.sleep(0.1)
        raise RpcError(jsonrpc.INTERNAL_ERROR, f"The server asked for input {MAX_ROUNDS} times")

    async def _ask(self, questions: dict[str, Json], caller: Caller) -> Json:
        if caller.on_questions:
            return await caller.on_questions(questions)
        respond, answers = caller.on_request or self._hooks.on_request, {}
        for key, question in questions.items():
            method = str(question.get("method"))
            if respond is None:
                raise jsonrpc.missing_capability(method)
            answers[key] = await respond(method, table(question, "params"))
        return answers

    async def _send(self, method: str, params: Json, clock: Clock, caller: Caller) -> Json:
        offered = self._capabilities if caller.capabilities is None else caller.capabilities
        params = jsonrpc.with_meta(params, envelope(offered) | self._log_level)
        return await self._exchange.request(method, params, clock, caller)

    async def _subscribe(self, uri: str) -> None:
        def catch_up() -> None:
            if self._hooks.on_notification:
                self._hooks.on_notification(jsonrpc.RESOURCE_UPDATED, {"uri": uri})

        honoured = await self._listen(
            uri, {"resourceSubscriptions": [uri]}, ChangeChannel(catch_up)
        )
        if honoured is not None and not honoured.get("resourceSubscriptions"):
            self._stop_listening(uri)
            message = "The server does not report changes of this resource"
            raise RpcError(jsonrpc.INVALID_PARAMS, message, {"uri": uri})

    def _stop_listening(self, uri: str) -> None:
        if stream := self._streams.pop(uri, None):
            stream.cancel()

    async def _listen(self, key: str | None, wanted: Json, channel: ChangeChannel) -> Json | None:
        """Return once the server listens, with what it agreed to if it has just said so."""
        if key in self._streams:
            return None
        honoured: asyncio.Future[Json | None] = asyncio.get_running_loop().create_future()
        self._streams[key] = asyncio.create_task(self._keep_listening(wanted, channel, honoured))
        await asyncio.wait([honoured], timeout=_ACKNOWLEDGE_SECONDS)
        return honoured.result() if honoured.done() else None

    async def _keep_listening(
        self, wanted: Json, channel: ChangeChannel, honoured: asyncio.Future[Json | None]
    ) -> None:
        def acknowledged(method: str, params: Json) -> None:
            if method != jsonrpc.ACKNOWLEDGED:
                return
            agreed = table(params, "notifications")
            if channel is self._channel:
                self.announces_tools = bool(agreed.get("toolsListChanged"))
            channel.opened()
            if not honoured.done():
                honoured.set_result(agreed)

        caller = Caller(on_notification=acknowledged)
        with suppress(ConnectionFailed):
            while True:
                try:
                    await self._send(jsonrpc.LISTEN, {"notifications": wanted}, Clock(None), caller)
                except RpcError as error:
                    if error.code in _REFUSALS and not channel.is_offered:
                        break
                except CallFailed:
                    pass
                if not honoured.done():
                    honoured.set_result(None)
                channel.is_offered = True  # Its capabilities say so.
                await asyncio.sleep(channel.ended())
        if not honoured.done():
            honoured.set_result({})


def envelope(capabilities: Json) -> Json:
    """The `_meta` with which every request introduces its client."""
    return {
        jsonrpc.REVISION_KEY: jsonrpc.MODERN_REVISION,
        jsonrpc.CLIENT_KEY: jsonrpc.IDENTITY,
        jsonrpc.CAPABILITIES_KEY: capabilities,
    }


def changing_lists(capabilities: Json) -> list[str]:
    """The kinds of list whose changes a server says that it announces."""
    return [kind for kind in jsonrpc.LIST_CHANGES if table(capabilities, kind).get("listChanged")]

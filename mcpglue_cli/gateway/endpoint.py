"""Turn a client's messages into requests, whichever transport and era they come by."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from mcpglue_cli.gateway.client import LOG_LEVELS, Channel, Client
from mcpglue_cli.gateway.request import Request, Round
from mcpglue_cli.supervisor.upstream import jsonrpc
from mcpglue_cli.supervisor.upstream.contract import Json, RpcError
from mcpglue_cli.supervisor.upstream.framing import Noise, Oversized
from mcpglue_cli.supervisor.upstream.jsonrpc import table
from mcpglue_cli.supervisor.upstream.listing import SHAPES

MAX_OPEN_REQUESTS = 4096

_CACHEABLE = frozenset((*SHAPES, "server/discover", "resources/read"))
_LEGACY_ONLY = frozenset(
    ("initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe")
)
_MODERN_ONLY = frozenset(("server/discover", "subscriptions/listen"))


class Endpoint:
    def __init__(
        self, answer: Callable[[Request], Awaitable[Json]], report: Callable[[Exception], None]
    ) -> None:
        self._answer, self._report = answer, report
        self._parked: dict[str, Request] = {}
        self._working: dict[asyncio.Task[None], Request] = {}

    def receive(self, client: Client, message: Json, channel: Channel) -> bool:
        """Whatever belongs to a request goes to its channel. False if it is refused unread."""
        params = table(message, "params")
        if "method" not in message:
            client.take_response(message)
        elif "id" in message:
            try:
                self._take_request(message["method"], Round(client, channel, message["id"], params))
            except RpcError as error:
                channel.send(jsonrpc.failure(message["id"], error))
                channel.finish()
                return False
        elif message["method"] == jsonrpc.CANCELLED:
            id: Any = params.get("requestId")
            if jsonrpc.is_id(id) and (cancel := client.open_requests.get(id)):
                cancel(params)
        return True

    async def finish(self, seconds: float) -> None:
        """Give the requests that are under way some time to be answered."""
        waiting = [*self._parked.values()]
        tasks = [
            task
            for task, request in self._working.items()
            if request.method != "subscriptions/listen" and request not in waiting
        ]
        if tasks:
            await asyncio.wait(tasks, timeout=seconds)

    async def close(self) -> None:
        for request in list(self._working.values()):
            request.cancel({"reason": "the gateway is closing"})
        if self._working:
            await asyncio.wait(self._working)

    def _take_request(self, method: str, round: Round) -> None:
        if round.id in round.client.open_requests:
            raise RpcError(jsonrpc.INVALID_REQUEST, "A request with this id is still open")
        modern = _is_modern(method, round)
        if method in (_LEGACY_ONLY if modern else _MODERN_ONLY):
            raise jsonrpc.method_not_found(method)
        if modern and (token := round.params.get("requestState")) is not None:
            parked = self._parked.get(token) if isinstance(token, str) else None
            if parked is None or not parked.is_continued_by(method, round):
                message = "requestState is used, expired or for another call. Call again without it"
                raise RpcError(jsonrpc.INVALID_PARAMS, message)
            parked.resume(round)
            return
        if len(self._working) >= MAX_OPEN_REQUESTS:
            raise RpcError(jsonrpc.INTERNAL_ERROR, f"{MAX_OPEN_REQUESTS} requests are open already")
        if method == "initialize":  # At once, for clients that send more without waiting.
            round.client.capabilities = table(round.params, "capabilities")
            round.client.initialized = True
        request = Request(method, round, modern, self._parked)
        request.task = asyncio.create_task(self._work(request))
        self._working[request.task] = request
        request.task.add_done_callback(self._working.pop)

    async def _work(self, request: Request) -> None:
        try:
            result = await self._answer(request)
            request.conclude(_stamped(request.method, result) if request.modern else result)
        except RpcError as error:
            request.conclude(_translated(error, request.modern))
        except Exception as error:  # One bad request must not end the others.
            self._report(error)
            request.conclude(RpcError(jsonrpc.INTERNAL_ERROR, "Internal error in mcpglue"))


def refusal_of(frame: Noise | Oversized) -> Json:
    """The response to input that is no message."""
    if isinstance(frame, Oversized):
        error = RpcError(jsonrpc.INVALID_REQUEST, f"The message is refused: it is {frame.reason}")
        return jsonrpc.failure(None, error)
    if frame.value is None:
        return jsonrpc.failure(None, RpcError(jsonrpc.PARSE_ERROR, "Parse error"))
    id = (
        frame.value.get("id") if isinstance(frame.value, dict) and "method" in frame.value else None
    )
    error = RpcError(jsonrpc.INVALID_REQUEST, "Expected a single JSON-RPC 2.0 message")
    return jsonrpc.failure(id if jsonrpc.is_id(id) else None, error)


def _is_modern(method: str, round: Round) -> bool:
    """Also checks the envelope that takes the handshake's place."""
    meta = table(round.params, "_meta")
    if jsonrpc.REVISION_KEY not in meta and not round.client.anonymous:
        if round.client.initialized or method in ("initialize", "ping"):
            return False
        message = f"Send initialize first, or put {jsonrpc.REVISION_KEY} in params._meta"
        raise RpcError(jsonrpc.INVALID_PARAMS, message)
    revision = meta.get(jsonrpc.REVISION_KEY)
    if not isinstance(revision, str) or not isinstance(meta.get(jsonrpc.CAPABILITIES_KEY), dict):
        message = f"params._meta needs {jsonrpc.REVISION_KEY} and {jsonrpc.CAPABILITIES_KEY}"
        raise RpcError(jsonrpc.INVALID_PARAMS, message)
    if revision != jsonrpc.MODERN_REVISION:
        data = {"supported": [jsonrpc.MODERN_REVISION], "requested": revision}
        raise RpcError(jsonrpc.UNSUPPORTED_REVISION, "Unsupported protocol version", data)
    if meta.get(jsonrpc.LOG_LEVEL_KEY) not in (None, *LOG_LEVELS):
        raise RpcError(jsonrpc.INVALID_PARAMS, f"{jsonrpc.LOG_LEVEL_KEY} is not a level")
    return True


def _stamped(method: str, result: Json) -> Json:
    caching = {"ttlMs": 0, "cacheScope": "private"} if method in _CACHEABLE else {}
    result = {"resultType": "complete", **caching, **result}
    return jsonrpc.with_meta(result, {jsonrpc.SERVER_KEY: jsonrpc.IDENTITY})


def _translated(error: RpcError, modern: bool) -> RpcError:
    if modern and error.code == jsonrpc.RESOURCE_NOT_FOUND:
        return RpcError(jsonrpc.INVALID_PARAMS, error.message, error.data)
    # From a server these are about the gateway's request; a client would take them for its own.
    if error.code in (jsonrpc.HEADER_MISMATCH, jsonrpc.UNSUPPORTED_REVISION):
        return RpcError(jsonrpc.INTERNAL_ERROR, error.message, error.data)
    return error

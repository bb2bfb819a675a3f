"""Turn a client's messages into requests, whichever transport and era they come by."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from mcpglue_cli.gateway.frontend import eras
from mcpglue_cli.gateway.frontend.batch import BATCHING_REVISION, Batch
from mcpglue_cli.gateway.frontend.client import LOG_LEVELS, Channel, Client
from mcpglue_cli.gateway.frontend.request import ParkedRequests, Request, Round
from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.framing import NonMessage, Oversized
from mcpglue_cli.protocol.jsonrpc import Json, RpcError, table

# Of all clients together. `Servers.serving` keeps one client or server from using them up.
MAX_OPEN_REQUESTS = 16_384

_LEGACY_ONLY = frozenset(
    ("initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe")
)
_MODERN_ONLY = frozenset(("server/discover", jsonrpc.LISTEN))


class Endpoint:
    """Runs each request of any client as a task, and sends its response."""

    def __init__(
        self, answer: Callable[[Request], Awaitable[Json]], report: Callable[[Exception], None]
    ) -> None:
        self._answer, self._report = answer, report
        self._parking = ParkedRequests()
        self._working: dict[asyncio.Task[None], Request] = {}

    def receive(self, client: Client, message: Json, channel: Channel) -> None:
        """Take one message. Whatever belongs to a request goes to its channel."""
        params = table(message, "params")
        if "method" not in message:
            client.take_response(message)
        elif "id" in message:
            try:
                self._take_request(message["method"], Round(client, channel, message["id"], params))
            except RpcError as error:
                channel.send(jsonrpc.failure(message["id"], error))
                channel.finish()
        elif message["method"] == jsonrpc.CANCELLED:
            id: Any = params.get("requestId")
            if jsonrpc.is_id(id) and (cancel := client.open_requests.get(id)):
                cancel(params)

    def receive_batch(
        self, client: Client, frame: NonMessage | Oversized, channel: Channel
    ) -> list[Json]:
        """The messages taken: none unless the frame is a batch and the client may send one."""
        if not isinstance(frame, NonMessage) or client.revision != BATCHING_REVISION:
            return []
        messages = frame.batch()
        batch = Batch(messages, channel)
        for message in messages:
            self.receive(client, message, batch)
        return messages

    async def finish(self, seconds: float) -> None:
        """Give the requests that are under way some time to be answered."""
        waiting = {*self._parking.requests.values()}
        tasks = [
            task
            for task, request in self._working.items()
            if request.method != jsonrpc.LISTEN and request not in waiting
        ]
        if tasks:
            await asyncio.wait(tasks, timeout=seconds)

    def dismiss(self) -> None:
        """The gateway is closing. Every open request hears of that, and is then cancelled."""
        for request in list(self._working.values()):
            if request.method == jsonrpc.LISTEN:
                ending = {"_meta": {jsonrpc.SUBSCRIPTION_KEY: request.id}}
                request.conclude(eras.modern_result(request.method, ending))
            else:
                message = "The gateway closed before the answer came. A call may have taken effect"
                request.conclude(RpcError(jsonrpc.INTERNAL_ERROR, message))
            request.cancel({"reason": "the gateway is closing"})

    async def close(self) -> None:
        """Dismiss the open requests, and wait for their tasks to end."""
        self.dismiss()
        if self._working:
            await asyncio.wait(self._working)

    def _take_request(self, method: str, round: Round) -> None:
        if round.id in round.client.open_requests:
            raise RpcError(jsonrpc.INVALID_REQUEST, "A request with this id is still open")
        modern = _is_modern(method, round)
        if method in (_LEGACY_ONLY if modern else _MODERN_ONLY):
            raise jsonrpc.method_not_found(method)
        if modern and (token := round.params.get("requestState")) is not None:
            parked = self._parking.requests.get(token) if isinstance(token, str) else None
            if parked is None or not parked.is_continued_by(method, round):
                message = "requestState is used, expired or for another call. Call again without it"
                raise RpcError(jsonrpc.INVALID_PARAMS, message)
            parked.resume(round)
            return
        if len(self._working) >= MAX_OPEN_REQUESTS:
            raise RpcError(jsonrpc.INTERNAL_ERROR, f"{MAX_OPEN_REQUESTS} requests are open already")
        if method == "initialize":  # At once, for clients that send more without waiting.
            _introduce(round.client, round.params)
        request = Request(method, round, modern, self._parking)
        request.task = asyncio.create_task(self._work(request))
        self._working[request.task] = request
        request.task.add_done_callback(self._working.pop)

    async def _work(self, request: Request) -> None:
        try:
            result = await self._answer(request)
            if request.modern:
                result = eras.modern_result(request.method, result)
            request.conclude(result)
        except RpcError as error:
            request.conclude(eras.error_for(error, modern=request.modern))
        except asyncio.CancelledError:
            pass  # Kept by the task, it would hold the request in a cycle, and so its memory.
        except Exception as error:  # One bad request must not end the others.
            self._report(error)
            request.conclude(RpcError(jsonrpc.INTERNAL_ERROR, "Internal error in mcpglue"))


def invalid_message_response(frame: NonMessage | Oversized) -> Json:
    """The response to input that is no message."""
    if isinstance(frame, Oversized):
        error = RpcError(jsonrpc.INVALID_REQUEST, f"The message is refused: it is {frame.reason}")
    elif frame.value is None:
        error = RpcError(jsonrpc.PARSE_ERROR, "Parse error")
    else:
        error = RpcError(jsonrpc.INVALID_REQUEST, "Expected a single JSON-RPC 2.0 message")
    # A response's id is one of ours, and would be mistaken for one of the client's.
    value = frame.value if isinstance(frame.value, dict) else {}
    id = None if "result" in value or "error" in value else value.get("id")
    return jsonrpc.failure(id if jsonrpc.is_id(id) else None, error)


def _introduce(client: Client, params: Json) -> None:
    if not isinstance(asked := params.get("protocolVersion"), str):
        raise RpcError(jsonrpc.INVALID_PARAMS, "params.protocolVersion must be a string")
    known = jsonrpc.LEGACY_REVISIONS
    client.revision = asked if asked in known else known[-1]
    client.capabilities = table(params, "capabilities")
    client.info = table(params, "clientInfo")


def _is_modern(method: str, round: Round) -> bool:
    """Also checks the envelope that takes the handshake's place."""
    meta = table(round.params, "_meta")
    if jsonrpc.REVISION_KEY not in meta and not round.client.anonymous:
        if round.client.revision or method in ("initialize", "ping"):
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

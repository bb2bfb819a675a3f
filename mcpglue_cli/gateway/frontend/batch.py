"""Several messages in one array. Only 2025-03-26 has that, and requires a server to take it."""

from mcpglue_cli.gateway.frontend.backlog import RESULT_BYTES, dropped_response
from mcpglue_cli.gateway.frontend.client import Channel
from mcpglue_cli.protocol.budget import Budget, weight
from mcpglue_cli.protocol.jsonrpc import Json, Payload, is_request

BATCHING_REVISION = "2025-03-26"


class Batch:
    """The `Channel` of an array's requests: it holds the responses until the last is there."""

    def __init__(self, messages: list[Json], channel: Channel) -> None:
        self._open = sum(map(is_request, messages))
        self._channel = channel
        self._responses: list[Json] = []
        self._room = Budget(RESULT_BYTES)

    def send(self, message: Payload) -> None:
        if isinstance(message, dict) and "method" not in message:
            self._responses.append(
                message if self._room.take(weight(message)) else dropped_response(message)
            )
        else:
            self._channel.send(message)

    def finish(self) -> None:
        self._open -= 1
        if not self._open:
            if self._responses:
                self._channel.send(self._responses)
            self._channel.finish()

"""What may still be queued for a client that reads slowly, or not at all."""

from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.budget import MIB
from mcpglue_cli.protocol.jsonrpc import Json, Payload, RpcError

# With this much unread on a stream, notifications are dropped and questions fail.
NOTIFICATION_BYTES = 16 * MIB
# With this much unread, results are given up too.
RESULT_BYTES = 64 * MIB


class BacklogFilter:
    """Decides which of one stream's notifications and questions are sent."""

    def __init__(self) -> None:
        self._announced: set[str] = set()

    def admits(self, message: Payload, unread: int) -> bool:
        """Any response passes. Raises `RpcError` for a question that cannot be sent."""
        if unread < NOTIFICATION_BYTES:
            self._announced.clear()
            return True
        if isinstance(message, list) or "method" not in message:
            return True
        if "id" in message:
            raise RpcError(jsonrpc.INTERNAL_ERROR, "The client has stopped reading")
        # One announcement for each list still goes, or the client would keep a stale list.
        method = message["method"]
        if method not in jsonrpc.LIST_CHANGES.values() or method in self._announced:
            return False
        self._announced.add(method)
        return True


def dropped_response(response: Json) -> Json:
    """The response that takes the place of one for which there is no room."""
    return jsonrpc.failure(response["id"], dropped())


def dropped() -> RpcError:
    """The error in place of an answer for which there is no room."""
    message = (
        f"The answer was dropped, since {RESULT_BYTES // MIB} MiB were waiting for this client "
        "already. A call may have taken effect"
    )
    return RpcError(jsonrpc.INTERNAL_ERROR, message)

"""The protocol's constants, and its messages as plain dictionaries.

The SDK has all this, but importing any part of it costs a second and 60 MB.
"""

import json
from pathlib import Path
from typing import Any

from mcpglue_cli import __version__
from mcpglue_cli.protocol.numbers import write_exactly

LEGACY_REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
MODERN_REVISION = "2026-07-28"
IDENTITY = {"name": "mcpglue", "version": __version__}

MAX_MESSAGE_BYTES = 64 * 1024 * 1024
# Far enough below the interpreter's own limit that whatever was read can be written again.
MAX_DEPTH = 256

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
RESOURCE_NOT_FOUND = -32002
HEADER_MISMATCH = -32020
MISSING_CAPABILITY = -32021
UNSUPPORTED_REVISION = -32022
URL_ELICITATION_REQUIRED = -32042

# The `_meta` keys that take the handshake's place in 2026-07-28.
REVISION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
CLIENT_KEY = "io.modelcontextprotocol/clientInfo"
SERVER_KEY = "io.modelcontextprotocol/serverInfo"
LOG_LEVEL_KEY = "io.modelcontextprotocol/logLevel"
SUBSCRIPTION_KEY = "io.modelcontextprotocol/subscriptionId"

CANCELLED = "notifications/cancelled"
PROGRESS = "notifications/progress"
LOG = "notifications/message"
ACKNOWLEDGED = "notifications/subscriptions/acknowledged"
LISTEN = "subscriptions/listen"
TOOLS_CHANGED = "notifications/tools/list_changed"
PROMPTS_CHANGED = "notifications/prompts/list_changed"
RESOURCES_CHANGED = "notifications/resources/list_changed"
# By the capability that offers the list.
LIST_CHANGES = {"tools": TOOLS_CHANGED, "prompts": PROMPTS_CHANGED, "resources": RESOURCES_CHANGED}
RESOURCE_UPDATED = "notifications/resources/updated"
ELICITED = "notifications/elicitation/complete"
ELICIT, SAMPLE, ROOTS = "elicitation/create", "sampling/createMessage", "roots/list"
# The methods whose answer may be a question, with the parameter that names their subject.
SUBJECTS = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}

SESSION_HEADER, REVISION_HEADER = "mcp-session-id", "mcp-protocol-version"
# MCP Apps.
VIEWS_EXTENSION, VIEW_MIME_TYPE = "io.modelcontextprotocol/ui", "text/html;profile=mcp-app"

Json = dict[str, Any]
RequestId = str | int
# One message, or the responses to a batch.
Payload = Json | list[Json]

_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode


class RpcError(Exception):
    """A JSON-RPC error, as the peer sent it. Pass it through `ServerSpec.redact` to show it."""

    def __init__(self, code: int, message: str, data: Any = None) -> None:
        super().__init__(message)
        self.code, self.message, self.data = code, message, data


def encode(message: Payload) -> bytes:
    """One line of ASCII, so that a lone surrogate passes as it came."""
    return write_exactly(message, _as_json).encode()


def _as_json(message: Payload) -> str:
    try:
        return _encode(message)
    except ValueError:  # NaN and Infinity are not JSON: a strict peer would drop the message.
        return _encode(json.loads(json.dumps(message), parse_constant=lambda _: None))


def is_id(value: object) -> bool:
    """Whether the value can be a request's id."""
    return type(value) in (str, int)


def own_number(echoed: object) -> int:
    """One of our ids or tokens, which some peers send back as a string. 0 for anything else."""
    if isinstance(echoed, str) and echoed.isdecimal() and len(echoed) < 20:
        return int(echoed)
    return echoed if type(echoed) is int else 0


def is_message(value: Any) -> bool:
    """Whether the value is a well-formed request, notification or response."""
    if not isinstance(value, dict) or value.get("jsonrpc") != "2.0":
        return False
    if "method" not in value:
        has_id = value.get("id") is None or is_id(value["id"])
        return has_id and ("result" in value or "error" in value)
    return (
        isinstance(value["method"], str)
        and isinstance(value.get("params"), dict | None)
        and is_id(value.get("id", 0))
    )


def is_request(message: Json) -> bool:
    """Whether the message expects a response."""
    return "id" in message and "method" in message


def roots_result(root: Path) -> Json:
    """The answer to `roots/list` that names one directory."""
    return {"roots": [{"uri": root.as_uri(), "name": root.name}]}


def table(value: Json, key: str) -> Json:
    """The object under `key`. A peer may have left it out, or sent anything in its place."""
    found = value.get(key)
    return found if isinstance(found, dict) else {}


def with_meta(value: Json, meta: Json) -> Json:
    """A copy with these keys added to its `_meta`."""
    return {**value, "_meta": {**table(value, "_meta"), **meta}}


def without_meta(value: Json, *keys: str) -> Json:
    """The value without these keys in its `_meta`, which is dropped if that empties it."""
    meta = table(value, "_meta")
    if meta.keys().isdisjoint(keys):
        return value
    kept = {key: item for key, item in meta.items() if key not in keys}
    rest = {key: item for key, item in value.items() if key != "_meta"}
    return {**rest, "_meta": kept} if kept else rest


def notification(method: str, params: Json | None = None) -> Json:
    """Build a notification. Empty params are left out."""
    return {"jsonrpc": "2.0", "method": method, **({"params": params} if params else {})}


def request(id: RequestId, method: str, params: Json) -> Json:
    """Build a request."""
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def success(id: RequestId, result: Json) -> Json:
    """Build a response that carries a result."""
    return {"jsonrpc": "2.0", "id": id, "result": result}


def failure(id: RequestId | None, error: RpcError) -> Json:
    """Build a response that carries an error."""
    data = {} if error.data is None else {"data": error.data}
    body = {"code": error.code, "message": error.message, **data}
    return {"jsonrpc": "2.0", "id": id, "error": body}


def error_of(response: Json) -> RpcError:
    """The error in a response, however malformed it is."""
    error = table(response, "error")
    code = error.get("code")
    message = str(error.get("message", response.get("error")))
    return RpcError(code if type(code) is int else INTERNAL_ERROR, message, error.get("data"))


def method_not_found(method: str) -> RpcError:
    """The error for a method that is not offered."""
    return RpcError(METHOD_NOT_FOUND, "Method not found", method)


def missing_capability(method: str) -> RpcError:
    """A server cannot go on without asking what its client cannot answer."""
    required: Json = {"requiredCapabilities": {method.partition("/")[0]: {}}}
    return RpcError(MISSING_CAPABILITY, f"The server needs a client that offers {method}", required)

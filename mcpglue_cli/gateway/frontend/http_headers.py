"""2026-07-28 mirrors parts of a request into headers, for proxies. Check that they agree."""

import asyncio
import base64
import importlib
from collections.abc import Mapping

from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.jsonrpc import Json, table


def routing_mismatch(headers: Mapping[str, str], request: Json) -> str | None:
    """What is wrong, if the revision, method or name header differs from the body."""
    params, method = table(request, "params"), request["method"]
    expected = {
        jsonrpc.REVISION_HEADER: table(params, "_meta").get(jsonrpc.REVISION_KEY),
        "mcp-method": method,
        "mcp-name": params.get(jsonrpc.SUBJECTS[method]) if method in jsonrpc.SUBJECTS else None,
    }
    for name, value in expected.items():
        if value is not None and _decoded(headers.get(name, "")) != value:
            return f"The {name} header does not match the body"
    return None


async def argument_mismatch(
    headers: Mapping[str, str], schema: Json, arguments: Json
) -> str | None:
    """What is wrong, if a header that mirrors an argument differs from it."""
    if b'"x-mcp-header"' not in jsonrpc.encode(schema):  # Few tools are worth loading the SDK for.
        return None
    inbound = await asyncio.to_thread(importlib.import_module, "mcp.shared.inbound")
    rejection = inbound.validate_mcp_param_headers(schema, arguments, headers)
    return str(rejection.message) if rejection else None


def _decoded(value: str) -> str | None:
    if not (value.startswith("=?base64?") and value.endswith("?=")):
        return value
    try:
        return base64.b64decode(value[9:-2], validate=True).decode()
    except ValueError:
        return None

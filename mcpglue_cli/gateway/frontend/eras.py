"""Put what a server said in the terms of the client's era, where the two eras differ."""

import os
from typing import Any

from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.jsonrpc import Json, RpcError, table
from mcpglue_cli.protocol.listing import SHAPES

_CACHEABLE = frozenset((*SHAPES, "server/discover", "resources/read"))
# In a schema, the keywords that hold data, and those that hold schemas under names of any kind.
_DATA = ("const", "enum", "default", "examples")
_NAMED = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")


def modern_result(method: str, result: Json) -> Json:
    """A result with the fields that 2026-07-28 requires."""
    caching = {"ttlMs": 0, "cacheScope": "private"} if method in _CACHEABLE else {}
    result = {**caching, **result, "resultType": "complete"}
    return jsonrpc.with_meta(result, {jsonrpc.SERVER_KEY: jsonrpc.IDENTITY})


def error_for(error: RpcError, *, modern: bool) -> RpcError:
    """An error with a code that means the same to this client."""
    if modern and error.code == jsonrpc.RESOURCE_NOT_FOUND:
        return RpcError(jsonrpc.INVALID_PARAMS, error.message, error.data)
    if modern and error.code == jsonrpc.URL_ELICITATION_REQUIRED:
        return RpcError(jsonrpc.INTERNAL_ERROR, error.message + _pages(error.data), error.data)
    # From a server these are about the gateway's request; a client would take them for its own.
    if error.code in (jsonrpc.HEADER_MISMATCH, jsonrpc.UNSUPPORTED_REVISION):
        return RpcError(jsonrpc.INTERNAL_ERROR, error.message, error.data)
    return error


def legacy_question(method: str, params: Json) -> Json:
    """A server's question with the id that older revisions require for a URL."""
    if method == jsonrpc.ELICIT and params.get("mode") == "url":
        return {"elicitationId": os.urandom(16).hex(), **params}
    return params


def legacy_tool(tool: Json) -> Json:
    """Structured output had to be an object. The TypeScript SDK wraps any other in this way."""
    if not _is_wrapped(tool):
        return tool
    inner = dict(tool["outputSchema"])
    dialect = {"$schema": inner.pop("$schema")} if "$schema" in inner else {}
    wrapper = {"type": "object", "properties": {"result": _moved(inner)}, "required": ["result"]}
    return {**tool, "outputSchema": {**dialect, **wrapper}}


def legacy_tool_result(tool: Json, result: Json) -> Json:
    """A result whose structured content is wrapped as `legacy_tool` announces."""
    value = result.get("structuredContent")
    if "structuredContent" in result and (_is_wrapped(tool) or not isinstance(value, dict | None)):
        return {**result, "structuredContent": {"result": value}}
    return result


def _is_wrapped(tool: Json) -> bool:
    return "outputSchema" in tool and table(tool, "outputSchema").get("type") != "object"


def _moved(schema: Any) -> Any:
    """The schema, with its pointers to itself leading into the wrapper."""
    if isinstance(schema, list):
        return [_moved(part) for part in schema]
    if not isinstance(schema, dict) or not str(schema.get("$id", "#")).startswith("#"):
        return schema
    moved: Json = {}
    for keyword, value in schema.items():
        if keyword in ("$ref", "$dynamicRef") and f"{value}/".startswith("#/"):
            moved[keyword] = f"#/properties/result{value[1:]}"
        elif keyword in _NAMED and isinstance(value, dict):
            moved[keyword] = {name: _moved(part) for name, part in value.items()}
        else:
            moved[keyword] = value if keyword in _DATA else _moved(value)
    return moved


def _pages(data: Any) -> str:
    """The client no longer knows this error, so its message must say where the user is wanted."""
    asked = data.get("elicitations") if isinstance(data, dict) else None
    pages = [item for item in asked if isinstance(item, dict)] if isinstance(asked, list) else []
    return "".join(f"\n{page.get('message', '')} {page.get('url', '')}" for page in pages)

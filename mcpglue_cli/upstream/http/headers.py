"""The headers by which 2026-07-28 lets a proxy route a request without reading its body."""

from collections.abc import Mapping

from mcp.shared import inbound

from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.jsonrpc import Json, table


def routing_headers(message: Json, input_schemas: Mapping[str, Json]) -> dict[str, str] | None:
    """None for a message of an older revision. Raises `ValueError` for what no header can hold."""
    params = table(message, "params")
    if jsonrpc.REVISION_KEY not in table(params, "_meta"):
        return None
    method = message["method"]
    headers = {jsonrpc.REVISION_HEADER: jsonrpc.MODERN_REVISION, inbound.MCP_METHOD_HEADER: method}
    if method in jsonrpc.SUBJECTS:
        subject = str(params.get(jsonrpc.SUBJECTS[method]))
        headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(subject)
        schema = input_schemas.get(subject) if method == "tools/call" else None
        if schema and not inbound.find_invalid_x_mcp_header(schema):
            mirrored = inbound.x_mcp_header_map(schema)
            headers |= inbound.mcp_param_headers(mirrored, table(params, "arguments"))
    return headers

"""MCP Apps: which tools are for views alone, and which client may call them."""

from mcpglue_cli.gateway.frontend.client import Client
from mcpglue_cli.gateway.frontend.request import Request
from mcpglue_cli.protocol.jsonrpc import VIEWS_EXTENSION, Json, table

_VIEW_KEYS = {"ui", "ui/resourceUri", "openai/outputTemplate"}


def shows_views(request: Request) -> bool:
    """Whether the client has said that it supports MCP Apps."""
    return table(request.capabilities, "extensions").get(VIEWS_EXTENSION) is not None


def mentions_views(tool: Json) -> bool:
    """Whether a tool has a view, or says what views may do with it."""
    return not _VIEW_KEYS.isdisjoint(table(tool, "_meta"))


def is_for_views_only(tool: Json) -> bool:
    """Whether the tool's server keeps it from the model."""
    visibility = table(table(tool, "_meta"), "ui").get("visibility")
    return isinstance(visibility, list) and "model" not in visibility


def may_be_own_view(client: Client, server: str) -> bool:
    """Whether a call may come from a view of this server.

    A host takes the gateway for one server, and no call names its view. So all that is known is
    whose views the client has opened. One that has opened none may be showing a view it kept.
    """
    return not client.opened_views or server in client.opened_views

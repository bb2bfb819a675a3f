"""A package's HTML as an MCP Apps resource: its address, its policy, and the page around it."""

import json
import re
from importlib.resources import files
from typing import Any

from mcpglue_cli.protocol.jsonrpc import VIEW_MIME_TYPE

VIEW_TOOL = "glue_view"

# A proxied server's views are at ui://mcpglue.<server id>/, so none of them can be mistaken.
_URI = re.compile(r"ui://mcpglue/plugins/([^/]+)/([^/]+)")
_SCRIPT = re.compile(r"<script\b", re.IGNORECASE)
_NO_DOMAINS = ("connectDomains", "resourceDomains", "frameDomains", "baseUriDomains")
# The host builds a policy from the empty lists. This one holds in a host that forgets to.
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "img-src data:; font-src data:; media-src data:; form-action 'none'; base-uri 'none'"
)
_BRIDGE = files(__package__).joinpath("view_bridge.js").read_text("utf-8")


def uri(plugin: str, package: str) -> str:
    """The version is a part of it, since hosts cache views."""
    return f"ui://mcpglue/plugins/{plugin}/{package}"


def ids_in(address: str) -> tuple[str, str] | None:
    """The plugin's and the package's."""
    return (match[1], match[2]) if (match := _URI.fullmatch(address)) else None


def resource(plugin: str, package: str) -> dict[str, Any]:
    """A view as `resources/list` shows it, with a policy that allows no network."""
    meta: dict[str, Any] = {"ui": {"csp": {key: [] for key in _NO_DOMAINS}}}
    return {"uri": uri(plugin, package), "mimeType": VIEW_MIME_TYPE, "_meta": meta}


def page(plugin: str, package: str, view: str) -> str:
    """The policy and the bridge come first. A doctype or a head in the view does no harm."""
    above, *scripts = _SCRIPT.split(view)
    script_line = above.count("\n") + 1 if len(scripts) == 1 else None
    settings = {"tool": VIEW_TOOL, "scriptLine": script_line, "plugin": plugin, "package": package}
    return (
        '<!doctype html><html><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<script>{_BRIDGE}</script>"
        f"<script>startGlueBridge({json.dumps(settings)}, new Error())</script>\n{view}"
    )

"""The tool results that tell a model what became of a plugin."""

from collections.abc import Sequence

from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.plugins.runtime.excerpts import render
from mcpglue_cli.plugins.runtime.registry import Package, Plugin
from mcpglue_cli.protocol.jsonrpc import Json


def text_result(*texts: str, data: Json | None = None) -> Json:
    """A tool result of text blocks, with optional structured content."""
    content = [{"type": "text", "text": text} for text in texts]
    return {"content": content, **({} if data is None else {"structuredContent": data})}


def receipt(plugin: Plugin, package: Package, message: str, **facts: object) -> Json:
    """The message is in both forms, since a client may show its model only one."""
    data = {"plugin": plugin.id, "package": package.id, "state": plugin.states[package.id]}
    return text_result(message, data={**data, **facts, "message": message})


def failure(
    diagnostics: Sequence[Diagnostic],
    plugin: Plugin | None = None,
    attempted: Package | None = None,
    *,
    code: str = "",
    output: str = "",
) -> Json:
    """`code` is for a definition that did not become a package."""
    parts = [render(diagnostics, attempted.sources if attempted else {"code": code}), output]
    data: Json = {"code": diagnostics[0].code}
    if plugin:
        current, tried = plugin.current and plugin.current.id, attempted and attempted.id
        data |= {"plugin": plugin.id, "current": current, "attempted": tried}
        parts.append(status_line(plugin, attempted))
        if attempted:
            data |= {"package": attempted.id, "state": plugin.states[attempted.id]}
    message = "\n\n".join(filter(None, parts))
    return {**text_result(message, data={**data, "message": message}), "isError": True}


def status_line(plugin: Plugin, attempted: Package | None = None) -> str:
    """One line on which version is current, and which was tried."""
    current = "none"
    if plugin.current:
        current = f"{plugin.current.id} ({'still serving' if plugin.serving else 'stopped'})"
    tried = f" Attempted package: {attempted.id}." if attempted else ""
    return f"Plugin: {plugin.id}. Current package: {current}.{tried}"

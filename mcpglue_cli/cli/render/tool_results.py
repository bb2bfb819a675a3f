"""Print what a tool returned."""

import json
from collections.abc import Iterator

from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.text import counted
from mcpglue_cli.protocol.jsonrpc import Json


def print_result(result: Json) -> None:
    """Print a result's text, and a placeholder for each binary block."""
    texts = list(_texts(result))
    if not texts:
        output.print_err("The tool returned no content.")
    for text in texts:
        for line in text.replace("\r\n", "\n").removesuffix("\n").split("\n"):
            output.print_out_with_tabs(line)


def _texts(result: Json) -> Iterator[str]:
    content = result.get("content") or []
    blocks = content if isinstance(content, list) else [content]
    yield from map(_text, blocks)
    # A server that gives text is expected to have put its structured result in it.
    has_text = any(isinstance(block, dict) and block.get("type") == "text" for block in blocks)
    if result.get("structuredContent") is not None and not has_text:
        yield _as_json(result["structuredContent"])


def _text(block: object) -> str:
    match block:
        case {"type": "text", "text": str(text)} | {"resource": {"text": str(text)}}:
            return text
        case {"type": "image" | "audio" as kind, "data": str(data), **rest}:
            return _binary(f"{kind} {rest.get('mimeType', '')}", data)
        case {"resource": {"blob": str(data), **rest}}:
            return _binary(f"resource {rest.get('uri', '')}", data)
        case {"type": "resource_link", "uri": str(uri)}:
            return f"[link {uri}]"
    return _as_json(block)


def _binary(what: str, encoded: str) -> str:
    size = len(encoded.rstrip("=")) * 3 // 4
    return f"[{what.strip()}, {counted(size, 'byte')}; --json has the data]"


def _as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)

"""What a tool's definition costs in a model's context."""

import json
import math
from collections.abc import Iterable

from mcpglue_cli.protocol.jsonrpc import Json
from mcpglue_cli.protocol.numbers import write_exactly

# Measured with o200k_base. Each model has its own tokenizer, so no count could be exact.
BYTES_PER_TOKEN = 4.2

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def estimated_tokens(tools: Iterable[Json]) -> int:
    """From the compact JSON of each name, description and input schema."""
    return sum(math.ceil(_size(tool) / BYTES_PER_TOKEN) for tool in tools)


def _size(tool: Json) -> int:
    sent = {key: tool[key] for key in ("name", "description", "inputSchema") if key in tool}
    return len(write_exactly(sent, _encode).encode(errors="replace"))

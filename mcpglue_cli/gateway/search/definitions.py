"""The three tools as a client sees them. Their descriptions teach the order of work."""

from collections.abc import Sequence

from mcpglue_cli.protocol.jsonrpc import Json

SEARCH, DESCRIBE, CALL = "glue_search", "glue_describe", "glue_call"
USUAL_RESULTS, MOST_RESULTS = 5, 50


def definitions(servers: Sequence[str], *, with_plugins: bool) -> list[Json]:
    """`servers` are the ids that the model is told of."""
    limit = {"type": "integer", "minimum": 1, "maximum": MOST_RESULTS, "default": USUAL_RESULTS}
    return [
        _reading(
            SEARCH,
            "Find tools by keywords, and get their input schemas. Search for one step of the "
            "work at a time, in the words that a tool's description would use. If nothing fits, "
            f"list a likely server's tools with {DESCRIBE}. Then use {CALL}.\n"
            f"The servers: {', '.join(servers) or 'none yet'}.",
            query={"type": "string", "description": "What the tool should do."},
            limit=limit,
            required=["query"],
        ),
        _reading(
            DESCRIBE,
            "With `server`: list all its tools, a line each. With `tools`: give their full "
            "definitions. With neither: list the name of every tool.",
            server={"type": "string", "description": f"One of those that {SEARCH} names."},
            tools={"type": "array", "items": {"type": "string"}, "description": "Full names."},
            required=[],
        ),
        {
            "name": CALL,
            "description": f"Call a tool that {SEARCH} or {DESCRIBE} gave"
            + (", or a plugin's tool after glue_run." if with_plugins else "."),
            "inputSchema": {
                "type": "object",
                "properties": {
                    "tool": {"type": "string", "description": "Its full name, as it was given."},
                    "arguments": {
                        "type": "object",
                        "description": "They must fit its inputSchema.",
                        "additionalProperties": True,
                    },
                },
                "required": ["tool"],
            },
            # Without this, a host would let any view call every server's tools.
            "_meta": {"ui": {"visibility": ["model"]}},
        },
    ]


def _reading(name: str, description: str, required: list[str], **properties: Json) -> Json:
    needed = {"required": required} if required else {}
    return {
        "name": name,
        "description": description,
        "inputSchema": {"type": "object", "properties": properties, **needed},
        "annotations": {"readOnlyHint": True, "openWorldHint": False},
        "_meta": {"ui": {"visibility": ["model"]}},
    }

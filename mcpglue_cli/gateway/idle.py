"""A server that offers nothing, for `serve --only-inside` in another project.

To exit would show the user a failed server there.
"""

import asyncio
from collections.abc import Callable

from mcpglue_cli.gateway.frontend.endpoint import Endpoint
from mcpglue_cli.gateway.frontend.request import Request
from mcpglue_cli.gateway.frontend.stdio import StdioFront
from mcpglue_cli.processes.platforms import streams
from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.jsonrpc import Json
from mcpglue_cli.protocol.listing import SHAPES


def serve_nothing(report_bug: Callable[[Exception], None]) -> None:
    """Answer the client on stdio until it leaves."""

    async def serve(incoming: int, outgoing: int) -> None:
        await StdioFront(incoming, outgoing).serve(Endpoint(_answer, report_bug))

    with streams.protocol_descriptors() as descriptors:
        asyncio.run(serve(*descriptors))


async def _answer(request: Request) -> Json:
    offer: Json = {"capabilities": {"tools": {}}}
    answers: dict[str, Json] = {
        "initialize": {
            "protocolVersion": request.client.revision,
            "serverInfo": jsonrpc.IDENTITY,
            **offer,
        },
        "server/discover": {"supportedVersions": [jsonrpc.MODERN_REVISION], **offer},
        "ping": {},
        **{method: {shape.field: []} for method, shape in SHAPES.items()},
    }
    if request.method not in answers:
        raise jsonrpc.method_not_found(request.method)
    return answers[request.method]

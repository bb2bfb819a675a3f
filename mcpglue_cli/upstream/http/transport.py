"""A server at a URL, over the SDK's Streamable HTTP or legacy SSE transport."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any

from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared import inbound
from mcp.shared.exceptions import ConnectionClosedError
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp_types import jsonrpc_message_adapter

from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.protocol import jsonrpc
from mcpglue_cli.protocol.jsonrpc import MAX_MESSAGE_BYTES, Json, RpcError, table
from mcpglue_cli.upstream.http import failures
from mcpglue_cli.upstream.http.client import ReportingClient, current_request
from mcpglue_cli.upstream.http.oauth.client import stored_auth
from mcpglue_cli.upstream.transport import Receiver

GOODBYE_SECONDS = 1.0
REFRESH_SECONDS = 10.0

# These log URLs, messages and tracebacks, any of which can hold a secret.
for _name in ("mcp", "httpx2", "httpcore2"):
    logging.getLogger(_name).addHandler(logging.NullHandler())
    logging.getLogger(_name).propagate = False


class HttpTransport:
    """The `MessageTransport` for a server at a URL."""

    def __init__(
        self,
        spec: ServerSpec,
        receiver: Receiver,
        revision: Callable[[], str],
        input_schemas: Mapping[str, Json],
    ) -> None:
        self.pid: int | None = None
        self._spec, self._receiver = spec, receiver
        self._revision, self._input_schemas = revision, input_schemas
        self._outbox: asyncio.Queue[Json | None] = asyncio.Queue()
        self._client: ReportingClient | None = None
        self._runner: asyncio.Task[None] | None = None
        self._logged_in = False

    async def start(self) -> None:
        self._runner = asyncio.create_task(self._run())

    def send(self, message: Json) -> None:
        self._outbox.put_nowait(message)

    async def close(self, *, politely: bool) -> bool:
        if self._runner:
            self._outbox.put_nowait(None)
            await asyncio.wait([self._runner], timeout=GOODBYE_SECONDS if politely else 0.1)
            for _ in range(10):  # The SDK answers a cancellation with a DELETE, which may hang too.
                if self._runner.cancel():
                    await asyncio.wait([self._runner], timeout=0.1)
            # Only a token refresh lasts this long. Its token works once, so cutting it logs out.
            await asyncio.wait([self._runner], timeout=REFRESH_SECONDS if self._logged_in else 0)
        return True

    async def probe(self, seconds: float) -> bool:
        client = self._client
        return client is not None and not client.is_closed and await client.probe(seconds)

    async def _run(self) -> None:
        try:
            auth = stored_auth(self._spec)
            self._logged_in = auth is not None
            self._client = ReportingClient(self._spec, self._receiver, auth)
            async with (
                self._streams(self._client) as (incoming, outgoing),
                asyncio.TaskGroup() as tasks,
            ):
                reading = tasks.create_task(self._read(incoming, self._client))
                while (message := await self._outbox.get()) is not None:
                    await self._write(outgoing, message)
                reading.cancel()
        except Exception as error:
            self._receiver.lose(failures.failure_from(self._spec, error))

    @asynccontextmanager
    async def _streams(self, client: ReportingClient) -> AsyncIterator[Any]:
        url, limit = self._spec.url, MAX_MESSAGE_BYTES
        if self._spec.transport == "sse":
            async with sse_client(
                url, httpx_client_factory=lambda *_, **__: client, max_sse_event_size=limit
            ) as pair:
                yield pair
        else:
            transport = streamable_http_client(
                url, http_client=client, max_sse_event_size=limit, keep_open_on_network_error=True
            )
            async with client, transport as pair:
                yield pair

    async def _write(self, outgoing: Any, message: Json) -> None:
        id = message.get("id") if "method" in message else None
        try:
            typed = jsonrpc_message_adapter.validate_json(jsonrpc.encode(message), by_name=False)
            metadata = ClientMessageMetadata(headers=self._routing_headers(message))
        except (ValueError, RecursionError):
            error = RpcError(jsonrpc.INVALID_PARAMS, "Not valid Unicode, or nested too deeply")
            if id is not None:
                self._receiver.receive(jsonrpc.failure(id, error))
            elif "id" in message:
                self.send(jsonrpc.failure(message["id"], error))
            return
        current_request.set(id)
        await outgoing.send(SessionMessage(typed, metadata))

    async def _read(self, incoming: Any, client: ReportingClient) -> None:
        ended = failures.stream_ended(self._spec)
        async with asyncio.TaskGroup() as reports:
            async for item in incoming:
                if isinstance(item, Exception):
                    continue
                during = incoming.last_context.get(current_request)
                message = item.message.model_dump(by_alias=True, exclude_unset=True)
                # The SDK reports its own troubles as if the server had sent them.
                if getattr(item.metadata, "error_type", None) is ConnectionClosedError:
                    reports.create_task(client.report_break(during, ended))
                elif during and (failure := failures.untyped_sdk_failure(self._spec, message)):
                    self._receiver.fail(during, failure)
                else:
                    self._receiver.receive(message, during)
            self._receiver.lose(ended)

    def _routing_headers(self, message: Json) -> dict[str, str]:
        params = table(message, "params")
        if jsonrpc.REVISION_KEY not in table(params, "_meta"):
            revision = self._revision()
            return {inbound.MCP_PROTOCOL_VERSION_HEADER: revision} if revision else {}
        method = message["method"]
        headers = {
            inbound.MCP_PROTOCOL_VERSION_HEADER: jsonrpc.MODERN_REVISION,
            inbound.MCP_METHOD_HEADER: method,
        }
        if method in jsonrpc.SUBJECTS:
            subject = str(params.get(jsonrpc.SUBJECTS[method]))
            headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(subject)
            schema = self._input_schemas.get(subject) if method == "tools/call" else None
            if schema and not inbound.find_invalid_x_mcp_header(schema):
                mirrored = inbound.x_mcp_header_map(schema)
                headers |= inbound.mcp_param_headers(mirrored, table(params, "arguments"))
        return headers

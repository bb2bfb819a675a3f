"""Open connections to the scripted server."""

import os
import sys
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

import pytest

from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.upstream.connection import Connection
from mcpglue_cli.upstream.contract import ConnectionFailed, Hooks
from tests.servers.launch import PATIENCE, arguments, listening, text_of

NO_HOOKS = Hooks()


def stdio_spec(*options, **fields):
    fields = {"command": sys.executable, "args": tuple(arguments(*options)), **fields}
    return ServerSpec("demo", "stdio", fields.pop("cwd", Path.cwd()), **fields)


def url_spec(url, transport="http", **fields):
    return ServerSpec("demo", transport, Path.cwd(), url=url, **fields)


@asynccontextmanager
async def connected(spec, hooks=NO_HOOKS, environment=os.environ, seconds=PATIENCE):
    connection = Connection(spec, environment, hooks)
    try:
        await connection.open(seconds)
        yield connection
    finally:
        assert await connection.close()


@asynccontextmanager
async def connected_by(way, *options, hooks=NO_HOOKS):
    """`way` is a transport and an era, such as `http-modern`."""
    transport, era = way.split("-")
    options = ("--era", era, *options)
    with ExitStack() as stack:
        if transport == "stdio":
            spec = stdio_spec(*options)
        else:
            server = stack.enter_context(listening(*options))
            spec = url_spec(server.url("/sse" if transport == "sse" else "/mcp"), transport)
        async with connected(spec, hooks) as connection:
            yield connection


async def fault_of(spec, **options):
    with pytest.raises(ConnectionFailed) as caught:
        async with connected(spec, **options):
            pass
    return caught.value


async def call(connection, tool, arguments=None, **options):
    params = {"name": tool, "arguments": arguments or {}}
    return text_of(await connection.request("tools/call", params, **options))

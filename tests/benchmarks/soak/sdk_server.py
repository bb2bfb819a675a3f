"""A server on the Python SDK with two of server-everything's tools: `sdk_server.py stdio|http`."""

import socket
import sys

import anyio
import uvicorn
from mcp.server.mcpserver import MCPServer

server = MCPServer("soak", log_level="CRITICAL")


@server.tool()
def echo(message: str) -> str:
    return f"Echo: {message}"


@server.tool(name="trigger-long-running-operation")
async def wait(duration: float, steps: int, message: str) -> str:
    await anyio.sleep(duration)
    return "Long running operation completed."


if __name__ == "__main__":
    if sys.argv[1] == "stdio":
        server.run()
    else:
        listener = socket.create_server(("127.0.0.1", 0))
        print(f"port {listener.getsockname()[1]}", flush=True)
        config = uvicorn.Config(server.streamable_http_app(), log_level="critical")
        uvicorn.Server(config).run([listener])

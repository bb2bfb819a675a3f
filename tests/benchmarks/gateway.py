"""Time server-everything's `echo` directly, through mcpglue and through its peers, interleaved.

Run it as `python -m tests.benchmarks gateway`, which installs mcp-hub, mcp-proxy and fastmcp
outside the project, and provides the scratch workspace and the network namespace.
"""

import itertools
import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from statistics import median

from tests.benchmarks.gateway_clients import TOKEN, HttpClient, SseClient, StdioClient

EVERYTHING = ["mcp-server-everything", "stdio"]
STARTS, BLOCKS, CALLS = 7, 20, 50
PORTS = itertools.count(20000)

PATHS = {
    "direct": (StdioClient, EVERYTHING),
    "mcpglue": (StdioClient, ["mcpglue", "serve"]),
    "mcpglue --http": (HttpClient, ["mcpglue", "serve", "--http", "PORT"]),
    "mcp-hub": (SseClient, ["mcp-hub", "--port", "PORT", "--config", ".mcp.json"]),
    "mcp-proxy": (HttpClient, ["mcp-proxy", "--port", "PORT", "--", *EVERYTHING]),
    "fastmcp": (StdioClient, ["fastmcp", "run", ".mcp.json", "--no-banner"]),
}


@contextmanager
def running(name):
    """Yields a client, and the name of `echo` as soon as it is listed."""
    kind, words = PATHS[name]
    port = next(PORTS)
    with subprocess.Popen(
        [str(port) if word == "PORT" else word for word in words],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE if kind is StdioClient else subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        try:
            client = kind(process, port)
            client.initialize()
            deadline = time.monotonic() + 60
            while not (echo := listed_echo(client)):
                assert time.monotonic() < deadline, f"{name} never listed echo"
                time.sleep(0.005)
            yield client, echo
        finally:
            process.stdin.close()
            os.killpg(process.pid, signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                process.wait(3)
            process.kill()


def listed_echo(client):
    tools = client.request("tools/list", {})["tools"]
    return next((tool["name"] for tool in tools if tool["name"].endswith("echo")), None)


def resident_megabytes(pid):
    """Of the gateway and its helpers, without the server."""
    status = Path(f"/proc/{pid}/status").read_text()
    own = int(status.partition("VmRSS:")[2].split()[0]) / 1024
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    commands = {child: Path(f"/proc/{child}/cmdline").read_text() for child in children}
    return own + sum(resident_megabytes(c) for c in children if EVERYTHING[0] not in commands[c])


def measure(names):
    starts, calls = defaultdict(list), defaultdict(list)
    for _, name in itertools.product(range(STARTS), names):
        began = time.perf_counter()
        with running(name):
            starts[name].append(time.perf_counter() - began)
    with ExitStack() as stack:
        clients = {name: stack.enter_context(running(name)) for name in names}
        for block, name in itertools.product(range(BLOCKS + 1), names):
            client, echo = clients[name]
            client.wake()
            for number in range(CALLS):
                params = {"name": echo, "arguments": {"message": str(number)}}
                began = time.perf_counter()
                result = client.request("tools/call", params)
                if block:  # The first one warms up.
                    calls[name].append(time.perf_counter() - began)
                assert result["content"][0]["text"] == f"Echo: {number}"
        return {
            name: (
                1000 * median(calls[name]),
                1000 * median(starts[name]),
                resident_megabytes(client.process.pid),
            )
            for name, (client, _) in clients.items()
        }


def report(figures):
    header = f"{'p50':>10}{'first list':>12}{'resident':>10}"
    print(f"{'Gateway':32}{header}")
    for name, (call, start, memory) in figures.items():
        print(f"{name:32}{call:7.2f} ms{start:9.0f} ms{memory:7.0f} MB")
    print(f"\n{'Ratio':32}{header}")
    for own, other in itertools.product(figures, figures):
        if own.startswith("mcpglue") and not other.startswith("mcpglue"):
            call, start, memory = (a / b for a, b in zip(figures[own], figures[other], strict=True))
            print(f"{f'{own} / {other}':32}{call:10.2f}{start:12.2f}{memory:10.2f}")


def main():
    # mcp-hub listens on every interface and goes online.
    if [name for _, name in socket.if_nameindex()] != ["lo"] or any(Path().iterdir()):
        sys.exit("Run it as: python -m tests.benchmarks gateway")
    os.environ["MCPGLUE_TOKEN"] = TOKEN
    server = {"command": EVERYTHING[0], "args": EVERYTHING[1:]}
    Path(".mcp.json").write_text(json.dumps({"mcpServers": {"everything": server}}))
    allow = ["mcpglue", "allow", "--server", "everything", "--all-tools"]
    subprocess.run(allow, check=True, capture_output=True)
    report(measure(list(PATHS)))


if __name__ == "__main__":
    main()

"""What the sandbox adds to a start and to a call: python -m tests.benchmarks.sandbox"""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.processes.sandbox.confinement import Confinement
from mcpglue_cli.processes.sandbox.hosts import HostPattern
from mcpglue_cli.upstream.connection import Connection
from mcpglue_cli.upstream.contract import Hooks
from tests.servers.launch import SCRIPT

ROUNDS, CALLS = 20, 200
ECHO = {"name": "echo", "arguments": {"text": "42"}}


async def measure(base):
    """A server that does next to nothing, with no gateway in front, shows the most overhead."""
    root = Path(SCRIPT).resolve().parent
    spec = ServerSpec("s", "stdio", root, sys.executable, ("-S", "scripted.py"))
    sandbox = Confinement(base / "storage", root, (root,), hosts=(HostPattern("example.com"),))
    starts, calls = defaultdict(list), defaultdict(list)
    for round in range(ROUNDS):
        connections = {}
        for way in (None, sandbox) if round % 2 else (sandbox, None):
            began = time.perf_counter()
            connections[bool(way)] = connection = Connection(spec, os.environ, Hooks(), way)
            await connection.open(30)
            starts[bool(way)].append(time.perf_counter() - began)
        for _ in range(CALLS):
            for confined, connection in connections.items():
                began = time.perf_counter()
                result = await connection.request("tools/call", ECHO)
                calls[confined].append(time.perf_counter() - began)
                assert result["content"][0]["text"] == "42"
        for connection in connections.values():
            assert await connection.close()
    return starts, calls


def medians(samples):
    return (1000 * statistics.median(samples[confined]) for confined in (False, True))


def main():
    with tempfile.TemporaryDirectory() as base:
        starts, calls = asyncio.run(measure(Path(base).resolve()))
    free, confined = medians(starts)
    print(f"A start: {free:.1f} ms, {confined:.1f} confined; {confined - free:+.1f} (at most 50)")
    free, confined = medians(calls)
    print(
        f"A call: {free:.3f} ms, {confined:.3f} confined; {confined / free - 1:+.1%} (at most 10%)"
    )


if __name__ == "__main__":
    main()

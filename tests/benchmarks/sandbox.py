"""What the sandbox adds to a start and to a call: python -m tests.benchmarks.sandbox"""

import asyncio
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from mcpglue_cli.declarations.sandbox import SandboxRights
from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.policy.confining import confinement_of
from mcpglue_cli.policy.snapshot import load_snapshot
from mcpglue_cli.upstream.connection import Connection
from mcpglue_cli.upstream.contract import Hooks
from tests.servers.launch import SCRIPT

ROUNDS, CALLS = 20, 200
# What a call does, and the sandbox that forbids it.
WORK = {
    "A call": ("1", None),
    "A call that writes a file": ("Path('file').write_text('x')", "a read-only"),
}


async def measure(base):
    """A server that does next to nothing, with no gateway in front, shows the most overhead."""
    root = shutil.copytree(Path(__file__).parents[2] / "examples/shop", base / "workspace")
    shutil.copy(Path(SCRIPT).with_name("prober.py"), root)
    spec = ServerSpec("s", "stdio", root, sys.executable, ("-S", "prober.py"))
    reading, snapshot = SandboxRights(hosts=("example.com",)), load_snapshot(root)
    ways = [("no", None), ("a read-only", reading)]
    ways += [("a writable", reading._replace(write=(str(root),)))]
    times = defaultdict(lambda: defaultdict(list))
    for _ in range(ROUNDS):
        connections = {}
        ways.append(ways.pop(0))
        for name, rights in ways:
            began = time.perf_counter()
            way = rights and confinement_of(snapshot, "s", rights)
            connections[name] = connection = Connection(spec, os.environ, Hooks(), way)
            await connection.open(30)
            times["A start"][name].append(time.perf_counter() - began)
        for work, (code, skipped) in WORK.items():
            able = [each for each in connections.items() if each[0] != skipped]
            for name, connection in able * CALLS:
                began = time.perf_counter()
                call = {"name": "try", "arguments": {"it": code}}
                result = await connection.request("tools/call", call)
                times[work][name].append(time.perf_counter() - began)
                assert result["content"][0]["text"] == '{"it": 1}'
        for connection in connections.values():
            assert await connection.close()
    return times


def main():
    with tempfile.TemporaryDirectory() as base:
        os.environ |= {"HOME": base, "MCPGLUE_HOME": base + "/home"}
        times = asyncio.run(measure(Path(base).resolve()))
    print("The targets: a start at most 50 ms longer, and a call at most 10%.")
    for work, samples in times.items():
        medians = {name: 1000 * statistics.median(each) for name, each in samples.items()}
        free = medians.pop("no")
        for name, confined in sorted(medians.items()):
            more = f"{confined - free:+.3f} ms, {confined / free - 1:+.1%}"
            print(f"{work} in {name} workspace: {free:.3f} ms, {confined:.3f} confined; {more}")


if __name__ == "__main__":
    main()

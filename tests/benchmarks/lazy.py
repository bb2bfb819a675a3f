"""Compare `serve --lazy` with no gateway: the time to the first list, and ten idle servers' memory.

Run it as `python -m tests.benchmarks lazy`, which installs server-everything.
"""

import json
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

import psutil

from tests.benchmarks.gateway import EVERYTHING
from tests.benchmarks.gateway_clients import StdioClient

LAZY = ["mcpglue", "serve", "--lazy"]
STARTS, SERVERS = 15, 10


@contextmanager
def started(words):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, **pipes) as process:
        try:
            yield StdioClient(process, None)
        finally:
            process.terminate()


def first_list(client):
    client.initialize()
    return client.request("tools/list", {})["tools"]


def declare(count):
    """Declare and allow so many servers, and have the store remember them."""
    server = {"command": EVERYTHING[0], "args": EVERYTHING[1:]}
    servers = {f"everything{number}": server for number in range(count)}
    Path(".mcp.json").write_text(json.dumps({"mcpServers": servers}))
    for words in (["allow", "--all"], ["tools"]):
        subprocess.run(["mcpglue", *words], check=True, capture_output=True)


def family(client):
    process = psutil.Process(client.process.pid)
    return [process, *process.children(recursive=True)]


def first_lists():
    """For each way, the median milliseconds by the clock and of CPU."""
    declare(1)
    clock, cpu = defaultdict(list), defaultdict(list)
    for _ in range(STARTS):
        for name, words in (("direct", EVERYTHING), ("lazy", LAZY)):
            began = time.perf_counter()
            with started(words) as client:
                tools = first_list(client)
                clock[name].append(time.perf_counter() - began)
                cpu[name].append(sum(sum(each.cpu_times()[:2]) for each in family(client)))
            assert any(tool["name"].endswith("echo") for tool in tools)
    return {name: (1000 * median(clock[name]), 1000 * median(cpu[name])) for name in clock}


def megabytes(commands):
    """The resident and proportional size of all that the commands run, once they have listed."""
    with ExitStack() as stack:
        clients = [stack.enter_context(started(words)) for words in commands]
        tools = [tool["name"] for client in clients for tool in first_list(client)]
        assert sum(name.endswith("echo") for name in tools) == SERVERS
        time.sleep(2)
        sizes = [each.memory_full_info() for client in clients for each in family(client)]
        return sum(size.rss for size in sizes) / 2**20, sum(size.pss for size in sizes) / 2**20


def report(title, units, direct, lazy):
    print(f"\n{title:28}{units[0]:>14}{units[1]:>14}")
    for name, figures in (("no gateway", direct), ("mcpglue serve --lazy", lazy)):
        print(f"{name:28}{figures[0]:14.0f}{figures[1]:14.0f}")
    print(f"{'ratio':28}{lazy[0] / direct[0]:14.2f}{lazy[1] / direct[1]:14.2f}")


def main():
    if any(Path().iterdir()):
        sys.exit("Run it as: python -m tests.benchmarks lazy")
    report("First tool list", ("ms", "ms of CPU"), **first_lists())
    declare(SERVERS)
    direct, lazy = megabytes([EVERYTHING] * SERVERS), megabytes([LAZY])
    report(f"{SERVERS} idle servers", ("MB resident", "MB in share"), direct, lazy)


if __name__ == "__main__":
    main()

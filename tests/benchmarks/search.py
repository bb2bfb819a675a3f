"""Measure `serve --search`: `MCPGLUE_TOOL_SEARCH=DIR python -m tests.benchmarks.search`.

DIR holds LiveMCPBench's tools and labelled tasks, as docs/search.md describes. The tasks at even
positions are for choosing settings. Those at odd positions are held out: report on them, and never
tune on them. A scripted server lists each real server's definitions.
"""

import json
import math
import os
import re
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

from mcpglue_cli.declarations.names import served_name, server_id
from mcpglue_cli.protocol.tokens import estimated_tokens
from tests.gateway.projects import Project
from tests.servers.launch import wait_until

RESULTS = 5


def plain_bm25(servers):
    """The yardstick: k1 1.2 and b 0.75, over the two names and the description."""

    def words(text):
        return re.findall("[a-z0-9]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", text).lower())

    tools = [
        (tool["name"], Counter(words(f"{server} {tool['name']} {tool.get('description', '')}")))
        for server, listed in servers.items()
        for tool in listed
    ]
    having = Counter(word for _, counts in tools for word in counts)
    mean = statistics.mean(counts.total() for _, counts in tools)

    def score(query, counts):
        return sum(
            math.log(1 + (len(tools) - having[word] + 0.5) / (having[word] + 0.5))
            * counts[word]
            / (counts[word] + 1.2 * (0.25 + 0.75 * counts.total() / mean))
            for word in query
            if word in counts
        )

    def search(step):
        query = words(step)
        return [name for name, _ in sorted(tools, key=lambda t: -score(query, t[1]))[:RESULTS]]

    return search


def recalls(tasks, search):
    """For each task, the share of its labelled tools that the searches for its steps found."""
    return [
        len({name for step in task["steps"] for name in search(step)} & set(task["tools"]))
        / len(set(task["tools"]))
        for task in tasks
    ]


def main():
    if not (data := os.environ.get("MCPGLUE_TOOL_SEARCH")):
        sys.exit("Set MCPGLUE_TOOL_SEARCH to a directory with tools.json and tasks.json.")
    servers = json.loads(Path(data, "tools.json").read_bytes())
    tasks = json.loads(Path(data, "tasks.json").read_bytes())
    own_names = {
        served_name(server_id(server), tool["name"]): tool["name"]
        for server, tools in servers.items()
        for tool in tools
    }
    with tempfile.TemporaryDirectory() as folder, Project(Path(folder)) as project:
        project.trust(**{name: project.listing(name, tools) for name, tools in servers.items()})
        peer = project.serve("--search")

        def found(tool, **arguments):
            return peer.call(tool, arguments)["structuredContent"]["tools"]

        wait_until(lambda: len(found("glue_describe")) == len(own_names))
        listed = peer.request("tools/list")["tools"]
        whole = estimated_tokens(tool for tools in servers.values() for tool in tools)
        print(
            f"definitions listed: {estimated_tokens(listed):,} of {whole:,} tokens for "
            f"{len(own_names)} tools, {estimated_tokens(listed) / whole:.1%} (target 4%)"
        )
        ours = recalls(
            tasks,
            lambda step: [own_names[t["name"]] for t in found("glue_search", query=step)],
        )
    plain = recalls(tasks, plain_bm25(servers))
    halves = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2), "all": slice(None)}
    for name, half in halves.items():
        gains = [one - other for one, other in zip(ours[half], plain[half], strict=True)]
        error = statistics.stdev(gains) / math.sqrt(len(gains))
        print(
            f"recall of {RESULTS} results a step, {name} ({len(gains)} tasks): "
            f"{statistics.mean(ours[half]):.3f}, plain BM25 {statistics.mean(plain[half]):.3f}, "
            f"standard error of the difference {error:.3f}"
            + (" (target 0.75)" if name == "held-out" else "")
        )


if __name__ == "__main__":
    main()

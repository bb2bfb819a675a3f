"""Rank tools against a query with BM25F. The settings were chosen as docs/search.md describes."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from mcpglue_cli.gateway.search.terms import terms
from mcpglue_cli.protocol.jsonrpc import Json, table

# BM25's k1 and b.
SATURATION, LENGTH_EFFECT = 1.2, 0.9
# Of the tool's name, its server's, its description and its parameters.
WEIGHTS = (3.0, 1.0, 1.0, 1.0)
# What a tool gains when all of its server's tools have a term: that is the server's subject.
SERVER_WEIGHT = 0.3
# The rest of a longer text is not searched.
LONGEST_TEXT = 8000


class SearchIndex:
    """The terms of a list of tools, each given with its server's name."""

    def __init__(self, tools: Sequence[tuple[str, Json]]) -> None:
        self._servers = [server for server, _ in tools]
        self._sizes = Counter(self._servers)
        self._weights: dict[str, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        columns = zip(*(_fields(server, tool) for server, tool in tools), strict=True)
        for weight, texts in zip(WEIGHTS, columns, strict=False):  # No tools give no columns.
            counts = [Counter(terms(text[:LONGEST_TEXT])) for text in texts]
            mean = sum(each.total() for each in counts) / len(counts) or 1
            for position, count in enumerate(counts):
                length = 1 - LENGTH_EFFECT + LENGTH_EFFECT * count.total() / mean
                for term, times in count.items():
                    self._weights[term][position] += weight * times / length

    def best(self, query: str, limit: int) -> list[int]:
        """The positions of the tools that share a term with the query, best first."""
        own: dict[int, float] = defaultdict(float)
        shared: dict[str, float] = defaultdict(float)
        for term in dict.fromkeys(terms(query[:LONGEST_TEXT])):
            found = self._weights.get(term, {})
            by_server = Counter(self._servers[position] for position in found)
            # A large server repeats its subject in every tool, and that makes the word no commoner.
            among_servers = _rarity(len(by_server), len(self._sizes))
            rarity = (_rarity(len(found), len(self._servers)) + among_servers) / 2
            for position, weight in found.items():
                own[position] += rarity * weight / (SATURATION + weight)
            for server, count in by_server.items():
                shared[server] += SERVER_WEIGHT * among_servers * count / self._sizes[server]
        return sorted(own, key=lambda each: (-own[each] - shared[self._servers[each]], each))[
            :limit
        ]


def _rarity(having: int, among: int) -> float:
    return math.log(1 + (among - having + 0.5) / (having + 0.5))


def _fields(server: str, tool: Json) -> tuple[str, str, str, str]:
    parameters = table(table(tool, "inputSchema"), "properties")
    about = [f"{name} {table(parameters, name).get('description', '')}" for name in parameters]
    description = f"{tool.get('title', '')} {tool.get('description', '')}"
    return tool["name"], server, description, " ".join(about)

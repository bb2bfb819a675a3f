"""Which statements of a TOML document mention each node."""

from bisect import bisect_left
from collections import defaultdict
from functools import cached_property
from operator import attrgetter

from mcpglue_cli.documents.toml_locator import Statement, TomlLayout
from mcpglue_cli.documents.tree import Node

# A section's number, and the index of one of its pairs or HEADER, which stands before them all.
Spot = tuple[int, int]
HEADER = -1


class TomlIndex:
    """Finds a node's statements. Sections are numbered root first, then headed, then inline."""

    def __init__(self, layout: TomlLayout) -> None:
        self.layout = layout
        self.sections = [*layout.sections, *layout.inline_tables]
        self.header_count = len(layout.sections) - 1
        self.own_section = {id(section.table): n for n, section in enumerate(self.sections)}

    @cached_property
    def _spots(self) -> dict[int, list[Spot]]:
        """The mentions of each table that is named in a header or before a dot."""
        spots, dotted = defaultdict(list), self.layout.dotted
        for number, (_, header, pairs) in enumerate(self.sections):
            for node in (*header.nodes, *header.elements) if header else ():
                spots[id(node)].append((number, HEADER))
            for index, value in enumerate(pairs if dotted else ()):
                for node in dotted[id(value)].nodes[:-1] if id(value) in dotted else ():
                    spots[id(node)].append((number, index))
        return dict(spots)

    @cached_property
    def _pair_spots(self) -> dict[int, Spot]:
        return {
            id(value): (number, index)
            for number, section in enumerate(self.sections)
            for index, value in enumerate(section.pairs)
        }

    def spots(self, node: Node) -> list[Spot]:
        """Every statement that mentions a node. None does for an item between brackets."""
        if id(node) in self._spots:
            return self._spots[id(node)]
        return [self._pair_spots[id(node)]] if id(node) in self._pair_spots else []

    def is_inline(self, number: int) -> bool:
        """Whether a section is an inline table."""
        return number > self.header_count

    def statement(self, spot: Spot) -> Statement:
        """The header or pair at a spot."""
        _, header, pairs = self.sections[spot[0]]
        return header if header and spot[1] == HEADER else self.layout.pair(pairs[spot[1]])

    def last_section(self, table: Node) -> int:
        """The section after which a new subtable belongs."""
        return self.header_count if table is self.sections[0].table else self.spots(table)[-1][0]

    def home(self, table: Node) -> tuple[int | None, int]:
        """The spot before a table's first pair; no section if only subtables mention it."""
        if id(table) in self.own_section:
            return self.own_section[id(table)], HEADER
        dotted = ((number, pair - 1) for number, pair in self.spots(table) if pair != HEADER)
        return next(dotted, (None, HEADER))

    def last_pair(self, section: int | None, node: Node) -> int:
        """The index of a section's last pair that mentions the node, or HEADER."""
        pairs = [] if section is None else self.sections[section].pairs
        index = bisect_left(pairs, node.span, key=attrgetter("span"))
        if index < len(pairs) and pairs[index] is node:
            return index
        dotted = (pair for number, pair in self._spots.get(id(node), ()) if number == section)
        return max(dotted, default=HEADER)

    def levels_below(self, section: int, table: Node) -> int:
        """How many dotted keys lead from a section's own table to this one."""
        if self.sections[section].table is table:
            return 0
        spot = next(spot for spot in self.spots(table) if spot[0] == section)
        return [id(node) for node in self.statement(spot).nodes].index(id(table)) + 1

"""Which statements of a TOML document mention each node."""

from collections import defaultdict
from functools import cached_property

from mcpglue_cli.documents.toml_locator import Statement, TomlLayout
from mcpglue_cli.documents.tree import Node

# A section's number, and the index of one of its pairs or HEADER, which stands before them all.
Spot = tuple[int, int]
HEADER = -1


class TomlIndex:
    """Finds a node's statements. Sections are numbered root first, then headed, then inline."""

    def __init__(self, layout: TomlLayout) -> None:
        self.sections = [*layout.sections, *layout.inline_tables]
        self.header_count = len(layout.sections) - 1
        self.own_section = {id(section.table): n for n, section in enumerate(self.sections)}

    @cached_property
    def spots(self) -> dict[int, list[Spot]]:
        """Every statement that mentions a node, by the node's `id`."""
        spots = defaultdict(list)
        for number, (_, header, pairs) in enumerate(self.sections):
            for node in (*header.nodes, *header.elements) if header else ():
                spots[id(node)].append((number, HEADER))
            for index, pair in enumerate(pairs):
                for node in pair.nodes:
                    spots[id(node)].append((number, index))
        return dict(spots)

    def is_inline(self, number: int) -> bool:
        """Whether a section is an inline table."""
        return number > self.header_count

    def statement(self, spot: Spot) -> Statement:
        """The header or pair at a spot."""
        _, header, pairs = self.sections[spot[0]]
        return header if header and spot[1] == HEADER else pairs[spot[1]]

    def last_section(self, table: Node) -> int:
        """The section after which a new subtable belongs."""
        return (
            self.header_count if table is self.sections[0].table else self.spots[id(table)][-1][0]
        )

    def home(self, table: Node) -> tuple[int | None, int]:
        """The spot before a table's first pair; no section if only subtables mention it."""
        if id(table) in self.own_section:
            return self.own_section[id(table)], HEADER
        dotted = ((number, pair - 1) for number, pair in self.spots[id(table)] if pair != HEADER)
        return next(dotted, (None, HEADER))

    def last_pair(self, section: int | None, node: Node) -> int:
        """The index of a section's last pair that mentions the node, or HEADER."""
        pairs = (pair for number, pair in self.spots[id(node)] if number == section)
        return max(pairs, default=HEADER)

    def levels_below(self, section: int, table: Node) -> int:
        """How many dotted keys lead from a section's own table to this one."""
        if self.sections[section].table is table:
            return 0
        spot = next(spot for spot in self.spots[id(table)] if spot[0] == section)
        return [id(node) for node in self.statement(spot).nodes].index(id(table)) + 1

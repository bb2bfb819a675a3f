"""Which statements of a TOML document mention each node."""

from collections import defaultdict
from typing import NamedTuple

from mcpglue_cli.documents.toml_locator import Statement, TomlLayout
from mcpglue_cli.documents.tree import Node, Span


class Spot(NamedTuple):
    """A section's number, and one of its pairs: None is its header, and -1 its front."""

    section: int
    pair: int | None


class TomlIndex:
    """Sections are numbered from the root's, through the headers', to the inline tables'."""

    def __init__(self, layout: TomlLayout) -> None:
        self.sections = [*layout.sections, *layout.inline_tables]
        self.header_count = len(layout.sections) - 1
        self.own_section = {id(section.table): n for n, section in enumerate(self.sections)}
        self.spots: dict[int, list[Spot]] = defaultdict(list)
        for number, section in enumerate(self.sections):
            if section.header:
                for node in (*section.header.nodes, *section.header.elements):
                    self.spots[id(node)].append(Spot(number, None))
            for index, pair in enumerate(section.pairs):
                for node in pair.nodes:
                    self.spots[id(node)].append(Spot(number, index))

    def is_inline(self, number: int) -> bool:
        return number > self.header_count

    def statement(self, spot: Spot) -> Statement:
        section = self.sections[spot.section]
        return (
            section.header
            if spot.pair is None and section.header
            else section.pairs[spot.pair or 0]
        )

    def keys_of(self, node: Node) -> list[Span]:
        statements = map(self.statement, self.spots[id(node)])
        return [
            key
            for statement in statements
            for key, named in zip(statement.keys, statement.nodes, strict=True)
            if named is node
        ]

    def last_section(self, table: Node) -> int:
        """The section after which a new subtable belongs."""
        if table is self.sections[0].table:
            return self.header_count
        return max(spot.section for spot in self.spots[id(table)])

    def home(self, table: Node) -> Spot | None:
        """The spot before a table's first pair; None if only subtables' headers mention it."""
        if id(table) in self.own_section:
            return Spot(self.own_section[id(table)], -1)
        for number, pair in self.spots[id(table)]:
            if pair is not None:
                return Spot(number, pair - 1)
        return None

    def later_spot(self, spot: Spot, member: Node) -> Spot:
        """The member's last pair in the same section, if that comes after `spot`."""
        pairs = [
            pair
            for number, pair in self.spots[id(member)]
            if number == spot.section and pair is not None
        ]
        return Spot(spot.section, max([spot.pair or 0, *pairs]))

    def levels_below(self, number: int, table: Node) -> int:
        """How many dotted keys lead from a section's own table to this one."""
        if self.sections[number].table is table:
            return 0
        spot = next(spot for spot in self.spots[id(table)] if spot.section == number)
        nodes = self.statement(spot).nodes
        return next(index for index, node in enumerate(nodes) if node is table) + 1

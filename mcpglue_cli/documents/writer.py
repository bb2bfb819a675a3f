"""New keys, scalars and bracketed values, spelt as the file spells its own."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from mcpglue_cli.documents.lines import Lines
from mcpglue_cli.documents.literals import can_be_bare_key, can_be_plain, constant, quoted
from mcpglue_cli.documents.style import FileStyle, Habits, Slot
from mcpglue_cli.documents.tree import EditError, Format, KeyPath, Node

_COLON = re.compile(r"([ \t]?)[ \t]*([:=])(\s?)")


class New(NamedTuple):
    """A member to write. `lead` is its key and colon, and is empty in a list."""

    lead: str
    value: Any
    slot: Slot


def is_flat(value: Any) -> bool:
    """Whether a list or map holds only scalars."""
    children = value.values() if isinstance(value, dict) else value
    return not any(isinstance(child, dict | list) for child in children)


class Writer:
    """Spells new text. An `indent` is that of a value's first line; None keeps it to one line."""

    def __init__(self, lines: Lines, format: Format) -> None:
        self.lines = lines
        self.format = format
        self.style = FileStyle(self.observe)

    def key(self, slot: Slot, like: str | None = None) -> str:
        """The path's last key. `like` is the first character of the key that it replaces."""
        name = str(slot.path[-1])
        if like is None:
            bare = self.format in ("toml", "yaml")
            bare = self.style.habit(slot, ("bare", slot.depth), "bare", default=bare)
        else:
            bare = like not in "\"'"
        if bare and can_be_bare_key(name, self.format):
            return name
        if like is None or bare:
            like = self.style.habit(slot, "key quote", "quote", default='"')
        return quoted(name, str(like), self.format)

    def colon(self, slot: Slot) -> str:
        """What stands between a key and its value."""
        default = " = " if self.format == "toml" else ": "
        return str(self.style.habit(slot, "colon", default=default))

    def comma_space(self, slot: Slot) -> str:
        """The space after a comma within a line."""
        default = " " if self.colon(slot).endswith(" ") else ""
        return str(self.style.habit(slot, "comma space", default=default))

    def unit(self, slot: Slot) -> str:
        """One level of indentation."""
        return str(self.style.habit(slot, ("unit", slot.depth), "unit", default="  "))

    def trailing_comma(self, slot: Slot) -> bool:
        """Whether a comma follows the last of several lines of members."""
        return bool(self.style.habit(slot, "trailing comma", default=False))

    def new(self, value: Any, slot: Slot) -> New:
        """Pair a value with its spelt key."""
        is_member = isinstance(slot.path[-1], str)
        return New(self.key(slot) + self.colon(slot) if is_member else "", value, slot)

    def member(self, new: New, indent: str | None) -> str:
        """Spell a key and its value, or an item."""
        return new.lead + self.value(new.value, new.slot, indent)

    def value(self, value: Any, slot: Slot, indent: str | None) -> str:
        """Spell any value, with lists and maps in brackets."""
        if isinstance(value, dict):
            members = [self.new(member, slot.child(key)) for key, member in value.items()]
            return self.enclose("{}", members, slot, indent)
        if isinstance(value, list):
            items = [self.new(item, slot.child(index)) for index, item in enumerate(value)]
            return self.enclose("[]", items, slot, indent)
        return self.scalar(value, slot, in_brackets=True)

    def scalar(self, value: Any, slot: Slot, in_brackets: bool) -> str:
        """Spell a scalar, keeping the quotes of the one it replaces. Raises `EditError`."""
        if isinstance(value, str):
            old = slot.nodes[-1].span if len(slot.nodes) > slot.depth else (0, 0)
            if self.lines.shape.startswith(("'", '"'), *old):
                return quoted(value, self.lines.shape[old[0]], self.format)
            plain = self.format == "yaml" and can_be_plain(value, in_brackets)
            if plain and self.style.habit(slot, "plain", default=True):
                return value
            return quoted(value, self.style.habit(slot, "quote", default='"'), self.format)
        text = constant(value, self.format)
        if text is None:
            kind = "null" if value is None else f"this {type(value).__name__} value"
            reason = f"{self.format.upper()} cannot hold {kind}"
            raise EditError(reason, "Leave it out, or give it as text.", slot.span)
        return text

    def enclose(self, pair: str, members: Sequence[New], slot: Slot, indent: str | None) -> str:
        """Spell members between a pair of brackets, on one line or on one each."""
        if not members:
            return pair
        opener, closer = pair[0], pair[1]
        if indent is not None and self._takes_lines(opener, members, slot):
            inner = indent + self.unit(slot)
            body = ",\n".join(inner + self.member(new, inner) for new in members)
            return f"{opener}\n{body}{',' * self.trailing_comma(slot)}\n{indent}{closer}"
        space = self.comma_space(slot)
        default = space if opener == "{" and self.format != "yaml" else ""
        padding = self.style.habit(slot, ("padding", opener), default=default)
        body = f",{space}".join(self.member(new, None) for new in members)
        return f"{opener}{padding}{body}{padding}{closer}"

    def _takes_lines(self, opener: str, members: Sequence[New], slot: Slot) -> bool:
        if opener == "{" and self.format == "toml":
            return False
        like_siblings = "lines", opener, slot.depth
        if opener == "[" and is_flat([new.value for new in members]):
            return bool(self.style.habit(slot, like_siblings, "flat list lines", default=False))
        return bool(self.style.habit(slot, like_siblings, default=True))

    def observe(self, node: Node, path: KeyPath) -> Habits:
        """The habits that one value of the file shows."""
        if node.key and node.key.start < node.key.end:
            yield from self._observe_key(node.key.start, node.key.end, path)
        if isinstance(node.value, str) and node.span.start < node.span.end:
            yield from self._observe_string(node.value, self.lines.shape[node.span.start])
        elif node.value and self.is_bracketed(node):
            yield from self._observe_brackets(node, len(path))

    def is_bracketed(self, node: Node) -> bool:
        """Whether the file writes a list or map between brackets."""
        return isinstance(node.value, dict | list) and self.lines.shape.endswith(
            ("]", "}"), *node.span
        )

    def _observe_key(self, start: int, end: int, path: KeyPath) -> Habits:
        first = self.lines.shape[start]
        if first in "\"'":
            yield "key quote", first
        if can_be_bare_key(str(path[-1]), self.format):
            yield ("bare", len(path)), first not in "\"'"
            # TOML files quote the names in headers and still leave other keys bare.
            if self.format != "toml":
                yield "bare", first not in "\"'"
        if self.format != "yaml" and (colon := _COLON.match(self.lines.shape, end)):
            before = colon[1] if self.format == "toml" or colon[0].startswith(" :") else ""
            yield "colon", " " * len(before) + colon[2] + " " * len(colon[3])

    def _observe_string(self, text: str, first: str) -> Habits:
        """Quotes that the text forces show no habit."""
        if first in "\"'" and not re.search(r"""["'\\\n]""", text):
            yield "quote", first
        if self.format == "yaml" and can_be_plain(text, in_brackets=True):
            yield "plain", first not in "\"'"

    def _observe_brackets(self, node: Node, depth: int) -> Habits:
        shape, (start, end) = self.lines.shape, node.span
        opener = "{" if node.members else "["
        children = list(node.members.values()) or node.items
        indent = self.lines.indent((children[0].key or children[0].span).start)
        yield ("lines", opener, depth), indent is not None
        if node.items and not isinstance(children[0].value, dict | list):
            yield "flat list lines", indent is not None
        if indent is not None:
            unit = indent.removeprefix(self.lines.line_indent(start))
            yield from ((("unit", depth), unit), ("unit", unit))
            last_end = children[-1].span.end
            yield "trailing comma", shape[last_end:end].lstrip(" \t").startswith(",")
            return
        yield ("padding", opener), " " if shape[start + 1] == " " else ""
        after_first = shape[children[0].span.end : children[0].span.end + 2]
        if len(children) > 1 and after_first[0] == "," and after_first[1] not in "\r\n":
            yield "comma space", " " if after_first[1] == " " else ""

"""ruamel.yaml's events, in less than half of its time.

Its scanner takes a Python call for each character, and works out anew what the next token is
whenever the parser asks. The classes here match runs of characters and remember the next token.
They leave every rule and every error to the library, and a test compares their events with its own.
libyaml is faster, but reads YAML 1.1.
"""

import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import StreamMark
from ruamel.yaml.events import ScalarEvent
from ruamel.yaml.parser import Parser
from ruamel.yaml.reader import Reader
from ruamel.yaml.scanner import Scanner
from ruamel.yaml.tokens import BlockMappingStartToken, KeyToken, ScalarToken, ValueToken

# The reader ends the text with \0.
_ENDS = r"\0\r\n\x85\u2028\u2029"
_BLANK = rf" \t{_ENDS}"


def _plain_line(stops: str) -> re.Pattern[str]:
    """The words of a plain scalar on one line, and the spaces and line breaks after them."""
    word = rf"(?:[^{_BLANK}:{stops}]++|:(?![{_BLANK}]))++"
    return re.compile(rf"({word}(?: ++(?!#){word})*+) *+((?:\r?\n *+)*+)(?![\r\x85\u2028\u2029])")


# By whether the scanner is between brackets.
_PLAIN_LINE = _plain_line(""), _plain_line(r",\[\]{}")
_GAP = re.compile(rf"(?: *+(?:#[^{_ENDS}]*+)?\r?\n)*+ *+")
_QUOTED_LINE = re.compile(rf""""[^"\\{_ENDS}]*+"|'[^'{_ENDS}]*+'(?!')""")
_BLOCK_KEY = re.compile(r"(\w[\w.-]{0,200}+):[ \r\n]")
# The characters that start one kind of token wherever they stand, as letters and digits do.
_FETCHERS = {
    **dict.fromkeys("$/_~", "fetch_plain"),
    "[": "fetch_flow_sequence_start",
    "]": "fetch_flow_sequence_end",
    "{": "fetch_flow_mapping_start",
    "}": "fetch_flow_mapping_end",
    ",": "fetch_flow_entry",
    "'": "fetch_single",
    '"': "fetch_double",
}
_GAP_STARTS = frozenset("# \t\r\n\x85\u2028\u2029\ufeff")


def yaml_events(text: str) -> Iterator[Any]:
    """The events that `YAML.parse` gives for a text. Raises what that raises."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Reader, yaml.Scanner, yaml.Parser = _Reader, _Scanner, _Parser
    events = yaml.parse(text)
    yield next(events)
    parser = yaml.parser
    while parser.state:
        yield parser.state()


class _Reader(Reader):
    """Holds the whole text, so that `pointer` and `index` are equal."""

    def forward(self, length: int = 1) -> None:
        start = self.index
        passed = self.buffer[start : start + length]
        if passed.isprintable():
            self.column += length
        elif passed.count("\r") == passed.count("\r\n") and "\ufeff" not in passed:
            breaks = passed.count("\n")
            self.line += breaks
            self.column = length - 1 - passed.rindex("\n") if breaks else self.column + length
        else:
            super().forward(length)
        self.pointer = self.index = start + length

    def get_mark(self) -> Any:
        return StreamMark(None, self.index, self.line, self.column)


class _Scanner(Scanner):
    # In place of properties that work them out on each use.
    reader: Any = None
    flow_level = 0

    def __init__(self, loader: Any) -> None:
        self.reader = loader.reader
        self.next_token: Any = None
        super().__init__(loader)

    def fetch_flow_collection_start(self, TokenClass: Any, to_push: str) -> None:  # noqa: N803
        super().fetch_flow_collection_start(TokenClass, to_push)
        self.flow_level = len(self.flow_context)

    def fetch_flow_collection_end(self, TokenClass: Any) -> None:  # noqa: N803
        super().fetch_flow_collection_end(TokenClass)
        self.flow_level = len(self.flow_context)

    def peek_token(self) -> Any:
        if self.next_token is None:
            while not self.tokens or (self.possible_simple_keys and self.need_more_tokens()):
                self.fetch_more_tokens()
            self.next_token = self.tokens[0]
        return self.next_token

    def check_token(self, *choices: Any) -> bool:
        return isinstance(self.next_token or self.peek_token(), choices)

    def get_token(self) -> Any:
        token, self.next_token = self.next_token or self.peek_token(), None
        self.tokens_taken += 1
        del self.tokens[0]
        return token

    def fetch_more_tokens(self) -> Any:
        """Go straight to the fetcher that the library would reach after trying the others."""
        reader = self.reader
        if reader.buffer[reader.index] in _GAP_STARTS:
            self.scan_to_next_token()
        first = reader.buffer[reader.index]
        fetcher = "fetch_plain" if first.isalnum() else _FETCHERS.get(first)
        if not fetcher:
            return super().fetch_more_tokens()
        if self.possible_simple_keys:
            self.stale_possible_simple_keys()
        if self.indent > reader.column:
            self.unwind_indent(reader.column)
        may_be_key = self.allow_simple_key and not (self.flow_level or self.possible_simple_keys)
        if may_be_key and (key := _BLOCK_KEY.match(reader.buffer, reader.index)):
            return self._fetch_block_key(key[1])
        return getattr(self, fetcher)()

    def _fetch_block_key(self, name: str) -> None:
        """The tokens of `name:`, some of which the library adds only when it meets the colon."""
        reader = self.reader
        index, line, column, length = reader.index, reader.line, reader.column, len(name)
        start = StreamMark(None, index, line, column)
        colon = StreamMark(None, index + length, line, column + length)
        reader.forward(length + 1)
        if self.add_indent(column):
            self.tokens.append(BlockMappingStartToken(start, start))
        key = ScalarToken(name, True, start, colon)
        self.tokens += KeyToken(start, start), key, ValueToken(colon, reader.get_mark())
        self.allow_simple_key = False

    def scan_to_next_token(self) -> None:
        reader = self.reader
        if reader.buffer[reader.index] not in _GAP_STARTS:
            return
        gap: Any = _GAP.match(reader.buffer, reader.index)
        reader.forward(len(gap[0]))
        if "\n" in gap[0] and not self.flow_context:
            self.allow_simple_key = True
        if reader.buffer[reader.index] in _GAP_STARTS:
            super().scan_to_next_token()

    def scan_plain(self) -> Any:
        reader, in_brackets = self.reader, bool(self.flow_context)
        line = _PLAIN_LINE[in_brackets].match(reader.buffer, reader.index)
        # A %YAML 1.1 line changes the rules, and a byte order mark takes no column.
        if not line or self.yaml_version or "\ufeff" in line[1]:
            return super().scan_plain()
        value, breaks = line.groups()
        if breaks and (in_brackets or len(breaks) - breaks.rindex("\n") - 1 > self.indent):
            return super().scan_plain()  # It may go on in the next line.
        start = reader.get_mark()
        end = StreamMark(None, line.end(1), start.line, start.column + len(value))
        reader.forward(line.end() - start.index)
        self.allow_simple_key = bool(breaks)
        return ScalarToken(value, True, start, end)

    def scan_flow_scalar(self, style: Any) -> Any:
        reader = self.reader
        if not (line := _QUOTED_LINE.match(reader.buffer, reader.index)):
            return super().scan_flow_scalar(style)
        start = reader.get_mark()
        reader.forward(len(line[0]))
        return ScalarToken(line[0][1:-1], False, start, reader.get_mark(), style)


class _Parser(Parser):
    scanner: Any = None
    resolver: Any = None

    def __init__(self, loader: Any) -> None:
        self.scanner, self.resolver = loader.scanner, loader.resolver
        super().__init__(loader)

    def parse_node(self, block: bool = False, indentless_sequence: bool = False) -> Any:
        """Most nodes are scalars with no anchor and no tag."""
        if type(self.scanner.peek_token()) is not ScalarToken:
            return super().parse_node(block, indentless_sequence)
        token, self.state = self.scanner.get_token(), self.states.pop()
        implicit = token.plain, not token.plain
        return ScalarEvent(
            None, None, implicit, token.value, token.start_mark, token.end_mark, token.style
        )

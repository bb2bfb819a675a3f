"""JSON, JSONC and JSON5: one parser, with a wider grammar for each."""

import re
from collections.abc import Callable
from json import JSONDecodeError, loads
from typing import Any

from mcpglue_cli.documents.tree import (
    MAX_DEPTH,
    Document,
    DocumentError,
    Duplicate,
    Format,
    Node,
    Source,
    Span,
    integer,
    node_of,
    span_of,
    too_deep,
)

# Each match is white space and one token, so matches follow each other without gaps.
_TOKEN = r"""{space}*(?:
    ({string}) | ([][{{}}:,]) | ([\w.+$\\{word}-]+) | (//[^\r\n{line}]*|/\*.*?\*/) | (.) | (\Z))"""
_STRING, _MARK, _WORD, _COMMENT, _OTHER, _END = range(1, 7)
_JSON_TOKEN = _TOKEN.format(
    space=r"[ \t\r\n]", string=r'"[^"\\\r\n]*+(?:\\[^\r\n][^"\\\r\n]*+)*+"', word="", line=""
)
_NUMBER = r"-?(?:0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?"
_CONSTANTS = {"true": True, "false": False, "null": None}
_CLOSERS = {"{": "}", "[": "]"}


def read_json(source: Source, format: Format) -> Document:
    if format != "json5":
        return _Parser(source, format, _JSON_TOKEN, loads, _number, _no_bare_key).document()
    from mcpglue_cli.documents import json5_literals as json5

    token = _TOKEN.format(**json5.TOKEN_PARTS)
    return _Parser(source, format, token, json5.string, json5.number, json5.bare_key).document()


def _number(word: str) -> int | float | None:
    match = re.fullmatch(_NUMBER, word)
    if not match:
        return None
    return float(word) if match.lastindex else integer(word)


def _no_bare_key(word: str) -> None:
    return None


class _Parser:
    """Recursive descent. Each method starts at its first token and stops at its last."""

    def __init__(
        self,
        source: Source,
        format: Format,
        token_pattern: str,
        decode_string: Callable[[str], str],
        decode_number: Callable[[str], int | float | None],
        decode_bare_key: Callable[[str], str | None],
    ) -> None:
        self.source = source
        self.format = format
        self.decode_string = decode_string
        self.decode_number = decode_number
        self.decode_bare_key = decode_bare_key
        self.tokens = re.finditer(token_pattern, source.text, re.VERBOSE | re.DOTALL)
        self.path: list[str | int] = []
        self.duplicates: list[Duplicate] = []
        self.comments: list[Span] = []
        self.trailing_commas: list[Span] = []
        self.advance()

    def advance(self) -> None:
        match = next(self.tokens)
        while (kind := match.lastindex or _END) == _COMMENT:
            self.comments.append(Span(*match.span(kind)))
            if self.format == "json":
                raise self.fault(
                    "strict JSON has no comments", "Remove the comment.", self.comments[-1]
                )
            match = next(self.tokens)
        self.match = match
        self.kind = kind
        self.token: str = match[kind]

    def here(self) -> Span:
        return span_of(self.match.span(self.kind))

    def document(self) -> Document:
        root = Node({}, Span(0, 0))
        if self.kind != _END:
            root = self.value(None)
            self.advance()
        if self.kind != _END:
            raise self.unexpected(
                "text follows the end of the document",
                "Remove it, or look for a closing bracket that comes too early.",
            )
        found = tuple(self.duplicates), tuple(self.comments), tuple(self.trailing_commas)
        return Document(self.source, self.format, root, *found)

    def value(self, key: Span | None) -> Node:
        if self.kind == _STRING:
            return node_of((self.string(), self.here(), key))
        if self.token in _CLOSERS:
            return self.container(key)
        if self.token in _CONSTANTS:
            return Node(_CONSTANTS[self.token], self.here(), key)
        if self.kind != _WORD:
            raise self.unexpected("a value is missing", "Write a value here.")
        number = self.decode_number(self.token)
        if number is None:
            raise self.fault(
                "this is not a string, a number, true, false or null", "Put text in double quotes."
            )
        return Node(number, self.here(), key)

    def container(self, key: Span | None) -> Node:
        opener, closer = self.here(), _CLOSERS[self.token]
        if len(self.path) >= MAX_DEPTH:
            raise too_deep(self.source, opener.start)
        children: Any = {} if closer == "}" else []
        read_child = self.member if closer == "}" else self.item
        self.advance()
        while self.token != closer:
            if self.kind == _END:
                raise self.unclosed(opener, closer)
            read_child(children)
            self.advance()
            if self.token == ",":
                comma = self.match
                self.advance()
                if self.token == closer:
                    self.trailing_comma(Span(*comma.span(_MARK)))
            elif self.token != closer:
                raise self.missing_separator(opener, closer)
        return node_of((children, span_of((opener.start, self.match.end())), key))

    def item(self, items: list[Node]) -> None:
        self.path.append(len(items))
        items.append(self.value(None))
        self.path.pop()

    def member(self, members: dict[str, Node]) -> None:
        key = self.here()
        name = self.string() if self.kind == _STRING else self.bare_key()
        self.advance()
        if self.token != ":":
            raise self.unexpected("a colon is missing after the key", "Write : after the key.")
        self.advance()
        self.path.append(name)
        if name in members:
            self.duplicates.append(Duplicate(tuple(self.path), members[name].key or key, key))
        members[name] = self.value(key)
        self.path.pop()

    def bare_key(self) -> str:
        if self.kind != _WORD:
            raise self.unexpected("a key is missing", "Write a key in double quotes here.")
        name = self.decode_bare_key(self.token)
        if name is None:
            raise self.fault("this key has no quotes", "Put the key in double quotes.")
        return name

    def string(self) -> str:
        if "\\" not in self.token and self.token.isprintable():
            return self.token[1:-1]
        try:
            return self.decode_string(self.token)
        except JSONDecodeError as error:
            start = self.here().start
            if self.token[error.pos] < " ":
                reason = "a string holds a tab or another control character"
                remedy = r"Write it as an escape, such as \t."
                offset = start + error.pos
            else:
                reason = "a string holds an invalid escape"
                remedy = r"Write a backslash as \\, or use / in a path."
                offset = start + self.token.rfind("\\", 0, error.pos + 1)
            raise self.fault(reason, remedy, Span(offset, offset + 1)) from None

    def trailing_comma(self, comma: Span) -> None:
        if self.format == "json":
            raise self.fault("strict JSON has no trailing commas", "Remove the comma.", comma)
        self.trailing_commas.append(comma)

    def missing_separator(self, opener: Span, closer: str) -> DocumentError:
        if self.kind == _END or self.token in ("]", "}"):
            return self.unclosed(opener, closer)
        if self.token == ":":
            return self.fault(
                "a colon stands where a comma or a closing bracket should",
                f"Look for a missing {closer} or quote before it.",
            )
        return self.unexpected("a comma is missing", "Add a comma after the previous value.")

    def unclosed(self, opener: Span, closer: str) -> DocumentError:
        line, _ = self.source.position(opener.start)
        reason = f"the {self.source.text[opener.start]} on line {line} is not closed"
        return DocumentError(reason, f"Add the missing {closer}.", self.source, self.here(), opener)

    def unexpected(self, reason: str, remedy: str) -> DocumentError:
        """The token's own fault, if it has one, says more than what was expected in its place."""
        if self.kind == _OTHER:
            reason, remedy = self.stray_character()
        elif self.token == ",":
            reason, remedy = "a comma stands where none can", "Remove it, or add what is missing."
        return self.fault(reason, remedy)

    def stray_character(self) -> tuple[str, str]:
        text, offset = self.source.text, self.here().start
        if self.token == '"' or (self.token == "'" and self.format == "json5"):
            return "unterminated string", r"Close it on the same line; write a line break as \n."
        if self.token in "'`‘’“”":
            return "a string is not in straight double quotes", 'Write " at both of its ends.'
        if text.startswith("/*", offset):
            return "unterminated comment", "Close it with */."
        if text.startswith(("<<<<<<<", "=======", ">>>>>>>"), offset):
            return "a merge conflict is not resolved", "Keep one side and remove the markers."
        if self.token == "#":
            return "# starts no comment in JSON", "Remove the comment."
        if not self.token.isprintable():
            return f"invisible character U+{ord(self.token):04X}", "Delete it, or type a space."
        return "unexpected character", "Remove it, or put the text in double quotes."

    def fault(self, reason: str, remedy: str, span: Span | None = None) -> DocumentError:
        return DocumentError(reason, remedy, self.source, span or self.here())

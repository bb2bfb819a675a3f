"""JSON, JSONC and JSON5: one parser, with a wider grammar for each."""

import re
import sys
from functools import cache
from json import JSONDecodeError, JSONDecoder, loads
from typing import Any

from mcpglue_cli.documents.partial import Skipped, wanted_below
from mcpglue_cli.documents.plain_json import has_few_lists, plain_tree
from mcpglue_cli.documents.tree import (
    MAX_DEPTH,
    MAX_VALUES,
    Document,
    DocumentError,
    Duplicate,
    Format,
    KeyPath,
    Node,
    SourceText,
    Span,
    integer,
    span_of,
    too_deep,
    too_many,
    with_pairs_joined,
)

# Each match is white space and one token, so matches follow each other without gaps.
_TOKEN = r"""{space}*(?:
    ({string}) | ([][{{}}:,]) | ([\w.+$\\{word}-]+) | (//[^\r\n{line}]*|/\*.*?\*/) | (.) | (\Z))"""
_STRING, _MARK, _WORD, _COMMENT, _OTHER, _END = range(1, 7)
_JSON_TOKEN = _TOKEN.format(
    space=r"[ \t\r\n]", string=r'"[^"\\\r\n]*+(?:\\[^\r\n][^"\\\r\n]*+)*+"', word="", line=""
)
_JSON5_TOKEN = _TOKEN.format(
    space=r"[ \t\r\n\v\f\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff]",
    string=r""" "(?:[^"\\\r\n]|\\\r\n|\\.)*+" | '(?:[^'\\\r\n]|\\\r\n|\\.)*+' """,
    # Everything outside ASCII but those spaces: \w lacks the combining marks of many scripts.
    word=r"\xa1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e\u2030-\u205e\u2060-\u2fff"
    r"\u3001-\ufefe\uff00-\U0010ffff",
    line=r"\u2028\u2029",
)
_JSON5_ESCAPE = r"(?s)\\(?:\r\n|u\w{4}|x\w{2}|0[0-9]|.)"
_NUMBER = r"-?(?:0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?"
_CONSTANTS = {"true": True, "false": False, "null": None}
# `int` raises for NaN and Infinity, which are not JSON. `len` lets go of each object at once.
_STRICT = JSONDecoder(parse_constant=int, object_hook=len)
_CLOSERS = {"{": "}", "[": "]"}


def read_json(
    source: SourceText, format: Format, kept: tuple[KeyPath, ...] | None = None
) -> Document:
    """Parse text of the JSON family. Raises `DocumentError`."""
    if kept is None and (root := plain_tree(source.text)):
        return Document(source, format, root)
    return _Parser(source, format, kept).document()._replace(kept=kept)


@cache
def _json5() -> Any:
    # Imported late, since no client's own file is JSON5.
    from mcpglue_cli.documents import json5_literals

    return json5_literals


def _unescaped(escape: re.Match[str]) -> str:
    if (text := _json5().escape(escape[0])) is None:
        raise JSONDecodeError("Invalid escape", "", escape.start())
    return str(text)


class _Parser:
    """Recursive descent. Each method starts at its first token and stops at its last."""

    def __init__(
        self, source: SourceText, format: Format, kept: tuple[KeyPath, ...] | None
    ) -> None:
        self.source = source
        self.format = format
        pattern = _JSON5_TOKEN if format == "json5" else _JSON_TOKEN
        self.pattern = re.compile(pattern, re.VERBOSE | re.DOTALL)
        self.tokens = self.pattern.finditer(source.text)
        self.wanted = wanted_below(kept)
        # Each failure of the strict decoder costs a pass over the text, so only a few are risked.
        self.strict_tries = 8 if kept is not None and has_few_lists(source.text) else 0
        # How many more values and comments may be read.
        self.room = sys.maxsize if kept is None else MAX_VALUES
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
                reason = "strict JSON has no comments"
                raise self.error(reason, "Remove the comment.", self.comments[-1])
            self.room -= 1
            if self.room < 0:
                raise too_many(self.source, match.start(kind))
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
            remedy = "Remove it, or look for a closing bracket that comes too early."
            raise self.unexpected("text follows the end of the document", remedy)
        found = tuple(self.duplicates), tuple(self.comments), tuple(self.trailing_commas)
        return Document(self.source, self.format, root, *found)

    def value(self, key: Span | None) -> Node:
        if self.kind == _STRING:
            return Node(self.string(), self.here(), key)
        if self.token in _CLOSERS:
            return self.container(key)
        if self.token in _CONSTANTS:
            return Node(_CONSTANTS[self.token], self.here(), key)
        if self.kind != _WORD:
            raise self.unexpected("a value is missing", "Write a value here.")
        if number := re.fullmatch(_NUMBER, self.token):
            return Node((float if number.lastindex else integer)(self.token), self.here(), key)
        if self.format == "json5" and (value := _json5().number(self.token)) is not None:
            return Node(value, self.here(), key)
        reason = "this is not a string, a number, true, false or null"
        raise self.error(reason, "Put text in double quotes.")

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
            self.room -= 1
            if self.room < 0:
                raise too_many(self.source, self.here().start)
            read_child(children)
            self.advance()
            if self.token == ",":
                comma = self.match
                self.advance()
                if self.token == closer:
                    self.trailing_comma(Span(*comma.span(_MARK)))
            elif self.token != closer:
                raise self.missing_separator(opener, closer)
        return Node(children, span_of((opener.start, self.match.end())), key)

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
        if (wanted := self.wanted) is None:
            members[name] = self.value(key)
        else:
            self.wanted = wanted.get(name)
            members[name] = self.value(key) if name in wanted else self.skipped(key)
            self.wanted = wanted
        self.path.pop()

    def skipped(self, key: Span) -> Node:
        """Pass over a value. Ours is the slow way, for comments and for the wording of errors."""
        text, start = self.source.text, self.here().start
        end = None
        if self.strict_tries and self.token in _CLOSERS:
            try:
                end = _STRICT.raw_decode(text, start)[1]
                self.tokens = self.pattern.finditer(text, end)
            except (ValueError, RecursionError):
                self.strict_tries -= 1
        end = end or self.value(key).span.end
        return Node(Skipped(hash(text[start:end])), Span(start, end), key)

    def bare_key(self) -> str:
        if self.kind != _WORD:
            raise self.unexpected("a key is missing", "Write a key in double quotes here.")
        if self.format == "json5":
            if self.token.isascii() and self.token.replace("$", "_").isidentifier():
                return self.token
            if name := _json5().bare_key(self.token):
                return str(name)
        raise self.error("this key has no quotes", "Put the key in double quotes.")

    def string(self) -> str:
        if "\\" not in self.token and self.token.isprintable():
            return self.token[1:-1]
        try:
            if self.format == "json5":
                return with_pairs_joined(re.sub(_JSON5_ESCAPE, _unescaped, self.token)[1:-1])
            return str(loads(self.token))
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
            raise self.error(reason, remedy, Span(offset, offset + 1)) from None

    def trailing_comma(self, comma: Span) -> None:
        if self.format == "json":
            raise self.error("strict JSON has no trailing commas", "Remove the comma.", comma)
        self.trailing_commas.append(comma)

    def missing_separator(self, opener: Span, closer: str) -> DocumentError:
        if self.kind == _END or self.token in ("]", "}"):
            return self.unclosed(opener, closer)
        if self.token == ":":
            reason = "a colon stands where a comma or a closing bracket should"
            return self.error(reason, f"Look for a missing {closer} or quote before it.")
        return self.unexpected("a comma is missing", "Add a comma after the previous value.")

    def unclosed(self, opener: Span, closer: str) -> DocumentError:
        line, _ = self.source.position(opener.start)
        reason = f"the {self.source.text[opener.start]} on line {line} is not closed"
        return DocumentError(reason, f"Add the missing {closer}.", self.source, self.here(), opener)

    def unexpected(self, reason: str, remedy: str) -> DocumentError:
        """The token's own error, if it has one, says more than what was expected in its place."""
        if self.kind == _OTHER:
            reason, remedy = self.stray_character()
        elif self.token == ",":
            reason, remedy = "a comma stands where none can", "Remove it, or add what is missing."
        return self.error(reason, remedy)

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

    def error(self, reason: str, remedy: str, span: Span | None = None) -> DocumentError:
        return DocumentError(reason, remedy, self.source, span or self.here())

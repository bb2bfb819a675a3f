"""The strings, numbers and keys that JSON5 adds to JSON.

The json5 package takes 22 ms a kilobyte, so it checks this module in tests instead of replacing it.
"""

import re
from json import JSONDecodeError
from unicodedata import category

from mcpglue_cli.documents.tree import integer, with_pairs_joined

_SPACES = r"\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
TOKEN_PARTS = {
    "space": rf"[ \t\r\n\v\f{_SPACES}]",
    "string": r""" "(?:[^"\\\r\n]|\\\r\n|\\.)*+" | '(?:[^'\\\r\n]|\\\r\n|\\.)*+' """,
    # Everything outside ASCII but those spaces: \w lacks the combining marks of many scripts.
    "word": r"\xa1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e\u2030-\u205e\u2060-\u2fff"
    r"\u3001-\ufefe\uff00-\U0010ffff",
    "line": r"\u2028\u2029",
}
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(\r\n|0(?![0-9])|[^ux0-9]))?")
_ESCAPED = dict(zip("bfnrtv0", "\b\f\n\r\t\v\0", strict=True))
_LINE_BREAKS = ("\n", "\r", "\r\n", "\u2028", "\u2029")
_NUMBER = re.compile(
    r"""[+-]?(?: (?P<hex>0[xX][0-9a-fA-F]+) | (?P<whole>0|[1-9][0-9]*) | Infinity | NaN
        | (?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+) (?:[eE][+-]?[0-9]+)? )""",
    re.VERBOSE,
)
_LETTERS = {"Lu", "Ll", "Lt", "Lm", "Lo", "Nl"}
_KEY_PARTS = _LETTERS | {"Mn", "Mc", "Nd", "Pc"}


def string(token: str) -> str:
    return with_pairs_joined(_ESCAPE.sub(_unescape, token)[1:-1])


def _unescape(match: re.Match[str]) -> str:
    if code := match[1] or match[2]:
        return chr(int(code, 16))
    if match[3] is None:
        raise JSONDecodeError("Invalid escape", "", match.start())
    return "" if match[3] in _LINE_BREAKS else _ESCAPED.get(match[3], match[3])


def number(word: str) -> int | float | None:
    match = _NUMBER.fullmatch(word)
    if not match:
        return None
    return integer(word, 16 if match["hex"] else 10) if match.lastgroup else float(word)


def bare_key(word: str) -> str | None:
    name = re.sub(r"\\u([0-9a-fA-F]{4})", _unescape, word)
    valid = (name[0] in "$_" or category(name[0]) in _LETTERS) and all(
        part in "$\u200c\u200d" or category(part) in _KEY_PARTS for part in name
    )
    return name if valid else None

"""Whether JavaScript can compile a schema's regular expression, with the `u` flag that Ajv sets.

That dialect refuses much that Python and Go take, such as `(?P<x>a)`, `\\Z`, `\\_` or a lone `{`.
The answer errs toward no: only the common Unicode properties are known here.
"""

import re

_PROPERTY = (
    r"L[lmotu]?|M[cen]?|N[dlo]?|P[cdefios]?|S[ckmo]?|Z[lps]?|C[cfnos]?|Letter|Number|ASCII"
    r"|Alphabetic|White_Space|Emoji|Emoji_Component|Extended_Pictographic"
    r"|(?:Script|sc)=(?:Latin|Greek|Cyrillic|Arabic|Hebrew|Han|Hiragana|Katakana|Hangul)"
)
_SET = rf"\\[dDsSwW]|\\[pP]\{{(?:{_PROPERTY})\}}"
_CHARACTER = (
    r"\\(?:[fnrtv^$\\.*+?()\[\]{}|/]|0(?![0-9])|c[A-Za-z]|x[0-9A-Fa-f]{2}"
    r"|u[dD][89abAB][0-9A-Fa-f]{2}\\u[dD][c-fC-F][0-9A-Fa-f]{2}|u[0-9A-Fa-f]{4}"
    r"|u\{(?:10|0)?[0-9A-Fa-f]{1,4}\}|u\{[0-9A-Fa-f]{5}\})"
)
_MEMBER = rf"{_CHARACTER}|\\[b-]|[^\\\]]"
_IN_CLASS = re.compile(rf"({_SET}|{_MEMBER})(?:-({_SET}|{_MEMBER}))?")
_NAME = r"[A-Za-z_$][A-Za-z0-9_$]*"
_TOKEN = re.compile(
    rf"(?P<atom>{_SET}|{_CHARACTER}|[^\\^$*+?()\[\]{{}}|])"
    r"|\[\^?+(?P<members>(?:\\.|[^\\\]])*+)\]"
    rf"|\\(?P<reference>[1-9][0-9]*|k<{_NAME}>)"
    r"|(?P<repeat>(?:[*+?]|\{(?P<least>[0-9]{1,9})(?:,(?P<most>[0-9]{1,9})?)?\})\??)"
    r"|(?P<look>\(\?<?[=!])|(?P<group>\(\?:)"
    rf"|(?P<capture>\((?:\?(?P<name><{_NAME}>))?)"
    r"|(?P<close>\))|(?P<edge>[|^$]|\\[bB])",
    re.DOTALL,
)
_CONTROLS = dict(zip("0btnvfr", "\0\b\t\n\v\f\r", strict=True))


def is_javascript_pattern(pattern: object) -> bool:
    """Whether `new RegExp(pattern, "u")` is sure to succeed."""
    if not isinstance(pattern, str):
        return False
    opened: list[str | None] = []
    targets, references = set[str](), set[str]()
    at, captures, repeatable = 0, 0, False
    while at < len(pattern):
        if (token := _TOKEN.match(pattern, at)) is None:
            return False
        at, kind = token.end(), token.lastgroup
        if (kind == "repeat" and not repeatable) or not _is_in_order(token):
            return False
        if kind == "reference":
            references.add(token["reference"])
        elif kind == "capture":
            captures += 1
            names = {str(captures), *([f"k{token['name']}"] if token["name"] else [])}
            if not targets.isdisjoint(names):
                return False
            targets |= names
        elif kind == "close" and not opened:
            return False
        if kind in ("look", "group", "capture"):
            opened.append(kind)
        closes_group = kind == "close" and opened.pop() != "look"
        repeatable = closes_group or kind in ("atom", "members", "reference")
    return not opened and references <= targets


def _is_in_order(token: re.Match[str]) -> bool:
    if token["most"]:
        return int(token["least"]) <= int(token["most"])
    return _is_class(token["members"] or "")


def _is_class(members: str) -> bool:
    at = 0
    while at < len(members):
        if (member := _IN_CLASS.match(members, at)) is None:
            return False
        if member[2]:
            low, high = _code_point(member[1]), _code_point(member[2])
            if low is None or high is None or low > high:
                return False
        at = member.end()
    return True


def _code_point(member: str) -> int | None:
    """None for a set such as `\\d`, which cannot end a range."""
    if len(member) == 1:
        return ord(member)
    letter, rest = member[1], member[2:]
    if letter in "dDsSwWpP":
        return None
    if letter in "xu":
        high, _, low = rest.strip("{}").partition("\\u")
        return int(high, 16) * 0x400 + int(low, 16) - 0x35FDC00 if low else int(high, 16)
    return ord(rest) % 32 if letter == "c" else ord(_CONTROLS.get(letter, letter))

"""Git's wildcards as regular expressions. Its sets have escapes and classes that fnmatch lacks."""

import re
import string

_CLASSES = {
    **{"alnum": "a-zA-Z0-9", "alpha": "a-zA-Z", "digit": "0-9", "lower": "a-z", "upper": "A-Z"},
    **{"xdigit": "0-9a-fA-F", "space": r" \t\r\n", "blank": r" \t", "cntrl": r"\x00-\x1f\x7f"},
    **{"graph": "!-~", "print": " -~", "punct": re.escape(string.punctuation)},
}
_MEMBER = r"(?>\[:([^\]]{0,20}):\]|(\\.|[^\\])(?:-(\\.|[^\\\]]))?)"
# A lone `[` or `\` is left for the last choice.
_TOKEN = rf"(?s)\\.|\*+|\[(?P<negated>[!^]?+)(?P<members>{_MEMBER}(?:(?!\]){_MEMBER})*+)\]|."


def segments_of(pattern: str) -> list[str] | None:
    """The pattern's part for each name of a path. None for a malformed one, which matches none."""
    segments: list[list[str]] = [[]]
    for token in re.finditer(_TOKEN, pattern):
        classes = (each[1] for each in re.finditer(_MEMBER, token["members"] or ""))
        if token[0] in ("[", "\\") or any(each not in (None, *_CLASSES) for each in classes):
            return None
        if token[0] == "\\/" and segments[-1] == ["**"]:
            # Before an escaped slash, git's `**` stands for at least one name.
            segments[-1:] = [["*"], ["**"], []]
        elif token[0] in ("/", "\\/"):
            segments.append([])
        else:
            segments[-1].append("**" if token[0].startswith("**") else token[0])
    return ["".join(each) for each in segments]


def translate(segment: str) -> str:
    """The expression for the names that one segment matches. It cannot backtrack past a `*`."""
    runs: list[list[str]] = [[]]
    for token in re.finditer(_TOKEN, segment):
        if token[0].startswith("*"):
            runs.append([])
        elif token["members"]:
            members = "".join(map(_member, re.finditer(_MEMBER, token["members"])))
            runs[-1].append(f"[{'^' * bool(token['negated'])}{members}]")
        else:
            runs[-1].append("." if token[0] == "?" else re.escape(token[0][-1]))
    first, *rest = map("".join, runs)
    starred = [*(f"(?>.*?{run})" for run in rest[:-1]), *(f".*{run}" for run in rest[-1:])]
    return rf"(?s:{first}{''.join(starred)})\Z"


def _member(member: re.Match[str]) -> str:
    if member[1]:
        return _CLASSES[member[1]]
    low, high = member[2][-1], (member[3] or member[2])[-1]
    return f"{re.escape(low)}-{re.escape(high)}" if low < high else re.escape(low)

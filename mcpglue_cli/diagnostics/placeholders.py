"""Recognise the text that a README leaves for its reader to fill in.

This errs towards no: what it takes for a placeholder is copied into other files as no secret.
"""

import re

_NOUNS = (
    r"(?:api)?(?:key|token|secret|password|pat|id|url|uri|name|username|user|email|domain|host"
    r"|org|organization|project|instance|workspace|company|path|directory|string|here)s?"
)
_WORDS = r"(?:[-_ ][a-z]{1,20}+){0,6}"
_FILL_IN = (
    rf"(?:(?:sk|pk|ghp|xox[a-z]|glpat|pplx)[-_])?(?:your|insert|replace[-_]with|paste){_WORDS}"
    rf"[-_ ]{_NOUNS}"
    rf"|[a-z]{{1,20}}+(?:[-_][a-z]{{1,20}}+){{0,4}}[-_](?:key|token|secret|password|goes)[-_]here"
    r"|(?-i:CHANGE_?ME|REPLACE_?ME)|(?:[a-z]{2,6}[-_])?x{8,200}+"
)
# Every placeholder holds one of these. The full pattern takes milliseconds to compile.
_SIGNS = re.compile("your|insert|replace|paste|here|change|xxxx|<|path.to")
_PLACEHOLDER = (
    rf"(?i)(?<![\w-])(?:{_FILL_IN})(?![\w-])"
    r"|(?<![\w>)<])<[a-z][a-z_ -]{1,60}+>(?![\w<])"
    r"|(?:(?<![\w./\\-])|(?<=absolute)|(?<=full))[/\\]path[/\\]to[/\\]|^path/to/"
)


def placeholder_in(text: str) -> str | None:
    """The first placeholder in a value, such as `YOUR_API_KEY`, `<token>` or `/path/to/`."""
    if len(text) > 1000 or not _SIGNS.search(text.lower()):
        return None
    # Markup has angle brackets of its own, and prose may say "your name".
    if "</" in text or text.count(" ") > 7:
        return None
    # The hyphen of `${K:-your-key}` joins no words.
    found = re.search(_PLACEHOLDER, text.replace(":-", ": "))
    is_prose = found and " " in found[0] and found[0][0] != "<" and text[: found.start()].strip()
    return found[0] if found and (not is_prose or text.startswith("Bearer ")) else None


def is_placeholder(text: str) -> bool:
    """Whether all of a value is a placeholder, so that it can hold no secret."""
    return (bool(text) and placeholder_in(text) == text) or bool(
        re.fullmatch(r"(?i)(?:/absolute|/full)?/path/to/[a-z/._-]{1,100}", text)
    )

"""Recognise credentials, and hide them.

Only what looks like a credential is hidden, since a person who grants a server must be able to
read the rest. Variable references are not secrets and stay visible.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote

MASK = "****"

Range = tuple[int, int]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET_ENDINGS = (
    *("token", "secret", "secrets", "password", "passwd", "passphrase", "credential"),
    *("credentials", "apikey", "accesskey", "secretkey", "privatekey", "authorization"),
)
_SECRET_WORDS = frozenset(
    [
        "key",
        "keys",
        "pass",
        "pwd",
        "pw",
        "pat",
        "auth",
        "creds",
        "cookie",
        "bearer",
        "jwt",
        "dsn",
        "sig",
        "signature",
        "webhook",
    ]
)
# A name that ends in one of these says something about a credential, and holds none.
_SETTING_WORDS = frozenset(
    [
        "file",
        "path",
        "dir",
        "sock",
        "mode",
        "type",
        "method",
        "enabled",
        "disabled",
        "required",
        "limit",
        "count",
        "length",
        "size",
        "timeout",
        "ttl",
        "expiry",
        "name",
        "user",
        "username",
        "id",
        "var",
        "vars",
        "provider",
        "region",
        "host",
        "port",
        "url",
        "uri",
        "endpoint",
        "scope",
        "scopes",
        "header",
        "prefix",
        "store",
        "helper",
    ]
)
_PLAIN_HEADERS = frozenset(
    ("accept", "accept-encoding", "accept-language", "content-type", "user-agent", "origin")
)

REFERENCE = re.compile(
    r"\$\{[^{}:]*(?::(?!-)[^{}]*)?\}|\{(?:env|file):[^{}]*\}|^\$[A-Z_][A-Z0-9_]*$|^%\w+%$"
    r"|(?<= )\$[A-Z_][A-Z0-9_]*$|\$\{\w+:-\}"
)
_DEFAULT = re.compile(r"\$\{(\w+):-([^{}]+)\}")
_SCHEME = re.compile(r"(?i)(?:bearer|basic|token) +")
# Each pattern starts at a boundary and cannot backtrack far, so a scan is linear in the text.
_TOKEN_SHAPES = (
    r"(?<![\w-])(?:(?:gh[pousr]|github_pat|npm|hf|sbp|ntn|lin_api|[sr]k_(?:live|test))_\w{16,}"
    r"|(?:sk|glpat|xox[a-z]|tvly|pplx|ctx7sk)-[\w-]{16,}|(?:AKIA|ASIA)[A-Z0-9]{16}"
    r"|AIza[\w-]{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"
)
_TOKEN = re.compile(_TOKEN_SHAPES)
_USERINFO = re.compile(r"://([^\s/@\"']{1,512})(?:@[^\s/@\"']{1,512}){0,4}@")
_SCHEMED = re.compile(r"\b(?:[Bb]earer|Basic) +([^\s\"',\\]{6,})")
_ASSIGNMENT = re.compile(
    r"(?<![\w.-])(?:([\w.-]{1,80})\\?[\"']? ?[=:](?!//)|(--[\w-]{1,80}) (?!-)) *"
)
_ASSIGNED = re.compile(
    r"(?:[Bb]earer +|Basic +|[Tt]oken +)?(?:\"([^\"\n]*)|'([^'\n]*)|\\\"([^\"\\\n]*)|([^\s&\"']+))"
)
_OPAQUE = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]{24,}|(?<![\w-])[0-9a-f]{8}-[0-9a-f-]{27}")
_URL = re.compile(r"://[^\s\"']+")
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----((?:[^-]|-(?!-))*)")
_CONTROL = re.compile(
    "[\x00-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]",
)


def is_secret_name(name: str) -> bool:
    """Whether a variable, key or flag of this name holds a credential: not `MAX_TOKENS`."""
    words = [word.lower() for word in _WORD.findall(name)]
    if not words or words[-1] in _SETTING_WORDS or name in ("PWD", "OLDPWD"):
        return False
    return any(word in _SECRET_WORDS or word.endswith(_SECRET_ENDINGS) for word in words)


def has_url_password(text: str) -> bool:
    return any(":" in match[1] for match in _USERINFO.finditer(text))


def credential_ranges(text: str) -> list[Range]:
    """Where free text surely holds a credential: by its shape, or by the name beside it."""
    found = [match.span() for match in _TOKEN.finditer(text)]
    found += [match.span(1) for match in _PRIVATE_KEY.finditer(text)]
    for match in _USERINFO.finditer(text):
        user, colon, _ = match[1].partition(":")
        if colon and "${" not in user:
            found += _literal_ranges(text, match.start(1) + len(user) + 1, match.end() - 1)
        elif colon or user != "git":
            found += _literal_ranges(text, match.start(1), match.end() - 1)
    for match in _SCHEMED.finditer(text):
        if not match[1].isalpha() or not match[1].islower():  # "Bearer authentication" is prose
            found += _literal_ranges(text, *match.span(1))
    found += [match.span(2) for match in _DEFAULT.finditer(text) if is_secret_name(match[1])]
    return merged([*found, *_assigned_ranges(text)])


def secret_ranges(value: str, name: str = "", *, header: bool = False) -> list[Range]:
    """Where a value may hold a credential, given the key or the flag that it belongs to."""
    if is_secret_name(name) or (header and name.lower() not in _PLAIN_HEADERS):
        scheme = _SCHEME.match(value)
        return _literal_ranges(value, scheme.end() if scheme else 0, len(value))
    found = credential_ranges(value)
    # Hosted servers often put the key in the URL's path, and variables hold keys of any name.
    stretches = [match.span() for match in _URL.finditer(value)]
    for start, end in [(0, len(value))] if name and not name.startswith("-") else stretches:
        found += [
            match.span()
            for match in _OPAQUE.finditer(value, start, end)
            if any(character.isdigit() for character in match[0])
        ]
    return merged(found)


def mask(value: str, name: str = "", *, header: bool = False) -> str:
    return mask_ranges(value, secret_ranges(value, name, header=header))


def flag_before(args: Sequence[object], index: int) -> str:
    """The name that `args[index]` is the value of, as in `--token VALUE`."""
    previous = args[index - 1] if index else ""
    is_flag = isinstance(previous, str) and previous.startswith("-") and "=" not in previous
    return str(previous) if is_flag and not str(args[index]).startswith("--") else ""


def mask_args(args: Sequence[str]) -> list[str]:
    return [mask(arg, flag_before(args, index)) for index, arg in enumerate(args)]


def mask_ranges(text: str, ranges: Iterable[Range]) -> str:
    pieces, position = [], 0
    for start, end in merged(ranges):
        pieces += [text[position:start], MASK]
        position = end
    return "".join([*pieces, text[position:]])


def redact(text: str, secrets: Iterable[str]) -> str:
    """Strike known secrets, and whatever looks like one."""
    return mask_ranges(text, [*secret_ranges(text), *known_ranges(text, secrets)])


def known_ranges(text: str, secrets: Iterable[str]) -> list[Range]:
    """Where the secrets stand: as they are, or as a program would log them."""
    found = []
    for secret in secrets:
        lines = (line for line in secret.splitlines() if len(line) >= 8)
        escaped = json.dumps(secret)[1:-1]
        for form in {secret, escaped, quote(secret, safe="", errors="replace"), *lines} - {""}:
            found += [match.span() for match in re.finditer(re.escape(form), text)]
    return found


def printable(text: str) -> str:
    """Spell out the characters that could drive a terminal or reorder what it shows."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def _assigned_ranges(text: str) -> Iterator[Range]:
    covered = 0
    for match in _ASSIGNMENT.finditer(text):
        inside_reference = text[max(match.start() - 1, 0) : match.start()] == "{"
        if match.start() < covered or inside_reference or not is_secret_name(match[1] or match[2]):
            continue
        if value := _ASSIGNED.match(text, match.end()):
            covered = value.end()
            yield from _literal_ranges(text, *value.span(value.lastindex or 0))


def _literal_ranges(text: str, start: int, end: int) -> list[Range]:
    """The stretch without its references, and without the punctuation between them."""
    found, position = [], start
    for match in REFERENCE.finditer(text[start:end]):
        found.append((position, start + match.start()))
        position = start + match.end()
    if position == start:
        return [(start, end)] if start < end else []
    found.append((position, end))
    return [(first, last) for first, last in found if text[first:last].strip(" :/,;=")]


def merged(ranges: Iterable[Range]) -> list[Range]:
    merged: list[Range] = []
    for start, end in sorted(ranges):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged

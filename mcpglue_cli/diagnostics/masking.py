"""Recognise credentials, and hide them.

Only what looks like a credential is hidden, since a person who grants a server must be able to
read the rest. Variable references are not secrets and stay visible.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from urllib.parse import unquote

MASK = "****"

Range = tuple[int, int]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ALPHANUMERIC = r"[A-Za-z0-9]+"
_SECRET_ENDINGS = (
    *("token", "secret", "secrets", "password", "passwd", "passphrase", "credential"),
    *("credentials", "apikey", "accesskey", "secretkey", "privatekey", "authorization"),
)
_SECRET_WORDS = {
    *("key", "keys", "pass", "pwd", "pw", "pat", "auth", "creds", "cookie", "bearer", "jwt"),
    *("dsn", "sig", "signature", "webhook", "mnemonic"),
}
# A name that ends in one of these says something about a credential, and holds none.
_SETTING_WORDS = {
    *("file", "path", "dir", "sock", "mode", "type", "method", "enabled", "disabled", "required"),
    *("limit", "count", "length", "size", "timeout", "ttl", "expiry", "name", "user", "username"),
    *("id", "var", "vars", "provider", "region", "host", "port", "url", "uri", "endpoint"),
    *("scope", "scopes", "header", "prefix", "store", "helper"),
}
_SECRET_PAIRS = (["webhook", "url"], ["auth", "header"], ["authorization", "header"])
# `--no-auth` takes no value, so the word after it is no secret.
_NEGATIONS = ("no", "skip", "disable", "without")
_PLAIN_HEADERS = {
    *("accept", "accept-encoding", "accept-language", "content-type", "user-agent", "origin"),
}

# Each pattern starts at a boundary and cannot backtrack far, so a scan is linear in the text.
# Those that few texts need are left for `re` to compile when one does.
_REFERENCE = (
    r"\$\{\w+:-(?P<default>[^{}]*)\}|\$\{[^{}:]*(?::(?!-)[^{}]*)?\}|\{(?:env|file):[^{}]*\}"
    r"|(?<![^ ])\$[A-Z_][A-Z0-9_]*$|^%\w+%$"
)
_DEFAULT = r"\$\{(\w+):-([^{}]+)\}"
# Most text has neither, which is quick to see: a token or an opaque key has the first, and
# whatever else `secret_ranges` looks for has the second.
_LONG_WORD = re.compile(r"[\w.-]{19}")
_SEPARATOR = re.compile("[ :=]")
_SCHEME = r"(?i)(?:bearer|basic|token) +"
# How each known kind of token starts, and what follows.
_TOKENS = {
    "gh[pousr]_ github_pat_ npm_ hf_ sbp_ ntn_ lin_api_ sk_live_ sk_test_ rk_live_ rk_test_": (
        r"(?![a-z_]+\b)\w{16,}"
    ),
    "sk- glpat- xox[a-z]- tvly- pplx- ctx7sk-": r"[\w-]{16,}",
    "AKIA ASIA": "[A-Z0-9]{16}",
    # Google's start with AIza. It is cut short, since prose is slow to search for an "a".
    "AIz": r"a[\w-]{30,}",
    "eyJ": r"[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
}
_STARTS = " ".join(_TOKENS).split()
# Far quicker to look for than the whole: a start, found by its last character and the 16 after it.
_TOKEN_START = re.compile(
    f"[{re.escape(''.join(each[-1] for each in _STARTS))}]"
    r"(?=[\w.-]{16})"
    f"(?:{'|'.join(f'(?<={each})' for each in _STARTS)})"
)
_TOKEN = (
    # An escape such as `\n` or `%20` ends in a letter or a digit, and is a boundary all the same.
    r"(?:(?<![\w-])|(?<=\\[nrt])|(?<=%[0-9A-Fa-f]{2})|(?<=\\u[0-9A-Fa-f]{4}))(?:"
    + "|".join(f"(?:{starts.replace(' ', '|')}){rest}" for starts, rest in _TOKENS.items())
    + ")"
)
# It stops wherever a host would, so that a mask never covers the real host.
_USER = r"(?:\$\{[^{}\s/?#]*+\}|(?!\$\{)[^\s/?#\\@:\"'])*+"
# People leave '/' and '@' unescaped in a password. Digits before a slash are a port.
_URL_PASSWORD = (
    rf"://{_USER}(?:@{_USER})?:(?!(?:\d*|\$\{{[^{{}}\s/]*\}})[/?])"
    r"((?:(?!://)[^\s@\"'])++(?:@[^\s/@?\"']*+(?=@))*+)@"
)
# A lone name before the host is a token, except where the protocol always names a user.
_URL_TOKEN = rf"(?<!ssh)(?<!ftp)(?<!sql)(?<!postgres)://(?!git@)({_USER})@"
_SCHEMED = r"\b(?:[Bb]earer|Basic) ++([^\s\"',\\]{6,})"
_ASSIGNMENT = r"(?<![\w.-])(?:([\w.-]{1,80}+)\\?[\"']? *+(?:=|:(?!//))|(--[\w-]{1,80}+) ++(?!-)) *+"
# What `$(` starts is code that fetches a secret, and must be seen.
_ASSIGNED = (
    r"(?:[Bb]earer +|Basic +|[Tt]oken +)?+(?![\"']?\$\()"
    r"(?:\"((?:[^\"\\\n]|\\.)*+)|'([^'\n]*)|\\\"([^\"\\\n]*)|([^\s&\"']+))"
)
_WHOLE_ASSIGNMENT = re.compile(r"(--[\w-]+)=.*|(\w+)=\S*", re.DOTALL)
_OPAQUE = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]{24,}|(?<![\w-])[0-9a-f]{8}-[0-9a-f-]{27}")
_URL = re.compile(r"://[^\s\"']+")
_PRIVATE_KEY = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----((?:[^-]++|-(?!-))*+)"
# Joiners are left alone, since several scripts need them.
_CONTROL = (
    "[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff"
    "\U000e0000-\U000e007f]"
)


# The same few keys are asked about for each value.
@lru_cache(maxsize=256)
def is_secret_name(name: str) -> bool:
    """Whether a variable, key or flag of this name holds a credential: not `MAX_TOKENS`."""
    words = [word.lower() for word in _WORD.findall(name)]
    if not words or words[0] in _NEGATIONS or name in ("PWD", "OLDPWD"):
        return False
    if words[-1] in _SETTING_WORDS:
        return words[-2:] in _SECRET_PAIRS
    return any(word in _SECRET_WORDS or word.endswith(_SECRET_ENDINGS) for word in words)


def credential_ranges(text: str) -> list[Range]:
    """Where free text surely holds a credential: by its shape, or by the name beside it."""
    found = token_ranges(text)
    if not _SEPARATOR.search(text):
        return merged(found) if found else found
    # Each pattern is tried only on text with something that it cannot match without.
    if "PRIVATE KEY" in text:
        found += [match.span(1) for match in re.finditer(_PRIVATE_KEY, text)]
    for pattern in (_URL_PASSWORD, _URL_TOKEN) if "@" in text else ():
        for match in re.finditer(pattern, text):
            found += _literal_ranges(text, *match.span(1))
    for match in re.finditer(_SCHEMED, text) if "earer " in text or "Basic " in text else ():
        if not match[1].isalpha() or not match[1].islower():  # "Bearer authentication" is prose
            found += _literal_ranges(text, *match.span(1))
    if ":-" in text:
        found += [each.span(2) for each in re.finditer(_DEFAULT, text) if is_secret_name(each[1])]
    if "=" in text or "--" in text or text.count(":") > text.count("://"):
        found += _assigned_ranges(text)
    return merged(found) if found else found


def secret_ranges(value: str, name: str = "", *, header: bool = False) -> list[Range]:
    """Where a value may hold a credential, given the key or the flag that it belongs to."""
    if is_secret_name(name) or (header and name.lower() not in _PLAIN_HEADERS):
        return _whole_value(value, 0)
    if not (_SEPARATOR.search(value) or (len(value) >= 19 and _LONG_WORD.search(value))):
        return []
    whole = _WHOLE_ASSIGNMENT.fullmatch(value)
    if whole and is_secret_name(key := whole[1] or whole[2]):
        return _whole_value(value, len(key) + 1)
    found = credential_ranges(value)
    # Hosted servers often put the key in the URL's path, and variables hold keys of any name.
    is_variable = name and (not name.startswith("-") or name in ("-e", "--env", "--header"))
    stretches = [(0, len(value))] if is_variable else [url.span() for url in _URL.finditer(value)]
    for start, end in stretches:
        found += [
            match.span() for match in _OPAQUE.finditer(value, start, end) if not match[0].isalpha()
        ]
    return merged(found)


def token_ranges(text: str) -> list[Range]:
    """Where text has the shape of a known kind of token."""
    return [each.span() for each in re.finditer(_TOKEN, text)] if _TOKEN_START.search(text) else []


def mask(value: str, name: str = "", *, header: bool = False) -> str:
    """Hide the credentials in a value, given the key or the flag that it belongs to."""
    ranges = secret_ranges(value, name, header=header)
    return mask_ranges(value, ranges) if ranges else value


def mask_tokens(text: str) -> str:
    """Hide only what has the shape of a known kind of token, so that prose stays whole."""
    return re.sub(_TOKEN, MASK, text) if _TOKEN_START.search(text) else text


def flag_before(args: Sequence[object], index: int) -> str:
    """The name that `args[index]` is the value of, as in `--token VALUE`."""
    previous = args[index - 1] if index else ""
    if not isinstance(previous, str) or previous[:1] != "-" or "=" in previous:
        return ""
    return "" if str(args[index]).startswith("--") else previous


def mask_args(args: Sequence[str]) -> list[str]:
    """Hide the credentials in a command's arguments."""
    return [mask(arg, flag_before(args, index)) for index, arg in enumerate(args)]


def mask_ranges(text: str, ranges: Iterable[Range]) -> str:
    """Put the mask in place of each stretch."""
    pieces, position = [], 0
    for start, end in merged(ranges):
        pieces += [text[position:start], MASK]
        position = end
    return "".join([*pieces, text[position:]])


def redact(text: str, secrets: Iterable[str]) -> str:
    """Strike known secrets, and whatever looks like one."""
    return mask_ranges(text, [*secret_ranges(text), *known_ranges(text, secrets)])


def known_ranges(text: str, secrets: Iterable[str]) -> list[Range]:
    """Where the secrets stand, with each of their characters raw or in any common escaping."""
    forms = {form for secret in secrets if secret for form in _logged_forms(secret)}
    found = [each for form in forms for each in _occurrences(text, form)]
    # Nothing escapes letters and digits, so a text that lacks them need not be unescaped.
    escapable = [
        form
        for form in forms
        if (runs := re.findall(_ALPHANUMERIC, form)) != [form]
        and all(run in text for run in runs[:8])
    ]
    if escapable:
        from mcpglue_cli.diagnostics.escapes import unescapings

        found += [
            (plain.original(start), plain.original(end))
            for plain in unescapings(text)
            for form in escapable
            for start, end in _occurrences(plain.text, form)
        ]
    return found


def printable(text: str) -> str:
    """Spell out the characters that could drive a terminal, reorder what it shows, or hide."""
    if text.isprintable():
        return text
    return re.sub(_CONTROL, lambda match: ascii(match[0])[1:-1], text)


def merged(ranges: Iterable[Range]) -> list[Range]:
    """Sort stretches, and join those that overlap or touch."""
    merged: list[Range] = []
    for start, end in sorted(ranges):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _logged_forms(secret: str) -> Iterator[str]:
    yield secret
    yield secret.replace(" ", "+")
    # What looks like an escape may be taken for one: in a URL's password, or in a quoted header.
    read = (unquote(secret), re.sub(r"\\(.)", r"\1", secret))
    yield from (form for form in read if len(form) >= 4)
    yield from (line for line in secret.splitlines() if len(line) >= 8)


def _occurrences(text: str, part: str) -> Iterator[Range]:
    start = text.find(part)
    while start >= 0:
        yield start, start + len(part)
        start = text.find(part, start + len(part))


def _whole_value(text: str, start: int) -> list[Range]:
    """People also paste a token where a variable's name belongs."""
    scheme = re.compile(_SCHEME).match(text, start)
    literal = _literal_ranges(text, scheme.end() if scheme else start, len(text))
    return merged([*literal, *token_ranges(text)])


def _assigned_ranges(text: str) -> Iterator[Range]:
    covered = 0
    for match in re.finditer(_ASSIGNMENT, text):
        inside_reference = text.endswith("${", 0, match.start())
        if match.start() < covered or inside_reference or not is_secret_name(match[1] or match[2]):
            continue
        if value := re.compile(_ASSIGNED).match(text, match.end()):
            covered = value.end()
            yield from _literal_ranges(text, *value.span(value.lastindex or 0))


def _literal_ranges(text: str, start: int, end: int) -> list[Range]:
    """The stretch without its references, and without the punctuation between them."""
    found, position = [], start
    for match in re.finditer(_REFERENCE, text[start:end]):
        found.append((position, start + match.start()))
        if match["default"]:
            found.append((start + match.start("default"), start + match.end("default")))
        position = start + match.end()
    if position == start:
        return [(start, end)] if start < end else []
    found.append((position, end))
    return [(first, last) for first, last in found if text[first:last].strip(" :/,;=")]

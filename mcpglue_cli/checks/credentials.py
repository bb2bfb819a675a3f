"""Credentials that are written in the file, or sent in the clear.

Masking hides whatever might be a secret. A finding needs more: that it very likely is one.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import urlsplit

from mcpglue_cli.checks.finding import Finding, Text, at_text, found_in, naming_keys, readers
from mcpglue_cli.declarations.declaration import Declaration, Written
from mcpglue_cli.declarations.entry import URL, name_in
from mcpglue_cli.declarations.templates import SYNTAXES, Ref, show, spell, spellings
from mcpglue_cli.declarations.values import is_loopback
from mcpglue_cli.diagnostics.codes import checking as codes
from mcpglue_cli.diagnostics.masking import (
    credential_ranges,
    is_secret_name,
    secret_ranges,
)
from mcpglue_cli.diagnostics.placeholders import is_placeholder

_PLACEHOLDER = (
    r"(?i:(?<![a-z0-9])(?:your|my[-_ ]|insert|replace|enter|paste|change[-_ ]?me|placeholder"
    r"|example|dummy|sample|todo|redacted|here(?![a-z0-9]))|x{4}|^x+$)|\.\.\.|\*{3}|…|^[<\[{].*[>\]}]$"
    r"|(?i:^(?:true|false|yes|no|on|off|none|null|auto|env|required|optional|\d{1,3}"
    r"|(?:api[-_]?)?(?:key|token)|secret|pass(?:word)?|pwd)$)|^[A-Z]+(?:_[A-Z]+)+$"
)
# A path or an address says where the secret is. One with a password in it is found by its shape.
_POINTER = r"^(?:[~.]{0,2}/|[A-Za-z]:[\\/]|\$|[a-z][a-z0-9+]*://)|\.(?:json|pem|txt|key|env|p12)$"
# Under such a name any value is a secret. Under `SORT_KEY` or `AUTH` it has to look like one.
_SURE_NAME = (
    r"(?i)(?:token|secret|pass(?:word|wd|phrase)?|pwd|(?<![a-z])pat|authorization"
    r"|(?:api|access|secret|private|license)[-_]?key)$"
)


def check_credentials(declaration: Declaration, texts: list[Text]) -> Iterator[Finding]:
    """Find an entry's inline credentials, and any that it sends unencrypted."""
    entry, syntaxes = declaration.entry, declaration.preset.syntaxes
    args, has_strays = [*map(show, entry.args)], declaration.extras or entry.unsupported
    for text in (*texts, *_stray_texts(declaration)) if has_strays else texts:
        field, key, value, _ = text
        if field in ("cwd", "env_file"):
            continue
        if _holds_credential(value, name_in(args, field, key), syntaxes):
            message = f"{text.label} holds a credential, which everyone who can read this file has"
            remedy = f"{from_variable(declaration, text)} If it was ever committed, revoke it."
            yield at_text(declaration, text, codes.INLINE_CREDENTIAL, message, remedy)
    if entry.url:
        yield from _in_the_clear(declaration, show(entry.url))


def _stray_texts(declaration: Declaration) -> Iterator[Text]:
    """A secret is no safer under a key that nothing reads."""
    unhonoured = [each for (field, _), each in declaration.parts.items() if field == "unsupported"]
    for extra in (*declaration.extras, *unhonoured):
        if extra.path[0] not in declaration.preset.labels:
            for path, node in extra.node.walk(extra.path):
                if isinstance(node.value, str):
                    yield Text("", str(path[-1]), node.value, Written(path, node))


# The copies of a server have the same texts, and most servers start with the same few words.
@lru_cache(maxsize=128)
def _holds_credential(value: str, name: str, syntaxes: tuple[str, ...]) -> bool:
    ranges = credential_ranges(value)
    if not (ranges or is_secret_name(name)):
        return False
    found = [value[start:end] for start, end in ranges]
    if is_secret_name(name) and not re.search("(?i)public|publishable", name):
        is_sure = re.search(_SURE_NAME, name)
        pieces = (value[start:end] for start, end in secret_ranges(value, name))
        # The text around a reference, as in `user:${TOKEN}`, is seldom the secret.
        is_whole = not spellings(value, syntaxes)
        found += [each for each in pieces if (is_sure and is_whole) or _looks_random(each)]
    return any(map(_is_real, found))


def _looks_random(text: str) -> bool:
    return bool(re.fullmatch(r"(?=\D*\d)(?=[^A-Za-z]*[A-Za-z])[\w+/=.:;-]{16,}", text))


def _is_real(text: str) -> bool:
    text = text.strip()
    references = spellings(text, tuple(SYNTAXES))
    is_reference = any(each.start == 0 or each.syntax.startswith("${") for each in references)
    is_reference = is_reference or text.lower() in ("bearer", "basic")
    if len(text) < 4 or is_reference or is_placeholder(text):
        return False
    return not re.search(_PLACEHOLDER, text[:300]) and not re.search(_POINTER, text)


def from_variable(declaration: Declaration, text: Text) -> str:
    """How to take a value from a variable there, in the words of the file's client."""
    client = (readers(declaration.file) or [declaration.preset.client])[0]
    if spelt := spell(Ref("env", "NAME"), client.syntaxes_in(text.field)):
        return f"Put it in an environment variable, and write {spelt} here."
    carrier = "env" if declaration.entry.transport == "stdio" else "headers"
    if keys := naming_keys(declaration, client, carrier):
        return f"Put it in an environment variable, and name that in {keys}."
    return "Let the server read it from its environment."


def _in_the_clear(declaration: Declaration, address: str) -> Iterator[Finding]:
    entry, written = declaration.entry, declaration.parts.get(URL)
    if not written or not address.lower().startswith(("http://", "ws://")):
        return
    try:
        url = urlsplit(address)
    except ValueError:
        return
    if not url.hostname or "$" in url.hostname or is_loopback(url.hostname):
        return
    names = [*entry.headers, *(pair.partition("=")[0] for pair in url.query.split("&"))]
    shaped = any(credential_ranges(show(value)) for value in entry.headers.values())
    if entry.oauth or url.password or shaped or any(map(is_secret_name, names)):
        yield found_in(
            declaration,
            written.node.span,
            codes.PLAINTEXT_CREDENTIAL,
            "the URL is not encrypted, so its credentials cross the network in the clear",
            "Use https://, or reach the server through a tunnel on localhost.",
        )

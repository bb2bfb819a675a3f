"""A secret is masked in any common escaping, and in what a library says of it."""

import html
import json
import re
import shlex
from urllib.parse import quote, quote_plus

import pytest

from mcpglue_cli.diagnostics.masking import known_ranges, mask_ranges, mask_tokens
from tests.secrets.markers import leaks
from tests.secrets.test_tokens_as_names import TOKEN

SECRETS = [
    "a@b!c/d+e=",
    "two words+more",
    'it\'s "quoted" <&>',
    "back\\slash\\n%41",
    "pässwörd-密码-🔑",
    "it's\\there",
    "tab\there\nline",
]
ESCAPINGS = {
    "encodeURIComponent": lambda text: quote(text, safe="!'()*"),
    "quote": quote,
    "a form": quote_plus,
    "lower case": lambda text: re.sub("%..", lambda match: match[0].lower(), quote(text)),
    "a URL in a URL": lambda text: quote(quote(text)),
    "JSON": lambda text: json.dumps(text)[1:-1],
    "JSON in JSON": lambda text: json.dumps(json.dumps(text)[1:-1])[1:-1],
    "PHP's JSON of a URL": lambda text: quote(text).replace("/", "\\/"),
    "Go's JSON": lambda text: json.dumps(text)[1:-1].replace("&", "\\u0026"),
    ".NET's JSON": lambda text: json.dumps(text)[1:-1].replace("+", "\\u002B"),
    "repr": lambda text: ascii(text)[1:-1],
    "bytes": lambda text: repr(text.encode())[2:-1],
    "a shell": lambda text: shlex.quote(f"{text} ")[1:-2],
    "bash's quoting": lambda text: text.replace("'", "'\\''"),
    "a pattern": re.escape,
    "HTML": html.escape,
    "XML": lambda text: html.escape(text).encode("ascii", "xmlcharrefreplace").decode(),
}


@pytest.mark.parametrize("escaping", ESCAPINGS)
def test_exactly_the_secret_is_masked(escaping):
    for secret in SECRETS:
        logged = ESCAPINGS[escaping](secret)
        text = f"%20\\n &amp; {logged} 100% \\q {logged}, %E5%AF"
        masked = mask_ranges(text, known_ranges(text, [secret]))
        assert masked == "%20\\n &amp; **** 100% \\q ****, %E5%AF", secret


@pytest.mark.parametrize("before", ["\\n", "%20", "%3D", "\\u0022"])
def test_a_token_after_an_escape_is_masked(before):
    assert mask_tokens(f"x{before}{TOKEN}") == f"x{before}****"


@pytest.mark.parametrize(
    "command",
    [
        TOKEN,
        f"--{TOKEN}",
        f"scan --{TOKEN}",
        f"config {TOKEN}",
        f"validate --format {TOKEN}",
        f"validate --ignore {TOKEN}",
        f"presets list {TOKEN}",
        f"edit --server s --set {TOKEN}=1",
        f"edit --server s --env {TOKEN}=1 --env {TOKEN}=2",
        "edit --server s --env API_KEY canary-split",
        "edit --server s --header Authorization: Bearer canary-split",
        "presets list x db://me:canary-url@host",
    ],
)
def test_a_usage_error_does_not_repeat_it(repo, command):
    repo.declare(s={"command": "x"})
    result = repo.run(*command.split())
    assert (result.code, TOKEN[4:12] in result.text, leaks(result.text)) == (2, False, [])


@pytest.mark.parametrize("command", ["migrate --server s --to cursor", "sync --to cursor"])
@pytest.mark.parametrize(
    ("header", "value", "is_secret"),
    [
        ("X-Team", "canary-header", True),
        ("X-Key", "word", True),
        ("X-Team", "${TEAM}", False),
        ("Accept", "text/plain", False),
    ],
)
def test_a_header_that_is_masked_needs_with_secrets(repo, command, header, value, is_secret):
    repo.declare(s={"type": "http", "url": "https://a.example", "headers": {header: value}})
    assert ("****" in repo.ok("scan", "--server", "s").out) == is_secret
    assert ("DECLARATION_SECRET" in repo.run(*command.split()).text) == is_secret
    if is_secret:
        repo.ok(*command.split(), "--with-secrets")

import json
from urllib.parse import quote, quote_plus

import pytest

from mcpglue_cli.diagnostics.masking import (
    is_secret_name,
    mask,
    mask_args,
    mask_tokens,
    printable,
    redact,
)

# Assembled here, so that no scanner takes this file for a leak.
GITHUB = "ghp" + "_" + "a1B2" * 9
OPAQUE = "9f8e7d6c" * 4


@pytest.mark.parametrize(
    "name",
    [
        *("GITHUB_TOKEN", "apiKey", "X-API-Key", "PGPASSWORD", "MYSQL_PWD", "client_secret"),
        *("--access-token", "Authorization", "SENTRY_DSN", "OPENAI_APIKEY", "TOKEN_2", "Cookie"),
        *("SLACK_WEBHOOK_URL", "AUTH_HEADER", "AWS_SECRET_ACCESS_KEY", "GITHUB_PAT"),
    ],
)
def test_a_secret_name_hides_any_value(name):
    assert mask("two words", name) == "****"


@pytest.mark.parametrize(
    "name",
    [
        *("MAX_TOKENS", "TOKENIZER", "PATH", "PWD", "KEYBOARD", "MONKEY", "AUTHOR", "TOKEN_FILE"),
        *("SSH_AUTH_SOCK", "AUTH_MODE", "TOKEN_URL", "--no-auth", "API_KEY_HEADER", "", "密钥"),
    ],
)
def test_other_names_hide_nothing(name):
    assert not is_secret_name(name)
    assert mask("two words", name) == "two words"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("postgres://me:hunter2@db/x", "postgres://me:****@db/x"),
        ("postgres://me:p@ss@db/x", "postgres://me:****@db/x"),
        ("postgres://me:a/b+c@db/x", "postgres://me:****@db/x"),
        ("postgres://me@corp:pw@db/x", "postgres://me@corp:****@db/x"),
        ("postgres://${env:U}:pw@db/x", "postgres://${env:U}:****@db/x"),
        ("redis://:pw@db", "redis://:****@db"),
        ("https://u:" + "x" * 2000 + "@h", "https://u:****@h"),
        ("https://t0ken@h/repo.git", "https://****@h/repo.git"),
        ("https://h/mcp?a=1&api_key=abc&b=2", "https://h/mcp?a=1&api_key=****&b=2"),
        ("https://h/mcp#access_token=abc", "https://h/mcp#access_token=****"),
        (f"https://h/s/{OPAQUE}/mcp", "https://h/s/****/mcp"),
        ("https://h/123e4567-e89b-12d3-a456-426614174000/sse", "https://h/****/sse"),
        ("Authorization: Bearer abc", "Authorization: Bearer ****"),
        ("X-Api-Key:abc", "X-Api-Key:****"),
        ("--password=a b&c'd", "--password=****"),
        ("PASSWORD=a&b", "PASSWORD=****"),
        ("TOKEN=abc node server.js", "TOKEN=**** node server.js"),
        ("run --token  abc --port 1", "run --token  **** --port 1"),
        ('password   = "a b"', 'password   = "****"'),
        ('{"apiKey": "a\\"b", "n": 1}', '{"apiKey": "****", "n": 1}'),
        ('{\\"apiKey\\":\\"abc\\"}', '{\\"apiKey\\":\\"****\\"}'),
        ("{token: abc }", "{token: **** }"),
        ("Server=db;Password=abc", "Server=db;Password=****"),
        ("${API_KEY:-abc}", "${API_KEY:-****}"),
        (f"use {GITHUB} here", "use **** here"),
        ("eyJhbGciOiJI.eyJzdWIiOiIx.c2ln", "****"),
        ("-----BEGIN RSA PRIVATE KEY-----\nab\n--", "-----BEGIN RSA PRIVATE KEY-----****--"),
    ],
)
def test_a_credential_is_found_in_free_text(text, shown):
    assert mask(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        "@modelcontextprotocol/server-github@1.2.3",
        f"ghcr.io/acme/mcp@sha256:{OPAQUE}{OPAQUE}",
        "git+ssh://git@h/repo.git",
        "ssh://me@builder",
        "postgresql://postgres@localhost:5432/db",
        "http://localhost:4873/@scope/pkg",
        "http://localhost:${PORT}/@scope/pkg",
        "https://real.example?me@other.example",
        "https://real.example#@other.example",
        "https://real.example:443?me@other.example",
        "https://${HOST:-real.example/}@other.example",
        "postgres://${USER}:${PASSWORD}@db/x",
        "Authorization: Bearer ${TOKEN}",
        "--token=${env:TOKEN}",
        "Bearer authentication is required",
        "--max-tokens=4096",
        "npm_config_update_notifier",
        'TOKEN="$(gh auth token)" exec server',
    ],
)
def test_what_a_reviewer_must_read_stays(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("${T}", "${T}"),
        ("$T", "$T"),
        ("%T%", "%T%"),
        ("{env:T}", "{env:T}"),
        ("${input:t}", "${input:t}"),
        ("${A}:${B}", "${A}:${B}"),
        ("Bearer $T", "Bearer $T"),
        ("Bearer abc", "Bearer ****"),
        ("abc${T}def", "****${T}****"),
        ("${T:-abc}", "${T:-****}"),
        ("${T:-}", "${T:-}"),
        ("pa$SWORD", "****"),
        ("${" + GITHUB + "}", "${****}"),
        ("", ""),
    ],
)
def test_references_in_a_secret_value_stay(value, shown):
    assert mask(value, "TOKEN") == shown


def test_every_header_is_secret_but_the_plain_ones():
    assert mask("abc", "X-Anything", header=True) == "****"
    assert mask("text/plain", "accept", header=True) == "text/plain"


def test_a_long_random_value_is_hidden_under_any_variable():
    assert mask(OPAQUE, "ACME") == "****"


def test_an_argument_is_judged_by_the_flag_before_it():
    args = ["--token", "a", "--no-auth", "b.js", "--api-key", "--port", "-e", f"A={OPAQUE}"]
    assert mask_args(args) == ["--token", "****", *args[2:7], "A=****"]


def test_prose_loses_only_tokens():
    assert mask_tokens(f"'token': the variable {GITHUB}") == "'token': the variable ****"


@pytest.mark.parametrize("spell", [str, repr, json.dumps, quote_plus, lambda s: quote(s, safe="")])
def test_a_known_secret_is_struck_however_it_is_logged(spell):
    secret = "ab \"é\\/cd'"
    assert redact(f"<{spell(secret)}>", [secret, ""]).replace('"', "").replace("'", "") == "<****>"


def test_each_line_of_a_known_secret_is_struck():
    assert redact("got second line", ["first line\nsecond line"]) == "got ****"


def test_control_and_invisible_characters_are_spelt_out():
    text = "\x1b[2J\x9b\r\n\u202e\u200b\U000e0041\ud800"
    assert printable(text) == r"\x1b[2J\x9b\r\n\u202e\u200b\U000e0041\ud800"
    assert printable("数据库 می\u200cخواهم") == "数据库 می\u200cخواهم"


@pytest.mark.sweep(0.1)
@pytest.mark.parametrize(
    "unit",
    [
        *(
            "a",
            "A",
            " ",
            "-",
            "@",
            "a1",
            "${",
            "${a:-",
            "{env:",
            "$A",
            "%a",
            "://",
            "://a:",
            "://a:b@",
        ),
        *("://${", "a@", "a:", "a=", "a ", "token=", 'token="', 'token="\\', "--token ", "Bearer "),
        *("eyJaaaaaaaa", "eyJaaaaaaaa.", "sk-", "ghp_", "12345678-", "-----BEGIN PRIVATE KEY-----"),
    ],
)
def test_a_large_input_is_scanned_in_one_pass(unit):
    """A quadratic scan of this much text would outlast the timeout that every test has."""
    body = unit * (2**18 // len(unit))
    for text in (body, f"://u:{body}", f"token{body}"):
        assert mask(f"{text} @ {GITHUB}").endswith("****")
    assert mask(f"{body} {GITHUB}", "TOKEN").endswith("****")


@pytest.mark.parametrize(
    ("prefix", "length"),
    [
        *((each, 16) for each in ("hf_", "ghp_", "github_pat_", "sk-", "xoxb-", "AKIA", "ASIA")),
        ("AIza", 30),
        ("eyJ12345678.1234", 4),
    ],
)
def test_the_shortest_tokens_are_hidden(prefix, length):
    token = prefix + "1" * length + "." * prefix.startswith("eyJ")
    assert mask(token) == mask_tokens(token) == "****"

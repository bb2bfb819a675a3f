"""Credentials in a file's own text."""

import re

import pytest

from mcpglue_cli.declarations.redaction import document_ranges, line_ranges
from mcpglue_cli.diagnostics.masking import mask_ranges
from mcpglue_cli.documents.parse import parse
from mcpglue_cli.documents.tree import Span


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("json", '{"env": {"TOKEN": "§", "MODE": "fast"}}'),
        ("json", '{"args": ["--token", "§", "--port", "1"]}'),
        ("json", '{"headers": {"X-Team": "§", "Accept": "text/plain"}}'),
        ("json", '{"env": [{"name": "API_KEY", "value": "§"}, {"name": "A", "value": "b"}]}'),
        ("json", '{"inputs": [{"id": "x", "password": true, "default": "§"}]}'),
        ("json", '{"auth": {"value": "§"}, "secrets": ["§"]}'),
        ("json", '{"url": "postgres://me:§@db/x"}'),
        ("jsonc", '{\n// "TOKEN": "§",\n"a": 1 /* --password § */}'),
        ("json5", "{env: {TOKEN: '§'}}"),
        ("toml", 'env.TOKEN = \'§\'\n# password = "§"\n[http_headers]\nA = "§"'),
        ("yaml", "env:\n  TOKEN: §  # was token: §\n"),
    ],
)
def test_a_parsed_file_loses_its_credentials_and_nothing_else(format, text):
    source = text.replace("§", "hunter2")
    shown = mask_ranges(source, document_ranges(parse(source.encode(), format)))
    assert shown == text.replace("§", "****")


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("json", '{"url": "postgres:\\/\\/me:hunter2@db"}'),
        ("json", '{"A": {"TOKEN": "hunter2"},\n"A": 1}'),
        ("json", '{"args": ["--token",\n"hunter2"], "args": []}'),
        ("toml", 'TOKEN = """\nhunter2\n"""'),
        ("yaml", "TOKEN: |\n  hunter2\n"),
        ("yaml", "shared: &t hunter2\nenv:\n  TOKEN: *t\n"),
        ("yaml", "base: &b {X: hunter2}\nheaders:\n  <<: *b\n"),
    ],
)
def test_escapes_blocks_and_overwritten_values_are_covered(format, text):
    assert "hunter2" not in mask_ranges(text, document_ranges(parse(text.encode(), format)))


@pytest.mark.parametrize(
    "text",
    [
        '"ANYTHING": "§" "command": "npx",',
        '"args": ["§", "§',
        '"TOKEN": §,',
        "ANYTHING = '§",
        "  - §",
        "TOKEN: § §",
        "[mcp_servers.db]",
    ],
)
def test_a_line_that_does_not_parse_keeps_only_its_keys(text):
    line = text.replace("§", "hunter2")
    assert mask_ranges(line, line_ranges(line, Span(0, len(line)))) == text.replace("§", "****")


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("json", '{"args": ["--token",\n"hunter2"],\r\n"TOKEN":\n"hunter2"\n}'),
        ("toml", 'a = 1\nTOKEN = """\nhunter2\n\nhunter2"""\nb = 2'),
        ("yaml", "shared: &t hunter2\nenv:\n  TOKEN: *t\n"),
    ],
)
def test_a_line_that_is_shown_alone_is_masked_as_in_the_whole_file(format, text):
    document = parse(text.encode(), format)

    def hidden(line, shown):
        ranges = document_ranges(document, shown=shown)
        return {at for each in ranges for at in range(*each)} & {*range(*line)}

    lines = [Span(*each.span()) for each in re.finditer(r"[^\r\n]+", text)]
    for line in lines:
        assert hidden(line, [line]) == hidden(line, sorted({lines[0], line})) == hidden(line, ())
        assert hidden(line, [line]) or "hunter2" not in text[slice(*line)]

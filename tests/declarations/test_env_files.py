"""An envFile gives a server what VS Code would, and keeps the fingerprint that it had."""

import io
import random

import pytest
from dotenv.parser import parse_stream

from mcpglue_cli.declarations.env_files import parse_env_file
from mcpglue_cli.declarations.values import is_variable_name
from mcpglue_cli.diagnostics.model import Refusal
from tests.repository import VSCODE


@pytest.mark.parametrize(
    ("written", "passed"),
    [
        (r'"C:\tools\bin"', r"C:\tools\bin"),
        (r"C:\new\root", r"C:\new\root"),
        (r"'\\host\new'", r"\\host\new"),
        ('"C:\\tools\\"', "C:\\tools\\"),
        (r'"a\nb\rc"', "a\nb\rc"),
        (r'"a\"b"', r"a\"b"),
        ("`a # b`", "a # b"),
        ('"a # b" # note', "a # b"),
        ("a#note", "a"),
        ("it's #1", "it's #1"),
        (" # note", ""),
        ('"a\r\nb"', "a\nb"),
    ],
)
def test_what_a_server_is_passed(repo, written, passed):
    repo.declare(VSCODE, s={"command": "x", "envFile": ".env"})
    repo.write(".env", f"\ufeff# first\r\nexport P={written}\r\nLAST=1")
    assert repo.server("s").spec.env == {"P": passed, "LAST": "1"}


def test_a_fingerprint_from_release_1_holds(repo):
    repo.declare(VSCODE, s={"command": "x", "envFile": ".env"})
    repo.write(".env", 'P="C:\\tools\\bin"\nQ=a#b\n')
    assert (
        repo.server("s").fingerprint
        == "80f8e52449542898e9a032025a77f150b1154d2076cd4ac93d2c8b5e55a44ebd"
    )


def test_fingerprints_cover_what_python_dotenv_reads():
    pieces = [*'AAb===\'""\\\\tn#  \t\n\n`\r\x0b\x85é', "export ", "\nK=", '\nK="', "\nK='"]
    rng, compared = random.Random(0), 0
    for _ in range(10_000):
        text = rng.choice(("", "K=")) + "".join(rng.choices(pieces, k=rng.randrange(10)))
        bindings = list(parse_stream(io.StringIO(text, newline=None)))
        if not any(each.error or not is_variable_name(each.key or "#") for each in bindings):
            expected = {each.key: each.value for each in bindings if each.value is not None}
            assert parse_env_file(text, ".env").pinned == expected, repr(text)
            compared += bool(expected)
    assert compared > 1000


# At this size, a cost that grows with the square would outlast the test's time limit.
@pytest.mark.parametrize("filling", [" ", "\t", "\\", "'a", "`", " \\'"])
def test_a_long_value_is_read_in_one_pass(filling):
    value = f"a{filling * 500_000}b"
    assert parse_env_file(f"A={value}\n", ".env").values == {"A": value}


def test_an_open_quote_is_refused_at_its_line():
    with pytest.raises(Refusal) as refused:
        parse_env_file('A=1\n\nB="open' + " " * 500_000, ".env")
    assert refused.value.diagnostics[0].place.line == 3

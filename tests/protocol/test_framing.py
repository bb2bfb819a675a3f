import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcpglue_cli.protocol.framing import Framer, NonMessage, Oversized
from mcpglue_cli.protocol.jsonrpc import encode
from tests.fuzz.protocol import check_framing

RESPONSE = {"jsonrpc": "2.0", "id": 1, "result": {"text": "数"}}
LINE = json.dumps(RESPONSE, ensure_ascii=False).encode()


@settings(derandomize=True, database=None, deadline=None)
@given(st.binary(max_size=200))
def test_the_properties_that_the_fuzzer_checks(data):
    check_framing(data)


@pytest.mark.parametrize("line", [LINE, LINE + b"\r", b"\xef\xbb\xbf" + LINE, b"\n \r\n" + LINE])
def test_a_message_as_programs_really_write_it(line):
    assert list(Framer().feed(line + b"\n")) == [RESPONSE]


def test_the_limit_is_exact():
    assert list(Framer(len(LINE)).feed(LINE + b"\n")) == [RESPONSE]
    assert [type(frame) for frame in Framer(len(LINE) - 1).feed(LINE + b"\n")] == [Oversized]


def test_a_logged_request_is_not_taken_for_one():
    line = 'received {"jsonrpc":"2.0","id":1,"method":"tools/call"}'
    assert list(Framer().feed(line.encode() + b"\n")) == [NonMessage(line)]


@pytest.mark.parametrize("value", [b"[" * 100_000, b"9" * 100_000])
def test_a_message_that_cannot_be_read_is_not_mistaken_for_noise(value):
    (frame,) = Framer().feed(b'{"jsonrpc":"2.0","id":1,"result":' + value + b"}\n")
    assert isinstance(frame, Oversized)


def test_numbers_that_json_lacks_become_null():
    assert encode({"a": [float("nan"), float("inf")]}) == b'{"a":[null,null]}'

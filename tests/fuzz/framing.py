"""Fuzz the stdio framing with atheris: `python -m tests.fuzz.framing -max_total_time=600`."""

import json
import sys

from mcpglue_cli.protocol import framing, jsonrpc

LIMIT = 96
SENTINEL = {"jsonrpc": "2.0", "id": "sentinel", "result": {}}
# A byte from 0x80 up stands for one of these, so that random input is often nearly a message.
PIECES = [
    b'{"jsonrpc":"2.0",',
    b'"id":1,',
    b'"id":"a",',
    b'"id":null,',
    b'"method":"m"',
    b'"result":{}',
    b'"error":',
    b',"params":',
    b"}\n",
    b"\r\n",
    b"\xef\xbb\xbf",
    b'"\\ud800"',
    b"NaN",
    b"1e999",
    b"\xe6\x95\xb0",
    b"\xff",
    b'[{"jsonrpc":"2.0","method":"m"}',
    b"]\n",
]


def frames(stream, size):
    framer = framing.Framer(LIMIT)
    chunks = (stream[start : start + size] for start in range(0, len(stream), size))
    return [frame for chunk in chunks for frame in framer.feed(chunk)]


def refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


def check(data):
    """Chunking changes nothing, no message is lost, and no input spoils the line after it."""
    stream = b"".join(PIECES[b % len(PIECES)] if b >= 0x80 else bytes([b]) for b in data[1:])
    stream += b"\n" + jsonrpc.encode(SENTINEL) + b"\n"
    whole = frames(stream, len(stream))
    assert repr(frames(stream, 1 + sum(data[:1]))) == repr(whole)
    assert whole[-1] == SENTINEL
    messages = [jsonrpc.encode(frame) for frame in whole if isinstance(frame, dict)]
    for encoded in messages:
        assert b"\n" not in encoded
        assert jsonrpc.is_message(json.loads(encoded, parse_constant=refuse))
    for line in stream.split(b"\n"):
        try:
            value = json.loads(line.decode())
        except (ValueError, RecursionError):
            continue
        if len(line) <= LIMIT and jsonrpc.is_message(value):
            assert jsonrpc.encode(value) in messages


if __name__ == "__main__":
    import atheris

    atheris.instrument_all()
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()

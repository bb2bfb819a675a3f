"""Messages and listed items, against json and the Python SDK's types."""

import json
from decimal import Decimal

import mcp_types

from mcpglue_cli.protocol import framing, jsonrpc
from mcpglue_cli.protocol.listing import SHAPES, read_pages
from tests.fuzz.inputs import Choices, spelt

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


def check_framing(data):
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


def exactly(line):
    return json.loads(line, parse_float=Decimal, parse_constant=refuse)


def check_numbers(data):
    """A number leaves with the value that it came with."""
    number = spelt(data[:40], [*"0123456789.-eE+", "0.", "0" * 9, "e-32", "e30", "e400", ","])
    line = f'{{"jsonrpc":"2.0","id":1,"result":[{number}]}}'
    try:
        sent = exactly(line)
    except (ValueError, ArithmeticError, AssertionError):
        return
    assert exactly(jsonrpc.encode(framing.parse(line))) == sent


MODELS = (mcp_types.Tool, mcp_types.Prompt, mcp_types.Resource, mcp_types.ResourceTemplate)
FIELDS = """name title description _meta icons src mimeType sizes theme annotations readOnlyHint
audience priority lastModified size arguments required inputSchema outputSchema properties type
$schema $id""".split()  # noqa: SIM905
SCALARS = [None, True, 1, -1, 0.5, 2**63, "", "a", "object", "dark", "user", "\ud800", [], {}]
SCALARS += ["2026-01-01T00:00:00Z", ["a"], [{"name": "a"}], [{"src": "a"}]]


def listed(method, items):
    """The pages are at hand, so the coroutine never waits."""

    async def fetch(_):
        return {SHAPES[method].field: items}

    try:
        read_pages(method, fetch, lambda note: None, [] if "tools" in method else None).send(None)
    except StopIteration as done:
        return done.value


def check_items(data):
    """The SDK takes each item that is kept, and a second repair changes nothing."""
    choices = Choices(data)
    method, model = choices.among(list(zip(SHAPES, MODELS, strict=True)))
    items = listed(method, [{SHAPES[method].key: "a:b", **choices.table(FIELDS, SCALARS)}])
    for item in items:
        model.model_validate_json(json.dumps(item))
    assert listed(method, items) == items


TARGETS = {"framing": check_framing, "numbers": check_numbers, "items": check_items}

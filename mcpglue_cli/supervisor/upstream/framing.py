"""Cut a stream of bytes into JSON-RPC messages, one a line."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from mcpglue_cli.supervisor.upstream.contract import Json
from mcpglue_cli.supervisor.upstream.jsonrpc import MAX_MESSAGE_BYTES, is_message

_decode = json.JSONDecoder(strict=False).decode
_OBJECT_START = re.compile(r'\{ ?"(?:jsonrpc|id|result|error)"')


class Noise(NamedTuple):
    """A line that is no message."""

    text: str
    # What it says, if it is JSON.
    value: object = None


class Oversized(NamedTuple):
    """Perhaps a message, but past a limit of size or nesting."""

    reason: str


Frame = Json | Noise | Oversized


class Framer:
    """Holds at most `limit` bytes. The frames do not depend on how the stream was chunked."""

    def __init__(self, limit: int = MAX_MESSAGE_BYTES) -> None:
        self._limit = limit
        self._partial = bytearray()
        self._discarding = False

    def feed(self, data: bytes) -> Iterator[Frame]:
        *lines, rest = data.split(b"\n")
        for line in lines:
            if self._partial or self._discarding or len(line) > self._limit:
                yield from self._hold(line)
                text = self._partial.decode(errors="replace")
                self._partial.clear()
                self._discarding = False
            else:
                text = line.decode(errors="replace")
            if text and not text.isspace():
                yield from _frames(text)
        if rest:
            yield from self._hold(rest)

    def _hold(self, piece: bytes) -> Iterator[Oversized]:
        if self._discarding:
            return
        if len(self._partial) + len(piece) <= self._limit:
            self._partial += piece
            return
        self._partial.clear()
        self._discarding = True
        yield Oversized(f"over {self._limit / 2**20:g} MiB")


def parse(text: str) -> Frame:
    try:
        value = _decode(text)
    except json.JSONDecodeError:
        return Noise(text)
    except RecursionError:
        return Oversized("nested too deeply") if '"jsonrpc"' in text else Noise(text)
    except ValueError:
        return (
            Oversized("written with a number too long to read")
            if '"jsonrpc"' in text
            else Noise(text)
        )
    return value if is_message(value) else Noise(text, value)


def _frames(line: str) -> tuple[Frame, ...]:
    frame = parse(line.removeprefix("\ufeff"))
    if isinstance(frame, Noise) and frame.value is None:
        # Text printed without a newline runs into the next message. Only a response is rescued:
        # a request in the middle of a line is more likely a log of one.
        for start in islice(_OBJECT_START.finditer(line, 1), 4):
            rescued = parse(line[start.start() :])
            if isinstance(rescued, dict) and "method" not in rescued:
                return Noise(line[: start.start()]), rescued
    return (frame,)

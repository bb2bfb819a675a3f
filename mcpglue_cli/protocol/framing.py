"""Cut a stream of bytes into JSON-RPC messages, one a line."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from mcpglue_cli.protocol.jsonrpc import MAX_DEPTH, MAX_MESSAGE_BYTES, Json, is_message
from mcpglue_cli.protocol.numbers import read_number

_decode = json.JSONDecoder(strict=False, parse_float=read_number).decode
_OBJECT_START = re.compile(r'\{ ?"(?:jsonrpc|id|result|error)"')
_HOLDERS = (dict, list)
_TOO_DEEP = f"nested more than {MAX_DEPTH} deep"


class NonMessage(NamedTuple):
    """A line that is no message."""

    text: str
    # What it says, if it is JSON.
    value: object = None

    def batch(self) -> list[Json]:
        """Its messages, if it is an array of them, which 2025-03-26 allows."""
        items = self.value if isinstance(self.value, list) else []
        return items if all(map(is_message, items)) else []


class Oversized(NamedTuple):
    """Perhaps a message, but past a limit of size or nesting."""

    reason: str
    # What it says, if it could be read at all.
    value: object = None


Frame = Json | NonMessage | Oversized


class Framer:
    """Holds at most `limit` bytes. The frames do not depend on how the stream was chunked.

    A server's faulty lines are repaired, since nobody can tell it of them. A client is told.
    """

    def __init__(self, limit: int = MAX_MESSAGE_BYTES, *, repairing: bool = True) -> None:
        self._limit, self._repairing = limit, repairing
        self._partial = bytearray()
        self._discarding = False

    def feed(self, data: bytes) -> Iterator[Frame]:
        """Take the next bytes, and yield a frame for each line that they complete."""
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
                frame = parse(text.removeprefix("\ufeff"))
                if self._repairing and isinstance(frame, NonMessage):
                    yield from _repaired(frame)
                else:
                    yield frame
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
    """Read one line as a message, or say in what way it is none."""
    try:
        value = _decode(text)
    except json.JSONDecodeError:
        return NonMessage(text)
    except RecursionError:
        return Oversized(_TOO_DEEP) if '"jsonrpc"' in text else NonMessage(text)
    except ValueError:
        return (
            Oversized("written with a number too long to read")
            if '"jsonrpc"' in text
            else NonMessage(text)
        )
    if text.count("{") + text.count("[") > MAX_DEPTH and _is_too_deep(value):
        return Oversized(_TOO_DEEP, value) if '"jsonrpc"' in text else NonMessage(text)
    return value if is_message(value) else NonMessage(text, value)


def _is_too_deep(value: object) -> bool:
    level: list[Any] = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        groups = (holder.values() if isinstance(holder, dict) else holder for holder in level)
        if not (level := [item for group in groups for item in group if type(item) in _HOLDERS]):
            return False
    return True


def _repaired(frame: NonMessage) -> Sequence[Frame]:
    line, value = frame
    if isinstance(value, dict) and "method" not in value:
        # What a JavaScript handler that returns nothing sends. Its call must fail, not hang.
        empty = {**value, "result": None}
        return [empty if is_message(empty) else frame]
    if value is None:
        # Text printed without a newline runs into the next message. Only a response is rescued:
        # a request in the middle of a line is more likely a log of one.
        for start in islice(_OBJECT_START.finditer(line, 1), 4):
            rescued = parse(line[start.start() :])
            if isinstance(rescued, dict) and "method" not in rescued:
                return NonMessage(line[: start.start()]), rescued
    return frame.batch() or [frame]

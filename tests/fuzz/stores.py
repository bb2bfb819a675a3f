"""The files that mcpglue writes and reads back: the lock and the log."""

import json
import math
import tomllib
from contextlib import suppress

from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.operations import log
from mcpglue_cli.policy import activity
from mcpglue_cli.policy.catalogue import Catalogue, differences
from mcpglue_cli.policy.hidden_characters import INVISIBLE
from mcpglue_cli.policy.lock_format import lock_text, parse_lock
from mcpglue_cli.protocol.numbers import read_number
from tests.fuzz.inputs import Choices, spelt

PIECES = [*"\"'\\ \n\r\t\x1bé😀\u200b\u2028\ufeff\U000e0041e.", "'''", '"""', "\\u0020", "\r\n"]
SCALARS = [*PIECES, None, True, 1, 10**30, 0.1, read_number("1e400"), read_number("-1.10e0")]
LOGGED = [
    "null",
    "1",
    "-1",
    "1e999",
    "NaN",
    '"a"',
    '"nan"',
    "[]",
    "true",
    "1e18",
    "-1e11",
    "9" * 400,
]
SINCE = ["2026-01-01", "0001-01-01", "9999-12-31", "T23:59", "Z", "+01:00", "٣", "today", *"2.h "]


def check_lock(data):
    """A catalogue comes back as it was, from text that hides nothing. Damage is only refused."""
    choices = Choices(data)
    name, tool, prose = (choices.text(PIECES) for _ in range(3))
    schema = choices.table(["required", *PIECES], SCALARS)
    catalogue = Catalogue({tool: {"description": prose, "inputSchema": schema}}, {}, prose or None)
    text = lock_text({name: catalogue})
    tomllib.loads(text)
    assert not INVISIBLE.search(text) and " \n" not in text
    for saved in (text, "\ufeff" + text.replace("\n", "\r\n")):
        assert not differences(name, catalogue, parse_lock(saved.encode(), "lock")[name])
    at = len(text) - choices.below(256)
    damaged = text[:at] + choices.text([*PIECES, *"[]=", "tools", "NaN"]) + text[at + 1 :]
    with suppress(Refusal):
        read = parse_lock(damaged.encode(), "lock")
        assert lock_text(parse_lock(lock_text(read).encode(), "lock")) == lock_text(read)


def check_log(data):
    """A line is read after any torn one, and whatever is read can be printed as JSON."""
    choices = Choices(data)
    call = activity.Activity("call", choices.text(PIECES), choices.text(PIECES), None, "ok", 1.5)
    line = activity._line(1e9, call).encode()
    assert log._parsed(line[: choices.below(len(line))] + line) == (1e9, call)
    key = choices.among(["version", "time", *call._fields])
    changed = line[:-2] + f',"{key}":{choices.text(LOGGED, 2)}}}'.encode()
    if logged := log._parsed(changed):
        json.dumps([logged, log.tool_use([logged])], allow_nan=False)


def check_since(data):
    with suppress(ValueError):
        assert math.isfinite(log.parse_since(spelt(data[:6], SINCE)))


TARGETS = {"lock": check_lock, "log": check_log, "since": check_since}

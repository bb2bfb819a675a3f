"""Read a workspace's log, follow it, and sum up the use of each tool."""

import json
import math
import os
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from mcpglue_cli.declarations.names import server_id
from mcpglue_cli.policy.activity import LINE_START, VERSION, Activity, log_paths
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.supervisor.store import stored_record

_POLL_SECONDS = 0.2
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_DAYS_AGO = {"today": 0, "yesterday": 1}


class Logged(NamedTuple):
    """A line of the log."""

    time: float
    activity: Activity


class ToolUse(NamedTuple):
    """How one tool has fared. The times are those of the calls that reached its server."""

    server: str
    tool: str
    calls: int
    errors: int
    refused: int
    median_ms: float | None
    p95_ms: float | None


def parse_since(text: str) -> float:
    """The moment meant by `2h`, `yesterday` or an ISO date and time. Raises `ValueError`."""
    if span := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])", text):
        return time.time() - float(span[1]) * _UNITS[span[2]]
    if text in _DAYS_AGO:
        text = str(date.today() - timedelta(_DAYS_AGO[text]))
    moment = datetime.fromisoformat(text)
    # Windows has no time stamp for a local time beyond these years, and no log has a line there.
    if not 1970 < moment.year < 3000:
        moment = datetime(1971 if moment.year <= 1970 else 2999, 1, 1)
    return moment.timestamp()


def read_log(
    root: Path, server: str | None, since: float, *, follow: bool = False
) -> Iterator[Logged]:
    """The lines, oldest first. Damaged ones, and those of a newer format, are passed over."""
    for line in _lines(log_paths(root), follow):
        if (logged := _parsed(line)) and logged.time >= since:
            name = logged.activity.server
            if server is None or (name is not None and server in (name, server_id(name))):
                yield logged


def tool_use(log: Iterable[Logged]) -> list[ToolUse]:
    """Each tool that was asked for, the most called first."""
    calls: dict[tuple[str, str], list[Activity]] = defaultdict(list)
    for _, each in log:
        if each.event == "call" and each.server and each.tool:
            calls[each.server, each.tool].append(each)
    uses = []
    for (server, tool), own in calls.items():
        outcomes = [each.outcome for each in own]
        times = sorted(each.ms for each in own if each.ms is not None)
        median, p95 = (times[int(len(times) * share)] if times else None for share in (0.5, 0.95))
        refused = outcomes.count("refused")
        uses.append(
            ToolUse(server, tool, len(own) - refused, outcomes.count("error"), refused, median, p95)
        )
    return sorted(uses, key=lambda use: (-use.calls, use.server, use.tool))


def unused_tools(
    snapshot: Snapshot, only: str | None, uses: Iterable[ToolUse]
) -> dict[str, list[str]]:
    """By server, the tools that it offered in its last session and that nobody has called."""
    used = {(use.server, use.tool) for use in uses if use.calls}
    unused = {}
    for server in snapshot.workspace.servers.values():
        if only in (None, server.name, server.id) and (
            record := stored_record(snapshot.root, server)
        ):
            offered = filter(server.entry.tools.admits, record.inventories[0].catalogue.tools)
            if tools := [tool for tool in offered if (server.shown_name, tool) not in used]:
                unused[server.shown_name] = tools
    return unused


def _lines(paths: Iterable[Path], follow: bool) -> Iterator[bytes]:
    # By inode, since the current file becomes the older one. No file is held open meanwhile.
    read: dict[int, tuple[bytes, int]] = {}
    while True:
        for path in paths:
            data = b""
            with suppress(FileNotFoundError), path.open("rb") as file:
                # An inode is used again once its file is gone; the first line tells them apart.
                inode, first = os.fstat(file.fileno()).st_ino, file.readline()
                known, offset = read.get(inode, (first, 0))
                start = file.seek(offset if known == first else 0)
                data = file.read()
                data = data[: data.rfind(b"\n") + 1]
                read[inode] = first, start + len(data)
            yield from data.splitlines()
        if not follow:
            return
        time.sleep(_POLL_SECONDS)


def _parsed(line: bytes) -> Logged | None:
    with suppress(ValueError, RecursionError, LookupError, TypeError, OverflowError, OSError):
        stored: dict[str, Any] = json.loads(line[max(line.rfind(LINE_START), 0) :])
        fields = {name: stored[name] for name in Activity._fields}
        ms = fields.pop("ms")
        is_text = all(isinstance(each, str | None) for each in fields.values())
        if stored["version"] == VERSION and is_text and (ms is None or math.isfinite(ms)):
            moment = datetime.fromtimestamp(stored["time"]).timestamp()
            return Logged(moment, Activity(**fields, ms=None if ms is None else float(ms)))
    return None

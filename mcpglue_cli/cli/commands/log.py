"""`mcpglue log`."""

import json
import sys
import time

import typer

from mcpglue_cli.cli.options import Common, option, switch
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.empty import report_nearest
from mcpglue_cli.cli.render.tables import print_facts, print_table
from mcpglue_cli.cli.render.text import Piece, Tone
from mcpglue_cli.operations.log import (
    Logged,
    ToolUse,
    parse_since,
    read_log,
    tool_use,
    unused_tools,
)
from mcpglue_cli.policy.snapshot import load_snapshot
from mcpglue_cli.supervisor.status import timestamp

_TONES: dict[str | None, Tone] = {"ok": "good", "error": "error", "refused": "warning"}


def run(
    common: Common,
    server: str | None = option("--server", "NAME", "Only this server."),
    since: str | None = option("--since", "WHEN", "Such as 30m, 2h, 7d, today or 2026-01-31."),
    follow: bool = switch("--follow", "Go on printing what happens, until Ctrl-C."),
    stats: bool = switch("--stats", "Each tool's use, errors and latency, and the unused tools."),
) -> None:
    """Show this workspace's tool calls, edits and grants.

    Refused calls and changed tools are shown too. No arguments or results are kept. With --json,
    each line is one object.

    Example: mcpglue log --since 2h
    """
    if follow and stats:
        raise typer.BadParameter("give either --follow or --stats")
    try:
        start = 0.0 if since is None else parse_since(since)
    except (ValueError, OverflowError):
        message = "give a span such as 30m, 2h or 7d, a date such as 2026-01-31, or today"
        raise typer.BadParameter(message, param_hint="--since") from None
    snapshot = load_snapshot(common.directory, common.presets)
    if snapshot.settings.log == "off":
        output.warn("the log is off. Turn it on: mcpglue config unset log")
    # A server that is no longer declared still has its history.
    if server is not None and not any(read_log(snapshot.root, server, 0)):
        snapshot.workspace.find(server)
    report_nearest(snapshot.root, snapshot.workspace.options)
    log = read_log(snapshot.root, server, start, follow=follow)
    if stats:
        uses = tool_use(log)
        _print_stats(uses, unused_tools(snapshot, server, uses), as_json=common.as_json)
        return
    logged = None
    for logged in log:
        (_print_json_line if common.as_json else _print_line)(logged)
        if follow:
            sys.stdout.flush()
    if logged is None:
        output.print_err(f"Nothing is logged for {server or snapshot.root}.")


def _print_json_line(logged: Logged) -> None:
    line = {"time": timestamp(logged.time), **logged.activity._asdict()}
    sys.stdout.write(json.dumps(line) + "\n")


def _print_line(logged: Logged) -> None:
    event, server, tool, client, outcome, ms, detail = logged.activity
    words: list[tuple[str | None, Tone]] = [
        (event.ljust(len("grant")), "plain"),
        (" ".join(filter(None, (server, tool))), "strong"),
        (outcome, _TONES.get(outcome, "plain")),
        (None if ms is None else f"{_ms(ms)} ms", "plain"),
        (detail, "plain"),
        (client and f"({client})", "faint"),
    ]
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(logged.time))
    line = [(f"  {text}", tone) for text, tone in words if text]
    output.write_wrapped(sys.stdout, [(when, "faint"), *line], len(when) + 2)


def _print_stats(uses: list[ToolUse], unused: dict[str, list[str]], *, as_json: bool) -> None:
    if as_json:
        never = [{"server": name, "tool": tool} for name in unused for tool in unused[name]]
        tools = [use._asdict() for use in uses]
        output.print_json({"tools": tools, "unused": never, "diagnostics": []})
        return
    rows: list[list[Piece]] = [
        [
            (use.server, "strong"),
            use.tool,
            str(use.calls),
            (str(use.errors), "error" if use.errors else "plain"),
            (str(use.refused), "warning" if use.refused else "plain"),
            *("-" if ms is None else _ms(ms) for ms in (use.median_ms, use.p95_ms)),
        ]
        for use in uses
    ]
    if rows:
        headings = ("SERVER", "TOOL", "CALLS", "ERRORS", "REFUSED", "MEDIAN MS", "P95 MS")
        print_table(headings, rows, elastic=(0, 1))
    else:
        output.print_out("No call is logged.")
    if unused:
        output.print_out()
        output.print_out(("Never called:", "strong"))
        print_facts({name: ", ".join(tools) for name, tools in unused.items()})


def _ms(ms: float) -> str:
    return f"{ms:.1f}" if ms < 10 else f"{ms:.0f}"

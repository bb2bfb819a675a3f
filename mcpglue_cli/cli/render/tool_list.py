"""The text of `tools`."""

import sys
from collections.abc import Sequence

from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.diagnostics import report_diagnostics, report_server_stderr
from mcpglue_cli.cli.render.empty import report_if_empty
from mcpglue_cli.cli.render.hints import hint
from mcpglue_cli.cli.render.output import print_out
from mcpglue_cli.cli.render.text import Piece, StyledLine, Tone, clip, counted
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.operations.tools.listing import ServerTools
from mcpglue_cli.operations.tools.signatures import parameter_texts
from mcpglue_cli.policy.snapshot import Snapshot

_TONES: dict[str, Tone] = {
    "allowed": "good",
    "ask": "warning",
    "excluded": "faint",
    "withheld": "error",
}
_INDENT = " " * 12


def print_listings(listings: Sequence[ServerTools]) -> None:
    """Print each server's tools, and under them what is wrong with it."""
    for each in listings:
        _print_server(each, first=each is listings[0])
        if each.failure:
            report_diagnostics([each.failure])
            report_server_stderr(each.stderr)
        for notice in each.notices:
            _report_notice(notice)


def report_left_out(snapshot: Snapshot, listings: Sequence[ServerTools]) -> None:
    """Name the servers that were not started, and say why."""
    workspace = snapshot.workspace
    report_if_empty(workspace)
    enabled = [server for server in workspace.servers.values() if server.state != "disabled"]
    ungranted = [s.shown_name for s in enabled if snapshot.access(s) in ("unauthorized", "changed")]
    explained = {*ungranted, *(each.name for each in listings)}
    if gateways := [each.shown_name for each in enabled if each.shown_name not in explained]:
        output.print_err(f"Left out, as this workspace's own gateway: {', '.join(gateways)}")
    if ungranted:
        output.print_err(f"Not allowed, so not started: {', '.join(ungranted)}")
        grant = hint("allow", "--all")
        output.print_err(f"Review them with `{hint('scan')}`, then allow them: {grant}")
    elif workspace.servers and not enabled:
        output.print_err("Every server is disabled.")


def _print_server(listing: ServerTools, *, first: bool) -> None:
    if not first:
        print_out()
    size = f"{counted(len(listing.tools), 'tool')}, ~{listing.tokens:,} tokens"
    summary = "down" if listing.failure else size
    print_out((listing.name, "strong"), "  ", (summary, "error" if listing.failure else "faint"))
    columns = output.columns(sys.stdout)
    room = columns and columns - len(_INDENT)
    for tool in listing.tools:
        access = ("  " + tool["access"].ljust(len(_INDENT) - 2), _TONES[tool["access"]])
        texts = parameter_texts(tool)
        cost: Piece = (f"  ~{tool['tokens']:,} tokens", "faint")
        if room and texts and len(tool["signature"] + cost[0]) > room:
            print_out(access, (tool["name"], "strong"), "(")
            for text in texts:
                print_out(_INDENT, "  ", f"{text},")
            print_out(_INDENT, ")", cost)
        else:
            print_out(access, (tool["name"], "strong"), f"({', '.join(texts)})", cost)
        # Its first paragraph. The rest is written for a model.
        about = " ".join(tool.get("description", "").strip().partition("\n\n")[0].split())
        if about:
            line: StyledLine = [(about, "faint")]
            print_out(_INDENT, *(clip(line, max(room, 20)) if room else line))


def _report_notice(notice: Diagnostic) -> None:
    """Under its server, and indented like the tools that it is about."""
    sys.stdout.flush()
    output.write_wrapped(sys.stderr, [(f"  {notice.code}: ", "warning"), notice.message], 4)
    output.write_wrapped(sys.stderr, [("    help: ", "note"), notice.help], 10)

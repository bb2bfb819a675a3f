"""`mcpglue tools`."""

import sys
from typing import TYPE_CHECKING, Any, NamedTuple

import typer

from mcpglue_cli.cli.options import Common, option
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.diagnostics import (
    diagnostic_json,
    report_diagnostics,
    report_server_stderr,
)
from mcpglue_cli.cli.render.empty import report_if_empty
from mcpglue_cli.cli.render.output import print_out
from mcpglue_cli.cli.render.spinner import spinner
from mcpglue_cli.cli.render.text import Piece, StyledLine, Tone, clip, counted
from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.operations.granted import granted_server
from mcpglue_cli.operations.tools.signatures import parameter_texts, signature
from mcpglue_cli.policy.decisions import may_call
from mcpglue_cli.policy.lock import lock_in_force
from mcpglue_cli.policy.snapshot import Snapshot, load_snapshot
from mcpglue_cli.supervisor.eligibility import session_diagnostics

if TYPE_CHECKING:
    from mcpglue_cli.supervisor.driver import Supervisor

_ACCESS = {"allow": "allowed", "ask": "ask", "deny": "excluded"}
_TONES: dict[str, Tone] = {
    "allowed": "good",
    "ask": "warning",
    "excluded": "faint",
    "withheld": "error",
}
_INDENT = " " * 12


class _Listing(NamedTuple):
    name: str
    id: str
    state: str
    # As the server lists them, masked, each with its `access`, `signature` and `tokens`.
    tools: list[dict[str, Any]]
    # Of the tools that the gateway lists.
    tokens: int
    failure: Diagnostic | None
    stderr: tuple[str, ...]
    # Since last time, and what else a person should know of its catalogue.
    changes: list[dict[str, Any]]
    notices: tuple[Diagnostic, ...]


def run(
    common: Common,
    servers: list[str] | None = option("--server", "NAME", "Only this server. Repeatable."),
) -> None:
    """List the granted servers' tools, and their cost in tokens.

    It starts each server to ask it. The word before a tool says what a call will meet:

    \b
    allowed   the gateway passes a call
    ask       the gateway asks you first; see `mcpglue allow --tool`
    excluded  the project's filter rules it out
    withheld  it is new or differs from the lock; see `mcpglue lock`

    Example: mcpglue tools --server github
    """
    from mcpglue_cli.operations.one_shot import run_once

    snapshot = load_snapshot(common.directory, common.presets)
    only = tuple(granted_server(snapshot, name, output.warn).name for name in servers or ())
    with spinner() as show:
        listings, limits = run_once(snapshot, only, _list, show)
    diagnostics = () if only else session_diagnostics(snapshot)
    lock = lock_in_force(snapshot.root)
    lock_errors = [lock.error] if lock and lock.error else []
    notices = [*lock_errors, *(notice for each in listings for notice in each.notices), *limits]
    failures = [each.failure for each in listings if each.failure]
    if common.as_json:
        items = [{key: getattr(each, key) for key in _Listing._fields[:5]} for each in listings]
        found = [*map(diagnostic_json, (*diagnostics, *failures, *notices))]
        changes = [change for each in listings for change in each.changes]
        output.print_json({"servers": items, "changes": changes, "diagnostics": found})
    else:
        report_diagnostics(diagnostics)
        for each in listings:
            _print_server(each, first=each is listings[0])
            if each.failure:
                report_diagnostics([each.failure])
                report_server_stderr(each.stderr)
            for notice in each.notices:
                _report_notice(notice)
        report_diagnostics([*lock_errors, *limits])
    if not only:
        _report_left_out(snapshot, listings, common.hint("allow", "--all"))
    if failures or lock_errors:
        raise typer.Exit(1)


async def _list(supervisor: "Supervisor", _: object) -> tuple[list[_Listing], list[Diagnostic]]:
    from mcpglue_cli.operations.one_shot import failure, survey_all
    from mcpglue_cli.operations.tools.limits import limit_diagnostics
    from mcpglue_cli.protocol.tokens import estimated_tokens
    from mcpglue_cli.supervisor.secrets import Secrets

    # As they stand now, since a server may crash when it is asked for another list.
    statuses = {member: member.status for member in supervisor.members if member.status.selected}
    await survey_all(statuses)
    listings = []
    for member, status in statuses.items():
        server, secrets, tools = member.server, Secrets(member), []
        for tool in member.tools if status.up else ():
            access = _ACCESS[may_call(supervisor.snapshot, server, tool["name"]).verdict]
            if ("tool", tool["name"]) in member.offering.withheld:
                access = "withheld"
            shown = {**secrets.in_tool(tool), "tokens": estimated_tokens([tool])}
            tools.append({**shown, "access": access, "signature": signature(shown)})
        why = None if status.up else failure(member)
        names = server.shown_name, mask_tokens(server.id)
        record, notices = member.offering.record, member.offering.notices
        changes = (
            [each.as_json() for each in record.changes] if record and not record.reviewed else []
        )
        tokens = sum(tool["tokens"] for tool in tools if tool["access"] in ("allowed", "ask"))
        stderr = member.latest.stderr
        listings.append(
            _Listing(*names, status.state, tools, tokens, why, stderr, changes, notices)
        )
        if status.up:
            member.offering.mark_reviewed()
    return listings, limit_diagnostics(supervisor.snapshot.workspace, supervisor.members)


def _print_server(listing: _Listing, *, first: bool) -> None:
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
                print_out(_INDENT, "  ", text, ",")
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


def _report_left_out(snapshot: Snapshot, listings: list[_Listing], allow_all: str) -> None:
    workspace = snapshot.workspace
    report_if_empty(workspace)
    enabled = [server for server in workspace.servers.values() if server.state != "disabled"]
    ungranted = [s.shown_name for s in enabled if snapshot.access(s) in ("unauthorized", "changed")]
    explained = {*ungranted, *(each.name for each in listings)}
    if gateways := [each.shown_name for each in enabled if each.shown_name not in explained]:
        output.print_err(f"Left out, as this workspace's own gateway: {', '.join(gateways)}")
    if ungranted:
        output.print_err(f"Not granted, so not started: {', '.join(ungranted)}")
        output.print_err(f"Review them with `mcpglue scan`, then grant them: {allow_all}")
    elif workspace.servers and not enabled:
        output.print_err("Every server is disabled.")

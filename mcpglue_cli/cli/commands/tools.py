"""`mcpglue tools`."""

import shutil
import sys
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from mcpglue_cli.cli.options import HERE, Directory, Json, PresetsFile, hint
from mcpglue_cli.cli.render import output, overview
from mcpglue_cli.cli.render.diagnostics import diagnostic_json, write_diagnostic
from mcpglue_cli.cli.render.output import Style, counted, say
from mcpglue_cli.cli.render.spinner import spinner
from mcpglue_cli.diagnostics.masking import printable
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.operations.granted import granted_server
from mcpglue_cli.operations.tools.signatures import parameter_texts, signature
from mcpglue_cli.policy.decisions import may_call
from mcpglue_cli.policy.snapshot import Snapshot, load_snapshot
from mcpglue_cli.supervisor.eligibility import session_faults

if TYPE_CHECKING:
    from mcpglue_cli.supervisor.driver import Supervisor

_ACCESS = {"allow": "allowed", "ask": "ask", "deny": "excluded"}
_STYLES: dict[str, Style] = {"allowed": "good", "ask": "warning", "excluded": "faint"}
_INDENT = " " * 12


class _Listing(NamedTuple):
    name: str
    id: str
    state: str
    # As the server lists them, masked, each with its `access` and `signature`.
    tools: list[dict[str, Any]]
    failure: Diagnostic | None
    stderr: tuple[str, ...]


def run(
    servers: Annotated[
        list[str] | None,
        typer.Option("--server", metavar="NAME", help="Only this server. Repeatable."),
    ] = None,
    directory: Directory = HERE,
    presets: PresetsFile = None,
    as_json: Json = False,
) -> None:
    """Start the granted servers, and list their tools.

    \b
    allowed   the gateway passes a call
    ask       the gateway asks you first; see `mcpglue allow --tool`
    excluded  the project's filter rules it out

    Example: mcpglue tools --server github
    """
    from mcpglue_cli.cli.render.diagnostics import tell_stderr
    from mcpglue_cli.operations.one_shot import run_errand

    snapshot = load_snapshot(directory, presets)
    only = tuple(granted_server(snapshot, name, output.warn).name for name in servers or ())
    with spinner() as show:
        listings = run_errand(snapshot, only, _list, show)
    faults = () if only else session_faults(snapshot)
    failures = [each.failure for each in listings if each.failure]
    if as_json:
        items = [{key: getattr(each, key) for key in _Listing._fields[:4]} for each in listings]
        diagnostics = [*map(diagnostic_json, (*faults, *failures))]
        output.say_json({"servers": items, "diagnostics": diagnostics})
    else:
        for fault in faults:
            write_diagnostic(sys.stderr, fault)
        for each in listings:
            _say_server(each, first=each is listings[0])
            if each.failure:
                sys.stdout.flush()
                write_diagnostic(sys.stderr, each.failure)
                tell_stderr(each.stderr)
    if not only:
        _tell_left_out(snapshot, listings, hint(directory, presets, "allow", "--all"))
    if failures:
        raise typer.Exit(1)


async def _list(supervisor: "Supervisor", _: object) -> list[_Listing]:
    from mcpglue_cli.operations.one_shot import failure
    from mcpglue_cli.supervisor.secrets import Secrets

    listings = []
    for member in (member for member in supervisor.members if member.status.selected):
        server, status, secrets, tools = member.server, member.status, Secrets(member), []
        for tool in member.tools if status.up else ():
            access = _ACCESS[may_call(supervisor.snapshot, server, tool["name"]).verdict]
            shown = secrets.in_tool(tool)
            tools.append({**shown, "access": access, "signature": signature(shown)})
        why = None if status.up else failure(member)
        listings.append(
            _Listing(server.name, server.id, status.state, tools, why, member.latest.stderr)
        )
    return listings


def _say_server(listing: _Listing, *, first: bool) -> None:
    if not first:
        say()
    summary = "down" if listing.failure else counted(len(listing.tools), "tool")
    say((listing.name, "strong"), "  ", (summary, "error" if listing.failure else "faint"))
    room = shutil.get_terminal_size().columns - len(_INDENT) if sys.stdout.isatty() else None
    for tool in listing.tools:
        access = ("  " + tool["access"].ljust(len(_INDENT) - 2), _STYLES[tool["access"]])
        texts = parameter_texts(tool)
        if room and texts and len(tool["signature"]) > room:
            say(access, (tool["name"], "strong"), "(")
            for text in texts:
                say(_INDENT, "  ", text, ",")
            say(_INDENT, ")")
        else:
            say(access, (tool["name"], "strong"), f"({', '.join(texts)})")
        # Its first paragraph. The rest is written for a model.
        about = " ".join(tool.get("description", "").strip().partition("\n\n")[0].split())
        if about:
            say(_INDENT, (_shortened(about, room) if room else about, "faint"))


def _shortened(text: str, room: int) -> str:
    from rich.text import Text

    line = Text(printable(text))
    line.truncate(max(room, 20), overflow="ellipsis")
    return line.plain


def _tell_left_out(snapshot: Snapshot, listings: list[_Listing], allow_all: str) -> None:
    workspace = snapshot.workspace
    if not workspace.servers and not workspace.file_faults:
        overview.tell_nothing_declared(workspace)
    enabled = [server for server in workspace.servers.values() if server.state != "disabled"]
    ungranted = [s.name for s in enabled if snapshot.access(s) in ("unauthorized", "changed")]
    explained = {*ungranted, *(each.name for each in listings)}
    if gateways := [server.name for server in enabled if server.name not in explained]:
        output.tell(f"Left out, as this workspace's own gateway: {', '.join(gateways)}")
    if ungranted:
        output.tell(f"Not granted, so not started: {', '.join(ungranted)}")
        output.tell(f"Review them with `mcpglue scan`, then grant them: {allow_all}")
    elif workspace.servers and not enabled:
        output.tell("Every server is disabled.")

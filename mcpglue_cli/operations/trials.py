"""`doctor --connect`: start the granted project servers as one client would, and time them."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from mcpglue_cli.client_view.launch import server_environment, startup_seconds
from mcpglue_cli.client_view.stack import Stack
from mcpglue_cli.client_view.tool_limits import ListedTools, too_many_tools, unusable_tools
from mcpglue_cli.client_view.view import LayerEntry, ViewedServer
from mcpglue_cli.declarations.copies import counted
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import ToolFilter
from mcpglue_cli.declarations.resolving import Resolver
from mcpglue_cli.diagnostics.codes import loading as codes
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.operations.doctor import ClientReport, ServerReport, Trial
from mcpglue_cli.operations.granted import granted_server
from mcpglue_cli.operations.one_shot import Show, failure
from mcpglue_cli.operations.tools.limits import listed_tools
from mcpglue_cli.policy.environment import is_withheld
from mcpglue_cli.policy.snapshot import Snapshot, load_snapshot
from mcpglue_cli.protocol.jsonrpc import Json
from mcpglue_cli.supervisor.driver import Supervisor
from mcpglue_cli.supervisor.options import one_attempt, roots_only
from mcpglue_cli.supervisor.session import run_session
from mcpglue_cli.supervisor.state import Launch
from mcpglue_cli.upstream.contract import Hooks


def with_trials(report: ClientReport, snapshot: Snapshot, show: Show) -> ClientReport:
    """Try each server that the client loads. One that is not tried gets a note that says why."""
    stack, servers = report.view.stack, {each.server.name: each for each in report.servers}
    snapshots = {snapshot.root: snapshot}
    launches: dict[Path, dict[str, Launch]] = {}
    for name, each in servers.items():
        if each.server.loads == "no":
            continue
        try:
            home = _granted_in(each.server, snapshots, snapshot.presets_file)
            launch = _launch(stack, each.server, home)
            launches.setdefault(home.root, {})[name] = launch
        except Refusal as refusal:
            cause = refusal.diagnostics[-1]
            note = codes.NOT_TRIED(f"not started: {cause.message}", cause.help, server=name)
            servers[name] = each._replace(diagnostics=(*each.diagnostics, note))
    listed: list[ListedTools] = []
    for root, group in launches.items():
        show(f"Starting {', '.join(group)} as {stack.client_name} would")
        for name, trial, found in _try(stack, snapshots[root], group, servers, listed):
            known = {each.code for each in servers[name].diagnostics}
            new = tuple(each for each in found if each.code not in known)
            diagnostics = (*servers[name].diagnostics, *new)
            fails = any(each.severity == "error" for each in found)
            servers[name] = ServerReport(servers[name].server, diagnostics, fails, trial)
    together = too_many_tools(listed, [stack.preset])
    return report._replace(servers=tuple(servers.values()), shared=tuple(together))


def _granted_in(
    server: ViewedServer, snapshots: dict[Path, Snapshot], presets_file: Path | None
) -> Snapshot:
    """The winning entry's workspace. Raises `Refusal` unless grants cover each part of it."""

    def granted(entry: LayerEntry, folder: Path) -> Snapshot:
        if folder not in snapshots:
            snapshots[folder] = load_snapshot(folder, presets_file)
        snapshot = snapshots[folder]
        own = granted_server(snapshot, server.name, lambda _: None)
        if own.obstacle:
            raise Refusal(own.obstacle)
        covered = [*counted(own.copies), *(each for each in own.copies if each.superseded)]
        is_covered = any(
            (each.file.data, each.path) == (entry.written.file.data, entry.written.path)
            for each in covered
        )
        if not snapshot.trusted and (own.differences or not is_covered):
            message = "the grant is for another copy of it"
            raise Refusal(codes.NOT_TRIED(message, "Make the copies agree: mcpglue sync"))
        return snapshot

    winner = server.winner
    if not (winner.layer.folder and winner.taken.entry.transport):
        message = "mcpglue starts only the servers that a project declares"
        raise Refusal(codes.NOT_TRIED(message, "Start its client to try it."))
    for other in server.others:
        if other.effect == "merged" and other.entry.layer.folder:
            granted(other.entry, other.entry.layer.folder)
    return granted(winner, winner.layer.folder)


def _launch(stack: Stack, server: ViewedServer, snapshot: Snapshot) -> Launch:
    """The client's launch. A project's `.env` is left out of it, since no grant covers that.

    Stored values are put in when it starts, as for a client under `env run`.
    """
    options = snapshot.workspace.options
    environ = options.surroundings.environ
    passed = (name for name, value in environ.items() if is_withheld(name, value))
    surroundings = options.surroundings._replace(pass_env=tuple(passed))
    resolution = Resolver(surroundings, options.file_bytes).resolve(server.effective)
    if not (spec := resolution.spec):
        lacking = (*resolution.diagnostics, *resolution.machine_diagnostics)
        raise Refusal(*lacking or server.effective.diagnostics)
    waited = snapshot.settings.limits.startup_seconds
    if (
        timeout := startup_seconds(stack, server.effective, environ)
    ) != stack.rules.startup_seconds:
        waited = max(waited, timeout or 0)
    environment = server_environment(stack, spec, environ) if spec.transport == "stdio" else {}
    return Launch(spec, environment, startup_seconds=waited)


def _try(
    stack: Stack,
    snapshot: Snapshot,
    launches: dict[str, Launch],
    reports: dict[str, ServerReport],
    listed: list[ListedTools],
) -> list[tuple[str, Trial, list[Diagnostic]]]:
    """`listed` gains the tools of each server that starts."""
    began: dict[str, float] = {}
    junk: dict[str, str] = {}

    def hooks(name: str) -> Hooks:
        async def capabilities() -> Json:
            # The handshake comes next. Waiting for a slot was our time, not the server's.
            began[name] = time.monotonic()
            return {"roots": {}}

        def on_junk(line: str) -> None:
            junk.setdefault(name, line)

        return roots_only(stack.directory)._replace(capabilities=capabilities, on_junk=on_junk)

    async def job(supervisor: Supervisor) -> list[tuple[str, Trial, list[Diagnostic]]]:
        await supervisor.settled()
        results = []
        for member in supervisor.members:
            name, status = member.server.name, member.status
            entry = reports[name].server.effective
            timeout = startup_seconds(stack, entry, snapshot.workspace.options.surroundings.environ)
            found = [_junk(junk[name])] if name in junk else []
            found += member.blocked
            if status.up and status.connected_at:
                seconds = round(status.connected_at - began[name], 3)
                trial = Trial(seconds, timeout, status.tools)
                found += _slowness(stack, seconds, timeout)
                listed.append(listed_tools(member)._replace(filter=_honoured_filter(stack, entry)))
                found += unusable_tools(listed[-1], [stack.preset])
            else:
                trial = Trial(None, timeout, stderr=(member.last_failure or member.latest).stderr)
                found.append(_as_client(stack, failure(member)))
            placed = [each._replace(place=entry.origin).reworded(server=name) for each in found]
            results.append((name, trial, placed))
        return results

    def relaunch(name: str, own: Launch) -> Launch:
        # All else that a grant puts on a launch stays.
        wanted = launches[name]
        return replace(
            own,
            spec=wanted.spec,
            environment=wanted.environment,
            startup_seconds=wanted.startup_seconds,
        )

    options = one_attempt(tuple(launches))._replace(hooks=hooks, relaunch=relaunch, remembers=False)
    return run_session(snapshot, options, job)


def _honoured_filter(stack: Stack, entry: Declaration) -> ToolFilter:
    fields, written = stack.preset.client.fields, entry.entry.tools
    return ToolFilter(
        written.include if "include_tools" in fields else None,
        written.exclude if "exclude_tools" in fields else (),
    )


def _junk(line: str) -> Diagnostic:
    message = f"the server wrote a line that is not MCP to its standard output: {line}"
    return codes.JUNK_ON_STDOUT(message, "Make it write such lines to standard error.")


def _slowness(stack: Stack, seconds: float, timeout: float | None) -> Iterator[Diagnostic]:
    if timeout and seconds > timeout / 2:
        variable = stack.rules.startup_variable
        yield codes.SLOW_START(
            f"it took {seconds:.1f} s to start, and {stack.client_name} waits {timeout:g} s",
            f"Set {variable} to more milliseconds."
            if variable
            else "Raise the start-up timeout in its entry.",
            severity="error" if seconds > timeout else "warning",
        )


def _as_client(stack: Stack, error: Diagnostic) -> Diagnostic:
    return error.reworded(message=f"started as {stack.client_name} would, {error.message}")

"""From a reading of the files and the policy to what the state machine needs to know."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from mcpglue_cli.declarations.servers import Server, filter_faults
from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.diagnostics.codes.reading import INVALID_ENV_FILE
from mcpglue_cli.diagnostics.codes.supervising import DECLARATION_REMOVED, SERVER_DISABLED
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.policy.decisions import may_start
from mcpglue_cli.policy.environment import child_environment
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.supervisor.state import Standing


@dataclass(frozen=True, repr=False)
class Launch:
    spec: ServerSpec
    environment: Mapping[str, str]


def judge(snapshot: Snapshot, server: Server) -> Standing:
    decision, spec = may_start(snapshot, server), server.spec
    remote = server.entry.transport != "stdio"
    environment = child_environment(spec, snapshot.settings.pass_env) if spec and not remote else {}
    standing = Standing(
        server.fingerprint or "",
        Launch(spec, environment) if spec else None,
        refusal=decision.diagnostic,
        absence=_disabled(server) if server.state == "disabled" else None,
        obstacle=server.obstacle,
        remote=remote,
    )
    if decision.verdict == "allow":
        return standing._replace(grant="granted")
    return standing._replace(grant="changed" if decision.reason == "changed" else "none")


def rejudge(
    snapshot: Snapshot, known: Server, before: Standing, found: Server | None
) -> tuple[Server, Standing]:
    """While a file does not parse, what it last said stands, but nothing is started on it."""
    fault = None if before.removed else _unparsable(snapshot, known, found)
    if fault:
        declared_elsewhere = found is not None and found.spec == known.spec
        server = known
        standing = judge(snapshot, known)._replace(unreadable=None if declared_elsewhere else fault)
    elif found:
        server, standing = found, judge(snapshot, found)
    else:
        gone = DECLARATION_REMOVED("it is no longer declared", "Nothing to do.", server=known.name)
        return known, Standing(absence=gone)
    if (
        snapshot.grants.fault
        and not snapshot.trusted
        and standing.fingerprint == before.fingerprint
    ):
        standing = standing._replace(
            grant=before.grant, refusal=before.refusal, unreadable=snapshot.grants.fault
        )
    return server, standing


def session_faults(snapshot: Snapshot) -> tuple[Diagnostic, ...]:
    """What no server's state tells: faults of whole files, and of tool filters. Each once."""
    servers = snapshot.workspace.servers.values()
    filters = filter_faults(copy for server in servers if server.spec for copy in server.copies)
    env_files = map(_env_file_fault, servers)
    faults = (snapshot.grants.fault, *snapshot.workspace.file_faults, *env_files, *filters)
    return tuple(dict.fromkeys(fault for fault in faults if fault and fault.severity == "error"))


def _unparsable(snapshot: Snapshot, known: Server, found: Server | None) -> Diagnostic | None:
    workspace = snapshot.workspace
    own = {copy.file.path for copy in known.copies}
    broken = {file.path for file in workspace.files if file.broken and file.path in own}
    for fault in workspace.file_faults:
        if fault.place and fault.place.path in broken:
            return fault
    return _env_file_fault(found) if found and known.spec else None


def _env_file_fault(server: Server) -> Diagnostic | None:
    faults = (*server.resolution.faults, *server.resolution.local_faults)
    return next((fault for fault in faults if fault.code == INVALID_ENV_FILE.name), None)


def _disabled(server: Server) -> Diagnostic:
    return SERVER_DISABLED(
        f"'{server.name}' is disabled",
        f"Switch it on: mcpglue edit --server {shlex.quote(server.name)} --enable",
        server.source.origin,
        server=server.name,
    )

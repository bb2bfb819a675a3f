"""From a reading of the files and the policy to what the state machine needs to know."""

import shlex
from collections.abc import Iterable

from mcpglue_cli.declarations.copies import filter_errors
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.diagnostics.codes.reading import INVALID_DECLARATION, INVALID_ENV_FILE
from mcpglue_cli.diagnostics.codes.supervising import DECLARATION_REMOVED, SERVER_DISABLED
from mcpglue_cli.diagnostics.model import Diagnostic, Place
from mcpglue_cli.policy.confining import confinement_of
from mcpglue_cli.policy.decisions import may_start
from mcpglue_cli.policy.environment import child_environment
from mcpglue_cli.policy.sandboxes import confinement_obstacle, rights_in_force
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.processes.sandbox.confinement import Confinement
from mcpglue_cli.supervisor.state import Eligibility, Launch


def eligibility_of(snapshot: Snapshot, server: Server) -> Eligibility:
    """Whether a server may start now, and with what."""
    unconfinable = confinement_obstacle(snapshot, server) if server.state == "ready" else None
    decision, spec = may_start(snapshot, server), None if unconfinable else server.spec
    remote = server.entry.transport != "stdio"
    environment = child_environment(spec, snapshot.settings.pass_env) if spec and not remote else {}
    eligibility = Eligibility(
        server.fingerprint or "",
        Launch(spec, environment, confinement=_confinement(snapshot, server)) if spec else None,
        refusal=decision.diagnostic,
        absence=_disabled(server) if server.state == "disabled" else None,
        obstacle=server.obstacle or unconfinable,
        remote=remote,
    )
    if decision.verdict == "allow":
        return eligibility._replace(grant="granted")
    return eligibility._replace(grant="changed" if decision.reason == "changed" else "none")


def updated_eligibility(
    snapshot: Snapshot, known: Server, before: Eligibility, found: Server | None
) -> tuple[Server, Eligibility]:
    """While a file does not parse, what it last said stands, but nothing is started on it."""
    diagnostic = None if before.removed else _unparsable(snapshot, known, found)
    if diagnostic:
        declared_elsewhere = found is not None and found.spec == known.spec
        server = known
        eligibility = eligibility_of(snapshot, known)._replace(
            unreadable=None if declared_elsewhere else diagnostic
        )
    elif found:
        server, eligibility = found, eligibility_of(snapshot, found)
    else:
        gone = DECLARATION_REMOVED("it is no longer declared", "Nothing to do.", server=known.name)
        return known, Eligibility(absence=gone)
    if (error := snapshot.grants.error) and eligibility.fingerprint == before.fingerprint:
        if eligibility.obstacle == error:  # Its sandbox is unknown, so the last one stands.
            eligibility = eligibility._replace(
                launch=before.launch, obstacle=before.obstacle, unreadable=error
            )
        if not snapshot.trusted:
            eligibility = eligibility._replace(
                grant=before.grant, refusal=before.refusal, unreadable=error
            )
    return server, eligibility


def session_diagnostics(snapshot: Snapshot, known: Iterable[Server] = ()) -> tuple[Diagnostic, ...]:
    """What no server's state tells: errors of whole files, and of tool filters. Each once.

    `known` are the servers as the session last knew them.
    """
    servers = snapshot.workspace.servers.values()
    filters = filter_errors(copy for server in servers if server.spec for copy in server.copies)
    env_files = map(_env_file_error, servers)
    diagnostics = (
        snapshot.grants.error,
        *snapshot.workspace.file_diagnostics,
        *(_emptied(snapshot, server) for server in known),
        *env_files,
        *filters,
    )
    return tuple(
        dict.fromkeys(
            diagnostic
            for diagnostic in diagnostics
            if diagnostic and diagnostic.severity == "error"
        )
    )


def _confinement(snapshot: Snapshot, server: Server) -> Confinement | None:
    rights = rights_in_force(snapshot, server)
    return None if rights is None else confinement_of(snapshot, server.name, rights)


def _unparsable(snapshot: Snapshot, known: Server, found: Server | None) -> Diagnostic | None:
    workspace = snapshot.workspace
    own = {copy.file.path for copy in known.copies}
    broken = {file.path for file in workspace.files if file.broken and file.path in own}
    for diagnostic in workspace.file_diagnostics:
        if diagnostic.place and diagnostic.place.path in broken:
            return diagnostic
    return _emptied(snapshot, known) or (_env_file_error(found) if found and known.spec else None)


def _emptied(snapshot: Snapshot, known: Server) -> Diagnostic | None:
    """A blank JSON file is half saved. In TOML and YAML, that is how no servers are written."""
    own = {copy.file.path for copy in known.copies}
    for file in snapshot.workspace.files:
        is_own_json = file.path in own and file.preset.format not in ("toml", "yaml")
        if is_own_json and file.content and not file.content.text.strip():
            remedy = "Finish saving it. To remove its servers, write {} in it or delete it."
            return INVALID_DECLARATION("the file is empty", remedy, Place(file.path))
    return None


def _env_file_error(server: Server) -> Diagnostic | None:
    diagnostics = (*server.resolution.diagnostics, *server.resolution.machine_diagnostics)
    return next(
        (diagnostic for diagnostic in diagnostics if diagnostic.code == INVALID_ENV_FILE.name), None
    )


def _disabled(server: Server) -> Diagnostic:
    return SERVER_DISABLED(
        f"'{server.name}' is disabled",
        f"Switch it on: mcpglue edit --server {shlex.quote(server.name)} --enable",
        server.source.origin,
        server=server.name,
    )

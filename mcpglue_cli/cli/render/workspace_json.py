"""The JSON of a workspace, which `scan`, `validate` and `status` share."""

from collections.abc import Iterable
from typing import Any

from mcpglue_cli.cli.render.diagnostics import diagnostic_json, place_json
from mcpglue_cli.declarations.sandbox import SandboxRights
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.summary import masked
from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.policy.allowances import changes
from mcpglue_cli.policy.sandboxes import requested_rights, rights_in_force
from mcpglue_cli.policy.snapshot import Snapshot


def workspace_json(
    snapshot: Snapshot,
    diagnostics: Iterable[Diagnostic] | None = None,
    servers: Iterable[Server] | None = None,
) -> dict[str, Any]:
    """A workspace as JSON, by default with every server and every diagnostic of reading."""
    workspace = snapshot.workspace
    return {
        "workspace": str(workspace.root),
        "files": [
            {"preset": file.preset.id, "path": file.path, "version": file.version}
            for file in workspace.files
        ],
        "servers": [
            server_json(snapshot, server)
            for server in (workspace.servers.values() if servers is None else servers)
        ],
        "diagnostics": [
            diagnostic_json(each)
            for each in (snapshot.diagnostics if diagnostics is None else diagnostics)
        ],
    }


def server_json(snapshot: Snapshot, server: Server) -> dict[str, Any]:
    """A server as JSON, masked, with its grants."""
    entry, tools = server.entry, snapshot.allowed_tools(server)
    allowance = snapshot.allowance(server)
    changed = changes(allowance, server) if allowance and server.fingerprint else []
    return {
        "name": server.shown_name,
        "id": mask_tokens(server.id),
        "state": server.state,
        "access": snapshot.access(server),
        "transport": entry.transport,
        "fingerprint": server.fingerprint,
        "origins": [
            {"preset": copy.preset.id, **place_json(copy.origin), "enabled": copy.entry.enabled}
            for copy in server.copies
        ],
        **{field: _with_masked_keys(value) for field, value in masked(entry).items()},
        "required": entry.required,
        "timeout_seconds": entry.call_timeout,
        "startup_timeout_seconds": entry.startup_timeout,
        "include_tools": entry.tools.include,
        "exclude_tools": entry.tools.exclude,
        "allowed_tools": tools or (),
        "all_tools": tools is None,
        "sandbox": _rights_json(rights_in_force(snapshot, server)),
        "sandbox_request": _rights_json(requested_rights(snapshot, server)),
        "changes": [{**change._asdict(), "field": mask_tokens(change.field)} for change in changed],
        "differences": [
            {
                "field": mask_tokens(field),
                "values": [{**place_json(at), "value": text} for at, text in values],
            }
            for field, values in server.differences
        ],
    }


def _rights_json(rights: SandboxRights | None) -> dict[str, list[str]] | None:
    return rights and {name: [*map(mask_tokens, each)] for name, each in rights._asdict().items()}


def _with_masked_keys(value: object) -> object:
    if not isinstance(value, dict):
        return value
    return {mask_tokens(key): each for key, each in value.items()}

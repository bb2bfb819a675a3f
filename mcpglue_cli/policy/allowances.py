"""Pin a server to what it is now, allow its tools, and say what has changed since."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.declarations.meaning import digest
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.summary import label, shown_parts
from mcpglue_cli.diagnostics.codes import settings as codes
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.policy.grants import Allowance, SandboxGrant, WorkspaceGrants, update_grants

# How many characters are kept before the first one that differs.
_CONTEXT = 20


class FieldChange(NamedTuple):
    """A field's masked text then and now, or None where it is absent."""

    field: str
    before: str | None
    after: str | None

    def __str__(self) -> str:
        if self.before is None:
            return f"{self.field} was added: {self.after}"
        if self.after is None:
            return f"{self.field} was removed: {self.before}"
        if self.before == self.after:
            return f"{self.field} has a new hidden value: {self.after}"
        # One line may be all that is shown, so it starts near the difference.
        shared = sum(takewhile(bool, map(eq, self.before, self.after)))
        skipped = shared - _CONTEXT if shared > 2 * _CONTEXT else 0
        before, after = (
            "..." * bool(skipped) + text[skipped:] for text in (self.before, self.after)
        )
        return f"{self.field} was {before} and is now {after}"


def changes(allowance: Allowance, server: Server) -> list[FieldChange]:
    """Each field that differs from what was allowed."""
    if allowance.fingerprint == server.fingerprint:
        return []
    before, after = allowance.summary, _summary(server, allowance.fingerprint)
    absent = [None, None]
    return [
        FieldChange(field, before.get(field, absent)[0], after.get(field, absent)[0])
        for field in {**before, **after}
        if before.get(field, absent)[1] != after.get(field, absent)[1]
    ]


def require_grantable(server: Server, tools: Iterable[str] = ()) -> None:
    """Refuse a server without a fingerprint, and a tool that the project excludes."""
    if server.fingerprint is None:
        message = f"'{server.name}' cannot be allowed while its state is {server.state}"
        diagnostic = codes.NOT_GRANTABLE(message, "Mend its declaration first.", server=server.name)
        raise Refusal(diagnostic, *filter(None, [server.obstacle]))
    if server.held_back and server.state == "invalid":
        # There is no telling what the grant would cover.
        raise Refusal(server.held_back)
    for tool in tools:
        if not server.entry.tools.admits(tool):
            message = f"the project's filter excludes the tool '{tool}' of '{server.name}'"
            remedy = "No grant overrides it. Change the filter in the declaration or the team file."
            raise Refusal(
                codes.NOT_GRANTABLE(message, remedy, server.source.origin, server=server.name)
            )


def allow(
    root: Path,
    wanted: Sequence[tuple[Server, Sequence[str]]],
    *,
    all_tools: bool = False,
    sandboxes: Mapping[str, SandboxGrant | None] | None = None,
) -> None:
    """Pin each server and add its tools. Tools allowed under another fingerprint lapse.

    In the same write, each of `sandboxes` replaces the stored one, and None removes it.
    """
    for server, tools in wanted:
        require_grantable(server, tools)

    def change(grants: WorkspaceGrants) -> WorkspaceGrants:
        servers = dict(grants.servers)
        for server, tools in wanted:
            fingerprint = server.fingerprint or ""
            allowance = servers.get(server.name)
            if allowance is None or allowance.fingerprint != fingerprint:
                allowance = Allowance(fingerprint, _summary(server, fingerprint))
            servers[server.name] = allowance._replace(
                tools=tuple(dict.fromkeys((*allowance.tools, *tools))),
                all_tools=server.entry.tools if all_tools else allowance.all_tools,
            )
        kept = {
            name: each for name, each in {**grants.sandboxes, **(sandboxes or {})}.items() if each
        }
        return grants._replace(servers=servers, sandboxes=kept)

    update_grants(root, change)


def allow_tool(root: Path, server: Server, tool: str) -> None:
    """Add a tool to a standing allowance. One that was revoked meanwhile is not brought back."""

    def change(grants: WorkspaceGrants) -> WorkspaceGrants:
        allowance = grants.servers.get(server.name)
        if allowance is None or allowance.fingerprint != server.fingerprint:
            return grants
        tools = tuple(dict.fromkeys((*allowance.tools, tool)))
        return grants._replace(
            servers={**grants.servers, server.name: allowance._replace(tools=tools)}
        )

    update_grants(root, change)


def revoke(root: Path, names: Iterable[str], *, trusted: bool = False) -> None:
    """Withdraw allowances. A server that may still start, being trusted, keeps its sandbox."""
    gone = set(names)

    def change(grants: WorkspaceGrants) -> WorkspaceGrants:
        kept = {name: each for name, each in grants.servers.items() if name not in gone}
        sandboxes = {
            name: each
            for name, each in grants.sandboxes.items()
            if name not in gone or (trusted and each.rights)
        }
        return grants._replace(servers=kept, sandboxes=sandboxes)

    update_grants(root, change)


def revoke_tools(root: Path, name: str, tools: Sequence[str] | None) -> None:
    """Withdraw some tools, or with None all of them. The server itself stays allowed."""

    def change(grants: WorkspaceGrants) -> WorkspaceGrants:
        if (allowance := grants.servers.get(name)) is None:
            return grants
        if tools is None:
            allowance = allowance._replace(tools=(), all_tools=None)
        else:
            allowance = allowance._replace(
                tools=tuple(t for t in allowance.tools if t not in tools)
            )
        return grants._replace(servers={**grants.servers, name: allowance})

    update_grants(root, change)


def _summary(server: Server, salt: str) -> dict[str, list[str]]:
    """A masked value shows no change, so a digest stands beside it."""
    env_file = server.resolution.env_file
    shown = shown_parts(server.entry, env_file.values if env_file else ())
    return {
        label(part): [shown[part], digest([salt, value])[:16]]
        for part, value in server.pinned.items()
    }

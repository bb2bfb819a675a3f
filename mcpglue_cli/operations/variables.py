"""The variables that a workspace's servers name: the checklist, and a client's environment."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from mcpglue_cli.declarations.copies import counted
from mcpglue_cli.declarations.resolving import Resolver, VariableUse
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.spec import Store, StoredValue
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.codes.reading import MISSING_INPUT_VALUE
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.policy.decisions import may_start
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.policy.stored_values import stored_values

ValueSource = Literal["missing", "default", "stored", "environment"]


class Variable(NamedTuple):
    """One line of the checklist. It never holds a value."""

    name: str
    source: ValueSource
    servers: tuple[str, ...]
    # Where a value is stored, even if the environment overrides it.
    store: Store | None
    description: str | None
    url: str | None


class Checklist(NamedTuple):
    """Each variable once, with what else is lacking or could hide one."""

    variables: tuple[Variable, ...]
    diagnostics: tuple[Diagnostic, ...]

    @property
    def is_done(self) -> bool:
        """Whether nothing is left to do."""
        return not self.diagnostics and all(each.source != "missing" for each in self.variables)


class ClientValues(NamedTuple):
    """The stored values that `env run` gives a client, still unread, and what to warn of."""

    given: tuple[StoredValue, ...]
    warnings: tuple[str, ...]


def checklist(snapshot: Snapshot) -> Checklist:
    """List what enabled servers name, and what is stored. No value is read."""
    workspace = snapshot.workspace
    errors = [each for each in workspace.repository_diagnostics if _may_hide_variables(each)]
    try:
        stored = _stored(snapshot)
    except Refusal as refusal:
        stored = {}
        errors += refusal.diagnostics
    resolver = workspace.options.resolver()
    uses: dict[str, list[tuple[Server, VariableUse]]] = {name: [] for name in stored}
    for server in workspace.servers.values():
        lacking = server.resolution.machine_diagnostics
        errors += [each for each in lacking if each.code == MISSING_INPUT_VALUE.name]
        for use in _uses(server, resolver):
            uses.setdefault(use.name, []).append((server, use))
    variables = (_variable(snapshot, name, uses[name], stored.get(name)) for name in sorted(uses))
    return Checklist(tuple(variables), tuple(errors))


def client_values(snapshot: Snapshot) -> ClientValues:
    """Choose the stored values that granted servers name. Raises `Refusal`."""
    if snapshot.grants.error and not snapshot.trusted:
        raise Refusal(snapshot.grants.error)
    stored, resolver = _stored(snapshot), snapshot.workspace.options.resolver()
    granted: list[VariableUse] = []
    ungranted: dict[str, set[str]] = {}
    for server in snapshot.workspace.servers.values():
        # The client asks for an input by itself.
        uses = [use for use in _uses(server, resolver) if not use.is_input]
        if server.state == "disabled" or may_start(snapshot, server).verdict != "allow":
            ungranted[f"'{server.name}'"] = {use.name for use in uses}
        elif snapshot.trusted or not server.differences:
            granted += uses
        else:  # An allowance covers only the copy in force.
            granted += (use for use in resolver.uses(server.source) if not use.is_input)
            ungranted[f"another copy of '{server.name}'"] = {use.name for use in uses}
    given = {use.name: stored[use.name] for use in granted if use.source == "stored"}
    return ClientValues(tuple(given.values()), tuple(_warnings(granted, ungranted, given, stored)))


def names_with_values(workspace: Workspace) -> set[str]:
    """The variables that its servers name, and that are set or stored."""
    resolver = workspace.options.resolver()
    uses = (use for server in workspace.servers.values() for use in _uses(server, resolver))
    return {use.name for use in uses if use.source in ("environment", "stored")}


def _warnings(
    granted: list[VariableUse],
    ungranted: Mapping[str, set[str]],
    given: Mapping[str, StoredValue],
    stored: Mapping[str, StoredValue],
) -> Iterator[str]:
    if missing := sorted({use.name for use in granted if use.source == "missing"}):
        yield f"there is no value for {', '.join(missing)}. See: mcpglue env"
    for server, names in ungranted.items():
        if shared := sorted(names & given.keys()):
            yield f"{server} is not allowed, but the client may give it {', '.join(shared)} too"
        if withheld := sorted(names & stored.keys() - given.keys()):
            yield f"{server} is not allowed, so the stored {', '.join(withheld)} is left out"


def _stored(snapshot: Snapshot) -> dict[str, StoredValue]:
    return stored_values(snapshot.settings.variable_commands, snapshot.root)


def _may_hide_variables(diagnostic: Diagnostic) -> bool:
    """A file or an entry that cannot be read may name more. Copies that differ are all read."""
    return diagnostic.severity == "error" and (
        not diagnostic.server or diagnostic.kind == "invalid"
    )


def _uses(server: Server, resolver: Resolver) -> Iterator[VariableUse]:
    """Of every copy that counts, since each client starts its own."""
    for copy in counted(server.copies):
        yield from resolver.uses(copy)


def _variable(
    snapshot: Snapshot,
    name: str,
    uses: list[tuple[Server, VariableUse]],
    stored: StoredValue | None,
) -> Variable:
    # It is missing if any one use lacks it.
    order: tuple[ValueSource, ...] = ("missing", "default", "stored", "environment")
    source = min((use.source for _, use in uses), key=order.index, default=order[2])
    servers = tuple(dict.fromkeys(server.shown_name for server, _ in uses))
    about = snapshot.team.variables.get(name)
    description, url = (about.description, about.url) if about else (None, None)
    return Variable(name, source, servers, stored.store if stored else None, description, url)

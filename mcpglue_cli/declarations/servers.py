"""From the copies of one name to one server."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Literal, NamedTuple

from mcpglue_cli.declarations import meaning
from mcpglue_cli.declarations.agreement import disagreements, fullest_first
from mcpglue_cli.declarations.copies import counted, entry_in_force, under_team
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import Entry, Part
from mcpglue_cli.declarations.names import server_id
from mcpglue_cli.declarations.resolving import Resolution, Resolver, once
from mcpglue_cli.declarations.sandbox import SandboxRights
from mcpglue_cli.declarations.summary import label, shown_parts
from mcpglue_cli.declarations.superseding import settled
from mcpglue_cli.declarations.team import Team
from mcpglue_cli.diagnostics.codes import reading as codes
from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.diagnostics.model import Diagnostic, Place

if TYPE_CHECKING:
    from mcpglue_cli.declarations.spec import ServerSpec

State = Literal["ready", "disabled", "conflict", "invalid", "unsupported", "unresolved"]
ConflictPolicy = Literal["error", "first-wins", "last-wins"]


class Difference(NamedTuple):
    """One part in which copies differ: its masked text in each, or None where it is absent."""

    field: str
    values: tuple[tuple[Place, str | None], ...]


class Server(NamedTuple):
    """All that a workspace declares under one name, and whether that can be started."""

    name: str
    id: str
    state: State
    # Every copy, in the order of the presets.
    copies: tuple[Declaration, ...]
    # The copy that `entry` and `spec` come from.
    source: Declaration
    # Its meaning, with the tool filters, timeouts and `required` of the copies that agree.
    entry: Entry
    # Works out the fingerprint on its first call. Most commands never ask.
    pin: Callable[[], str] | None = None
    resolution: Resolution = Resolution()
    differences: tuple[Difference, ...] = ()
    conflict: Diagnostic | None = None
    # Why the team file or a sandbox keeps it from starting, although its own declaration would do.
    held_back: Diagnostic | None = None
    # The sandbox that the repository asks for. `policy/sandboxes.py` says which one it gets.
    sandbox: SandboxRights | None = None

    @property
    def fingerprint(self) -> str | None:
        """What a grant is pinned to. None when there is no one definite declaration."""
        return self.pin() if self.pin else None

    @property
    def repository_diagnostics(self) -> tuple[Diagnostic, ...]:
        """What is wrong on any machine. The resolution holds what is missing on this one."""
        written = [each for copy in self.copies for each in copy.diagnostics]
        # A broken team file is the workspace's to report, and only once.
        own = self.held_back if self.state == "unsupported" else None
        return (*written, *filter(None, (self.conflict, own)), *self.resolution.diagnostics)

    @property
    def shown_name(self) -> str:
        """The name for any output: masked, if someone has pasted a token there."""
        return mask_tokens(self.name)

    @property
    def spec(self) -> "ServerSpec | None":
        """The launch, expanded when first asked for. To look, use `state`. None unless ready."""
        return self.resolution.spec if self.state == "ready" else None

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """Those of the repository, then what this machine lacks."""
        return (*self.repository_diagnostics, *self.resolution.machine_diagnostics)

    @property
    def obstacle(self) -> Diagnostic | None:
        """Why an enabled server is not ready."""
        if self.state in ("ready", "disabled"):
            return None
        if self.state == "conflict":
            return self.conflict
        if self.held_back:
            return self.held_back
        if self.state == "unsupported":
            return next(each for each in self.diagnostics if each.kind == "unsupported")
        ordered = (
            *self.resolution.diagnostics,
            *self.resolution.machine_diagnostics,
            *self.repository_diagnostics,
        )
        return next(diagnostic for diagnostic in ordered if diagnostic.severity == "error")

    @property
    def pinned(self) -> meaning.ConnectionParts:
        """The parts that its fingerprint covers."""
        return _pinned(self.source, self.entry, self.resolution)


def build_server(
    copies: Sequence[Declaration], resolver: Resolver, policy: ConflictPolicy
) -> Server:
    """Make one server of the copies of a name. `policy` says what to do when they differ."""
    copies = settled(copies)
    if not (counting := counted(copies)):
        return _idle_server(copies, resolver)
    agreeing = _connecting_alike(counting, policy)
    is_exact = len(agreeing) == len(counting)
    differing = [] if is_exact else disagreements(*counting)
    # Under another policy the winner stays the one that is pinned, however alike the others are.
    if not is_exact and not differing and policy == "error":
        agreeing = fullest_first(counting)
    source, entry = agreeing[0], entry_in_force(agreeing, copies)
    if differing and policy == "error":
        server = _server("conflict", copies, source, entry)
    else:
        resolution = resolver.resolve(source)
        server = _server(_state(agreeing, resolution), copies, source, entry, resolution)
    if not differing:
        return server
    differences = _differences(counting, differing)
    conflict = _conflict(counting, source, differences, policy)
    return server._replace(differences=differences, conflict=conflict)


def _connecting_alike(counting: list[Declaration], policy: ConflictPolicy) -> list[Declaration]:
    """The copy that wins, and those that connect exactly as it does."""
    if len(counting) == 1:
        return counting
    connections = meaning.connections_of(*counting)
    winning = connections[-1 if policy == "last-wins" else 0]
    return [copy for copy, each in zip(counting, connections, strict=True) if each == winning]


def restricted(server: Server, team: Team) -> Server:
    """The server as the team file leaves it. Its fingerprint stays as it is."""
    return _with_sandbox(_under_team(server, team), team)


def _under_team(server: Server, team: Team) -> Server:
    if team.location is None:
        return server
    server = server._replace(entry=under_team(server.entry, team, server.name))
    if team.error and server.state in ("ready", "unresolved"):
        return server._replace(state="invalid", held_back=team.error)
    return server


def _with_sandbox(server: Server, team: Team) -> Server:
    """A request in any enabled copy holds for all, and the team file's is added to it."""
    asking = [copy for copy in server.copies if copy.sandbox and copy.entry.enabled]
    own = team.server(server.name).sandbox
    if not (asking or own):
        return server
    requests = filter(None, [*(copy.sandbox for copy in asking), own])
    server = server._replace(sandbox=reduce(SandboxRights.joined, requests, SandboxRights()))
    place = team.place("servers", server.name, "sandbox") if own else asking[0].origin
    if server.state in ("ready", "unresolved") and (obstacle := sandbox_obstacle(server, place)):
        return server._replace(state="unsupported", held_back=obstacle)
    return server


def sandbox_obstacle(server: Server, place: Place | None = None) -> Diagnostic | None:
    """Why no sandbox can hold a server, or give it what the repository asks for."""
    from mcpglue_cli.declarations.launches import launch_of
    from mcpglue_cli.diagnostics.codes.sandboxing import SANDBOX_UNSUPPORTED

    remedy = "Ask for no sandbox, and lift the one in your grant with `allow --no-sandbox`."
    if server.entry.transport != "stdio":
        reason = "it is a remote server, of which nothing runs here"
    elif launch_of(server.entry).container:
        reason = "it runs in a container, whose engine would act for it outside the sandbox"
        remedy += " Limit the container with its own options, such as --network none."
    elif server.sandbox and (problem := server.sandbox.problem):
        reason, remedy = problem, "Correct it."
    else:
        return None
    message = f"'{server.name}' cannot have a sandbox: {reason}"
    return SANDBOX_UNSUPPORTED(message, remedy, place or server.source.origin, server=server.name)


def _idle_server(copies: Sequence[Declaration], resolver: Resolver) -> Server:
    """A server of which no copy counts."""
    if enabled := [copy for copy in copies if copy.entry.enabled and not copy.superseded]:
        # A valid copy without a transport only adjusts a server that is declared elsewhere.
        state: State = "unsupported" if all(copy.valid for copy in enabled) else "invalid"
        return _server(state, copies, enabled[0], enabled[0].entry)
    source = next((copy for copy in copies if copy.usable), copies[0])
    if not source.usable:
        return _server("disabled", copies, source, source.entry)
    # A disabled server keeps its fingerprint, so that its allowance outlasts the pause.
    env_file = resolver.resolve(source).env_file
    return _server("disabled", copies, source, source.entry, Resolution(env_file=env_file))


def _server(
    state: State,
    copies: Sequence[Declaration],
    source: Declaration,
    entry: Entry,
    resolution: Resolution | None = None,
) -> Server:
    """Only one that is resolved has a fingerprint."""
    name, pin = source.name, None
    if resolution and not resolution.diagnostics:
        pin = once(lambda: meaning.fingerprint(_pinned(source, entry, resolution)))
    resolved = resolution or Resolution()
    return Server(name, server_id(name), state, tuple(copies), source, entry, pin, resolved)


def _state(agreeing: list[Declaration], resolution: Resolution) -> State:
    lacking = {each.kind for each in resolution.machine_diagnostics}
    if "unsupported" in lacking | {each.kind for copy in agreeing for each in copy.diagnostics}:
        return "unsupported"
    if resolution.diagnostics or "invalid" in lacking:
        return "invalid"
    return "unresolved" if lacking else "ready"


def _pinned(source: Declaration, entry: Entry, resolution: Resolution) -> meaning.ConnectionParts:
    variables = resolution.env_file.pinned if resolution.env_file else None
    pinned = meaning.as_first_pinned(entry, source)
    return meaning.pinned_parts(pinned, source.file.source, variables)


def _differences(copies: list[Declaration], parts: list[Part]) -> tuple[Difference, ...]:
    shown = [shown_parts(copy.entry) for copy in copies]
    places = [{part.folded: part for part in copy.parts} for copy in copies]
    differences = []
    for part in parts:
        values = [texts.get(part) for texts in shown]
        where = [
            copy.place_of(spelt.get(part, part)) for copy, spelt in zip(copies, places, strict=True)
        ]
        differences.append(Difference(label(part), tuple(zip(where, values, strict=True))))
    return tuple(differences)


def _conflict(
    counting: list[Declaration],
    winner: Declaration,
    differences: tuple[Difference, ...],
    policy: ConflictPolicy,
) -> Diagnostic:
    # A prompt agrees with each of two variables that differ from each other.
    unlike = (i for i, copy in enumerate(counting) if disagreements(winner, copy))
    index = next(unlike, len(counting) - 1)
    fields = ", ".join(difference.field for difference in differences[:8])
    message = f"the copies at {', '.join(str(c.origin._replace(column=None)) for c in counting)} "
    message += f"differ in {fields}{', ...' if len(differences) > 8 else ''}"
    if policy != "error":
        message += f"; by {policy}, the one in {winner.file.path} is used"
    places = [place for place, _ in differences[0].values]
    if winner.file.source.personal:
        # Nobody shares these files, and each client reads only its own.
        remedy = "If they should agree, copy one over the other with `migrate --copy --overwrite`."
        return codes.DUPLICATE_SERVER(
            message, remedy, places[index], server=winner.name, severity="warning"
        )
    return codes.DUPLICATE_SERVER(
        message,
        "See which copy can settle it: mcpglue validate",
        places.pop(index),
        server=winner.name,
        severity="error" if policy == "error" else "warning",
        related=tuple(places),
    )

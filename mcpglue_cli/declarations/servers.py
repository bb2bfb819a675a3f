"""From the copies of one name to one server."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from mcpglue_cli.declarations import meaning
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import Entry, Part, ToolFilter
from mcpglue_cli.declarations.names import server_id
from mcpglue_cli.declarations.resolving import Resolution, Resolver
from mcpglue_cli.declarations.spec import ServerSpec
from mcpglue_cli.declarations.summary import label, shown_parts
from mcpglue_cli.diagnostics.codes import reading as codes
from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.diagnostics.model import Diagnostic, Place

State = Literal["ready", "disabled", "conflict", "invalid", "unsupported", "unresolved"]
ConflictPolicy = Literal["error", "first-wins", "last-wins"]


class Difference(NamedTuple):
    """One part in which copies differ: its masked text in each, or None where it is absent."""

    field: str
    values: tuple[tuple[Place, str | None], ...]


class Server(NamedTuple):
    name: str
    id: str
    state: State
    # Every copy, in the order of the presets.
    copies: tuple[Declaration, ...]
    # The copy that `entry` and `spec` come from.
    source: Declaration
    # Its meaning, with the tool filters, timeouts and `required` of the copies that agree.
    entry: Entry
    # None when there is no one definite declaration to pin a grant to.
    fingerprint: str | None = None
    resolution: Resolution = Resolution()
    differences: tuple[Difference, ...] = ()
    # What is wrong with the repository. The resolution holds what is missing on this machine.
    repository_diagnostics: tuple[Diagnostic, ...] = ()

    @property
    def shown_name(self) -> str:
        """The name for any output: masked, if someone has pasted a token there."""
        return mask_tokens(self.name)

    @property
    def spec(self) -> ServerSpec | None:
        """None unless the server is ready."""
        return self.resolution.spec if self.state == "ready" else None

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        return (*self.repository_diagnostics, *self.resolution.machine_diagnostics)

    @property
    def obstacle(self) -> Diagnostic | None:
        """Why an enabled server is not ready."""
        if self.state in ("ready", "disabled"):
            return None
        if self.state == "conflict":
            return self.repository_diagnostics[-1]
        if self.state == "unsupported":
            return next(filter(_is_unsupported, self.diagnostics))
        ordered = (
            *self.resolution.diagnostics,
            *self.resolution.machine_diagnostics,
            *self.repository_diagnostics,
        )
        return next(diagnostic for diagnostic in ordered if diagnostic.severity == "error")

    @property
    def pinned(self) -> meaning.ConnectionParts:
        return meaning.pinned_parts(self.entry, self.source.file.source, self.resolution.env_file)


def build_server(
    copies: Sequence[Declaration], resolver: Resolver, policy: ConflictPolicy
) -> Server:
    name = copies[0].name
    diagnostics = tuple(diagnostic for copy in copies for diagnostic in copy.diagnostics)
    enabled = [copy for copy in copies if copy.entry.enabled]
    counted = [copy for copy in enabled if copy.valid and copy.entry.transport]
    if not counted:
        source = next(
            iter(enabled or [c for c in copies if c.valid and c.entry.transport] or copies)
        )
        # A valid copy without a transport only adjusts a server that is declared elsewhere.
        broken = any(not copy.valid for copy in enabled)
        state: State = "invalid" if broken else "unsupported" if enabled else "disabled"
        server = Server(
            name,
            server_id(name),
            state,
            tuple(copies),
            source,
            source.entry,
            repository_diagnostics=diagnostics,
        )
        if enabled or not source.valid or not source.entry.transport:
            return server
        # A disabled server keeps its fingerprint, so that its allowance outlasts the pause.
        return _pinned(server, Resolution(env_file=resolver.resolve(source).env_file))

    connections = meaning.connections_of(*counted)
    winning = connections[-1 if policy == "last-wins" else 0]
    agreeing = [copy for copy, each in zip(counted, connections, strict=True) if each == winning]
    server = Server(
        name,
        server_id(name),
        "conflict",
        tuple(copies),
        agreeing[0],
        _with_stray_filters(merged_entry(agreeing), enabled),
        repository_diagnostics=diagnostics,
    )
    if len(agreeing) < len(counted):
        differences = _differences(counted, meaning.differing_parts(*connections))
        conflict = _conflict(counted, agreeing, differences, policy)
        server = server._replace(
            differences=differences, repository_diagnostics=(*diagnostics, conflict)
        )
        if policy == "error":
            return server
    resolution = resolver.resolve(server.source)
    return _pinned(server._replace(state=_state(agreeing, resolution)), resolution)


def filter_errors(copies: Iterable[Declaration]) -> list[Diagnostic]:
    """Why the tool filter of an enabled copy cannot be read."""
    diagnostics = (
        diagnostic for copy in copies if copy.entry.enabled for diagnostic in copy.diagnostics
    )
    return [
        diagnostic
        for diagnostic in diagnostics
        if diagnostic.code == codes.INVALID_TOOL_FILTER.name
    ]


def _with_stray_filters(entry: Entry, enabled: list[Declaration]) -> Entry:
    """A slip in one copy must not lift the filter that it holds."""
    for copy in enabled:
        if not (copy.valid and copy.entry.transport):
            stray = ToolFilter(include=()) if filter_errors([copy]) else copy.entry.tools
            entry = entry._replace(tools=entry.tools.strictest(stray))
    return entry


def _is_unsupported(diagnostic: Diagnostic) -> bool:
    return diagnostic.code.startswith("UNSUPPORTED_")


def _state(agreeing: list[Declaration], resolution: Resolution) -> State:
    local = resolution.machine_diagnostics
    if any(
        map(
            _is_unsupported,
            (*local, *(diagnostic for copy in agreeing for diagnostic in copy.diagnostics)),
        )
    ):
        return "unsupported"
    if resolution.diagnostics or any(
        diagnostic.code.startswith("INVALID_") for diagnostic in local
    ):
        return "invalid"
    return "unresolved" if local else "ready"


def _pinned(server: Server, resolution: Resolution) -> Server:
    server = server._replace(
        resolution=resolution,
        repository_diagnostics=(*server.repository_diagnostics, *resolution.diagnostics),
    )
    if resolution.diagnostics:
        return server
    return server._replace(fingerprint=meaning.fingerprint(server.pinned))


def merged_entry(agreeing: Sequence[Declaration]) -> Entry:
    """The strictest filter, any `required`, and the first of each timeout."""
    entry = agreeing[0].entry
    for other in (copy.entry for copy in agreeing[1:]):
        entry = entry._replace(
            tools=entry.tools.strictest(other.tools),
            required=entry.required or other.required,
            call_timeout=entry.call_timeout or other.call_timeout,
            startup_timeout=entry.startup_timeout or other.startup_timeout,
            unsupported={**other.unsupported, **entry.unsupported},
        )
    return entry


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
    counted: list[Declaration],
    agreeing: list[Declaration],
    differences: tuple[Difference, ...],
    policy: ConflictPolicy,
) -> Diagnostic:
    winner = agreeing[0]
    agreed = {id(copy) for copy in agreeing}
    index, other = next((i, copy) for i, copy in enumerate(counted) if id(copy) not in agreed)
    fields = ", ".join(difference.field for difference in differences[:8])
    message = f"the copies at {', '.join(str(c.origin._replace(column=None)) for c in counted)} "
    message += f"differ in {fields}{', ...' if len(differences) > 8 else ''}"
    if policy != "error":
        message += f"; by {policy}, the one in {winner.file.path} is used"
    places = [place for place, _ in differences[0].values]
    return codes.DUPLICATE_SERVER(
        message,
        f"Say which is right: mcpglue sync --from {winner.preset.id} (or --from {other.preset.id})",
        places.pop(index),
        server=winner.name,
        severity="error" if policy == "error" else "warning",
        related=tuple(places),
    )

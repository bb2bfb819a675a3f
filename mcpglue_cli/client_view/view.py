"""What a client makes of its stack: each name's effective entry, and why it does not load."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from mcpglue_cli.checks.tables import stray_entries, with_lookalikes
from mcpglue_cli.client_view import acceptance
from mcpglue_cli.client_view.gates import GateCheck
from mcpglue_cli.client_view.stack import LOADS, Layer, Loads, Stack, Verdict
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.decoding import decode
from mcpglue_cli.declarations.files import entry_paths
from mcpglue_cli.declarations.merging import merged
from mcpglue_cli.diagnostics.codes import loading as codes
from mcpglue_cli.diagnostics.codes.reading import SERVER_LIMIT_EXCEEDED
from mcpglue_cli.diagnostics.model import Diagnostic, Place

_WORST_FIRST = ("no", "asks", "unknown", "yes")


class LayerEntry(NamedTuple):
    """One file's entry for a name, and whether it is in the running."""

    layer: Layer
    written: Declaration
    # As the client reads it.
    taken: Declaration
    verdict: Verdict = LOADS


class OtherEntry(NamedTuple):
    """An entry that does not win. With a `reason`, the client passed it over for that."""

    entry: LayerEntry
    effect: Literal["shadowed", "merged"]
    reason: Diagnostic | None = None


class ViewedServer(NamedTuple):
    """One name, as the client sees it."""

    name: str
    loads: Loads
    # Why it does not simply load.
    reason: Diagnostic | None
    winner: LayerEntry
    # The winner with all that is merged into it, and without what the client ignores.
    effective: Declaration
    others: tuple[OtherEntry, ...] = ()
    # The gateway that serves it in place of this entry. `doctor` fills it in, from the grants.
    through: str | None = None


class ClientView(NamedTuple):
    """What one client loads when it is started in one directory."""

    stack: Stack
    servers: dict[str, ViewedServer]
    # What is wrong with whole files.
    file_diagnostics: tuple[Diagnostic, ...]
    # The error that keeps the client from starting at all.
    failure: Diagnostic | None = None

    @property
    def directory(self) -> Path:
        """Where the client is started."""
        return self.stack.directory


def view_of(stack: Stack) -> ClientView:
    """Work out what the client loads. It reads nothing: `search.read_stack` has done that."""
    rules = stack.rules
    files = [(layer, _file_verdict(stack, layer)) for layer in stack.layers]
    faults = [(layer, each) for layer, each in files if each.reason and layer.read in (LOADS, each)]
    failures = [v.reason for layer, v in faults if v.loads == "no" and layer.name in rules.vital]
    diagnostics = [verdict.reason for _, verdict in faults if verdict.reason]
    by_name: dict[str, list[LayerEntry]] = defaultdict(list)
    exclusion = _exclusion(stack)
    for layer, parsed in files:
        verdict = _worst(layer.read, LOADS if layer.name in rules.exclusive else exclusion, parsed)
        for entry in _entries(stack, layer, verdict, diagnostics):
            by_name[entry.written.name].append(entry)
    unreadable = [layer for layer, verdict in faults if verdict.loads == "unknown"]
    resolver = _NameResolver(stack, unreadable)
    servers = {name: resolver.server(entries) for name, entries in by_name.items()}
    failures += resolver.failures
    failure = next(filter(None, failures), None)
    if failure:
        message = f"{stack.client_name} does not start, because of the error here"
        stopped = codes.CLIENT_DOES_NOT_START(message, "Correct that error.", failure.place)
        servers = {
            name: each if each.loads == "no" else each._replace(loads="no", reason=stopped)
            for name, each in servers.items()
        }
    return ClientView(stack, servers, (*diagnostics, *resolver.failures), failure)


def _worst(*verdicts: Verdict) -> Verdict:
    return min(verdicts, key=lambda each: _WORST_FIRST.index(each.loads))


def _file_verdict(stack: Stack, layer: Layer) -> Verdict:
    verdict = acceptance.file_verdict(layer)
    if layer.name in stack.rules.settings and verdict.reason and layer.read == LOADS:
        # What a client does without one of its files of settings is not established.
        return Verdict("unknown", verdict.reason.reworded(message="this file cannot be read"))
    return verdict


def _exclusion(stack: Stack) -> Verdict:
    for layer in stack.layers:
        if layer.name in stack.rules.exclusive:
            message = f"while this file exists, {stack.client_name} loads only the servers in it"
            remedy = "Ask the administrator to add the server to it."
            return Verdict("no", codes.NOT_ON_ALLOW_LIST(message, remedy, Place(layer.file.path)))
    return LOADS


def _entries(
    stack: Stack, layer: Layer, verdict: Verdict, diagnostics: list[Diagnostic]
) -> Iterator[LayerEntry]:
    file, settings = layer.file, stack.rules.settings.get(layer.name)
    if not file.document or (settings and not settings.ignores_servers):
        return
    if settings:
        message = f"{stack.client_name} ignores the servers in a file of settings"
        remedy = f"Move them to {stack.preset.files[0]}."
        verdict = Verdict("no", codes.FILE_NOT_READ(message, remedy, Place(file.path)))
    found = dict.fromkeys(entry_paths(file), verdict)
    # A local scope shares its file with the user's, whose table is no stray.
    if not settings and file.source.scope != "local":
        for path, reason in stray_entries(file, file.document):
            found[path] = _worst(verdict, Verdict("no", reason))
    if len(found) > stack.most_servers:
        message = f"the limit is {stack.most_servers} servers, so the rest of this file is not read"
        remedy = "Declare fewer, or raise the limit: mcpglue config set limits.servers N"
        diagnostics.append(SERVER_LIMIT_EXCEEDED(message, remedy, Place(file.path)))
    root = with_lookalikes(file.document, file.preset)
    for path, own in list(found.items())[: stack.most_servers]:
        written = decode(root.find(path) or root, file, path, switched_on=True)
        yield LayerEntry(layer, written, acceptance.as_read(written), own)


class _NameResolver:
    """Decides each name of one stack, and keeps the errors that stop the client."""

    def __init__(self, stack: Stack, unreadable: Sequence[Layer]) -> None:
        self._stack, self._rules, self._unreadable = stack, stack.rules, unreadable
        self._gates = [GateCheck(stack, gate) for gate in stack.rules.gates]
        self.failures: list[Diagnostic] = []

    def server(self, written: list[LayerEntry]) -> ViewedServer:
        entries = [self._admitted(each) for each in written]
        running = [each for each in entries if each.verdict == LOADS]
        # With none in the running, the one that came nearest says why.
        winner = max(entries, key=lambda each: _WORST_FIRST.index(each.verdict.loads))
        joined = [each for each in running[1:] if self._merges(each)]
        effective = acceptance.as_read(merged([each.taken for each in (winner, *joined)]))
        verdict = _worst(winner.verdict, *self._obstacles(winner, effective, running))
        others = tuple(
            OtherEntry(
                each,
                "merged" if any(each is one for one in joined) else "shadowed",
                each.verdict.reason,
            )
            for each in entries
            if each is not winner
        )
        return ViewedServer(effective.name, *verdict, winner, effective, others)

    def _merges(self, entry: LayerEntry) -> bool:
        return self._rules.same_name == "merges" or entry.layer.name in self._rules.bases

    def _admitted(self, entry: LayerEntry) -> LayerEntry:
        """Take an entry out of the running, where that lets a weaker one through."""
        rules, taken = self._rules, entry.taken
        if entry.verdict != LOADS:
            return entry
        judged_alone = rules.same_name == "merges" and not rules.judges_merged
        if (judged_alone or rules.invalid_yields) and (error := acceptance.rejection_of(taken)):
            if switch := acceptance.only_switch(taken):
                return entry._replace(taken=switch)
            self._note_failure(entry, taken, error)
            return entry._replace(verdict=Verdict("no", error))
        if rules.disabled_yields and (off := acceptance.switched_off(taken)):
            return entry._replace(verdict=Verdict("no", off))
        gates = (each.verdict(taken) for each in self._gates if each.gate.yields)
        return entry._replace(verdict=_worst(LOADS, *gates))

    def _obstacles(
        self, winner: LayerEntry, effective: Declaration, running: list[LayerEntry]
    ) -> Iterator[Verdict]:
        stack, rules = self._stack, self._rules
        if winner.verdict.loads == "no":
            return
        off = acceptance.switched_off(effective)
        if error := acceptance.rejection_of(effective):
            if acceptance.only_switch(effective):
                # Its own error says more than that of the switch which is left of it.
                error = off or acceptance.rejection_of(winner.written) or error
            elif running:
                self._note_failure(winner, effective, error)
            yield Verdict("no", error)
        if off:
            yield Verdict("no", off)
        if rules.trust and stack.distrust and effective.file.source.scope in rules.trust.stops:
            yield LOADS if rules.trust.per_file else Verdict("no", stack.distrust)
        yield stack.unguarded.get(effective.name, LOADS)
        yield from (each.verdict(effective) for each in self._gates if not each.gate.yields)
        yield from self._doubts(winner, running)

    def _doubts(self, winner: LayerEntry, running: list[LayerEntry]) -> Iterator[Verdict]:
        stack, client = self._stack, self._stack.client_name
        if self._rules.same_name == "unknown" and len(running) > 1:
            message = f"it is not known what {client} does with two entries of one name"
            remedy = (
                f"Remove or rename the one at {running[1].written.origin._replace(column=None)}."
            )
            yield Verdict("unknown", codes.LOADING_UNKNOWN(message, remedy, winner.written.origin))
        if stack.preset.client.reads == ():
            message, remedy = "it is not known which client reads this file", "Ask that client."
            yield Verdict("unknown", codes.LOADING_UNKNOWN(message, remedy))
        for layer in self._unreadable[:1]:
            message = f"mcpglue cannot read this file, and {client} may"
            remedy = "Correct the error in it."
            yield Verdict("unknown", codes.LOADING_UNKNOWN(message, remedy, Place(layer.file.path)))

    def _note_failure(self, entry: LayerEntry, judged: Declaration, error: Diagnostic) -> None:
        if entry.layer.name in self._rules.vital and acceptance.stops_client(judged, error):
            self.failures.append(error.reworded(server=judged.name))

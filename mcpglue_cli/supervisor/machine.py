"""The supervisor's decisions about one server, without I/O and without a clock.

From                  On                                        To
--------------------  ----------------------------------------  -----------------------------
any                   disabled, removed, `disconnect`           disconnected
any                   no grant and no consent                   unauthorized
any                   only others were named by hand            disconnected
any                   invalid, unresolved or in conflict        failed
any                   its declaration changed                   stopped, then judged afresh
unauthorized,         none of the above holds                   connecting
  disconnected        the same, but it may rest                 idle
idle                  `Used`, `connect`, or it may not rest     connecting
connected,            it may rest, and is unused for long       idle
  unverified
connecting            `Listed`                                  connected
connected             `Renew`                                   connecting
connected             a probe cannot reach it, probes meet      unverified
                        silence, or its announcements are cut
unverified            it answers, and can be heard              connected
unverified            a second probe cannot reach it, or it     as for `Lost`
                        stays silent with no call in flight
connecting,           `Lost`                                    reconnecting
  connected,          `Lost` for good, with no grant, or in a   failed
  unverified            session that makes one attempt
reconnecting          the retry is due, and the files reread    connecting
failed, reconnecting  `connect`, `retry`                        connecting
failed                newly granted                             connecting

A server may rest in a lazy session, while what it offers is remembered and it is not in use.

Those are the phases; of the first four rows, the first that holds applies. The link goes
from none to opening (`Open`), open (`Listed`), draining or closing (`Close`), and back to none
(`Closed`). If a process survives, the link is stuck, shown as failed, until another kill works.

A step first records what the event says, then brings the connection in line with what is wanted.
These hold after every step:

- A connection is opened only for a selected server, and only when nothing is left of the last.
- A retry starts only on a reading of the files and the policy that was made when it was due.
- A server that is in use is never idle.
- A server that is not selected is not running, beyond finishing its calls in flight.
"""

import shlex

from mcpglue_cli.diagnostics.codes.supervising import (
    DECLARATION_CHANGED,
    DISCONNECTED_BY_HAND,
    PROBE_FAILED,
    STREAM_INTERRUPTED,
)
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.supervisor import events
from mcpglue_cli.supervisor.events import Announce, Close, Effect, Event, Open, Probe, Reread
from mcpglue_cli.supervisor.health import Health
from mcpglue_cli.supervisor.state import ConnectionState, Eligibility
from mcpglue_cli.supervisor.status import Action, Phase
from mcpglue_cli.supervisor.timing import Timing

Step = tuple[ConnectionState, list[Effect]]


def step(state: ConnectionState, event: Event, now: float, timing: Timing) -> Step:
    """The state after an event, and the effects that the driver must carry out."""
    recorded, effects = _record(state, event, now, timing)
    aligned, more = _align(recorded)
    return aligned, [*effects, *_announce(state, recorded), *more, *_announce(recorded, aligned)]


def wake_at(state: ConnectionState, timing: Timing) -> float | None:
    """When the next `Tick` is needed."""
    if state.link == "stuck":
        return state.kill_again_at
    if state.link == "open":
        probe_at = state.health.next_probe(timing) if state.eligibility.remote else None
        return min((at for at in (probe_at, state.idle_at) if at is not None), default=None)
    return state.retry_at if state.link == "none" and not state.rereading else None


def command_refusal(state: ConnectionState, action: Action) -> Diagnostic | None:
    """Why a command is refused. `step` ignores such a command."""
    eligibility = state.eligibility
    if action not in ("connect", "retry"):
        return None
    if state.link == "stuck":
        return state.status.diagnostic
    if eligibility.absence:
        return eligibility.absence
    if eligibility.grant == "changed" or (action == "retry" and not state.admitted):
        return eligibility.refusal
    if action == "retry" and state.intent != "auto":
        return _by_hand(state)._replace(severity="error")
    return None if state.link == "open" else eligibility.unreadable


def _record(state: ConnectionState, event: Event, now: float, timing: Timing) -> Step:
    match event:
        case events.Declared(eligibility):
            return _declared(state, eligibility, now)
        case events.Command(action) if not command_refusal(state, action):
            return _commanded(state, action)
        case events.Renew() if state.link == "open":
            return _stopped(state, "connecting", None, drain=True)
        case events.Used(in_use):
            return state._replace(in_use=in_use, used_at=now), []
        case events.Watched():
            return state._replace(health=state.health._replace(watched=True)), []
        case events.Tick() if (due := wake_at(state, timing)) is not None and due <= now:
            return _woken(state, now)
        case events.Closed(state.token, confirmed) if state.link not in ("none", "opening", "open"):
            if confirmed:
                return state._replace(link="none", pid=None, kill_again_at=None), []
            return state._replace(link="stuck", kill_again_at=now + timing.kill_again), []
        case events.ConnectionEvent(state.token) if state.link in ("opening", "open"):
            return _on_connection_event(state, event, now, timing)
    return state, []


def _declared(state: ConnectionState, new: Eligibility, now: float) -> Step:
    old = state.eligibility
    # A grant replaces consent, so that revoking it later stops the server.
    state = state._replace(
        eligibility=new, consent=None if new.grant == "granted" else state.consent
    )
    revoked = new.grant == "none" and old.grant != "none"
    if revoked or new.absence:
        return _without_draining(state)
    changed = new.launch != old.launch or (
        new.fingerprint != old.fingerprint and not state.admitted
    )
    if changed and state.phase not in ("unauthorized", "disconnected"):
        phase: Phase = "failed" if state.status.attempt else "disconnected"
        return _stopped(state, phase, _changed(state), drain=True)
    newly_granted = state.phase == "failed" and new.grant == "granted" and old.grant != "granted"
    due = state.link == "none" and state.retry_at is not None and state.retry_at <= now
    if (due or newly_granted) and not (new.unreadable or new.obstacle):
        return _connecting(state), []
    return state, []


def _commanded(state: ConnectionState, action: Action) -> Step:
    if action == "disconnect":
        return _without_draining(state._replace(intent="off", consent=None))
    if action == "auto":
        return state._replace(intent="auto", consent=None), []
    if action == "connect":
        granted = state.eligibility.grant == "granted"
        consent = None if granted else state.eligibility.fingerprint
        state = state._replace(intent="auto", consent=consent)
    wanted = action in ("connect", "retry") and not state.eligibility.obstacle
    if wanted and state.phase in ("failed", "reconnecting"):
        return _without_draining(_connecting(state))
    if action == "connect" and wanted and state.may_rest and not state.status.up:
        return _connecting(state), []
    return state, []


def _woken(state: ConnectionState, now: float) -> Step:
    if state.link == "stuck":
        return state._replace(kill_again_at=None), [Close()]
    if state.idle_at is not None and state.idle_at <= now:
        return _stopped(state, "idle", None)
    if state.link == "open":
        return _probing(state, now)
    return state._replace(rereading=True), [Reread()]


def _on_connection_event(
    state: ConnectionState, event: events.ConnectionEvent, now: float, timing: Timing
) -> Step:
    health = state.health
    match event:
        case events.Spawned(_, pid):
            return state._replace(pid=pid), []
        case events.Listed(_, tools) if state.link == "opening":
            health = Health(now, now, watched=health.watched)
            opened = state._replace(link="open", tools=tools, connected_at=now, health=health)
            remembered = state.eligibility._replace(remembered=True)
            return opened._replace(phase="connected", used_at=now, eligibility=remembered), []
        case events.Listed(_, tools):
            return state._replace(tools=tools), []
        case events.Lost():
            return _lost(state, event, now, timing)
        case events.Hearing(_, hears) if state.link == "open":
            # That counts as activity, so that probes find out whether the server is gone.
            state = state._replace(health=health._replace(deaf=not hears, active_at=now))
            if health.missed_at is None and health.silent_since is None:
                return _proven(state, health.proof_at), []
        case _ if state.link == "open" and state.eligibility.remote:
            return _sign_of_life(state, event, now, timing)
    return state, []


def _sign_of_life(
    state: ConnectionState, event: events.ConnectionEvent, now: float, timing: Timing
) -> Step:
    health = state.health
    match event:
        case events.Calling():
            state = state._replace(health=health._replace(active_at=now))
            if health.in_doubt(now, timing) and health.probing_since is None:
                return _probing(state, now)
        case events.Heard(_, at) if at > health.proof_at:
            if health.probing_since is None:  # Or probes would keep each other going.
                state = state._replace(health=health._replace(active_at=max(at, health.active_at)))
            return _proven(state, at), []
        case events.Probed() if health.probing_since is not None:
            return _probed(state, event, health.probing_since, now, timing)
    return state, []


def _probed(
    state: ConnectionState, probe: events.Probed, began: float, now: float, timing: Timing
) -> Step:
    health = state.health._replace(probing_since=None)
    state = state._replace(health=health)
    if probe.alive:
        return _proven(state, now), []
    if health.proof_at > began:  # A call was answered meanwhile.
        return state, []
    diagnostic = PROBE_FAILED(
        "the server does not answer",
        "Check that it is running, and that this machine can reach it.",
        server=state.name,
    )
    lost = events.Lost(probe.token, diagnostic, False, probe.chance)
    if probe.alive is None:
        return _met_silence(state, lost, probe.busy, now, timing)
    if health.missed_at is None:
        health = health._replace(missed_at=now)
        return state._replace(phase="unverified", diagnostic=diagnostic, health=health), []
    if began < health.missed_at + timing.probe_again:  # A call asked early: still the first miss.
        return state, []
    # A server that takes no new connections may still finish the calls that it has.
    return _lost(state, lost, now, timing, drain=True)


def _met_silence(
    state: ConnectionState, lost: events.Lost, busy: bool, now: float, timing: Timing
) -> Step:
    """A server that blocks while it runs a tool, ours or another client's, is silent too."""
    since = now if state.health.silent_since is None else state.health.silent_since
    if now - since >= timing.patience and not busy:
        return _lost(state, lost, now, timing, drain=True)
    health = state.health._replace(missed_at=None, silent_since=since, silent_at=now)
    state = state._replace(health=health)
    if now - since < timing.probe_silent_again:
        return state, []
    return state._replace(phase="unverified", diagnostic=lost.diagnostic), []


def _proven(state: ConnectionState, at: float) -> ConnectionState:
    health = state.health._replace(proof_at=at, missed_at=None, silent_since=None, silent_at=None)
    if health.deaf:
        return state._replace(phase="unverified", diagnostic=_interrupted(state), health=health)
    return state._replace(phase="connected", diagnostic=None, health=health)


def _probing(state: ConnectionState, now: float) -> Step:
    return state._replace(health=state.health._replace(probing_since=now)), [Probe()]


def _lost(
    state: ConnectionState, lost: events.Lost, now: float, timing: Timing, drain: bool = False
) -> Step:
    stable = state.connected_at is not None and now - state.connected_at >= timing.stable
    attempt = 0 if stable else state.attempt
    state, effects = _stopped(state, "failed", lost.diagnostic, drain=drain)
    if lost.permanent or state.eligibility.grant != "granted" or not timing.backoff:
        return state._replace(attempt=attempt), effects
    retry_at = now + max(timing.delay(attempt + 1, lost.chance), lost.hold)
    return state._replace(phase="reconnecting", attempt=attempt + 1, retry_at=retry_at), effects


def _align(state: ConnectionState) -> Step:
    eligibility = state.eligibility
    if eligibility.absence:
        return _stopped(state, "disconnected", eligibility.absence)
    if state.intent == "off":
        return _stopped(state, "disconnected", _by_hand(state))
    if not state.admitted:
        return _stopped(state, "unauthorized", eligibility.refusal)
    if state.intent == "aside":
        return _stopped(state, "disconnected", None)
    if eligibility.obstacle:
        return _stopped(state, "failed", eligibility.obstacle)
    at_rest = state.phase in ("unauthorized", "disconnected", "idle")
    if at_rest or (state.diagnostic and state.diagnostic == _changed(state)):
        if state.may_rest:
            return _stopped(state, "idle", None)
        state = _connecting(state)
    if state.phase == "connecting" and state.link == "none" and not eligibility.unreadable:
        return state._replace(link="opening", token=state.token + 1), [Open(state.token + 1)]
    return state, []


def _connecting(state: ConnectionState) -> ConnectionState:
    return state._replace(phase="connecting", diagnostic=None, retry_at=None, rereading=False)


def _stopped(
    state: ConnectionState, phase: Phase, diagnostic: Diagnostic | None, drain: bool = False
) -> Step:
    state = state._replace(phase=phase, diagnostic=diagnostic, tools=None, connected_at=None)
    state = state._replace(attempt=0, retry_at=None, rereading=False)
    if state.link not in ("opening", "open"):
        return state, []
    drain = drain and state.link == "open"
    return state._replace(link="draining" if drain else "closing"), [Close(drain, diagnostic)]


def _without_draining(state: ConnectionState) -> Step:
    """Stop waiting for the calls in flight of a connection that is on its way out."""
    if state.link != "draining":
        return state, []
    return state._replace(link="closing"), [Close()]


def _announce(before: ConnectionState, after: ConnectionState) -> list[Effect]:
    old, new = (
        (status.state, status.tools, status.attempt, status.diagnostic)
        for status in (before.status, after.status)
    )
    return [] if old == new else [Announce(after.status)]


def _changed(state: ConnectionState) -> Diagnostic:
    return DECLARATION_CHANGED(
        "its declaration changed", "The new one is judged afresh.", server=state.name
    )


def _interrupted(state: ConnectionState) -> Diagnostic:
    return STREAM_INTERRUPTED(
        "its stream of notifications is down",
        "Calls still go through, and mcpglue keeps reopening it. Check any proxy on the way.",
        server=state.name,
    )


def _by_hand(state: ConnectionState) -> Diagnostic:
    return DISCONNECTED_BY_HAND(
        "it was stopped by hand, for this session",
        f"Bring it back: mcpglue control connect --server {shlex.quote(state.name)}",
        server=state.name,
    )

"""Any order of events keeps the machine's promises, judged by a model of the world outside it."""

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from mcpglue_cli.supervisor import events
from mcpglue_cli.supervisor.machine import command_refusal
from tests.supervisor.fake_clock import Machine, diagnostic, eligibility


def rarely(value):
    return st.sampled_from([None, None, None, None, value])


class World(RuleBasedStateMachine):
    idle_after = None

    def __init__(self):
        super().__init__()
        self.machine = Machine(eligibility(grant="none"))
        self.declared = self.machine.state.eligibility
        self.running = None  # The launch of the connection that exists, if any.
        self.closing = self.probing = self.rereading = self.disconnected = False
        self.consent, self.in_use = None, False

    @property
    def wanted(self):
        declared = self.declared
        consented = declared.grant == "none" and self.consent == declared.fingerprint
        barred = self.disconnected or declared.absence or declared.obstacle
        return (declared.grant == "granted" or consented) and not barred

    def send(self, event):
        was_waiting = self.machine.state.phase == "reconnecting"
        for effect in self.machine.send(event):
            match effect:
                case events.Open():
                    assert self.running is None and self.wanted and not self.declared.unreadable
                    assert not was_waiting or isinstance(event, events.Declared | events.Command)
                    self.running, self.probing = self.declared.launch, False
                case events.Close():
                    assert self.running is not None
                    self.closing = True
                case events.Probe():
                    assert self.declared.remote and not self.probing
                    self.probing = True
                case events.Reread():
                    self.rereading = True

    @rule(
        version=st.sampled_from(["stdio", "http"]),
        grant=st.sampled_from(["granted", "granted", "granted", "changed", "none"]),
        absence=rarely(diagnostic("DISABLED")),
        obstacle=rarely(diagnostic("INVALID")),
        remembered=st.booleans(),
    )
    def edit(self, version, grant, absence, obstacle, remembered):
        self.declared = eligibility(
            version,
            grant,
            launch=None if obstacle else version,
            absence=absence,
            obstacle=obstacle,
            remote=version == "http",
            idle_after=self.idle_after,
            remembered=remembered,
        )
        self.reread(None)

    @rule(unreadable=rarely(diagnostic("BROKEN")))
    def reread(self, unreadable):
        self.declared = self.declared._replace(unreadable=unreadable)
        self.rereading = False
        if self.declared.grant == "granted":
            self.consent = None
        self.send(events.Declared(self.declared))

    @rule(action=st.sampled_from(["connect", "disconnect", "retry", "auto"]))
    def command(self, action):
        if action != "retry" and not command_refusal(self.machine.state, action):
            self.disconnected = action == "disconnect"
            by_hand = action == "connect" and self.declared.grant == "none"
            self.consent = self.declared.fingerprint if by_hand else None
        self.send(events.Command(action))

    @precondition(lambda self: self.running)
    @rule(kind=st.sampled_from(["list", "list", "lose", "refuse", "call", "hear"]))
    def event(self, kind):
        token = self.machine.state.token
        choices = {
            "list": events.Listed(token, 1),
            "lose": events.Lost(token, diagnostic("LOST"), False, 0.5),
            "refuse": events.Lost(token, diagnostic("AUTH_REQUIRED"), True, 0.5),
            "call": events.Calling(token),
            "hear": events.Heard(token, self.machine.now),
        }
        self.send(choices[kind])

    @precondition(lambda self: self.probing)
    @rule(alive=st.booleans())
    def probed(self, alive):
        self.probing = False
        self.send(events.Probed(self.machine.state.token, alive, 0.5))

    @precondition(lambda self: self.closing)
    @rule(confirmed=st.sampled_from([True, True, False]))
    def closed(self, confirmed):
        self.closing = False
        if confirmed:
            self.running = None
        self.send(events.Closed(self.machine.state.token, confirmed))

    @rule(seconds=st.sampled_from([0.5, 2, 11, 61]))
    def wait(self, seconds):
        self.machine.now += seconds
        self.send(events.Tick())
        assert self.machine.wake_in is None or self.machine.wake_in > 0, "the driver would spin"

    @invariant()
    def only_the_wanted_launch_stays_running(self):
        if self.running and not self.closing and self.machine.state.link != "stuck":
            assert self.wanted and self.running == self.declared.launch

    @invariant()
    def a_wanted_server_is_never_forgotten(self):
        state = self.machine.state
        if state.phase == "idle":
            assert self.idle_after and self.wanted and not self.in_use
            assert not self.running or self.closing or state.link == "stuck"
        elif self.wanted and not self.running and not self.declared.unreadable:
            waits = self.rereading or self.machine.wake_in is not None
            paused = state.phase == "failed" and state.diagnostic.code in ("AUTH_REQUIRED", "LOST")
            assert waits or paused or (self.consent and state.phase == "failed")
            assert not (paused and state.diagnostic.code == "LOST" and not self.consent)

    @invariant()
    def the_last_announcement_is_the_truth(self):
        last, status = self.machine.announced[-1], self.machine.status
        assert (last.state, last.diagnostic) == (status.state, status.diagnostic)
        assert not status.up or (self.running and not self.closing)
        assert (status.retry_in(self.machine.now) or 0) <= 60


class LazyWorld(World):
    idle_after = 10

    @rule(in_use=st.booleans())
    def use(self, in_use):
        self.in_use = in_use
        self.send(events.Used(in_use))

    @invariant()
    def an_unused_server_is_due_to_stop(self):
        if self.machine.status.up and self.machine.state.may_rest:
            assert self.machine.wake_in <= self.idle_after


TestWorld, TestLazyWorld = World.TestCase, LazyWorld.TestCase
TestWorld = pytest.mark.heavy(TestWorld)  # The lazy world inherits its rules.
TestWorld.settings = TestLazyWorld.settings = settings(
    max_examples=120,
    stateful_step_count=50,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

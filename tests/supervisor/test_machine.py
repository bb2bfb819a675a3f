import pytest

from mcpglue_cli.supervisor import events
from mcpglue_cli.supervisor.events import Close, Open, Reread
from mcpglue_cli.supervisor.machine import command_refusal
from mcpglue_cli.supervisor.timing import Timing
from tests.supervisor.fake_clock import Machine, diagnostic, eligibility


def story(machine):
    return [(item.state, item.diagnostic and item.diagnostic.code) for item in machine.announced]


def by_hand():
    machine = Machine(eligibility(grant="none"))
    assert machine.command("connect") == [Open(1)]
    return machine


def test_a_granted_server_connects_and_each_state_is_announced_once():
    machine = Machine().connect(tools=3)
    machine.declare()
    assert story(machine) == [("connecting", None), ("connected", None)]
    assert (machine.status.pid, machine.status.tools, machine.wake_in) == (4001, 3, None)


@pytest.mark.parametrize(("chance", "factor"), [(0.0, 0.8), (0.5, 0.9), (1.0, 1.0)])
def test_the_backoff_grows_to_a_minute_and_stays_there(chance, factor):
    machine, waits = Machine(), []
    for attempt in range(1, 11):
        machine.lose(chance=chance)
        assert (machine.status.state, machine.status.attempt) == ("reconnecting", attempt)
        waits.append(machine.status.retry_in(machine.now))
        assert machine.sit_out_backoff() == [Open(attempt + 1)]
    assert waits == pytest.approx([factor * n for n in (1, 2, 4, 8, 16, 30, 60, 60, 60, 60)])


@pytest.mark.parametrize(("uptime", "attempt"), [(29.9, 3), (30, 1)])
def test_the_backoff_resets_only_after_thirty_stable_seconds(uptime, attempt):
    machine = Machine()
    for _ in range(2):
        machine.lose()
        machine.sit_out_backoff()
    machine.connect().wait(uptime)
    machine.lose()
    assert machine.status.attempt == attempt


def test_an_early_tick_or_reading_starts_no_retry():
    machine = Machine()
    machine.lose()
    machine.close()
    assert machine.wait(0.9) == machine.declare() == []


def test_a_permanent_fault_pauses_until_a_retry_by_hand():
    machine = Machine()
    machine.lose("AUTH_REQUIRED", permanent=True)
    machine.close()
    assert machine.wait(3600) == machine.declare() == []
    assert machine.shown == ("failed", "AUTH_REQUIRED")
    assert machine.command("retry") == [Open(2)]


def test_a_lazy_server_starts_on_use_and_stops_when_it_has_been_idle():
    machine = Machine(eligibility(idle_after=60, remembered=True))
    assert (machine.status.state, machine.status.down, machine.wake_in) == ("idle", False, None)
    assert machine.send(events.Used(True)) == [Open(1)]
    assert machine.connect().wait(3600) == []
    machine.send(events.Used(False))
    assert (machine.wait(59), machine.wait(1)) == ([], [Close()])
    machine.close()
    assert machine.send(events.Declared(machine.state.eligibility)) == []
    assert [state for state, _ in story(machine)] == ["idle", "connecting", "connected", "idle"]
    assert machine.command("connect") == [Open(2)]


def test_without_a_backoff_there_is_one_attempt():
    machine = Machine(timing=Timing(backoff=()))
    machine.lose()
    assert machine.shown == ("failed", "CONNECTION_LOST")


def test_an_invalid_declaration_fails_until_it_is_mended():
    machine = Machine(eligibility(launch=None, obstacle=diagnostic("INVALID_ARGS")))
    assert machine.command("retry") == []
    assert story(machine) == [("failed", "INVALID_ARGS")]
    assert machine.status.down
    assert machine.declare("v2") == [Open(1)]


def test_a_server_started_by_hand_gets_one_attempt_until_it_is_granted():
    machine = by_hand().connect()
    machine.lose()
    machine.close()
    assert (machine.shown, machine.wake_in) == (("failed", "CONNECTION_LOST"), None)
    assert machine.declare() == [Open(2)]


def test_consent_covers_one_fingerprint():
    machine = by_hand().connect()
    [close] = machine.declare("v2", grant="none")
    assert close.drain
    assert machine.close() == []
    assert machine.shown == ("unauthorized", "REFUSED_NONE")


def test_a_changed_allowance_cannot_be_overridden_by_hand():
    machine = Machine(eligibility(grant="changed"))
    assert command_refusal(machine.state, "connect").code == "REFUSED_CHANGED"
    assert machine.command("connect") == []


def test_a_retry_is_no_consent():
    machine = Machine(eligibility(grant="none"))
    assert command_refusal(machine.state, "retry").code == "REFUSED_NONE"
    assert machine.command("retry") == []


@pytest.mark.parametrize("action", ["retry", "connect"])
def test_a_command_to_a_granted_server_does_not_outlive_its_grant(action):
    machine = Machine()
    machine.lose()
    machine.close()
    machine.command(action)
    machine.connect()
    assert machine.declare(grant="none") == [Close(False, diagnostic("REFUSED_NONE"))]


def test_a_retry_waits_for_the_old_process_group():
    machine = Machine().connect()
    machine.lose()
    assert machine.wait(10) == machine.declare() == machine.command("retry") == []
    assert machine.close() == [Open(2)]


def test_an_unconfirmed_close_locks_the_server_until_the_group_is_gone():
    machine = Machine().connect()
    machine.lose()
    machine.close(confirmed=False)
    assert (machine.shown, machine.status.pid) == (("failed", "CLOSE_UNCONFIRMED"), 4001)
    assert command_refusal(machine.state, "retry").code == "CLOSE_UNCONFIRMED"
    assert machine.command("retry") == machine.command("connect") == machine.declare("v2") == []
    assert machine.wait() == [Close()]
    assert machine.close() == [Open(2)]


def test_a_changed_declaration_ends_the_retry_and_is_judged_afresh():
    machine = Machine()
    machine.lose()
    machine.close()
    assert machine.wait() == [Reread()]
    assert machine.declare("v2") == [Open(2)]
    assert story(machine)[-2:] == [("failed", "DECLARATION_CHANGED"), ("connecting", None)]
    assert machine.status.attempt is None


def test_a_retry_that_finds_its_grant_gone_starts_nothing():
    machine = Machine()
    machine.lose()
    machine.close()
    machine.wait()
    assert machine.declare(grant="none") == []
    assert (machine.status.state, machine.wake_in) == ("unauthorized", None)


@pytest.mark.parametrize(("grant", "then"), [("granted", [Open(2)]), ("changed", [])])
def test_a_changed_server_finishes_its_calls_first(grant, then):
    machine = Machine().connect()
    [close] = machine.declare("v2", grant)
    assert close.drain
    assert machine.close() == then


@pytest.mark.parametrize(
    "event",
    [
        events.Command("disconnect"),
        events.Declared(eligibility("v2", "none")),
        events.Declared(eligibility("v2", absence=diagnostic("DECLARATION_REMOVED"))),
    ],
)
def test_a_stop_does_not_wait_for_calls(event):
    machine = Machine().connect()
    machine.declare("v2")
    assert machine.send(event) == [Close()]


def test_a_new_fingerprint_with_the_same_launch_restarts_nothing():
    assert Machine().connect().declare("v2", launch="v1") == []


def test_an_unreadable_file_keeps_what_runs_and_holds_a_retry():
    machine, broken = Machine().connect(), diagnostic("INVALID_DECLARATION")
    assert machine.declare(unreadable=broken) == []
    machine.lose()
    assert machine.sit_out_backoff() == []
    assert machine.wake_in is None
    assert machine.declare() == [Open(2)]


def test_a_disconnect_is_sticky_until_connect_or_auto():
    for undo in ("connect", "auto"):
        machine = Machine().connect()
        machine.command("disconnect")
        machine.close()
        assert machine.declare("v2") == machine.command("retry") == []
        assert machine.shown == ("disconnected", "DISCONNECTED_BY_HAND")
        assert machine.command(undo) == [Open(2)]


def test_back_to_automatic_drops_consent():
    machine = by_hand().connect()
    assert machine.command("auto") == [Close(False, diagnostic("REFUSED_NONE"))]


def test_a_server_that_was_not_named_waits():
    machine = Machine(intent="aside")
    assert (machine.shown, machine.status.selected) == (("disconnected", None), False)
    assert machine.command("connect") == [Open(1)]


def test_late_news_of_an_earlier_connection_is_dropped():
    machine = Machine()
    machine.lose()
    machine.sit_out_backoff()
    before = machine.connect().state
    for late in (events.Lost(1, diagnostic("X"), True, 0), events.Closed(1, False)):
        assert machine.send(late) == []
    assert machine.state == before

from mcpglue_cli.supervisor import events
from mcpglue_cli.supervisor.events import Probe
from tests.supervisor.fake_clock import Machine, eligibility


def remote():
    return Machine(eligibility(remote=True)).connect()


def probe_times(machine, limit):
    start, times = machine.now, []
    while machine.wake_in is not None and len(times) < limit:
        assert machine.wait() == [Probe()]
        times.append(round(machine.now - start))
        machine.probed(True)
    return times


def test_probes_thin_out_after_two_idle_minutes_and_stop_after_five():
    assert probe_times(remote(), 99) == [*range(10, 120, 10), *range(140, 300, 30)]


def test_an_open_view_keeps_the_probes_going():
    machine = remote()
    machine.send(events.Watched())
    assert probe_times(machine, 50) == list(range(10, 510, 10))


def test_a_process_is_never_probed():
    machine = Machine().connect()
    machine.wait(60)
    assert (machine.send(events.Calling(1)), machine.wake_in) == ([], None)


def test_a_call_probes_first_only_when_the_proof_is_old_and_calls_share_the_probe():
    machine = remote()
    machine.wait(5)
    assert machine.send(events.Calling(1)) == []
    machine.wait(0.1)
    assert machine.send(events.Calling(1)) == [Probe()]
    assert machine.send(events.Calling(1)) == []


def test_a_call_wakes_the_probes_again():
    machine = remote()
    probe_times(machine, 99)
    machine.wait(1000)
    machine.send(events.Calling(1))
    machine.probed(True)
    assert machine.wake_in == 10


def test_one_miss_is_unverified_and_the_second_hands_over_to_the_backoff():
    machine = remote()
    machine.wait()
    machine.probed(False)
    assert (machine.shown, machine.wake_in) == (("unverified", "PROBE_FAILED"), 1.2)
    assert machine.wait() == [Probe()]
    [close] = machine.probed(False)
    assert close.drain
    assert (machine.shown, machine.status.attempt) == (("reconnecting", "PROBE_FAILED"), 1)


def test_an_answered_call_is_proof():
    machine = remote()
    machine.wait()
    machine.probed(False)
    machine.wait(0.5)
    machine.send(events.Heard(1, machine.now))
    assert (machine.shown, machine.wake_in) == (("connected", None), 10)


def test_a_miss_does_not_count_against_a_later_answer():
    machine = remote()
    machine.wait()
    machine.wait(1)
    machine.send(events.Heard(1, machine.now))
    machine.probed(False)
    assert machine.shown == ("connected", None)


def test_a_burst_of_calls_does_not_hurry_the_second_miss():
    machine = remote()
    machine.wait()
    machine.probed(False)
    assert machine.send(events.Calling(1)) == [Probe()]
    machine.probed(False)
    assert (machine.status.state, machine.wake_in) == ("unverified", 1.2)

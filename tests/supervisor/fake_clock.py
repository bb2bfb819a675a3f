"""One server's state machine on a clock that the test moves."""

from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.supervisor import events
from mcpglue_cli.supervisor.machine import step, wake_at
from mcpglue_cli.supervisor.state import ConnectionState, Eligibility
from mcpglue_cli.supervisor.timing import Timing


def diagnostic(code):
    return Diagnostic(code, "error", code.lower(), "do something")


def eligibility(version="v1", grant="granted", **more):
    refusal = None if grant == "granted" else diagnostic(f"REFUSED_{grant.upper()}")
    return Eligibility(version, version, grant, refusal)._replace(**more)


class Machine:
    def __init__(self, declared=None, timing=None, **state):
        self.now, self.timing = 1000.0, timing or Timing()
        self.state = ConnectionState("db", **state)
        self.announced = []
        self.send(events.Declared(declared or eligibility()))

    @property
    def status(self):
        return self.state.status

    @property
    def shown(self):
        return self.status.state, self.status.diagnostic and self.status.diagnostic.code

    @property
    def wake_in(self):
        due = wake_at(self.state, self.timing)
        return None if due is None else round(due - self.now, 6)

    def send(self, event):
        """The effects, without the announcements."""
        self.state, effects = step(self.state, event, self.now, self.timing)
        self.announced += [item.status for item in effects if isinstance(item, events.Announce)]
        return [item for item in effects if not isinstance(item, events.Announce)]

    def declare(self, *args, **more):
        return self.send(events.Declared(eligibility(*args, **more)))

    def command(self, action):
        return self.send(events.Command(action))

    def connect(self, tools=2):
        self.send(events.Spawned(self.state.token, 4000 + self.state.token))
        self.send(events.Listed(self.state.token, tools))
        return self

    def lose(self, code="CONNECTION_LOST", permanent=False, chance=1.0):
        return self.send(events.Lost(self.state.token, diagnostic(code), permanent, chance))

    def close(self, confirmed=True):
        return self.send(events.Closed(self.state.token, confirmed))

    def probed(self, alive):
        return self.send(events.Probed(self.state.token, alive, 1.0))

    def wait(self, seconds=None):
        self.now = wake_at(self.state, self.timing) if seconds is None else self.now + seconds
        return self.send(events.Tick())

    def sit_out_backoff(self):
        self.close()
        assert self.wait() == [events.Reread()]
        return self.send(events.Declared(self.state.eligibility))

"""When to probe a remote server."""

from typing import NamedTuple

from mcpglue_cli.supervisor.timing import Timing


class Health(NamedTuple):
    """What is known of whether a remote server is alive."""

    # The latest proof of life, and the latest MCP activity.
    proof_at: float = 0.0
    active_at: float = 0.0
    # The first of the probes since that proof that could not reach the server.
    missed_at: float | None = None
    # The first and the latest of the probes since that proof that met silence.
    silent_since: float | None = None
    silent_at: float | None = None
    # Its stream of announcements is down.
    deaf: bool = False
    probing_since: float | None = None
    # The live view is open, which counts as activity.
    watched: bool = False

    def next_probe(self, timing: Timing) -> float | None:
        """When the next probe is due, if one is."""
        if self.probing_since is not None:
            return None
        if self.missed_at is not None:
            return self.missed_at + timing.probe_again
        if self.silent_at is not None:
            return self.silent_at + timing.probe_silent_again
        for idle_limit, interval in timing.probe_every:
            due = self.proof_at + interval
            if self.watched or due - self.active_at < idle_limit:
                return due
        return None

    def in_doubt(self, now: float, timing: Timing) -> bool:
        """Whether a call made now should probe first."""
        return self.missed_at is not None or now - self.proof_at > timing.proof_lasts

"""Every wait of the supervisor, in seconds."""

from typing import NamedTuple


class Timing(NamedTuple):
    """The delays and intervals of a session."""

    # The last delay repeats for ever. Without any, a server gets a single attempt.
    backoff: tuple[float, ...] = (1, 2, 4, 8, 16, 30, 60)
    # A connection that lasts this long resets the backoff.
    stable: float = 30
    # Between looks at a process group that would not die.
    kill_again: float = 5
    probe_timeout: float = 1.5
    # After a probe that could not reach the server, and after one that met silence.
    probe_again: float = 1.2
    probe_silent_again: float = 5
    # A server that is silent for this long, with no call in flight, is given up.
    patience: float = 60
    # (idle for less than, time between probes). Past the last, there are no probes.
    probe_every: tuple[tuple[float, float], ...] = ((120, 10), (300, 30))
    # A call probes first when the last proof of life is older than this.
    proof_lasts: float = 5
    # A gateway's handshake and first list wait this long in all for a server with a record, and
    # with `--lazy` for one without. Both leave time for the answer, within 1 s and 2 s.
    known_patience: float = 0.9
    lazy_patience: float = 1.8
    file_poll: float = 0.3
    # Changed files are read once they have not changed again for this long.
    file_rest: float = 0.2

    def delay(self, attempt: int, chance: float) -> float:
        """The wait before retry number `attempt`. `chance` is a random number from 0 to 1."""
        return self.backoff[min(attempt, len(self.backoff)) - 1] * (0.8 + 0.2 * chance)

"""Choose the era in which to use a server that speaks both.

A server may offer more in one era than in the other, and over stdio the first request settles the
era for good. So servers are asked for 2026-07-28 for as long as every client has spoken it, and
are connected anew when that changes, which it does twice at most.
"""

from mcpglue_cli.protocol.jsonrpc import LEGACY_REVISIONS, MODERN_REVISION
from mcpglue_cli.supervisor import events
from mcpglue_cli.supervisor.supervised_server import SupervisedServer


class EraChoice:
    """Which eras the clients have spoken, and which servers were asked for the newer one."""

    def __init__(self) -> None:
        # A server is in the wrong era, but has a call in flight.
        self.is_put_off = False
        self._modern: bool | None = None
        # Those whose latest connection began with `server/discover`.
        self._asked: set[SupervisedServer] = set()
        # Those that are not asked again, since some older servers crash on the question.
        self._spared: set[tuple[str, str | None]] = set()

    def meet(self, *, modern: bool) -> bool:
        """Note the era of a client's request. True if that changes the choice."""
        before, self._modern = self._modern, modern and self._modern is not False
        return bool(before) != self._modern

    def discovers_first(self, member: SupervisedServer) -> bool:
        """For the handshake that is about to begin: should it start with `server/discover`?"""
        self._asked.discard(member)
        if self._modern and _as_declared(member) not in self._spared:
            self._asked.add(member)
            self._spared.add(_as_declared(member))  # Until it is seen to speak that era.
        return member in self._asked

    def align(self, members: list[SupervisedServer]) -> None:
        """Connect anew each server that may be in the wrong era, unless it is busy.

        Waiting for its calls would hold up the new ones, which the other era can serve meanwhile.
        """
        self.is_put_off = False
        for member in members:
            if member.connection is None or member.offering.lock:  # A lock has one handshake.
                continue
            revision, declared = member.connection.handshake.revision, _as_declared(member)
            if revision == MODERN_REVISION:
                self._spared.discard(declared)
                is_wrong = not self._modern and member in self._asked
            else:
                if revision != LEGACY_REVISIONS[-1]:  # Too old to know the next one.
                    self._spared.add(declared)
                is_wrong = bool(self._modern) and declared not in self._spared
            if is_wrong and member.attempt and member.attempt.is_busy:
                self.is_put_off = True
            elif is_wrong:
                member.send(events.Renew())


def _as_declared(member: SupervisedServer) -> tuple[str, str | None]:
    return member.server.name, member.server.fingerprint

"""Match a path against a glob, one name at a time.

A pattern comes from a model or a repository, and one regular expression for the whole of it could
take exponential time, during which the gateway would stand still. Here no step can.
"""

import fnmatch
import re
from collections.abc import Callable, Iterable, Sequence

# The positions in the pattern that the names so far can have led to.
States = frozenset[int]


class Glob:
    """A compiled pattern, given as its segments."""

    def __init__(
        self, segments: Sequence[str], translate: Callable[[str], str] = fnmatch.translate
    ) -> None:
        """`**` stands for any number of names, and at the end for one or more."""
        if segments and segments[-1] == "**":
            segments = [*segments, "*"]
        kept = [s for i, s in enumerate(segments) if s != "**" or segments[i + 1] != "**"]
        self._steps = [None if s == "**" else re.compile(translate(s)) for s in kept]
        self.start = self._closed([0])

    def advance(self, states: States, name: str) -> States:
        """The states after one more name."""
        reached = []
        for at in states - {len(self._steps)}:
            if (step := self._steps[at]) is None:
                reached.append(at)
            elif step.match(name):
                reached.append(at + 1)
        return self._closed(reached)

    def is_match(self, states: States) -> bool:
        """Whether the names so far match the whole pattern."""
        return len(self._steps) in states

    def goes_deeper(self, states: States) -> bool:
        """Whether more names could still match."""
        return any(at < len(self._steps) for at in states)

    def matches(self, names: Iterable[str]) -> bool:
        """Whether a path, given as its names, matches."""
        states = self.start
        for name in names:
            states = self.advance(states, name)
        return self.is_match(states)

    def _closed(self, positions: Iterable[int]) -> States:
        states = set(positions)
        skips = {at + 1 for at in states if at < len(self._steps) and self._steps[at] is None}
        return frozenset(states | skips)

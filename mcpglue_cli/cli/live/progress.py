"""The changes of `connect --once`, for a person who watches them come."""

import sys

from mcpglue_cli.cli.live.states import LOOKS
from mcpglue_cli.cli.render.output import columns, has_colour
from mcpglue_cli.cli.render.state_lines import describe, remarks
from mcpglue_cli.cli.render.text import StyledLine, paint, wrap
from mcpglue_cli.supervisor.status import StateChange


def progress_lines(change: StateChange) -> str:
    """One change of state as coloured lines."""
    state = change.as_json()
    sign, tone = LOOKS[change.status.state]
    lines: list[StyledLine] = [
        ((f"{sign} ", tone), (f"{state['server']}: ", "strong"), (describe(state), tone)),
        *([remark] for remark in remarks(state)),
    ]
    room = columns(sys.stdout) or sys.maxsize
    wrapped = (each for line in lines for each in wrap(line, room, 6))
    return "".join(paint(line, colour=has_colour(sys.stdout)) + "\n" for line in wrapped)

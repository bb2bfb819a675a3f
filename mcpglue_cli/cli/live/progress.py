"""The changes of `connect --once`, for a person who watches them come."""

import sys

from mcpglue_cli.cli.live.states import LOOKS
from mcpglue_cli.cli.render.cells import Line, paint
from mcpglue_cli.cli.render.output import has_colour
from mcpglue_cli.cli.render.state_lines import describe, remarks
from mcpglue_cli.supervisor.status import StateChange


def progress_lines(change: StateChange) -> str:
    state = change.as_json()
    sign, colour = LOOKS[change.status.state]
    lines: list[Line] = [
        ((f"{sign} ", colour), (f"{state['server']}: ", "bold"), (describe(state), colour)),
        *(((remark, ""),) for remark in remarks(state)),
    ]
    return "".join(paint(line, colour=has_colour(sys.stdout)) + "\n" for line in lines)

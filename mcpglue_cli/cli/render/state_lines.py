"""One line for each change, for logs, pipes and programs. These are not translated."""

import json
from collections.abc import Mapping
from typing import Any

from mcpglue_cli.cli.render.hints import runnable
from mcpglue_cli.cli.render.text import counted, shown_state
from mcpglue_cli.diagnostics.masking import printable


def state_json(state: Mapping[str, Any]) -> dict[str, Any]:
    """A state object whose remedy can be run as it stands."""
    return {**state, "help": state["help"] and runnable(state["help"])}


def json_line(state: Mapping[str, Any]) -> str:
    """A state object as one line of JSON."""
    return json.dumps(state_json(state)) + "\n"


def text_lines(state: Mapping[str, Any]) -> str:
    """A state object as a line of a log, with its remarks under it."""
    lines = [f"{state['time']} {state['server']}: {describe(state)}", *remarks(state)]
    return "".join(printable(line) + "\n" for line in lines)


def remarks(state: Mapping[str, Any]) -> list[str]:
    """What goes under a failure: the end of the server's stderr, and the remedy."""
    lines = [f"    | {line}" for line in state.get("stderr", ())]
    if state["help"] and state["state"] in ("failed", "unauthorized"):
        lines += [f"    {line}" for line in f"help: {runnable(state['help'])}".split("\n")]
    return lines


def describe(state: Mapping[str, Any]) -> str:
    """A state object in words: `connected (3 tools, pid 81)`."""
    facts = []
    if state["tools"] is not None:
        facts.append(counted(state["tools"], "tool"))
    if state["pid"]:
        facts.append(f"pid {state['pid']}")
    if state["attempt"]:
        facts.append(f"attempt {state['attempt']}")
    if state["retry_in"] is not None:
        facts[-1] += f" in {state['retry_in']:.1f} s"
    text = shown_state(state["state"]) + (f" ({', '.join(facts)})" if facts else "")
    if state["code"]:
        place = f"{state['place']}: " if state["place"] else ""
        text += f": {place}{state['message']} [{state['code']}]"
    return text

"""The main screen: the servers, what ails the selected one, recent events and its stderr."""

import math
import os
import time
from collections.abc import Sequence
from pathlib import Path
from weakref import WeakKeyDictionary

from mcpglue_cli.cli.live.causes import cause
from mcpglue_cli.cli.live.layout import paragraph, rule, shortened, window
from mcpglue_cli.cli.live.states import LOOKS, duration, state_word
from mcpglue_cli.cli.render.hints import runnable_here
from mcpglue_cli.cli.render.text import StyledLine, Tone, fit, width_of
from mcpglue_cli.declarations.summary import target
from mcpglue_cli.diagnostics.codes.settings import ALLOWANCE_CHANGED, NOT_GRANTED
from mcpglue_cli.diagnostics.codes.supervising import DISCONNECTED_BY_HAND
from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.diagnostics.translation import _
from mcpglue_cli.policy import allowances
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.protocol.tokens import estimated_tokens
from mcpglue_cli.supervisor.machine import command_refusal
from mcpglue_cli.supervisor.status import StateChange, Status
from mcpglue_cli.supervisor.supervised_server import SupervisedServer

_TRANSPORT, _STATE, _TOOLS, _PID, _UPTIME = 11, 15, 6, 9, 9
_TOKENS = 10
_NARROWEST_NAME = 8
_FIXED = 3 + 2 + _STATE + _TOOLS + _PID + _UPTIME + 1
_DETAILS = 3
# Their remedies name a command, where the view has a key.
_SETTLED_BY_A_KEY = (NOT_GRANTED.name, DISCONNECTED_BY_HAND.name)
# Each tool's tokens by name, with the list that they were counted in. Every frame asks.
_costs: WeakKeyDictionary[SupervisedServer, tuple[object, dict[str, int]]] = WeakKeyDictionary()


def header(
    members: Sequence[SupervisedServer], root: Path, trusted: bool, width: int
) -> StyledLine:
    """The top line: how many servers are up, the workspace, and whether it is trusted."""
    statuses = [member.status for member in members if not member.state.eligibility.absence]
    up, down = sum(status.up for status in statuses), sum(status.down for status in statuses)
    tone: Tone = ("retrying" if up else "error") if down else "good" if up else "faint"
    count = _("{up}/{total} connected").format(up=up, total=len(statuses))
    trust = "  " + _("trusted") if trusted else ""
    room = width - width_of(count + trust) - 6
    home = os.path.expanduser("~")  # noqa: PTH111 (`Path.home` raises for a user without one)
    place = str("~" / root.relative_to(home) if root.is_relative_to(home) else root)
    place = fit(place if width_of(place) <= room else f"…/{root.name}", room, right=True)
    return (" ● ", tone), (count, "strong"), ("  " + place, "faint"), (trust, "good")


def dashboard(
    snapshot: Snapshot,
    members: Sequence[SupervisedServer],
    cursor: int,
    diagnostics: Sequence[Diagnostic],
    changes: Sequence[StateChange],
    width: int,
    height: int,
) -> list[StyledLine]:
    """The table of servers, and the panes below it for the one at `cursor`."""
    lines = [line for diagnostic in diagnostics[:2] for line in _banner(diagnostic, width)]
    if not members:
        return [*lines, (), *paragraph(_("No server is declared. Press n to add one."), width)]
    # The table has what it needs, but leaves the panes below it a few lines each.
    below = 11 if height >= 20 else max(height - 8, 0)
    rows = window(len(members), cursor, max(height - len(lines) - 2 - below, 1))
    longest = max(width_of(member.server.shown_name) for member in members)
    # In a narrow pane the transport gives way to the state.
    transport = _TRANSPORT if width >= _FIXED + _TRANSPORT + _NARROWEST_NAME else 0
    name_width = max(min(max(longest, 12), width - _FIXED - transport), _NARROWEST_NAME)
    now = time.monotonic()
    tokens = _TOKENS if width >= _FIXED + transport + name_width + _TOKENS else 0
    lines += [
        (),
        (*_columns(name_width, transport), (fit(_("TOKENS"), tokens, right=True), "faint")),
    ]
    for index in rows:
        member = members[index]
        cost = fit(f"~{server_tokens(member):,}", tokens, right=True) if member.status.up else ""
        lines.append((*_row(member, index == cursor, name_width, transport, now), cost))
    position = f"{cursor + 1}/{len(members)}" if len(rows) < len(members) else ""
    lines += _details(snapshot, members[cursor], position, width)
    room = height - len(lines) - 2
    if room >= 2:
        recent = changes[-(room // 2) :]
        events = [shortened(_event(change, longest), width)[0] for change in recent]
        lines += [rule(_("Events"), width), *events, *[()] * (room // 2 - len(events))]
        lines += _stderr(members[cursor], width, room - room // 2)
    return lines


def server_tokens(member: SupervisedServer) -> int:
    """Estimate what a server's tools cost a model, less those that are excluded or withheld."""
    if member not in _costs or _costs[member][0] is not member.tools:
        _costs[member] = member.tools, {t["name"]: estimated_tokens([t]) for t in member.tools}
    admits, withheld = member.server.entry.tools.admits, member.offering.withheld
    costs = _costs[member][1].items()
    return sum(tokens for name, tokens in costs if admits(name) and ("tool", name) not in withheld)


def _banner(diagnostic: Diagnostic, width: int) -> list[StyledLine]:
    place = f"{diagnostic.place}: " if diagnostic.place else ""
    text = f"{place}{diagnostic.message} ({diagnostic.code})"
    if diagnostic.severity == "note":
        return shortened([(text, "faint")], width, 2)
    return shortened([(f"! {text}", diagnostic.severity)], width, 2)


def _columns(name_width: int, transport: int) -> StyledLine:
    titles = (
        "   " + fit(_("SERVER"), name_width + 2),
        fit(_("TRANSPORT"), transport),
        fit(_("STATE"), _STATE),
        fit(_("TOOLS"), _TOOLS, right=True),
        fit("PID", _PID, right=True),
        fit(_("UPTIME"), _UPTIME, right=True),
    )
    return (("".join(titles), "faint"),)


def _row(
    member: SupervisedServer, selected: bool, name_width: int, transport: int, now: float
) -> StyledLine:
    status = member.status
    sign, tone = LOOKS[status.state]
    return (
        (" ❯ " if selected else "   ", "selected"),
        (fit(member.server.shown_name, name_width) + "  ", "selected" if selected else "plain"),
        (fit(member.server.entry.transport or "?", transport), "faint"),
        (fit(f"{sign} {state_word(status.state)}", _STATE), tone),
        (_figures(status, now), "plain" if status.up else tone),
    )


def _figures(status: Status, now: float) -> str:
    if (wait := status.retry_in(now)) is not None:
        countdown = _("in {seconds}s, attempt {attempt}")
        return " " + countdown.format(seconds=math.ceil(wait), attempt=status.attempt)
    if status.attempt:
        return " " + _("attempt {attempt}").format(attempt=status.attempt)
    if not status.up and status.diagnostic:
        return " " + cause(status.diagnostic)
    uptime = None if status.connected_at is None else duration(now - status.connected_at)
    cells = ((status.tools, _TOOLS), (status.pid, _PID), (uptime, _UPTIME))
    return "".join(fit("" if item is None else str(item), size, right=True) for item, size in cells)


def _details(
    snapshot: Snapshot, member: SupervisedServer, position: str, width: int
) -> list[StyledLine]:
    """Always as tall, so that the panes below keep still while the cursor moves."""
    diagnostic = member.status.diagnostic
    if changed := _changed_fields(snapshot, member):
        # The values would be cut short here, perhaps before the part that differs.
        text = f"{_('changed since it was allowed:')} {', '.join(changed)}"
        lines = shortened([(mask_tokens(text), "warning")], width, _DETAILS - 1)
    elif diagnostic and diagnostic.code not in _SETTLED_BY_A_KEY:
        lines = diagnostic_lines(diagnostic, LOOKS[member.status.state][1], width)
    elif member.blocked:
        lines = diagnostic_lines(diagnostic := member.blocked[-1], "warning", width)
    else:
        lines = paragraph(target(member.server.entry), width)
    hint = paragraph(words, width, "faint") if (words := key_hint(member)) else []
    if len(lines) > _DETAILS:
        lines = [*lines[: _DETAILS - 1], *paragraph(_("Press i for the rest."), width, "faint")]
    note = "  ".join(filter(None, [diagnostic and diagnostic.code, position]))
    return [rule(member.server.shown_name, width, note), *[*lines, *hint, (), ()][:_DETAILS]]


def _changed_fields(snapshot: Snapshot, member: SupervisedServer) -> list[str]:
    allowance = snapshot.allowance(member.server)
    if not allowance or not is_changed(member):
        return []
    return [change.field for change in allowances.changes(allowance, member.server)]


def is_changed(member: SupervisedServer) -> bool:
    """Whether it is held back as changed since it was allowed, and could be allowed again."""
    diagnostic = member.status.diagnostic
    is_held = diagnostic and diagnostic.code == ALLOWANCE_CHANGED.name
    return bool(is_held and member.server.fingerprint)


def diagnostic_lines(diagnostic: Diagnostic, tone: Tone, width: int) -> list[StyledLine]:
    """A diagnostic's message and its remedy, in full."""
    place = f"{diagnostic.place}: " if diagnostic.place else ""
    advice = runnable_here(diagnostic.help)
    remedy = [line for text in advice.split("\n") for line in paragraph(text, width)]
    return [*paragraph(place + diagnostic.message, width, tone), *remedy]


def key_hint(member: SupervisedServer) -> str:
    """Which key would get a server going, or nothing if none would."""
    state = member.state
    if is_changed(member):
        return _("Press A to see the difference, and to allow it again.")
    if command_refusal(state, "connect") or state.eligibility.obstacle:
        return ""
    if not state.admitted:
        return _("Press A to allow it for good, or c to connect it for this session only.")
    if not state.selected:
        return _("Press c to connect it.")
    if state.phase != "failed":
        return ""
    if state.consent:
        return _("Without a grant it gets a single attempt. Press r for another.")
    return _("Press r to try again.")


def event_words(status: Status) -> str:
    """What the list of events says after a state."""
    words = cause(status.diagnostic)
    if status.selected and status.diagnostic and status.diagnostic.severity == "error":
        words += ": " + status.diagnostic.message.removeprefix("the server ")
    return words


def _event(change: StateChange, name_width: int) -> StyledLine:
    status = change.status
    return (
        (time.strftime("%H:%M:%S  ", time.localtime(change.time)), "faint"),
        fit(mask_tokens(status.server), min(name_width, 16)) + "  ",
        (fit(state_word(status.state), 14), LOOKS[status.state][1]),
        (event_words(status), "faint"),
    )


def _stderr(member: SupervisedServer, width: int, height: int) -> list[StyledLine]:
    title = rule(_("stderr of {server}").format(server=member.server.shown_name), width)
    recent = list(member.stderr)[-height:]
    return [title, *[line for text in recent for line in paragraph(text, width)[:3]][-height:]]

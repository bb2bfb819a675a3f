"""What each screen of the view shows, and what its keys do."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Protocol

import anyio

from mcpglue_cli.cli.live import panels
from mcpglue_cli.cli.live.dashboard import dashboard, key_hint
from mcpglue_cli.cli.render.text import StyledLine
from mcpglue_cli.diagnostics.translation import _
from mcpglue_cli.policy import allowances
from mcpglue_cli.policy.decisions import may_call
from mcpglue_cli.policy.grants import set_trust
from mcpglue_cli.supervisor.driver import Supervisor
from mcpglue_cli.supervisor.machine import command_refusal
from mcpglue_cli.supervisor.status import Action, StateChange
from mcpglue_cli.supervisor.supervised_server import SupervisedServer

KeyHints = list[tuple[str, str]]

_FAR = 1_000_000
_MOVES = {"up": -1, "k": -1, "down": 1, "j": 1, "page-up": -10, "page-down": 10}
_MOVES |= {"home": -_FAR, "end": _FAR}
_FOR_ALL: dict[str, Action] = {"D": "disconnect", "a": "auto"}
_EVENTS_KEPT = 100


class Notice(Exception):
    """Something to say about a key, above the key bar."""


class Screen(Protocol):
    def lines(self, width: int, height: int) -> list[StyledLine]: ...

    def keys(self) -> KeyHints: ...

    async def press(self, key: str) -> "Screen | None":
        """The screen to show next. None is the main one. May raise `Notice` or `Refusal`."""


class Main:
    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        # By name, so that a key never lands on another server after the list has changed.
        self._selected, self._index = "", 0
        self._changes: list[StateChange] = []
        supervisor.subscribe(self._remember)

    def lines(self, width: int, height: int) -> list[StyledLine]:
        members = self._supervisor.members
        diagnostics = (*self._supervisor.diagnostics, *self._supervisor.notices)
        return dashboard(members, self._cursor(0), diagnostics, self._changes, width, height)

    def keys(self) -> KeyHints:
        return [
            *(("↑↓", _("select")), ("c", _("connect")), ("d", _("disconnect"))),
            *(("r", _("retry")), ("t", _("tools")), ("i", _("info"))),
            *(("?", _("help")), ("q", _("quit"))),
        ]

    async def press(self, key: str) -> Screen | None:
        supervisor = self._supervisor
        self._cursor(_MOVES.get(key, 0))
        if key in ("?", "h"):
            return Page(panels.help_lines)
        if key == "T":
            return self._trust()
        if key == "C":
            return self._connect_all()
        if key == "R":
            await supervisor.reload()
            raise Notice(_("Reloaded."))
        if key in _FOR_ALL:
            supervisor.command(_FOR_ALL[key])
        elif supervisor.members:
            return await self._press_for(supervisor.member(self._selected), key)
        return None

    async def _press_for(self, member: SupervisedServer, key: str) -> Screen | None:
        supervisor, name = self._supervisor, member.server.name
        if key in ("t", "enter"):
            return ToolsScreen(supervisor, member)
        if key == "i":
            return Page(lambda width: panels.info_panel(supervisor.snapshot, member, width))
        if key == "c":
            return self._connect(member)
        if key == "d":
            supervisor.command("disconnect", name)
        if key == "r":
            await supervisor.reload()
            if not member.state.selected and (hint := key_hint(member)):
                raise Notice(hint)
            supervisor.command("retry", name)
        return None

    def _cursor(self, move: int) -> int:
        names = [member.server.name for member in self._supervisor.members] or [""]
        index = names.index(self._selected) if self._selected in names else self._index
        self._index = min(max(index + move, 0), len(names) - 1)
        self._selected = names[self._index]
        return self._index

    def _remember(self, change: StateChange) -> None:
        # A retry's outcome follows at once, and the pane is small.
        if change.status.starting or change.status.state != "connecting":
            self._changes = [*self._changes[-_EVENTS_KEPT:], change]

    def _connect(self, member: SupervisedServer) -> Screen | None:
        if _needs_consent(member):
            return self._ask_consent([member])
        self._supervisor.command("connect", member.server.name)
        return None

    def _connect_all(self) -> Screen | None:
        self._supervisor.command("connect")
        ungranted = [
            m for m in self._supervisor.members if _needs_consent(m) and m.server.state == "ready"
        ]
        return self._ask_consent(ungranted) if ungranted else None

    def _ask_consent(self, members: Sequence[SupervisedServer]) -> Screen:
        supervisor, shown = self._supervisor, [member.server for member in members]

        async def connect() -> None:
            await supervisor.reload(if_changed=True)
            now = [supervisor.member(server.name).server.fingerprint for server in shown]
            if now != [server.fingerprint for server in shown]:
                raise Notice(_("The declaration changed meanwhile. Nothing was started."))
            for server in shown:
                supervisor.command("connect", server.name)

        return Page(
            partial(panels.consent_panel, supervisor.snapshot, shown), _("connect"), connect
        )

    def _trust(self) -> Screen:
        supervisor, snapshot = self._supervisor, self._supervisor.snapshot
        if snapshot.trusted:
            raise Notice(_("This workspace is trusted already."))

        async def trust() -> None:
            await anyio.to_thread.run_sync(partial(set_trust, snapshot.root, trusted=True))
            await supervisor.reload()

        return Page(partial(panels.trust_panel, snapshot), _("trust"), trust)


class Page:
    """Text to scroll through. With an action, it is a question, which only `y` answers with yes."""

    def __init__(
        self,
        text: Callable[[int], list[StyledLine]],
        yes: str = "",
        action: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        self._text, self._yes, self._action = text, yes, action
        self._top = 0

    def lines(self, width: int, height: int) -> list[StyledLine]:
        lines = self._text(width)
        self._top = min(max(self._top, 0), max(len(lines) - height, 0))
        rest = lines[self._top :]
        if len(rest) <= height:
            return rest
        more = _("↓ {count} more lines").format(count=len(rest) - height + 1)
        return [*rest[: height - 1], ((f" {more}", "warning"),)]

    def keys(self) -> KeyHints:
        answers = [("y", self._yes), ("n", _("cancel"))] if self._action else [("Esc", _("back"))]
        return [("↑↓", _("scroll")), *answers]

    async def press(self, key: str) -> Screen | None:
        if key in _MOVES:
            self._top += _MOVES[key]
            return self
        if key in ("y", "Y") and self._action:
            await self._action()
        return None


class ToolsScreen:
    def __init__(self, supervisor: Supervisor, member: SupervisedServer) -> None:
        self._supervisor, self._member = supervisor, member
        self._cursor = 0
        # The tool under the cursor as it was last drawn, and the server that it belonged to.
        self._shown: tuple[str, str | None] | None = None

    def lines(self, width: int, height: int) -> list[StyledLine]:
        member = self._member
        self._cursor = max(min(self._cursor, len(member.tools) - 1), 0)
        if member.tools:
            self._shown = member.tools[self._cursor]["name"], member.server.fingerprint
        return panels.tools_panel(self._supervisor.snapshot, member, self._cursor, width, height)

    def keys(self) -> KeyHints:
        return [("↑↓", _("select")), (_("Space"), _("allow or ask")), ("Esc", _("back"))]

    async def press(self, key: str) -> Screen | None:
        self._cursor += _MOVES.get(key, 0)
        if key in ("space", "enter") and self._shown:
            await self._switch(*self._shown)
        return None if key in ("escape", "t") else self

    async def _switch(self, tool: str, fingerprint: str | None) -> None:
        snapshot, server = self._supervisor.snapshot, self._member.server
        decision, allowance = may_call(snapshot, server, tool), snapshot.allowance(server)
        if decision.reason == "excluded":
            raise Notice(_("The project excludes this tool, and no grant overrides that."))
        if ("tool", tool) in self._member.offering.withheld:
            raise Notice(_("The lock withholds this tool. Review it with mcpglue lock --check."))
        if decision.reason == "trusted":
            raise Notice(_("This workspace is trusted, so no tool is asked about."))
        if allowance is None or allowance.fingerprint != fingerprint:
            raise Notice(_("Allow the server first, with mcpglue allow."))
        if decision.verdict != "allow":
            change = partial(allowances.allow_tool, snapshot.root, server, tool)
        elif snapshot.allowed_tools(server) is None:
            raise Notice(_("All its tools are allowed. Undo that with mcpglue allow --revoke."))
        else:
            change = partial(allowances.revoke_tools, snapshot.root, server.name, [tool])
        await anyio.to_thread.run_sync(change)
        await self._supervisor.reload()


def _needs_consent(member: SupervisedServer) -> bool:
    return not member.state.admitted and not command_refusal(member.state, "connect")

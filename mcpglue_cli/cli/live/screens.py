"""The screens with a cursor, the servers and one server's tools, and what their keys do."""

from functools import partial

import anyio

from mcpglue_cli.cli.live import panels
from mcpglue_cli.cli.live.dashboard import dashboard, event_words, is_changed, key_hint
from mcpglue_cli.cli.live.forms import open_form
from mcpglue_cli.cli.live.pages import MOVES, KeyHints, Notice, Page, Screen
from mcpglue_cli.cli.live.questions import ask_about_trust, ask_to_allow, ask_to_connect
from mcpglue_cli.cli.live.terminal import Terminal
from mcpglue_cli.cli.render.text import StyledLine
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.diagnostics.translation import _
from mcpglue_cli.operations.allow import lacks_grant
from mcpglue_cli.policy import allowances
from mcpglue_cli.policy.decisions import may_call
from mcpglue_cli.supervisor.driver import Supervisor
from mcpglue_cli.supervisor.machine import command_refusal
from mcpglue_cli.supervisor.status import Action, StateChange, Status
from mcpglue_cli.supervisor.supervised_server import SupervisedServer

_FOR_ALL: dict[str, Action] = {"D": "disconnect", "a": "auto"}
_EVENTS_KEPT = 100


class Main:
    """The table of servers, from which every other screen is opened."""

    def __init__(self, supervisor: Supervisor, terminal: Terminal) -> None:
        self._supervisor, self._terminal = supervisor, terminal
        # By name, so that a key never lands on another server after the list has changed.
        self._selected, self._index = next(iter(supervisor.named), ""), 0
        self._changes: list[StateChange] = []
        supervisor.subscribe(self._remember)

    def lines(self, width: int, height: int) -> list[StyledLine]:
        """The dashboard."""
        members = self._supervisor.members
        diagnostics = (*self._supervisor.diagnostics, *self._supervisor.notices)
        return dashboard(
            self._supervisor.snapshot,
            members,
            self._cursor(0),
            diagnostics,
            self._changes,
            width,
            height,
        )

    def keys(self) -> KeyHints:
        """Those that would do something for the selected server. The help page has all."""
        always = [("n", _("new")), ("?", _("help")), ("q", _("quit"))]
        if not (members := self._supervisor.members):
            return always
        member = members[self._cursor(0)]
        state, snapshot = member.state, self._supervisor.snapshot
        keys = (
            ("↑↓", _("select"), True),
            ("A", _("allow"), member.server.fingerprint and lacks_grant(snapshot, member.server)),
            ("c", _("connect"), not state.selected and not command_refusal(state, "connect")),
            ("d", _("disconnect"), state.selected),
            ("r", _("retry"), member.status.down and state.selected),
            ("t", _("tools"), member.status.up),
            ("i", _("info"), True),
            ("e", _("edit"), True),
        )
        return [*((key, text) for key, text, applies in keys if applies), *always]

    async def press(self, key: str) -> Screen | None:
        """Act on the whole session, or else on the selected server."""
        supervisor = self._supervisor
        self._cursor(MOVES.get(key, 0))
        if key in ("?", "h"):
            return Page(panels.help_lines)
        if key == "T":
            return ask_about_trust(supervisor)
        if key == "C":
            return self._connect_all()
        if key == "R":
            await supervisor.reload()
            raise Notice(_("Reloaded."))
        if key == "n":
            await self._form(None)
        elif key in _FOR_ALL:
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
        if key == "A" or (key == "c" and is_changed(member)):
            await supervisor.reload(if_changed=True)
            return ask_to_allow(supervisor, name)
        if key == "c":
            return self._connect(member)
        if key == "e":
            await self._form(member.server)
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
        # A server whose entry has only moved has a new status, which would read the same.
        own = [each.status for each in self._changes if each.status.server == change.status.server]
        if own and _gist(own[-1]) == _gist(change.status):
            return
        # A retry's outcome follows at once, and the pane is small.
        if change.status.starting or change.status.state != "connecting":
            self._changes = [*self._changes[-_EVENTS_KEPT:], change]

    def _connect(self, member: SupervisedServer) -> Screen | None:
        if _needs_consent(member):
            return ask_to_connect(self._supervisor, [member.server])
        self._supervisor.command("connect", member.server.name)
        return None

    def _connect_all(self) -> Screen | None:
        self._supervisor.command("connect")
        ungranted = [
            m.server
            for m in self._supervisor.members
            if _needs_consent(m) and m.server.state == "ready"
        ]
        return ask_to_connect(self._supervisor, ungranted) if ungranted else None

    async def _form(self, server: Server | None) -> None:
        from mcpglue_cli.operations.transaction import write_ban

        supervisor = self._supervisor
        await supervisor.reload(if_changed=True)
        if ban := write_ban(supervisor.snapshot.settings):
            raise Refusal(ban)
        known = set(supervisor.snapshot.workspace.servers)
        async with self._terminal.lent():
            await open_form(supervisor.snapshot, server)
        await supervisor.reload()
        new = (name for name in supervisor.snapshot.workspace.servers if name not in known)
        self._selected = next(new, self._selected)


class ToolsScreen:
    """One server's tools, each of which can be allowed or asked about."""

    def __init__(self, supervisor: Supervisor, member: SupervisedServer) -> None:
        self._supervisor, self._member = supervisor, member
        self._cursor = 0
        # The tool under the cursor as it was last drawn, and the server that it belonged to.
        self._shown: tuple[str, str | None] | None = None

    def lines(self, width: int, height: int) -> list[StyledLine]:
        """The tools around the cursor."""
        member = self._member
        self._cursor = max(min(self._cursor, len(member.tools) - 1), 0)
        if member.tools:
            self._shown = member.tools[self._cursor]["name"], member.server.fingerprint
        return panels.tools_panel(self._supervisor.snapshot, member, self._cursor, width, height)

    def keys(self) -> KeyHints:
        """Select, switch and go back."""
        return [("↑↓", _("select")), (_("Space"), _("allow or ask")), ("Esc", _("back"))]

    async def press(self, key: str) -> Screen | None:
        """Move the cursor, or switch the tool under it."""
        self._cursor += MOVES.get(key, 0)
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
            raise Notice(_("Allow the server first: go back, and press A."))
        if decision.verdict != "allow":
            change = partial(allowances.allow_tool, snapshot.root, server, tool)
        elif snapshot.allowed_tools(server) is None:
            raise Notice(_("All its tools are allowed. Undo that with mcpglue allow --revoke."))
        else:
            change = partial(allowances.revoke_tools, snapshot.root, server.name, [tool])
        await anyio.to_thread.run_sync(change)
        await self._supervisor.reload()


def _gist(status: Status) -> object:
    return status._replace(diagnostic=None), event_words(status)


def _needs_consent(member: SupervisedServer) -> bool:
    return not member.state.admitted and not command_refusal(member.state, "connect")

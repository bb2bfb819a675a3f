"""The live view: draw the current screen, and hand it the keys."""

import time

import anyio

from mcpglue_cli.cli.live.dashboard import header
from mcpglue_cli.cli.live.layout import paragraph
from mcpglue_cli.cli.live.pages import Notice, Page, Screen
from mcpglue_cli.cli.live.panels import key_bar
from mcpglue_cli.cli.live.screens import Main
from mcpglue_cli.cli.live.terminal import Terminal
from mcpglue_cli.cli.render.background_writer import BackgroundWriter
from mcpglue_cli.cli.render.hints import runnable_here
from mcpglue_cli.cli.render.text import clip
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.processes.platforms import console
from mcpglue_cli.supervisor.driver import Supervisor

_SHORTEST_FRAME = 0.03


async def show(supervisor: Supervisor, writer: BackgroundWriter) -> None:
    """Show the view until `q`, a hang-up or cancellation, and then put the terminal back."""
    terminal = Terminal(writer)
    view = _View(supervisor, terminal)
    supervisor.open_view()
    with console.disturbances() as disturbances:

        async def mind_disturbances() -> None:
            async for suspend in disturbances:
                if suspend:
                    terminal.restore()
                    await anyio.sleep(_SHORTEST_FRAME)  # For the writer to write it.
                    suspend()
                    terminal.take()
                terminal.forget()
                view.touch()

        terminal.take()
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(mind_disturbances)
                tasks.start_soon(view.keep_drawn)
                await view.take_keys()
                tasks.cancel_scope.cancel()
        finally:
            terminal.restore()


class _View:
    def __init__(self, supervisor: Supervisor, terminal: Terminal) -> None:
        self._supervisor, self._terminal = supervisor, terminal
        self._main = Main(supervisor, terminal)
        self._screen: Screen = self._main
        self._notice = ""
        self._stale = anyio.Event()
        supervisor.watch(self.touch)

    def touch(self) -> None:
        self._stale.set()

    async def keep_drawn(self) -> None:
        """Uptimes, countdowns and stderr are caught up with once a second."""
        while True:
            self._stale = anyio.Event()
            self._draw()
            await anyio.sleep(_SHORTEST_FRAME)
            with anyio.move_on_after(1 - time.monotonic() % 1):
                await self._stale.wait()

    async def take_keys(self) -> None:
        async for key in self._terminal.keys():
            if key == "q":
                return
            self._notice = ""
            try:
                self._screen = await self._screen.press(key) or self._main
            except (Notice, Refusal, OSError) as refused:
                self._notice = str(refused)
                if isinstance(refused, Refusal):
                    self._notice += f". {runnable_here(refused.diagnostics[0].help)}"
                if isinstance(self._screen, Page):
                    self._screen = self._main
            self._draw()

    def _draw(self) -> None:
        width, height = self._terminal.size
        supervisor, snapshot = self._supervisor, self._supervisor.snapshot
        notice = paragraph(self._notice, width, "warning") if self._notice else []
        room = max(height - 2, 1)
        notice = notice[:room]
        body = [*self._screen.lines(width, room), *[()] * room][: max(room - len(notice), 0)]
        frame = [
            header(supervisor.members, snapshot.root, snapshot.trusted, width),
            *body,
            *notice,
            key_bar(self._screen.keys(), width),
        ]
        if not self._terminal.draw([clip(line, width) for line in frame[:height]]):
            self.touch()

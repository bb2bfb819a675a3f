"""The forms that the live view opens: edit a server, and add one.

Each runs in a child process that has the terminal to itself. So the session goes on supervising,
and a prompt, an editor and Ctrl-C behave as they do in the commands.
"""

import os
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import anyio

from mcpglue_cli.adding.shell_words import split_line
from mcpglue_cli.cli.prompts import ask
from mcpglue_cli.cli.render.output import print_out
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.diagnostics.translation import _
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.processes.platforms import signals
from mcpglue_cli.processes.program import find_program

# It has an editor of its own to stop first.
_STOP_SECONDS = 3


async def open_form(snapshot: Snapshot, server: Server | None) -> None:
    """Run the form for a server, or for a new one. Cancelling this ends it."""
    # A directory is named only where it must be, since the form's hints repeat it.
    options = [] if os.path.realpath(os.curdir) == str(snapshot.root) else [f"-C{snapshot.root}"]
    options += [f"--presets={snapshot.presets_file}"] if snapshot.presets_file else []
    name = "" if server is None else server.name if server.name.isprintable() else server.id
    # -P keeps the repository's own modules off the import path.
    line = [sys.executable, "-P", "-m", __name__, str(os.getpid())]
    line += ["edit" if server else "add", name, *options]
    with signals.keyboard_lent():
        async with await anyio.open_process(line, stdin=None, stdout=None, stderr=None) as form:
            try:
                await form.wait()
            finally:
                with suppress(ProcessLookupError), anyio.move_on_after(_STOP_SECONDS, shield=True):
                    form.terminate()
                    await form.wait()


def _end_with(session: int) -> None:
    """A session that is killed cannot end its form, which would go on reading the terminal."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        psutil.Process(session).wait()
    os.kill(os.getpid(), signal.SIGTERM)


def _main(session: str, action: str, name: str, *options: str) -> None:
    from mcpglue_cli.cli.main import INTERRUPTED, run
    from mcpglue_cli.processes.platforms import output

    threading.Thread(target=_end_with, args=(int(session),), daemon=True).start()
    output.prepare_streams()
    with suppress(KeyboardInterrupt):
        title = _("Edit {name}") if action == "edit" else _("Add a server")
        print_out()
        way_back = _("Ctrl-C goes back to the view.")
        print_out((title.format(name=mask_tokens(name)), "strong"), "  ", (way_back, "faint"))
        words = ["edit", *options, f"--server={name}"] if action == "edit" else _ask_new(options)
        if run(words) != INTERRUPTED:
            ask(_("Press Enter to go back to the view"))
    print_out()


def _ask_new(options: Sequence[str]) -> list[str]:
    """The command that adds a server: `add` for what is pasted, or else the form of `edit`."""
    intro = _(
        "Paste a command line, a URL, a README's JSON or anything else that mcpglue add takes. "
        "Or press Enter to fill in a form."
    )
    print_out(intro)
    if source := ask(_("Server")).strip():
        name = ask(_("Name (Enter to derive one)")).strip()
        return ["add", *options, *filter(None, [name]), *_as_source(source)]
    while not (name := ask(_("Name")).strip()):
        pass
    return ["edit", *options, "--create", f"--server={name}"]


def _as_source(text: str) -> list[str]:
    """`add` takes a command after `--`, unless it knows the launcher."""
    with suppress(Refusal):
        words = split_line(text)
        if words[:1] == ["--"]:
            return words
        if words and find_program(words[0], Path.cwd(), os.environ):
            return ["--", *words]
    return [text]


if __name__ == "__main__":
    _main(*sys.argv[1:])

"""Paths in a command line that lead nowhere from where the client starts the server."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.client_view.stack import Stack
from mcpglue_cli.client_view.view import ViewedServer
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import COMMAND, argument_part
from mcpglue_cli.declarations.launchers import known, program_name, runs_elsewhere
from mcpglue_cli.declarations.launches import launch_of
from mcpglue_cli.declarations.summary import masked
from mcpglue_cli.declarations.templates import Ref, literal
from mcpglue_cli.diagnostics.codes.loading import PATH_NOT_IN_DIRECTORY
from mcpglue_cli.diagnostics.model import Diagnostic, Place
from mcpglue_cli.processes.program import is_path

_SCRIPT = re.compile(r".*\.(?:[cm]?[jt]s|py|sh|rb|php)")


class _PathWord(NamedTuple):
    path: str
    shown: str
    place: Place
    is_command: bool
    # It is what an interpreter is given to run.
    is_script: bool


def check_paths(stack: Stack, server: ViewedServer, cwd: Path) -> Iterator[Diagnostic]:
    """Find a script that is missing, and any path that works only from the folder of its file."""
    entry, folder, client = server.effective, server.winner.layer.folder, stack.client_name
    is_known = stack.rules.starts_in == "directory" or entry.entry.cwd
    for word in _words(entry) if os.path.isdir(cwd) else ():  # noqa: PTH112 (pathlib may raise)
        is_relative, exists = not Path(word.path).is_absolute(), os.path.lexists(cwd / word.path)
        if is_relative and not is_known and (exists or not folder):
            if word.is_command or word.is_script:
                yield _unknown_directory(entry, word, client, is_personal=not folder)
        elif exists:
            continue
        elif folder and os.path.lexists(folder / word.path):
            message = f"{client} starts the server in {cwd}, and {word.shown} is in {folder}"
            remedy = f"Start {client} in {folder}, or write a path that works from anywhere."
            yield PATH_NOT_IN_DIRECTORY(message, remedy, word.place)
        elif word.is_script:
            where = f" in {cwd}, where the server starts" if is_relative else ""
            message, remedy = (
                f"{word.shown} does not exist{where}",
                "Build it, or correct the path.",
            )
            yield PATH_NOT_IN_DIRECTORY(message, remedy, word.place)


def _words(entry: Declaration) -> Iterator[_PathWord]:
    """The words that may be paths on this machine, and whose text is known without expanding."""
    launch, shown = launch_of(entry.entry), masked(entry.entry)
    # The options of a launcher such as `uv run` may change the directory.
    moves = any(stage.options and not stage.packages for stage in launch.stages)
    args = () if moves or runs_elsewhere(launch.line) else entry.entry.args
    interprets = program_name(launch.line[0]) in known()["interpreters"] and not launch.stages
    for index, word in enumerate((entry.entry.command or (), *args)):
        anchored = word[:1] == (Ref("workspace"),)
        text = literal(word[anchored:]) or ""
        if text.startswith("-") or not (is_path(text) or (index and "." in text)):
            continue
        yield _PathWord(
            f"{entry.file.source.base}{text}" if anchored else text,
            shown["args"][index - 1] if index else shown["command"],
            entry.place_of(argument_part(index - 1) if index else COMMAND),
            is_command=not index,
            is_script=index == 1 and interprets and bool(_SCRIPT.fullmatch(text)),
        )


def _unknown_directory(
    entry: Declaration, word: _PathWord, client: str, *, is_personal: bool
) -> Diagnostic:
    message = f"it is not known where {client} starts a server, so a relative path may lead nowhere"
    if is_personal:
        return PATH_NOT_IN_DIRECTORY(
            message, "Write the whole path.", word.place, severity="warning"
        )
    has_anchor = "${workspaceFolder}" in entry.preset.client.variables
    remedy = "start the path with ${workspaceFolder}" if has_anchor else "write the whole path"
    place = Place(entry.file.path)
    return PATH_NOT_IN_DIRECTORY(message, f"If it fails, {remedy}.", place, severity="note")

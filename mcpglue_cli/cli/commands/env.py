"""`mcpglue env`."""

import os
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from mcpglue_cli.cli.options import HERE, Common, Directory, PresetsFile, argument, option, switch
from mcpglue_cli.cli.parsing import ListingGroup
from mcpglue_cli.cli.prompts import ask_secret
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.checklist import KEPT, checklist_json, print_checklist
from mcpglue_cli.cli.render.empty import report_if_empty
from mcpglue_cli.declarations.values import is_variable_name
from mcpglue_cli.diagnostics.masking import mask, mask_tokens, token_ranges
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.diagnostics.suggestions import nearest
from mcpglue_cli.operations.variables import checklist, client_values
from mcpglue_cli.policy.snapshot import Snapshot, load_snapshot
from mcpglue_cli.policy.stored_values import LARGEST_VALUE, values_path
from mcpglue_cli.storage.fence import real_path

if TYPE_CHECKING:
    from mcpglue_cli.operations.storing import StoreChange

HELP = """List the variables that servers need, and store their values.

A value is kept for one workspace, and your environment overrides it. Without a command, this lists.

Example: mcpglue env set TRACKER_TOKEN
"""
GROUP = ListingGroup

# Further words are taken only to be refused, since the parser's own error would repeat them.
_NAME = argument("NAME", "The variable.", ...)


def list_(
    common: Common, check: bool = switch("--check", "Exit 1 if anything is missing.")
) -> None:
    """List the variables that servers need, and which are set.

    No value is read or shown.

    Example: mcpglue env --check
    """
    snapshot = load_snapshot(common.directory, common.presets)
    found = checklist(snapshot)
    if common.as_json:
        output.print_json(checklist_json(found))
    else:
        print_checklist(found)
    report_if_empty(snapshot.workspace)
    if check and not found.is_done:
        raise typer.Exit(1)


def set_(
    common: Common,
    words: list[str] = _NAME,
    in_file: bool = switch("--file", "Keep it in plain text, in a file that only you can read."),
    line: str | None = option("--command", "CMD", "Run this for the value when it is needed."),
) -> None:
    """Store a value for this workspace, in the system keyring.

    The value is asked for on a terminal, and otherwise read from stdin. It is never an argument.

    Example: mcpglue env set TRACKER_TOKEN --command 'pass show tracker'
    """
    from mcpglue_cli.operations import storing

    name = _name_in(words)
    if in_file and line is not None:
        raise typer.BadParameter("give --file or --command, and not both")
    snapshot = load_snapshot(common.directory, common.presets)
    root, read = snapshot.root, partial(_read_value, name)
    if line is not None:
        store, change = "command", storing.store_command(root, name, line)
    elif in_file:
        store, change = "file", storing.store_in_file(root, name, read)
    else:
        store, change = "keyring", storing.store_in_keyring(root, name, read)
    where = f"in plain text in {values_path(root)}" if in_file else KEPT[store]
    _report(common, name, store, change, f"Stored {name} {where}")
    for warning in _cautions(snapshot, name):
        output.warn(warning)


def unset(common: Common, words: list[str] = _NAME) -> None:
    """Forget a stored value. With -C, the workspace need not exist any more.

    Example: mcpglue env unset TRACKER_TOKEN
    """
    from mcpglue_cli.operations.storing import forget

    name = _name_in(words)
    change = forget(real_path(common.directory), name)
    text = f"Forgot {name}" if change.existed else f"Nothing to change: {name} is not stored"
    _report(common, name, None, change, text)


def run_(
    words: list[str] = argument("-- COMMAND [ARG]...", "The client to run.", ...),
    directory: Directory = HERE,
    presets: PresetsFile = None,
) -> None:
    """Run a client with the stored values that allowed servers name.

    It runs in the current directory, and its exit code is this command's.

    Example: mcpglue env run -- claude
    """
    from mcpglue_cli.diagnostics.codes.connecting import COMMAND_NOT_FOUND, SPAWN_FAILED
    from mcpglue_cli.processes.platforms import conventions, handover
    from mcpglue_cli.processes.program import find_program
    from mcpglue_cli.processes.tree import Invocation, UnsafeLaunch
    from mcpglue_cli.supervisor.value_reader import read_now

    chosen = client_values(load_snapshot(directory, presets))
    if not (program := find_program(words[0], Path.cwd(), os.environ)):
        message = f"{mask(words[0])} is not a program that can be run"
        raise Refusal(COMMAND_NOT_FOUND(message, "Install it, or correct the command."))
    environment = conventions.variables(read_now(chosen.given), os.environ)
    for warning in chosen.warnings:
        output.warn(warning)
    sys.stderr.flush()
    try:
        handover.hand_over(Invocation(program, words[1:], Path.cwd(), environment))
    except UnsafeLaunch as error:
        message = f"{mask(words[0])} was not run: {error}"
        raise Refusal(SPAWN_FAILED(message, "Run the program behind the launcher.")) from None


SUBCOMMANDS = (list_, set_, unset, run_)


def _name_in(words: list[str]) -> str:
    """No word is quoted, since any may be the secret."""
    name, *stray = words
    if stray or "=" in name or token_ranges(name):
        raise typer.BadParameter("give only the name. Type the value at the prompt, or pipe it in")
    if not is_variable_name(name):
        raise typer.BadParameter("no variable can have this name", param_hint="NAME")
    return name


def _read_value(name: str) -> bytes:
    if sys.stdin.isatty():
        data = ask_secret(f"{name} (hidden)")
    else:
        data = sys.stdin.buffer.read(LARGEST_VALUE + 1)
    # A paste brings one along, and so does `echo value | ...` in cmd.exe. Nobody would see it.
    if data.strip() != data.rstrip(b"\r\n"):
        output.warn("the value starts or ends with white space, which stays part of it.")
    return data


def _report(common: Common, name: str, store: str | None, change: "StoreChange", text: str) -> None:
    if common.as_json:
        body = {"name": name, "store": store, "existed": change.existed}
        output.print_json({**body, "diagnostics": []})
    else:
        output.print_out(mask_tokens(text))
    if change.warning:
        output.warn(change.warning)


def _cautions(snapshot: Snapshot, name: str) -> Iterator[str]:
    named = [each.name for each in checklist(snapshot).variables if each.servers]
    if name not in named:
        near = nearest(name, named)
        yield f"no server here names {name}." + (f" Did you mean {near}?" if near else "")
    if name in os.environ:
        yield f"{name} is set in your environment too, and that value wins."

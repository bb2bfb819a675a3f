"""The questions of the edit form, and the answers to them."""

import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile
from typing import Any

from mcpglue_cli.adding.client_commands import read_client_command
from mcpglue_cli.adding.offer import bad_source
from mcpglue_cli.adding.shell_words import COMMAND_OUTPUT, split_line
from mcpglue_cli.cli.prompts import ask
from mcpglue_cli.cli.render.output import print_err, print_out, write_wrapped
from mcpglue_cli.declarations.declaration import DeclarationFile
from mcpglue_cli.declarations.entry import ARGS, COMMAND, TRANSPORT, Entry, Part
from mcpglue_cli.declarations.summary import shown_parts
from mcpglue_cli.declarations.values import is_header_name, is_variable_name
from mcpglue_cli.diagnostics.masking import MASK, mask_tokens
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.diagnostics.translation import _
from mcpglue_cli.editing.assignments import Assignment, typed
from mcpglue_cli.editing.diffs import VALUE_TABLES
from mcpglue_cli.editing.edits import EntryChange
from mcpglue_cli.editing.parts import (
    ABSENT,
    LOCAL_PARTS,
    REMOTE_PARTS,
    comparable,
    value_of,
    with_part,
)

_REMOVE, _AS_TEXT = "-", "e"


def shown_values(entry: Entry) -> dict[Part, str]:
    """Each part as the form shows it: with no value of `env` or `headers`."""
    shown = shown_parts(entry).items()
    return {part: MASK if part.field in VALUE_TABLES else text for part, text in shown}


def ask_files(files: Sequence[DeclarationFile], *, is_new: bool) -> list[str]:
    """Ask which of the files to edit, and give their presets' ids. Enter takes the first."""
    title = _("Which file gets the server?") if is_new else _("Its copies differ. Edit which?")
    print_out(title)
    width = max(len(file.preset.shown_id) for file in files)
    ids: dict[str, str] = {}
    for number, file in enumerate(files, 1):
        preset, remark = file.preset, "" if file.document else f"  ({_('new file')})"
        row = f"  {number:>2}  {preset.shown_id:<{width}}  {file.path}"
        write_wrapped(sys.stdout, [row, (remark, "faint")], width + 8)
        ids |= dict.fromkeys((str(number), preset.id, preset.shown_id, file.path), preset.id)
    while True:
        words = ask(f"{_('File')} [{files[0].preset.shown_id}]").replace(",", " ").split() or ["1"]
        if all(word in ids for word in words) and (is_new or len(words) == 1):
            return [ids[word] for word in words]
        print_err(_("Give a number or a name from the list."))


class Answers:
    """An entry as it stands with the answers so far. Only what is answered gets written."""

    def __init__(self, entry: Entry, *, takes_cwd: bool) -> None:
        self._entry, self._takes_cwd = entry, takes_cwd
        self.given: dict[Part, Any] = {}

    def rebase(self, entry: Entry) -> None:
        """Keep the answers, on top of an entry that has changed meanwhile."""
        self._entry = entry
        for part, value in self.given.items():
            self._entry = with_part(self._entry, part, value)

    def change(self) -> EntryChange:
        """The answers as an edit, without those for a transport that was given up."""
        other = REMOTE_PARTS if self._entry.transport == "stdio" else LOCAL_PARTS
        kept = [Assignment(*each) for each in self.given.items() if each[0].field not in other]
        return EntryChange(assignments=kept)

    def fill(self, *, offers_text: bool) -> bool:
        """Ask each question. False if the user would rather edit the entry's text."""
        if self._entry.transport is None:
            self._entry = self._entry._replace(transport="stdio")
        question = self._with_value(TRANSPORT, _("Transport (stdio, http or sse)"))
        while (transport := ask(question).strip().lower()) not in ("", "stdio", "http", "sse"):
            if offers_text and transport == _AS_TEXT:
                return False
            print_err(_("Answer stdio, http or sse."))
        self._take({TRANSPORT: transport} if transport else {})
        if self._entry.transport == "stdio":
            self._ask(COMMAND, _("Command"), _command_line)
            self._ask(ARGS, _("Arguments"), lambda text: {ARGS: _arguments(_words(text))})
            if self._takes_cwd or self._entry.cwd:
                self._ask(Part("cwd"), _("Working directory"))
            self._ask_table("env", _("Variable to add (Enter for none)"), is_variable_name)
        else:
            self._ask(Part("url"), "URL")
            self._ask_table("headers", _("Header to add (Enter for none)"), is_header_name)
        return True

    def _ask_table(self, field: str, question: str, is_name: Callable[[str], object]) -> None:
        def ask_value(name: str) -> None:
            self._ask(Part(field, name), f"  {mask_tokens(name)} ({_('hidden')})")

        for name in list(getattr(self._entry, field)):
            ask_value(name)
        while name := ask(question).strip():
            if is_name(name):
                ask_value(name)
            else:
                print_err(_("Give only its name. The value is asked for next."))

    def _ask(
        self, part: Part, question: str, read: Callable[[str], Mapping[Part, Any]] | None = None
    ) -> None:
        hidden = part.field in VALUE_TABLES
        while text := ask(self._with_value(part, question), hidden=hidden):
            text = text if hidden else text.strip()
            try:
                if text == _REMOVE:
                    self._take({part: ABSENT})
                elif text:
                    self._take(read(text) if read else {part: typed(text)})
                return
            except Refusal as refusal:
                reason = refusal.diagnostics[0].message
                print_err(_("That cannot be read: {reason}.").format(reason=reason))

    def _with_value(self, part: Part, question: str) -> str:
        current = shown_values(self._entry).get(comparable(part))
        return f"{question} [{current}]" if current else question

    def _take(self, values: Mapping[Part, Any]) -> None:
        for part, value in values.items():
            if value != value_of(self._entry, part):
                self.given[part] = value
                self._entry = with_part(self._entry, part, value)


def _command_line(text: str) -> dict[Part, Any]:
    """A program alone, or a whole line as a shell takes it: variables, program and arguments."""
    if len(text.split()) == 1 or os.path.isfile(text):  # noqa: PTH113 (a long paste is no error)
        return {COMMAND: typed(text)}
    words = _words(text.removeprefix("$ "))
    variables = list(takewhile(lambda word: re.match(r"[A-Za-z_]\w*=", word), words))
    if not (line := words[len(variables) :]):
        raise bad_source("the line names no program", "Give one.")
    if read_client_command(line):
        raise bad_source("it is a client's own line, which `mcpglue add` takes", "Give it there.")
    pairs = (each.split("=", 1) for each in variables)
    parts: dict[Part, Any] = {COMMAND: typed(line[0])}
    parts |= {ARGS: _arguments(line[1:])} if line[1:] else {}
    return parts | {Part("env", name): typed(value) for name, value in pairs}


def _words(text: str) -> list[str]:
    words = split_line(text)
    if any(COMMAND_OUTPUT in word for word in words):
        raise bad_source("the line uses a command's output, and no shell runs it", "Type it out.")
    return words


def _arguments(words: Sequence[str]) -> object:
    return tuple(map(typed, words)) or ABSENT

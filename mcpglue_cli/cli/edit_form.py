"""The short form that `edit` shows on a terminal when no flag says what to change."""

import shlex
import sys
from collections.abc import Callable
from typing import Any

from mcpglue_cli.cli.options import usage_errors
from mcpglue_cli.cli.prompts import ask, confirm
from mcpglue_cli.cli.render.changes import print_changes, write_diff
from mcpglue_cli.cli.render.diagnostics import report_diagnostics
from mcpglue_cli.cli.render.output import print_err, print_out, report_notes
from mcpglue_cli.declarations.entry import Entry, Part
from mcpglue_cli.declarations.summary import shown_parts
from mcpglue_cli.diagnostics.masking import is_secret_name
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.diagnostics.translation import _
from mcpglue_cli.editing.assignments import Assignment, typed
from mcpglue_cli.editing.edits import EntryChange
from mcpglue_cli.editing.parts import (
    ABSENT,
    LOCAL_PARTS,
    REMOTE_PARTS,
    TRANSPORT,
    comparable,
    value_of,
    with_part,
)
from mcpglue_cli.operations.edit import EditRequest, current_entry, edit, save_previewed

_REMOVE = "-"


def run_form(request: EditRequest, *, dry_run: bool) -> bool:
    """Ask, preview and save. Gives whether the server is now saved as the answers say."""
    form = _Form(current_entry(request))
    print_out((_("Enter keeps the value in brackets, and - removes it."), "faint"))
    while True:
        try:
            form.fill()
            if _save(request, form.change(), dry_run=dry_run):
                return not dry_run
        except KeyboardInterrupt:
            print_out()
            if not form.answers or _discards():
                raise
        except Refusal as refusal:
            report_diagnostics(refusal.diagnostics)
            print_err(_("Nothing was saved. Your answers are kept."))
        else:
            if _discards():
                return False


def _discards() -> bool:
    return confirm(_("Leave without saving your answers?"))


def _save(request: EditRequest, change: EntryChange, *, dry_run: bool) -> bool:
    """The files are read afresh, and no lock is held while a person decides."""
    with usage_errors():
        plan = edit(request, change, dry_run=True)
    if dry_run or not plan.changes.files:
        print_changes(plan.changes, written=False, as_json=False)
        return True
    write_diff(sys.stdout, plan.changes.files)
    report_notes(*plan.changes.notes)
    if not confirm(_("Save?"), default=True):
        return False
    save_previewed(request, plan)
    print_changes(plan.changes._replace(notes=()), written=True, as_json=False)
    return True


class _Form:
    """The entry as it stands with the answers so far. Only what is answered gets written."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.answers: dict[Part, Any] = {}

    def change(self) -> EntryChange:
        other = REMOTE_PARTS if self.entry.transport == "stdio" else LOCAL_PARTS
        kept = [
            Assignment(*answer) for answer in self.answers.items() if answer[0].field not in other
        ]
        return EntryChange(assignments=kept)

    def fill(self) -> None:
        if self.entry.transport is None:
            self.entry = self.entry._replace(transport="stdio")
        self._ask(TRANSPORT, _("Transport (stdio, http or sse)"), _transport)
        if self.entry.transport == "stdio":
            self._ask(Part("command"), _("Command"), typed)
            self._ask(
                Part("args"), _("Arguments"), lambda text: tuple(map(typed, shlex.split(text)))
            )
            self._ask(Part("cwd"), _("Working directory"), typed)
            self._ask_table("env", _("Variable to add (Enter for none)"))
        else:
            self._ask(Part("url"), "URL", typed)
            self._ask_table("headers", _("Header to add (Enter for none)"))

    def _ask_table(self, field: str, question: str) -> None:
        for name in list(getattr(self.entry, field)):
            self._ask_member(field, name)
        while name := ask(question).strip():
            self._ask_member(field, name)

    def _ask_member(self, field: str, name: str) -> None:
        hidden = field == "headers" or is_secret_name(name)
        question = f"  {name} ({_('hidden')})" if hidden else f"  {name}"
        self._ask(Part(field, name), question, typed, hidden=hidden)

    def _ask(
        self, part: Part, question: str, read: Callable[[str], Any], *, hidden: bool = False
    ) -> None:
        current = shown_parts(self.entry).get(comparable(part))
        while text := ask(f"{question} [{current}]" if current else question, hidden=hidden):
            try:
                value = ABSENT if text == _REMOVE and part != TRANSPORT else read(text)
            except ValueError:
                print_err(_("That cannot be read. Check the spelling and the quotes."))
                continue
            if value != value_of(self.entry, part):
                self.answers[part] = value
                self.entry = with_part(self.entry, part, value)
            return


def _transport(text: str) -> str:
    if (transport := text.strip().lower()) not in ("stdio", "http", "sse"):
        raise ValueError(transport)
    return transport

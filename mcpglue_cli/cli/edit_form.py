"""The short form that `edit` shows on a terminal when no flag says what to change."""

import sys
from collections.abc import Sequence

import typer

from mcpglue_cli.cli.edit_questions import Answers, ask_files, shown_values
from mcpglue_cli.cli.options import usage_errors
from mcpglue_cli.cli.prompts import confirm
from mcpglue_cli.cli.render.changes import print_changes, write_diff
from mcpglue_cli.cli.render.diagnostics import report_diagnostics
from mcpglue_cli.cli.render.output import print_err, print_out, report_notes
from mcpglue_cli.cli.text_editor import find_editor, rewritten
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.entry import Entry
from mcpglue_cli.declarations.summary import label
from mcpglue_cli.diagnostics.codes.editing import DECLARATION_STALE
from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.diagnostics.translation import _
from mcpglue_cli.editing.diffs import value_spans
from mcpglue_cli.editing.edits import EntryChange, Retyping, text_of
from mcpglue_cli.operations.edit import (
    EditRequest,
    chosen_presets,
    current_copy,
    edit,
    file_choices,
    require_writable,
    save_previewed,
)


def run_form(request: EditRequest, *, dry_run: bool) -> bool:
    """Ask, preview and save. Gives whether the server is now saved as the answers say."""
    if not dry_run:
        require_writable(request)
    if files := file_choices(request):
        request = request._replace(preset_ids=ask_files(files, is_new=request.create))
    form = _Form(request, dry_run=dry_run)
    while True:
        try:
            if (saved := form.attempt()) is not None:
                return saved
        except KeyboardInterrupt:
            if not form.has_work or _discards():
                raise


def _discards() -> bool:
    return confirm(_("Leave without saving your answers?"))


class _Form:
    """What the user has given so far: answers to questions, or else the entry's new text."""

    def __init__(self, request: EditRequest, *, dry_run: bool) -> None:
        self._request, self._dry_run = request, dry_run
        with usage_errors():
            self._copy = current_copy(request)
        entry = self._copy.entry if self._copy else Entry()
        presets = [self._copy.preset] if self._copy else chosen_presets(request)
        self._answers = Answers(entry, takes_cwd=all(each.honours("cwd") for each in presets))
        self._editor = find_editor()
        self._text: bytes | None = None
        print_out((_("Enter keeps the value in brackets, and - removes it."), "faint"))
        if self._copy:
            offer = _("To edit the entry's text in $EDITOR instead, type e at the first question.")
            print_out((offer, "faint"))

    @property
    def has_work(self) -> bool:
        return bool(self._answers.given) or self._text is not None

    def attempt(self) -> bool | None:
        """Ask once and save. Gives whether it is saved, or None to go round again."""
        try:
            change = self._ask()
            if change is not None and self._save(change):
                return not self._dry_run
        except Refusal as refusal:
            self._explain(refusal)
        except typer.BadParameter as error:
            print_err(("error", "error"), f": {mask_tokens(error.message)}")
        else:
            return False if not self.has_work or _discards() else None
        if self._text is None:
            print_err(_("Nothing was saved. Your answers are kept."))
            return None
        print_err(_("Nothing was saved. Your text is kept."))
        return None if confirm(_("Edit it again?"), default=True) or not _discards() else False

    def _ask(self) -> EntryChange | Retyping | None:
        while self._text is None:
            if self._answers.fill(offers_text=bool(self._copy and not self._answers.given)):
                return self._answers.change()
            if self._editor:
                break
            print_err(_("No editor was found. Set $VISUAL or $EDITOR to its command."))
        assert self._copy and self._editor
        return self._ask_text(self._copy, self._editor)

    def _ask_text(self, copy: Declaration, editor: Sequence[str]) -> Retyping | None:
        old, name = text_of(copy), f"entry.{copy.preset.format}"
        shown = old.encode() if self._text is None else self._text
        saved, status = rewritten(editor, shown, name, copy.file.source.root)
        # As in git, an empty text or a failing editor calls the edit off.
        if saved.strip() and (saved != shown or not status):
            self._text = saved
        if status or not saved.strip():
            print_err(_("The editor failed or left no text, so nothing was saved."))
            return None
        return Retyping(old, saved)

    def _save(self, change: EntryChange | Retyping) -> bool:
        """The files are read afresh, and no lock is held while a person decides."""
        with usage_errors():
            plan = edit(self._request, change, dry_run=True)
        if not plan.changes.files:
            print_changes(plan.changes, written=False, as_json=False)
            return True
        write_diff(sys.stdout, plan.changes.files, value_spans(plan.before, plan.after))
        report_notes(*plan.changes.notes)
        if self._dry_run:
            return True
        if not confirm(_("Save?"), default=True):
            return False
        notes = save_previewed(self._request, plan).changes.notes
        new = tuple(note for note in notes if note not in plan.changes.notes)
        print_changes(plan.changes._replace(notes=new), written=True, as_json=False)
        return True

    def _explain(self, refusal: Refusal) -> None:
        """After someone else's save, go on from what the file says now."""
        report_diagnostics(refusal.diagnostics)
        if not self._copy or all(d.code != DECLARATION_STALE.name for d in refusal.diagnostics):
            return
        # The user is about to see the file as it is, which is what --if-version asks for.
        self._request = self._request._replace(versions=[])
        try:
            self._copy = current_copy(self._request) or self._copy
        except Refusal as gone:
            report_diagnostics(gone.diagnostics)
            return
        self._answers.rebase(self._copy.entry)
        print_out(_("The entry is now:"))
        for part, text in shown_values(self._copy.entry).items():
            print_out(mask_tokens(f"  {label(part)}: {text}"))

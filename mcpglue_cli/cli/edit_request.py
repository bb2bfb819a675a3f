"""Which entry `edit` is aimed at. The flags and the form both go through here."""

from typing import NamedTuple

from mcpglue_cli.cli.transactions import Transaction
from mcpglue_cli.declarations.declaration import Declaration
from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.editing.edits import (
    Change,
    check_versions,
    copies_to_edit,
    plan_change,
    plan_creation,
    plan_removal,
)
from mcpglue_cli.editing.plan import Plan, file_of


class EditRequest(NamedTuple):
    server: str
    preset_id: str | None
    create: bool
    remove: bool
    versions: list[str]

    def copies(self, work: Transaction) -> list[Declaration]:
        preset = None if self.preset_id is None else work.preset(self.preset_id)
        return copies_to_edit(work.workspace.find(self.server), preset)

    def carry_out(self, work: Transaction, change: Change) -> Plan:
        """Plan it, and write it unless this is a dry run."""
        workspace, made_tables = work.workspace, work.history.made_tables
        used = None if self.preset_id is None else work.preset(self.preset_id)
        if self.create:
            used = used or _usual_place(work)
            check_versions([file_of(workspace, used)], self.versions)
            plan = plan_creation(workspace, used, self.server, change, made_tables)
        else:
            copies = self.copies(work)
            check_versions([copy.file for copy in copies], self.versions)
            if self.remove:
                plan, used = plan_removal(workspace, copies, made_tables), None
            else:
                plan = plan_change(workspace, copies, change, made_tables)
        return work.save(plan, used)


def _usual_place(work: Transaction) -> Preset:
    """The place last used here, else `.mcp.json`, else whatever is enabled."""
    enabled = {preset.id: preset for preset in work.workspace.options.presets}
    usual = (work.history.last_preset, "root", *enabled)
    return work.preset(next((each for each in usual if each and each in enabled), "root"))

"""Find what `setup` and `setup --undo` work on: one workspace, and one file of one client."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.declarations.declaration import Declaration, DeclarationFile
from mcpglue_cli.declarations.gateways import directory_served
from mcpglue_cli.declarations.launches import line_of
from mcpglue_cli.declarations.presets import Preset, find_preset
from mcpglue_cli.declarations.setup_rules import setup_rules_of
from mcpglue_cli.diagnostics.codes.editing import DECLARATION_UNSUPPORTED
from mcpglue_cli.diagnostics.model import Place, Refusal
from mcpglue_cli.editing.plan import Plan, editable, file_of, no_file
from mcpglue_cli.operations.setup.record import SetupRecord, load_record, record_path
from mcpglue_cli.operations.transaction import Transaction, transaction
from mcpglue_cli.policy.snapshot import Snapshot
from mcpglue_cli.storage.git import in_checkout_of, main_checkout


class SetupTarget(NamedTuple):
    """A client's own file, as it was read under the lock."""

    work: Transaction
    snapshot: Snapshot
    preset: Preset
    # The workspace as the entry names it: in the main checkout, which outlives its worktrees.
    root: Path
    file: DeclarationFile
    record_path: Path
    record: SetupRecord | None
    # The entry that an earlier run wrote, if it still runs this workspace's gateway.
    entry: Declaration | None

    def save(self, plan: Plan) -> Plan:
        """Write the plan. What `edit` remembers of the tables that it made stays as it is."""
        return self.work.save(plan._replace(made_tables=self.work.history.made_tables))


@contextmanager
def open_target(snapshot: Snapshot, client: str, *, dry_run: bool) -> Iterator[SetupTarget]:
    """Raises `Refusal` for a client that has no file of the user's own."""
    preset = find_preset(snapshot.workspace.options.presets, client)
    scope, here = setup_rules_of(preset).scope, snapshot.root
    if scope not in preset.scopes:
        raise no_file(preset, scope)
    root = here
    if setup_rules_of(preset).starts_in_project and (main := main_checkout(here)):
        root = twin if (twin := in_checkout_of(here, main)) and twin.is_dir() else here
    path = record_path(root, preset.id)
    with transaction(here, snapshot.presets_file, dry_run=dry_run, scopes=[scope]) as work:
        record = load_record(path)
        named = work.workspace.copies_of(record.name) if record else ()
        copies = (copy for copy in named if copy.preset.id == preset.id)
        entry = next((c for c in copies if directory_served(line_of(c.entry), root) == root), None)
        file = editable(work.workspace, entry.file) if entry else file_of(work.workspace, preset)
        if any(source.real_path == file.real_path for source in snapshot.workspace.sources):
            message = f"{preset.client.name}'s own file is also one of this workspace's"
            remedy = "Keep the client's own configuration outside the repository."
            raise Refusal(DECLARATION_UNSUPPORTED(message, remedy, Place(file.path)))
        yield SetupTarget(work, snapshot, preset, root, file, path, record, entry)

"""Read, plan and write a workspace under one lock, so that commands running at once take turns."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.declarations.presets import Preset, find_preset
from mcpglue_cli.declarations.workspace import Workspace, load_workspace
from mcpglue_cli.editing.history import History, load_history, save_history
from mcpglue_cli.editing.plan import Plan
from mcpglue_cli.policy.grants import load_grants
from mcpglue_cli.policy.settings import load_settings
from mcpglue_cli.storage.fence import workspace_root
from mcpglue_cli.storage.locks import locked


class Transaction(NamedTuple):
    workspace: Workspace
    history: History
    dry_run: bool

    def preset(self, preset_id: str) -> Preset:
        return find_preset(self.workspace.options.presets, preset_id)

    def save(self, plan: Plan, used: Preset | None = None) -> Plan:
        """The plan, with a note on each grant that lapses. `used` gets the next new server."""
        if not self.dry_run and plan.changes.files:
            with locked(self.workspace.root):
                plan.commit()
                last = used.id if used else self.history.last_preset
                save_history(self.workspace.root, History(last, plan.made_tables))
        return plan.with_notes(_lapsing(plan))


def _lapsing(plan: Plan) -> Iterator[str]:
    granted = load_grants().of(plan.before.root)
    for name, allowance in () if granted.trusted else granted.servers.items():
        old, new = plan.before.servers.get(name), plan.after.servers.get(name)
        if old and new and old.fingerprint == allowance.fingerprint != new.fingerprint:
            yield f"'{name}' was allowed as it stood, and needs `mcpglue allow` again"


@contextmanager
def transaction(directory: Path, presets: Path | None, *, dry_run: bool) -> Iterator[Transaction]:
    root = workspace_root(directory)
    options = load_settings(presets).read_options()
    with nullcontext() if dry_run else locked(root):
        yield Transaction(load_workspace(root, options), load_history(root), dry_run)

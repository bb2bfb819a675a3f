"""Choose the files that `add` and `sync` keep."""

from collections.abc import Sequence

from mcpglue_cli.declarations.declaration import DeclarationFile
from mcpglue_cli.declarations.kept_clients import kept_presets
from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.editing.plan import file_of


def target_files(
    workspace: Workspace, chosen: Sequence[Preset]
) -> tuple[list[DeclarationFile], list[Diagnostic]]:
    """The file of each client that is chosen, or else kept, and why any is left out."""
    targets: list[DeclarationFile] = []
    skipped: list[Diagnostic] = []
    for preset in kept_presets(workspace, chosen):
        try:
            targets.append(file_of(workspace, preset))
        except Refusal as refusal:
            skipped += refusal.diagnostics
    return targets, skipped

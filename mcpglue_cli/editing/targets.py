"""Choose the files that `add` and `sync` keep."""

from collections.abc import Sequence

from mcpglue_cli.declarations.declaration import DeclarationFile
from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.editing.plan import file_of


def target_files(
    workspace: Workspace, chosen: Sequence[Preset]
) -> tuple[list[DeclarationFile], list[Diagnostic]]:
    """The file of each chosen client, or else of each that has one, and why any is left out."""
    targets: list[DeclarationFile] = []
    skipped: list[Diagnostic] = []
    for preset in chosen or {file.preset.id: file.preset for file in workspace.files}.values():
        try:
            targets.append(file_of(workspace, preset))
        except Refusal as refusal:
            skipped += refusal.diagnostics
    return targets, skipped

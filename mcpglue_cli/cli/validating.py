"""Take each workspace of a `validate` as far as its part of the report, on several cores."""

from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mcpglue_cli.cli.render.validation import Report, ReportSection, findings_json
from mcpglue_cli.cli.render.workspaces import aimed_json
from mcpglue_cli.operations.discovery import Unchecked, glance_below
from mcpglue_cli.operations.targets import Target
from mcpglue_cli.operations.validate import ValidateOptions, Validation, validate
from mcpglue_cli.policy.settings import Settings
from mcpglue_cli.processes.workers import shared_map

# With fewer, a worker saves less time than it takes to start.
WORKSPACES_PER_WORKER = 25


class ReportNeeds(NamedTuple):
    """What the report needs of each workspace."""

    # Where paths start from, if not from each one's workspace.
    seen_from: Path | None
    as_text: bool
    # What the command would print as JSON for the workspace alone.
    own_json: bool
    # All that are checked, if the workspaces below them that are not should be mentioned.
    roots: frozenset[Path] | None
    # Those that are known to have none below.
    bare: Container[Path]


class CheckedWorkspace(NamedTuple):
    """What the report needs of one workspace."""

    section: ReportSection
    own_json: dict[str, Any] | None
    unchecked: Unchecked


class Validator:
    """Gives the `CheckedWorkspace` of each workspace of one command."""

    def __init__(self, request: ValidateOptions, settings: Settings, wanted: ReportNeeds) -> None:
        self.request, self.settings, self.wanted = request, settings, wanted

    def __call__(self, target: Target) -> CheckedWorkspace:
        return self.outcome(target, validate(target, self.request))

    def outcomes(self, targets: Sequence[Target]) -> list[CheckedWorkspace]:
        """In the order of the targets. Repairs are made by this process alone."""
        if self.request.fix:
            return [self(target) for target in targets]
        return shared_map(self, targets, WORKSPACES_PER_WORKER)

    def outcome(self, target: Target, result: Validation) -> CheckedWorkspace:
        """What is wanted of a workspace that has been checked."""
        wanted, root, own = self.wanted, target.root, None
        if wanted.own_json:
            findings = findings_json(Report([ReportSection.of(result)], (), self.request.dry_run))
            own = aimed_json(root, {**self.declared_json(result), **findings})
        unchecked = Unchecked(())
        # Below the outermost directories only.
        may_have_more = target.files is None and root not in wanted.bare
        if may_have_more and wanted.roots and wanted.roots.isdisjoint(root.parents):
            unchecked = glance_below(root, self.request.options, wanted.roots)
        shown = result.seen_from(wanted.seen_from) if wanted.seen_from else result
        return CheckedWorkspace(ReportSection.of(shown, as_text=wanted.as_text), own, unchecked)

    def declared_json(self, result: Validation) -> dict[str, Any]:
        """The workspace as `scan` gives it."""
        from mcpglue_cli.cli.render.workspace_json import workspace_json
        from mcpglue_cli.policy.grants import load_grants
        from mcpglue_cli.policy.snapshot import Snapshot

        return workspace_json(Snapshot(result.workspace, self.settings, load_grants()), ())

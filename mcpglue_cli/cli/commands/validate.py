"""`mcpglue validate`."""

from pathlib import Path
from typing import Any

import typer

from mcpglue_cli.cli.options import HERE, RECURSIVE, SCOPE, Common, ScopeChoice, option, switch
from mcpglue_cli.cli.render import hints, output, validation
from mcpglue_cli.cli.render.validation import Report, ReportFormat
from mcpglue_cli.cli.render.workspaces import report_unchecked, shown_root, workspaces_json
from mcpglue_cli.declarations.workspace import ReadOptions
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.operations.discovery import Unchecked, glance_below
from mcpglue_cli.operations.targets import Target, find_targets, with_workspaces_below
from mcpglue_cli.operations.validate import ValidateOptions, Validation, validate, without_repeats
from mcpglue_cli.policy.settings import Settings, load_settings
from mcpglue_cli.storage.fence import real_path, workspace_root

_WRITERS = {
    "text": validation.print_text,
    "github": validation.print_github,
    "sarif": validation.print_sarif,
}


def run(
    common: Common,
    paths: list[Path] | None = typer.Argument(
        None,
        readable=False,
        metavar="[PATH]...",
        help="Workspaces or declaration files. [default: the workspace]",
        show_default=False,
    ),
    format: ReportFormat = typer.Option("text", "--format", help="How to print findings."),
    scope: ScopeChoice = SCOPE,
    strict: bool = switch("--strict", "Fail on warnings too."),
    check_env: bool = switch("--check-env", "Also report unset variables, envFiles and programs."),
    ignore: list[str] | None = option("--ignore", "CODE", "Do not report this code. Repeatable."),
    fix: bool = switch("--fix", "Make the repairs whose meaning is certain."),
    dry_run: bool = switch("--dry-run", "With --fix: print the diff and change nothing."),
    recursive: bool = RECURSIVE,
) -> None:
    """Check the files for mistakes and risks, and repair some.

    Each file is judged as its own client reads it. Nothing is started or contacted. The exit code
    is 1 if there is an error, or with --strict a warning.

    Example: mcpglue validate --strict --ignore MACHINE_PATH
    """
    _check_flags(scope, is_several=bool(paths or recursive), is_idle=dry_run and not fix)
    if common.as_json and format not in ("text", "json"):
        raise typer.BadParameter(f"it contradicts --format {format}", param_hint="--json")
    format = "json" if common.as_json else format
    ignored = _codes(ignore or [])
    root, settings = workspace_root(common.directory), load_settings(common.presets)
    request = ValidateOptions(
        settings.read_options(), common.presets, ignored, check_env, fix, dry_run, scope
    )
    targets, refused = (
        find_targets(paths, common.directory, request.options.presets)
        if paths
        else ([Target(root)], [])
    )
    named = targets
    if paths or recursive:
        targets = with_workspaces_below(named, request.options, recursive=recursive)
    results = own = [validate(target, request) for target in targets]
    is_single = len(results) == 1 and not refused and not recursive and targets == named
    # An annotation finds its file from where the job runs, and an editor from where it was typed.
    is_placed = format in ("github", "sarif") or (format == "text" and bool(paths))
    here = real_path(HERE)
    if not is_single or (is_placed and targets[0].root.is_relative_to(here)):
        results = without_repeats([result.seen_from(here) for result in results])
    elif paths:
        hints.aim_at(Path(shown_root(targets[0].root)))
    report = Report(results, refused, dry_run)
    if format == "json":
        declared = _workspace_json(results[0], settings) if is_single else {}
        if recursive or targets != named:
            declared = workspaces_json(_own_json(each, settings, dry_run) for each in own)
        output.print_json({**declared, **validation.findings_json(report)})
    else:
        _WRITERS[format](report)
        output.report_notes(*report.notes)
    if format == "text" and not any(each.servers for each in results):
        _report_empty(report, root, is_single=is_single, recursive=recursive and not paths)
    elif format == "json" and not any(each.files for each in results):
        output.report_notes(validation.NOTHING_CHECKED)
    if not recursive and scope == "project":
        hints.aim_at(common.directory)
        again = common.hint("validate", *map(str, paths or ()), "--recursive")
        report_unchecked(_unchecked(targets, request.options), again)
    failing = ("error", "warning") if strict else ("error",)
    raise typer.Exit(any(each.severity in failing for each in report.diagnostics))


def _report_empty(report: Report, top: Path, *, is_single: bool, recursive: bool) -> None:
    from mcpglue_cli.cli.render import empty

    is_blank = not (report.diagnostics or any(each.files for each in report.results))
    if is_single and is_blank:
        empty.report_nothing_declared(report.results[0].workspace, with_paths=True)
    elif is_single and not (workspace := report.results[0].workspace).is_personal:
        empty.report_nearest(workspace.root, workspace.options)
    elif recursive and is_blank:
        empty.report_none_below(top)


def _check_flags(scope: ScopeChoice, *, is_several: bool, is_idle: bool) -> None:
    if is_idle:
        raise typer.BadParameter("it needs --fix", param_hint="--dry-run")
    if is_several and scope != "project":
        raise typer.BadParameter("it takes neither PATH nor --recursive", param_hint="--scope")


def _unchecked(targets: list[Target], options: ReadOptions) -> list[Unchecked]:
    """What lies below the outermost directories, and was not named too."""
    roots = {each.root for each in targets}
    whole = (each.root for each in targets if each.files is None)
    return [glance_below(root, options, roots) for root in whole if roots.isdisjoint(root.parents)]


def _own_json(result: Validation, settings: Settings, dry_run: bool) -> tuple[Path, dict[str, Any]]:
    findings = validation.findings_json(Report([result], (), dry_run))
    return result.workspace.root, {**_workspace_json(result, settings), **findings}


def _codes(typed: list[str]) -> frozenset[str]:
    if not typed:
        return frozenset()
    from mcpglue_cli.diagnostics.catalogue import find_code

    try:
        return frozenset(find_code(code).name for each in typed for code in each.split(","))
    except Refusal as refusal:
        (diagnostic,) = refusal.diagnostics
        raise typer.BadParameter(
            f"{diagnostic.message}. {diagnostic.help}", param_hint="--ignore"
        ) from None


def _workspace_json(result: Validation, settings: Settings) -> dict[str, Any]:
    from mcpglue_cli.cli.render.workspace_json import workspace_json
    from mcpglue_cli.policy.grants import load_grants
    from mcpglue_cli.policy.snapshot import Snapshot

    return workspace_json(Snapshot(result.workspace, settings, load_grants()), ())

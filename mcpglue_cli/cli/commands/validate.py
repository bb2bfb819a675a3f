"""`mcpglue validate`."""

from pathlib import Path

import typer

from mcpglue_cli.cli.options import HERE, RECURSIVE, SCOPE, Common, ScopeChoice, option, switch
from mcpglue_cli.cli.render import hints, output, validation
from mcpglue_cli.cli.render.validation import Report, ReportFormat, without_repeats
from mcpglue_cli.cli.render.workspaces import report_unchecked, shown_root
from mcpglue_cli.cli.validating import ReportNeeds, Validator
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.operations.targets import Target, find_targets, with_workspaces_below
from mcpglue_cli.operations.validate import ValidateOptions, Validation, validate
from mcpglue_cli.policy.settings import load_settings
from mcpglue_cli.storage.fence import real_path, workspace_root

_WRITERS = {
    "text": validation.print_text,
    "github": validation.print_github,
    "sarif": validation.print_sarif,
}


def run(
    common: Common,
    paths: list[str] | None = typer.Argument(
        None,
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
    # Only these two tell which variables have values.
    options = settings.read_options(with_stored=check_env or format == "json")
    request = ValidateOptions(options, common.presets, ignored, check_env, fix, dry_run, scope)
    targets, refused = (
        find_targets(map(Path, paths), common.directory, request.options.presets)
        if paths
        else ([Target(root)], [])
    )
    named, bare = targets, set[Path]()
    if paths or recursive:
        targets, bare = with_workspaces_below(named, request.options, recursive=recursive)
    is_single = len(targets) == 1 and not refused and not recursive and targets == named
    # An annotation finds its file from where the job runs, and an editor from where it was typed.
    is_placed = format in ("github", "sarif") or (format == "text" and bool(paths))
    here = real_path(HERE)
    is_moved = not is_single or (is_placed and targets[0].root.is_relative_to(here))
    has_own_json = format == "json" and (recursive or targets != named)
    glances = not recursive and scope == "project"
    roots = frozenset(each.root for each in targets) if glances else None
    wanted = ReportNeeds(here if is_moved else None, format == "text", has_own_json, roots, bare)
    validator = Validator(request, settings, wanted)
    if paths and not is_moved:
        hints.aim_at(Path(shown_root(targets[0].root)))
    single = validate(targets[0], request) if is_single else None
    outcomes = [validator.outcome(targets[0], single)] if single else validator.outcomes(targets)
    sections = [each.section for each in outcomes]
    report = Report(without_repeats(sections) if is_moved else sections, refused, dry_run)
    if format == "json":
        declared = validator.declared_json(single) if single else {}
        if has_own_json:
            declared = {"workspaces": [each.own_json for each in outcomes]}
        output.print_json({**declared, **validation.findings_json(report)})
    else:
        _WRITERS[format](report)
        output.report_notes(*report.notes)
    if format == "text" and not any(each.servers for each in sections):
        _report_empty(report, root, single, recursive=recursive and not paths)
    elif format == "json" and not any(each.files for each in sections):
        output.report_notes(validation.NOTHING_CHECKED)
    if glances:
        hints.aim_at(common.directory)
        again = hints.hint("validate", *(paths or ()), "--recursive")
        report_unchecked([each.unchecked for each in outcomes], again)
    failing = ("error", "warning") if strict else ("error",)
    raise typer.Exit(any(each.severity in failing for each in report.diagnostics))


def _report_empty(report: Report, top: Path, single: Validation | None, *, recursive: bool) -> None:
    from mcpglue_cli.cli.render import empty

    is_blank = not (report.diagnostics or any(each.files for each in report.results))
    if single and is_blank:
        empty.report_nothing_declared(single.workspace, with_paths=True)
    elif single and not (workspace := single.workspace).is_personal:
        empty.report_nearest(workspace.root, workspace.options)
    elif recursive and is_blank:
        empty.report_none_below(top)


def _check_flags(scope: ScopeChoice, *, is_several: bool, is_idle: bool) -> None:
    if is_idle:
        raise typer.BadParameter("it needs --fix", param_hint="--dry-run")
    if is_several and scope != "project":
        raise typer.BadParameter("it takes neither PATH nor --recursive", param_hint="--scope")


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

"""`mcpglue pin`."""

import sys
from pathlib import Path
from typing import Any

import typer

from mcpglue_cli.cli.options import DRY_RUN, RECURSIVE, Common, option, switch
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.changes import changes_json, write_diff
from mcpglue_cli.cli.render.diagnostics import report_diagnostics
from mcpglue_cli.cli.render.empty import report_if_empty, report_none_below
from mcpglue_cli.cli.render.workspaces import print_heading, workspaces_json
from mcpglue_cli.diagnostics.codes.checking import UNPINNED_PACKAGE
from mcpglue_cli.editing.syncing import SyncPlan
from mcpglue_cli.operations.pin import Pinning, PinRequest, pin
from mcpglue_cli.operations.sync import joined


def run(
    common: Common,
    server: list[str] | None = option("--server", "NAME", "Pin only this server. Repeatable."),
    upgrade: bool = switch("--upgrade", "Also move each pin to the latest release."),
    check: bool = switch("--check", "Exit 1 if something is not pinned. Needs no network."),
    dry_run: bool = DRY_RUN,
    recursive: bool = RECURSIVE,
) -> None:
    """Pin each npm and PyPI package to its current version.

    The version is written into every client's file. It asks your own index, through npm, uv or pip,
    and runs none of the package's code. An image without a tag or digest is reported.

    Example: mcpglue pin --dry-run
    """
    if check and (dry_run or upgrade):
        raise typer.BadParameter("--check goes with neither --dry-run nor --upgrade")
    request = PinRequest(common.presets, server or (), upgrade, check, dry_run, recursive)
    results = pin(common.directory, request)
    written = not (dry_run or check)
    if common.as_json:
        output.print_json(_below(results, written) if recursive else _json(results[0], written))
    for index, result in enumerate(() if common.as_json else results):
        if recursive:
            print_heading(result.plan.before.root, is_first=not index)
        _print(result, request)
    if not results:
        report_none_below(common.directory.resolve())
    elif not recursive:
        report_if_empty(results[0].plan.before)
    raise typer.Exit(any(_has_failed(each, check=check) for each in results))


def _json(result: Pinning, written: bool) -> dict[str, Any]:
    body = changes_json(result.plan.changes, written=written, diagnostics=result.diagnostics)
    return {**body, "pins": [each._asdict() for each in result.pins]}


def _below(results: list[Pinning], written: bool) -> dict[str, Any]:
    changes, left = joined([SyncPlan(each.plan, each.diagnostics) for each in results], Path.cwd())
    return {
        **changes_json(changes, written=written, diagnostics=left),
        "pins": [each._asdict() for result in results for each in result.pins],
        **workspaces_json((each.plan.before.root, _json(each, written)) for each in results),
    }


def _has_failed(result: Pinning, *, check: bool) -> bool:
    return any(
        each.severity == "error"
        or (check and (each.severity == "warning" or each.code == UNPINNED_PACKAGE.name))
        for each in result.diagnostics
    )


def _print(result: Pinning, request: PinRequest) -> None:
    files = result.plan.changes.files
    if request.dry_run:
        write_diff(sys.stdout, files)
    for each in result.pins:
        change = f" {each.package} {each.before or 'unpinned'} -> "
        output.print_out((f"{each.server}:", "strong"), change, (each.after, "good"))
    if files and not request.dry_run:
        output.print_out(f"Wrote {', '.join(each.path for each in files)}.")
    elif not files and not _has_failed(result, check=True):
        output.print_out("Every pin is current." if request.upgrade else "Nothing is left to pin.")
    report_diagnostics(result.diagnostics, group=True)
    output.report_notes(*result.plan.changes.notes)

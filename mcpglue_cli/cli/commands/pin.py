"""`mcpglue pin`."""

import sys

import typer

from mcpglue_cli.cli.options import DRY_RUN, Common, option, switch
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.changes import changes_json, write_diff
from mcpglue_cli.cli.render.diagnostics import report_diagnostics
from mcpglue_cli.diagnostics.codes.checking import UNPINNED_PACKAGE
from mcpglue_cli.operations.pin import Pinning, PinRequest, pin


def run(
    common: Common,
    server: list[str] | None = option("--server", "NAME", "Pin only this server. Repeatable."),
    upgrade: bool = switch("--upgrade", "Also move each pin to the latest release."),
    check: bool = switch("--check", "Exit 1 if something is not pinned. Needs no network."),
    dry_run: bool = DRY_RUN,
) -> None:
    """Write the current version of each npm and PyPI package into every copy.

    It asks your own index, through npm, uv or pip, and runs none of the package's code. An image
    without a tag or digest is reported.

    Example: mcpglue pin --dry-run
    """
    if check and (dry_run or upgrade):
        raise typer.BadParameter("--check goes with neither --dry-run nor --upgrade")
    request = PinRequest(common.presets, server or (), upgrade, check, dry_run)
    result = pin(common.directory, request)
    if common.as_json:
        written = not (dry_run or check)
        body = changes_json(result.plan.changes, written=written, diagnostics=result.diagnostics)
        output.print_json({**body, "pins": [each._asdict() for each in result.pins]})
    else:
        _print(result, request)
    raise typer.Exit(_has_failed(result, check=check))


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

"""`mcpglue validate`."""

import sys
from typing import Annotated

import typer

from mcpglue_cli.cli import output, overview
from mcpglue_cli.cli.excerpts import Excerpts
from mcpglue_cli.cli.findings import in_file_order, tally, write_diagnostic
from mcpglue_cli.cli.options import HERE, Directory, Json, PresetsFile
from mcpglue_cli.cli.report import workspace_json
from mcpglue_cli.policy.snapshot import load_snapshot


def run(
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    check_env: Annotated[
        bool, typer.Option("--check-env", help="Also report what this machine lacks.")
    ] = False,
    directory: Directory = HERE,
    presets: PresetsFile = None,
    as_json: Json = False,
) -> None:
    """Report every fault in the declarations.

    Example: mcpglue validate --strict
    """
    snapshot = load_snapshot(directory, presets)
    workspace = snapshot.workspace
    findings = in_file_order(workspace.diagnostics if check_env else workspace.faults)
    if as_json:
        output.say_json(workspace_json(snapshot, findings))
    else:
        excerpts = Excerpts(workspace.files)
        for finding in findings:
            write_diagnostic(sys.stdout, finding, excerpts)
            output.say()
        output.say(f"Checked {overview.headline(workspace)}: {tally(findings) or 'no findings'}.")
    failing = ("error", "warning") if strict else ("error",)
    raise typer.Exit(any(finding.severity in failing for finding in findings))

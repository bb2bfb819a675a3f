"""`mcpglue init`."""

from mcpglue_cli.cli.options import DRY_RUN, Common, option
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.changes import changes_json, print_changes
from mcpglue_cli.cli.render.empty import report_if_empty
from mcpglue_cli.declarations.team import TEAM_FILE
from mcpglue_cli.operations.init import init
from mcpglue_cli.policy.snapshot import load_snapshot

_CI = ("mcpglue validate --strict", "mcpglue sync --check", "mcpglue diff origin/main --check")
_PRE_COMMIT = (
    "- repo: local",
    "  hooks:",
    "    - id: mcpglue-validate",
    "      name: mcpglue validate",
    "      entry: {validate}",
    "      language: system",
    "      pass_filenames: false",
    r"      files: (\.jsonc?|\.toml|mcpglue\.lock)$",
)


def run(
    common: Common,
    client: list[str] | None = option("--client", "ID", "Keep this client's file. Repeatable."),
    dry_run: bool = DRY_RUN,
) -> None:
    """Write the team file, .mcpglue.toml, from what is declared.

    It names the clients that have a file, the servers that some of them lack, and each variable
    for you to describe. It allows nothing, and never replaces a team file.

    Example: mcpglue init --dry-run
    """
    changes, is_monorepo = init(common.directory, common.presets, client or (), dry_run=dry_run)
    ci = [line + " --recursive" * is_monorepo for line in _CI]
    hook = [line.format(validate=ci[0]) for line in _PRE_COMMIT]
    if common.as_json:
        body = changes_json(changes, written=not dry_run)
        output.print_json({**body, "ci": ci, "pre_commit": "".join(f"{each}\n" for each in hook)})
        return
    if dry_run:
        print_changes(changes, written=False, as_json=False)
        return
    output.print_out("Wrote ", (TEAM_FILE, "strong"), ". Look it over, and commit it.")
    for title, lines in (("In CI:", ci), ("In .pre-commit-config.yaml, under repos:", hook)):
        output.print_out()
        output.print_out((title, "strong"))
        for line in lines:
            output.print_verbatim(f"  {line}")
    output.report_notes(*changes.notes)
    if not is_monorepo:
        report_if_empty(load_snapshot(common.directory, common.presets).workspace)

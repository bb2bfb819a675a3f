"""`mcpglue diff`."""

from pathlib import Path
from typing import Literal

import typer

from mcpglue_cli.cli.options import RECURSIVE, Common, argument, switch
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.empty import report_nearest
from mcpglue_cli.cli.render.hints import hint
from mcpglue_cli.cli.render.review import print_markdown, print_text, review_json
from mcpglue_cli.cli.render.workspaces import report_unchecked, workspaces_json
from mcpglue_cli.operations.diff import diff, joined_reviews
from mcpglue_cli.operations.discovery import glance_below
from mcpglue_cli.policy.settings import load_settings


def run(
    common: Common,
    revision: str = argument("[REV]", "The commit to compare the working tree with.", "HEAD"),
    format: Literal["text", "json", "markdown"] = typer.Option(
        "text", "--format", help="How to print the changes."
    ),
    check: bool = switch("--check", "Exit 1 if a change is of high risk."),
    recursive: bool = RECURSIVE,
) -> None:
    """Show how the servers changed since a commit, and the risk.

    A change is shown once, however many clients' files have it. Its risk is high when something
    new can run, or a server can reach or receive more. Reformatting is not a change. Nothing is
    started. The exit code is 1 if a file cannot be read.

    Example: mcpglue diff origin/main --check
    """
    if common.as_json and format == "markdown":
        raise typer.BadParameter("it contradicts --format markdown", param_hint="--json")
    name, commit, reviews = diff(common.directory, common.presets, revision, recursive=recursive)
    review = joined_reviews(reviews, Path.cwd()) if recursive else reviews[0]
    if common.as_json or format == "json":
        each = workspaces_json((one.root, review_json(one)) for one in reviews) if recursive else {}
        output.print_json({"revision": name, "commit": commit, **review_json(review), **each})
    else:
        (print_markdown if format == "markdown" else print_text)(review, name)
    if not recursive:
        options = load_settings(common.presets).read_options()
        below = glance_below(review.root, options, ())
        report_unchecked([below], hint("diff", name, "--recursive"))
        if not review.changes:
            report_nearest(review.root, options)
    is_risky = any(each.judgement.risk == "high" for each in review.changes)
    is_unread = any(each.severity == "error" for each in review.diagnostics)
    raise typer.Exit(is_unread or (check and is_risky))

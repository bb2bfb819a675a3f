"""`mcpglue approve`."""

import typer

from mcpglue_cli.cli import prompts
from mcpglue_cli.cli.options import Common, argument, switch
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.diagnostics import report_diagnostics
from mcpglue_cli.cli.render.hints import hint
from mcpglue_cli.cli.render.output import print_err, print_out
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.diagnostics.translation import _
from mcpglue_cli.operations.approvals import WaitingVersion, decide, find_version, waiting_versions
from mcpglue_cli.storage.fence import workspace_root


def run(
    common: Common,
    request: str | None = argument("[REQUEST]", "The request, or its plugin's id."),
    future: bool = switch("--future", "Approve this plugin's later versions too."),
    reject: bool = switch("--reject", "Refuse this version."),
) -> None:
    """Approve or refuse a plugin version that has a view.

    Without REQUEST, show the source of each version that waits in `serve --plugins`, and decide
    nothing. With it, show that source and, on a terminal, ask before approving.

    Example: mcpglue approve 3fa85c1e --future
    """
    if future and reject:
        raise typer.BadParameter("give either --future or --reject")
    if request is None and (future or reject):
        raise typer.BadParameter("name the request; `mcpglue approve` lists them")
    root = workspace_root(common.directory)
    waiting = list(waiting_versions(root, _warn))
    if request is not None:
        chosen = find_version(waiting, request, hint("approve"))
        _decide(chosen, future, reject, common.as_json)
    elif common.as_json:
        output.print_json({"requests": [{**w.details, "session": w.session.id} for w in waiting]})
    elif waiting:
        for each in waiting:
            _show(each)
        for each in waiting:
            print_out(f"{each.title} waits: {hint('approve', each.details['request'])}")
        print_err("Add --future to approve the plugin's later versions too, or --reject to refuse.")
    else:
        print_out(f"No plugin version is waiting in {root}")


def _warn(diagnostic: Diagnostic) -> None:
    report_diagnostics([diagnostic._replace(severity="warning")])


def _decide(waiting: WaitingVersion, future: bool, reject: bool, as_json: bool) -> None:
    if not as_json and not reject:
        _show(waiting)
        question = (
            _("Approve {version} and its later versions?") if future else _("Approve {version}?")
        )
        if output.is_interactive() and not prompts.confirm(question.format(version=waiting.title)):
            print_err(_("It is still waiting. To refuse it, add --reject."))
            raise typer.Exit(1)
    decision = "deny" if reject else "always" if future else "once"
    state = decide(waiting, decision)
    if as_json:
        output.print_json({**waiting.details, "decision": decision, "state": state})
    elif reject:
        print_out(f"Refused {waiting.title}")
    else:
        later = " and its later versions" if future else ""
        print_out(("Approved", "good"), f" {waiting.title}{later}. It is running.")


def _show(waiting: WaitingVersion) -> None:
    details = waiting.details
    print_out((details["request"], "strong"), f"  {waiting.title}  {details['name']}")
    print_out("  purpose: ", details["purpose"])
    print_out("  services: ", ", ".join(details["inject"]) or "none")
    for part in ("code", "view"):
        print_out(f"  {part}:")
        # The gutter keeps a line of the source from passing for one of ours.
        for number, line in enumerate(details[part].rstrip("\n").split("\n"), 1):
            output.print_verbatim((f"  {number:>4} | ", "faint"), line.expandtabs(4))
    print_out()

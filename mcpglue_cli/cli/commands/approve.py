"""`mcpglue approve`."""

from typing import Annotated, Any, NamedTuple

import typer

from mcpglue_cli.cli import prompts
from mcpglue_cli.cli.options import HERE, Directory, JsonFlag, PresetsFile, hint
from mcpglue_cli.cli.render import output
from mcpglue_cli.cli.render.output import print_err, print_out
from mcpglue_cli.cli.translation import _
from mcpglue_cli.diagnostics.codes.plugins import APPROVAL_NOT_FOUND
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.storage.fence import workspace_root
from mcpglue_cli.supervisor.control import registry

TOPIC = "approvals"


class _Waiting(NamedTuple):
    session: registry.Session
    # As the gateway describes it: request, plugin, package, name, purpose, inject, code, view.
    details: dict[str, Any]

    @property
    def title(self) -> str:
        return f"{self.details['plugin']} {self.details['package']}"


def run(
    request: Annotated[
        str | None, typer.Argument(metavar="[REQUEST]", help="The request, or its plugin's id.")
    ] = None,
    future: Annotated[
        bool, typer.Option("--future", help="Approve this plugin's later versions too.")
    ] = False,
    reject: Annotated[bool, typer.Option("--reject", help="Refuse this version.")] = False,
    directory: Directory = HERE,
    presets: PresetsFile = None,
    as_json: JsonFlag = False,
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
    root = workspace_root(directory)
    waiting = [each for session in registry.live_sessions(root) for each in _waiting_in(session)]
    listing = hint(directory, presets, "approve")
    if request is not None:
        _decide(_find(waiting, request, listing), future, reject, as_json)
    elif as_json:
        output.print_json({"requests": [{**w.details, "session": w.session.id} for w in waiting]})
    elif waiting:
        for each in waiting:
            _show(each)
        for each in waiting:
            print_out(
                f"{each.title} waits: ",
                hint(directory, presets, "approve", each.details["request"]),
            )
        print_err("Add --future to approve the plugin's later versions too, or --reject to refuse.")
    else:
        print_out(f"No plugin version is waiting in {root}")


def _waiting_in(session: registry.Session) -> list[_Waiting]:
    """One suspended gateway does not hide the others' requests."""
    try:
        answer = registry.consult(session, TOPIC, {}) if session.kind == "serve" else {}
    except Refusal as refusal:
        (diagnostic,) = refusal.diagnostics
        print_err(
            ("warning", "warning"), f" {diagnostic.code}: {diagnostic.message}. {diagnostic.help}"
        )
        return []
    return [_Waiting(session, details) for details in answer.get("requests", ())]


def _find(waiting: list[_Waiting], request: str, listing: str) -> _Waiting:
    found = [w for w in waiting if request in (w.details["request"], w.details["plugin"])]
    if len(found) == 1:
        return found[0]
    message = f"{'several requests match' if found else 'no waiting request matches'} '{request}'"
    raise Refusal(APPROVAL_NOT_FOUND(message, f"See the requests and their ids with: {listing}"))


def _decide(waiting: _Waiting, future: bool, reject: bool, as_json: bool) -> None:
    if not as_json and not reject:
        _show(waiting)
        question = (
            _("Approve {version} and its later versions?") if future else _("Approve {version}?")
        )
        if output.is_interactive() and not prompts.confirm(question.format(version=waiting.title)):
            print_err(_("It is still waiting. To refuse it, add --reject."))
            raise typer.Exit(1)
    decision = "deny" if reject else "always" if future else "once"
    body = {"request": waiting.details["request"], "decision": decision}
    state = registry.consult(waiting.session, TOPIC, body).get("state")
    if state is None:
        message = f"{waiting.title} is no longer waiting, so nothing was decided"
        raise Refusal(APPROVAL_NOT_FOUND(message, "`mcpglue approve` shows what waits now."))
    if as_json:
        output.print_json({**waiting.details, "decision": decision, "state": state})
    elif reject:
        print_out(f"Refused {waiting.title}")
    else:
        later = " and its later versions" if future else ""
        print_out(("Approved", "good"), f" {waiting.title}{later}. It is running.")


def _show(waiting: _Waiting) -> None:
    details = waiting.details
    print_out((details["request"], "strong"), f"  {waiting.title}  {details['name']}")
    print_out("  purpose: ", details["purpose"])
    print_out("  services: ", ", ".join(details["inject"]) or "none")
    for part in ("code", "view"):
        print_out(f"  {part}:")
        # The gutter keeps a line of the source from passing for one of ours.
        for number, line in enumerate(details[part].rstrip("\n").split("\n"), 1):
            print_out((f"  {number:>4} | ", "faint"), line.expandtabs(4))
    print_out()

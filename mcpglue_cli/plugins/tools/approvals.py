"""The versions that wait for the user, who answers in a form or through `mcpglue approve`."""

import asyncio
import os
import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mcpglue_cli.diagnostics.masking import printable
from mcpglue_cli.diagnostics.translation import _
from mcpglue_cli.gateway.approval_form import CHOICES, ask_approval
from mcpglue_cli.gateway.frontend.request import Request
from mcpglue_cli.plugins.runtime.registry import Package, Plugin
from mcpglue_cli.plugins.tools.results import status_line
from mcpglue_cli.protocol.jsonrpc import Json, RpcError

TOPIC = "approvals"

# Of the code and of the view, in a form. The command shows all.
_SHOWN_CHARACTERS = 3000


class Approval(NamedTuple):
    """A version that waits for the user's decision."""

    id: str
    plugin: Plugin
    package: Package
    # Done once it is decided or withdrawn.
    ended: asyncio.Future[None]

    def command(self, root: Path) -> str:
        """The command that decides it in a terminal."""
        return shlex.join(["mcpglue", "approve", self.id, "-C", str(root)])


class Approvals:
    """The open approvals, at most one for each plugin."""

    def __init__(self, activate: Callable[[Plugin, Package], None]) -> None:
        self._activate = activate
        self._waiting: dict[Plugin, Approval] = {}

    def open(self, plugin: Plugin, package: Package) -> Approval:
        """A version that already waits keeps its request, whose id the user may have been given."""
        if (known := self._waiting.get(plugin)) and known.package is package:
            return known
        self.withdraw(plugin)
        plugin.mark(package, "awaiting-approval")
        ended = asyncio.get_running_loop().create_future()
        self._waiting[plugin] = Approval(os.urandom(4).hex(), plugin, package, ended)
        return self._waiting[plugin]

    def withdraw(self, plugin: Plugin) -> None:
        """Close the plugin's open approval, if it has one, without a decision."""
        if approval := self._waiting.pop(plugin, None):
            plugin.mark(approval.package, "defined")
            approval.ended.set_result(None)

    async def ask(self, request: Request, approval: Approval, root: Path) -> None:
        """Until the form is answered or a terminal decides. A dismissed form decides nothing."""
        asking = asyncio.create_task(self._ask(request, approval, root))
        try:
            await asyncio.wait([asking, approval.ended], return_when=asyncio.FIRST_COMPLETED)
        finally:
            asking.cancel()

    def answer_terminal(self, body: Json) -> Json:
        """With a request and a decision, decide. With neither, list the requests."""
        if not body:
            return {"requests": [_details(approval) for approval in self._waiting.values()]}
        approval = next((a for a in self._waiting.values() if a.id == body.get("request")), None)
        if approval is None or body.get("decision") not in CHOICES:
            return {}
        self._decide(approval, body["decision"])
        approval.plugin.notices[_notice(approval, body["decision"])] += 1
        return {"state": approval.plugin.states[approval.package.id]}

    async def _ask(self, request: Request, approval: Approval, root: Path) -> None:
        with suppress(RpcError):
            decision = await ask_approval(request, "plugin", _question(approval, root))
            if decision in CHOICES and not approval.ended.done():
                self._decide(approval, decision)

    def _decide(self, approval: Approval, decision: str) -> None:
        plugin, package = approval.plugin, approval.package
        self.withdraw(plugin)
        if decision == "deny":
            plugin.mark(package, "rejected")
        else:
            plugin.future_approved |= decision == "always"
            self._activate(plugin, package)


def _details(approval: Approval) -> Json:
    package = approval.package
    return {
        "request": approval.id,
        "plugin": approval.plugin.id,
        "package": package.id,
        "name": package.name,
        "purpose": package.purpose,
        "inject": list(package.injection.names),
        **package.sources,
    }


def _notice(approval: Approval, decision: str) -> str:
    plugin, package = approval.plugin, approval.package
    if decision == "deny":
        advice = "Do not ask again unless the user wants that."
        return f"The user refused {plugin.id} {package.id}. {advice} {status_line(plugin, package)}"
    later = " and its later versions" if decision == "always" else ""
    tools = ", ".join(plugin.tools(package))
    return f"The user approved {plugin.id} {package.id}{later}. It is running, with: {tools}."


def _question(approval: Approval, root: Path) -> str:
    package = approval.package
    lines = [
        _("Show the view that the model wrote for the plugin {version}?").format(
            version=f"{approval.plugin.id} {package.id}"
        ),
        _("Name: {name}").format(name=package.name),
        _("Purpose: {purpose}").format(purpose=package.purpose),
        _("Services: {names}").format(names=", ".join(package.injection.names) or _("none")),
        _("To read and decide in a terminal: {command}").format(command=approval.command(root)),
    ]
    titles = {"code": _("The code:"), "view": _("The view:")}
    for part, source in package.sources.items():
        shown = source[:_SHOWN_CHARACTERS].rstrip("\n").expandtabs(4).split("\n")
        # The gutter keeps a line of the source from passing for one of ours.
        lines += ["", titles[part], *(f"| {line}" for line in shown)]
        if len(source) > _SHOWN_CHARACTERS:
            rest = f"{len(source) - _SHOWN_CHARACTERS:,}"
            lines.append(_("[{count} more characters are not shown]").format(count=rest))
    return "\n".join(map(printable, lines))

"""The view's questions about consent: connect for now, allow for good, trust, and stop trusting."""

from collections.abc import Sequence
from functools import partial

import anyio

from mcpglue_cli.cli.live import panels
from mcpglue_cli.cli.live.pages import Notice, Page
from mcpglue_cli.cli.render.consent import caveats
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.diagnostics.translation import _
from mcpglue_cli.operations.allow import decide_sandbox, grant, lacks_grant, with_sandboxes
from mcpglue_cli.policy.allowances import require_grantable
from mcpglue_cli.policy.grants import set_trust
from mcpglue_cli.supervisor.driver import Supervisor


def ask_to_connect(supervisor: Supervisor, shown: Sequence[Server]) -> Page:
    """Show what the servers will run, and connect them for this session."""

    async def connect() -> None:
        await supervisor.reload(if_changed=True)
        now = [supervisor.member(server.name).server.fingerprint for server in shown]
        if now != [server.fingerprint for server in shown]:
            raise Notice(_("The declaration changed meanwhile. Nothing was started."))
        for server in shown:
            supervisor.command("connect", server.name)

    return Page(partial(panels.consent_panel, supervisor.snapshot, shown), _("connect"), connect)


def ask_to_allow(supervisor: Supervisor, name: str) -> Page:
    """Show what `mcpglue allow` would, and store the allowance for exactly that."""
    snapshot = supervisor.snapshot
    if snapshot.grants.error:
        raise Refusal(snapshot.grants.error)
    server = snapshot.workspace.find(name)
    require_grantable(server)
    if not lacks_grant(snapshot, server):
        trusted = _("This workspace is trusted, so every server may start.")
        raise Notice(trusted if snapshot.trusted else _("It is allowed already."))
    sandboxes = {name: decide_sandbox(snapshot, server, None)}

    async def allow() -> None:
        await supervisor.reload(if_changed=True)
        now = supervisor.snapshot.workspace.find(name)
        sandbox = decide_sandbox(supervisor.snapshot, now, None)
        if (now.fingerprint, sandbox) != (server.fingerprint, sandboxes[name]):
            raise Notice(_("The declaration changed meanwhile. Nothing was allowed."))
        await anyio.to_thread.run_sync(grant, snapshot, [(server, [])], sandboxes)
        await supervisor.reload()

    proposed = with_sandboxes(snapshot, sandboxes)
    text = partial(panels.allow_panel, proposed, server, caveats(proposed, server))
    return Page(text, _("allow"), allow, read_first=True)


def ask_about_trust(supervisor: Supervisor) -> Page:
    """Offer to trust the workspace, or to stop trusting it."""
    snapshot = supervisor.snapshot
    if snapshot.settings.trust_mode == "all":
        raise Notice(
            _("Every directory is trusted. To end that, run: mcpglue config unset trust_mode")
        )

    async def switch() -> None:
        change = partial(set_trust, snapshot.root, trusted=not snapshot.trusted)
        await anyio.to_thread.run_sync(change)
        await supervisor.reload()

    if snapshot.trusted:
        return Page(partial(panels.distrust_panel, snapshot), _("withdraw trust"), switch)
    return Page(partial(panels.trust_panel, snapshot), _("trust"), switch)

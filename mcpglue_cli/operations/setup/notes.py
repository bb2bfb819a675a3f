"""What the user should know after `setup`, and what remains for them to do."""

import shlex
from collections.abc import Collection, Iterable, Iterator

from mcpglue_cli.client_view.view import ClientView
from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.setup_rules import setup_rules_of
from mcpglue_cli.diagnostics.codes.reading import MISSING_ENVIRONMENT_VARIABLE
from mcpglue_cli.operations.setup.entry import wanted_variables
from mcpglue_cli.policy.snapshot import Snapshot


def can_serve(server: Server) -> bool:
    """Whether a grant is all that it needs. A variable may be set where the client starts."""
    obstacle = server.obstacle
    return server.state == "ready" or bool(
        obstacle and obstacle.code == MISSING_ENVIRONMENT_VARIABLE.name
    )


def setup_notes(
    snapshot: Snapshot,
    view: ClientView,
    gateway: str,
    switched_off: Collection[str],
    *,
    changes: bool,
) -> Iterator[str]:
    """`view` is the client's before the change, and `gateway` the name of the new entry.

    A run that `changes` nothing says only what is still in the way.
    """
    stack, client = view.stack, view.stack.client_name
    rules = setup_rules_of(stack.preset)
    servers = snapshot.workspace.servers.values()
    served = [server for server in servers if can_serve(server)]
    if stuck := [server.name for server in servers if server.obstacle and not can_serve(server)]:
        yield f"the gateway cannot serve {_listed(stuck)}; `mcpglue scan` says why"
    if waiting := [s.name for s in served if snapshot.access(s) in ("unauthorized", "changed")]:
        allow = shlex.join(["mcpglue", "allow", "--all", "-C", str(snapshot.root)])
        yield f"to do: the gateway is not yet allowed to start {_listed(waiting)}. Review: {allow}"
    known = [view.servers[server.name] for server in served if server.name in view.servers]
    left = [each for each in known if each.name not in switched_off]
    # What waits only for the client's trust in the folder will load as soon as it has that.
    distrust = stack.distrust and stack.distrust.code
    off = [e.name for e in left if e.loads == "no" and e.reason and e.reason.code != distrust]
    direct = [each for each in left if each.name not in off]
    if own := [each.name for each in direct if not each.winner.layer.folder]:
        yield f"{client} still loads an entry of your own under the name {_listed(own)}"
    if names := [each.name for each in direct if each.winner.layer.folder]:
        each = " ".join(rules.each.replace("{name}", shlex.quote(name)) for name in names)
        how = rules.remains.replace("{gateway}", gateway).replace("{each}", each)
        yield (
            f"to do: {client} also loads {_listed(names)} directly, and has no personal switch "
            f"for one project that mcpglue can set; {how}"
        )
    if off:
        yield f"{client} does not load {_listed(off)} now, but the gateway will, once allowed"
    if known and changes:
        yield (
            f"the tools are now those of '{gateway}', so {client}'s own rules that allow or deny "
            "them by their old names do not apply to the gateway"
        )
    if changes:
        yield from _reach(snapshot, view)
    if not rules.starts_in_project and (variables := wanted_variables(snapshot)):
        yield f"the servers need {', '.join(variables)}, which {client} may not pass to the gateway"
    if stack.distrust and stack.rules.trust and rules.scope in stack.rules.trust.stops:
        yield f"to do: {stack.distrust.message}. {stack.distrust.help}"


def _reach(snapshot: Snapshot, view: ClientView) -> Iterator[str]:
    stack, rules = view.stack, setup_rules_of(view.stack.preset)
    if not rules.starts_in_project:
        yield f"{stack.client_name} gets this workspace's servers whatever project it has open"
    elif rules.scope == "local" and stack.root is None:
        yield f"outside git, this holds only when {stack.client_name} starts in this very directory"
    elif rules.scope == "local" and stack.root != snapshot.root:
        yield f"this holds in all of {stack.root}, also for other servers of the same names"


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"'{name}'" for name in names)

"""`doctor`: what each client loads in a directory, and all that stands in a server's way."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mcpglue_cli.checks.keys import check_keys
from mcpglue_cli.checks.rules import check_entry
from mcpglue_cli.checks.variables import defined_inputs
from mcpglue_cli.client_view.launch import LaunchChecker
from mcpglue_cli.client_view.overlaps import loaded_twice, shadowing
from mcpglue_cli.client_view.search import read_stack
from mcpglue_cli.client_view.view import ClientView, ViewedServer, view_of
from mcpglue_cli.declarations.names import server_id
from mcpglue_cli.declarations.presets import find_presets
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.aiming import aimed
from mcpglue_cli.diagnostics.codes import checking
from mcpglue_cli.diagnostics.codes.reading import SERVER_NOT_FOUND
from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.diagnostics.suggestions import choices
from mcpglue_cli.operations.setup.served import behind_gateway, for_gateway, served_by_gateways

# These are for `validate` to say: they keep no server from working.
_VALIDATE_ONLY = (checking.INLINE_CREDENTIAL.name, checking.PLAINTEXT_CREDENTIAL.name)


class Trial(NamedTuple):
    """One start of a server, as one client would make it."""

    # None when it failed.
    seconds: float | None
    # How long the client waits, if that is known.
    timeout: float | None
    tools: int | None = None
    stderr: tuple[str, ...] = ()


class ServerReport(NamedTuple):
    """One server of one client."""

    server: ViewedServer
    # Why it does not load, first, and then what else is wrong with it.
    diagnostics: tuple[Diagnostic, ...]
    # It is loaded, and its launch cannot succeed.
    fails: bool = False
    trial: Trial | None = None


class ClientReport(NamedTuple):
    """One client."""

    view: ClientView
    servers: tuple[ServerReport, ...]
    # What is wrong with its servers taken together.
    shared: tuple[Diagnostic, ...] = ()

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """Those of its files, and then those of its servers."""
        own = (each for server in self.servers for each in server.diagnostics)
        return list(dict.fromkeys((*self.view.file_diagnostics, *own, *self.shared)))


def diagnose(
    workspace: Workspace, clients: Sequence[str] = (), server: str | None = None
) -> list[ClientReport]:
    """Report on the named clients, or else on each that has a file here or on this machine.

    With `server`, only that one is reported. Raises `Refusal` when no client knows it.
    """
    options = workspace.options
    named = find_presets(options.presets, clients)
    stacks = (read_stack(each, workspace.root, options) for each in named or options.presets)
    views = [view_of(stack) for stack in stacks if named or stack.is_present]
    if server is not None:
        names = [name for view in views for name in view.servers]
        is_hidden = any(view.file_diagnostics for view in views)
        if not (is_hidden or any(server in (name, server_id(name)) for name in names)):
            remedy = choices(server, dict.fromkeys(names)) if names else "Declare it first."
            if any(server in (each.id, each.shown_id) for each in options.presets):
                remedy = f"To ask about that client, run: mcpglue doctor --client {server}"
            which = "these clients" if named else "any client"
            raise Refusal(SERVER_NOT_FOUND(f"no file of {which} declares '{server}'", remedy))
    return [ClientReport(view, tuple(_reports(view, workspace, server))) for view in views]


def _reports(view: ClientView, workspace: Workspace, only: str | None) -> Iterator[ServerReport]:
    checker = LaunchChecker(view.stack, workspace.options)
    served = served_by_gateways(view, workspace)
    gateways = {name: each.gateway for name, each in served.items()}
    twice = {each.server: each for each in loaded_twice(view, gateways)}
    for name, server in view.servers.items():
        if only not in (None, name, server_id(name)):
            continue
        if name in served:
            server = behind_gateway(server, served[name])
        found, launch = [server.reason] if server.reason else [], []
        if server.loads != "no":
            found += _mistakes(server)
            # That a misspelt reference has no value, or a command line is no program, is not news.
            wrong = {each.place for each in found}
            met = for_gateway(checker.check(server), server, served)
            launch = [each for each in met if each.place not in wrong]
            found += [
                *launch,
                *shadowing(view, server),
                *filter(None, [twice.get(mask_tokens(name))]),
            ]
        # An entry from a folder above is edited in that workspace.
        folder = server.winner.layer.folder
        where = [("-C", str(folder))] if folder and folder != view.stack.directory else []
        diagnostics = tuple(e.reworded(server=name, help=aimed(e.help, where)) for e in found)
        yield ServerReport(server, diagnostics, any(each.severity == "error" for each in launch))


def _mistakes(server: ViewedServer) -> list[Diagnostic]:
    """The errors of `validate` in an entry that loads, though not as it was meant."""
    written, effective = server.winner.written, server.effective
    inputs = defined_inputs(written.file, written.preset.client)
    # The effective entry has lost the keys that the client ignores.
    ignored = () if server.winner.taken is written else check_keys(written, written.preset.client)
    found = dict.fromkeys(each.diagnostic for each in (*ignored, *check_entry(effective, inputs)))
    return [e for e in found if e.severity == "error" and e.code not in _VALIDATE_ONLY]

"""Which clients' files should have a server. `add` and `sync` both ask here."""

from collections.abc import Iterator, Sequence
from itertools import islice

from mcpglue_cli.declarations.preset_loading import builtin_presets
from mcpglue_cli.declarations.presets import Preset, canonical_id
from mcpglue_cli.declarations.reader import MOST_DIAGNOSTICS
from mcpglue_cli.declarations.workspace import Workspace
from mcpglue_cli.diagnostics.codes.team import UNKNOWN_TEAM_NAME
from mcpglue_cli.diagnostics.model import Diagnostic, Refusal
from mcpglue_cli.diagnostics.suggestions import choices
from mcpglue_cli.documents.tree import KeyPath


def kept_presets(workspace: Workspace, named: Sequence[Preset] = ()) -> list[Preset]:
    """The presets to write: those `named`, else the team file's, else those that have a file.

    Refuses while the team file is broken or names an unknown client.
    """
    team = workspace.team
    if faults := [team.error] if team.error else list(unknown_clients(workspace)):
        raise Refusal(*(each._replace(severity="error") for each in faults))
    presets = list(named)
    if not presets and team.clients is None:
        presets = [file.preset for file in workspace.files]
    elif not presets:
        # A client that this user has switched off is passed over.
        wanted = _ids(workspace, team.clients or ())
        presets = [each for each in workspace.options.presets if each.id in wanted]
    return list({each.id: each for each in presets}.values())


def is_left_out(workspace: Workspace, server: str, preset: Preset) -> bool:
    """Whether the team file keeps a server out of this client on purpose."""
    only = workspace.team.server(server).clients
    return only is not None and preset.id not in _ids(workspace, only)


def unknown_clients(workspace: Workspace) -> Iterator[Diagnostic]:
    """A warning for each of the first ids in the team file that no project file belongs to."""
    team = workspace.team
    lists = {("servers", name, "clients"): each.clients for name, each in team.servers.items()}
    known = [p for p in (*workspace.options.presets, *builtin_presets()) if p.files]
    spellings = {each for preset in known for each in (preset.id, preset.client_id)}
    unknown: Iterator[tuple[str, KeyPath]] = (
        (each, (*keys, index))
        for keys, ids in [(("clients",), team.clients), *lists.items()]
        for index, each in enumerate(ids or ())
        if each not in spellings
    )
    for each, path in islice(unknown, MOST_DIAGNOSTICS):
        yield UNKNOWN_TEAM_NAME(
            f"'{each}' is not a client that has a project file",
            choices(each, dict.fromkeys(preset.shown_id for preset in known)),
            team.place(*path),
        )


def _ids(workspace: Workspace, clients: Sequence[str]) -> set[str]:
    return {canonical_id(workspace.options.presets, each) for each in clients}

"""Write a team file that describes what a workspace, and those below it, declare now."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import tomlkit

from mcpglue_cli.declarations.presets import Preset
from mcpglue_cli.declarations.team import TEAM_FILE, VERSION, Team
from mcpglue_cli.declarations.workspace import Workspace, load_workspace
from mcpglue_cli.diagnostics.codes.team import TEAM_FILE_EXISTS
from mcpglue_cli.diagnostics.masking import mask_tokens
from mcpglue_cli.diagnostics.model import Place, Refusal
from mcpglue_cli.documents.parse import parse
from mcpglue_cli.editing.changes import ChangeSet, FileChange
from mcpglue_cli.editing.plan import Plan, no_file
from mcpglue_cli.operations.discovery import covered_workspaces, is_about_servers
from mcpglue_cli.operations.targets import ViewFrom
from mcpglue_cli.operations.transaction import transaction

_NO_CLIENTS = (
    f"no client has a file yet, so {TEAM_FILE} names none. Fill in its `clients` line, "
    "or delete it and run `mcpglue init --client claude --client vscode`"
)


class Initialised(NamedTuple):
    """The new team file, and whether it covers workspaces below its own."""

    changes: ChangeSet
    is_monorepo: bool


def init(
    directory: Path, presets_file: Path | None, clients: Sequence[str], *, dry_run: bool
) -> Initialised:
    """Write the team file, for `clients` or else for those that have a file. Never replaces one."""
    with transaction(directory, presets_file, dry_run=dry_run) as work:
        own = work.workspace
        _require_none(own.team, own.root)
        roots = covered_workspaces(own.root, own.options)
        workspaces = [own, *(load_workspace(r, own.options) for r in roots if r != own.root)]
        if unread := [
            ViewFrom(own.root, each.root).diagnostic(diagnostic)
            for each in workspaces
            for path in each.unread_paths
            for diagnostic in each.diagnostics_of(path)
        ]:
            raise Refusal(*unread)
        used = {f.preset.id for each in workspaces for f in each.files if is_about_servers(f)}
        chosen = work.presets(clients) or [each for each in own.options.presets if each.id in used]
        if fileless := [each for each in chosen if not each.files]:
            raise no_file(fileless[0], "project")
        only = _left_out(workspaces, chosen, used)
        text = "\n".join(_sections(chosen, only, _variables(workspaces)))
        change = FileChange(TEAM_FILE, own.root / TEAM_FILE, None, parse(text.encode(), "toml"))
        notes = tuple(
            f"'{name}' is not in every client, and is kept so; delete its table to have it synced"
            for name in only
        )
        notes += () if chosen else (_NO_CLIENTS,)
        plan = Plan(ChangeSet((change,), notes), own, own, (), work.history.made_tables)
        return Initialised(work.save(plan).changes, len(workspaces) > 1)


def _require_none(team: Team, root: Path) -> None:
    if team.location:
        remedy = "Edit that file."
        if team.location.parent != root:
            remedy = "Edit that file. For other rules here, copy it here and edit the copy."
        message = "a team file covers this workspace already"
        raise Refusal(TEAM_FILE_EXISTS(message, remedy, Place(team.path)))


def _left_out(
    workspaces: Sequence[Workspace], chosen: Sequence[Preset], used: set[str]
) -> dict[str, list[Preset]]:
    """The clients of each server that some client lacks. One without a file yet gets them all."""
    holders: dict[str, set[str]] = {}
    for server in (server for each in workspaces for server in each.servers.values()):
        if server.shown_name == server.name:
            holders.setdefault(server.name, set()).update(c.preset.id for c in server.copies)
    ids = {each.id for each in chosen}
    return {
        name: [each for each in workspaces[0].options.presets if each.id in having | (ids - used)]
        for name, having in holders.items()
        if ids & used - having
    }


def _variables(workspaces: Sequence[Workspace]) -> list[str]:
    copies = (copy for each in workspaces for s in each.servers.values() for copy in s.copies)
    found = (ref for copy in copies for ref in copy.entry.references())
    return sorted({r.name for r in found if r.kind == "env" and mask_tokens(r.name) == r.name})


def _sections(
    chosen: Sequence[Preset], only: dict[str, list[Preset]], variables: Sequence[str]
) -> Iterator[str]:
    yield (
        "# The team's rules for its MCP servers. They describe and restrict, and allow nothing.\n"
        f"version = {VERSION}\n"
    )
    kept = _clients(chosen) if chosen else '# clients = ["claude", "vscode"]\n'
    yield f"# The clients whose files `mcpglue add` and `mcpglue sync` keep.\n{kept}"
    for name, presets in only.items():
        header = f"[servers.{tomlkit.key(name).as_string()}]\n"
        yield f"{header}# Left out of the other clients on purpose.\n{_clients(presets)}"
    for name in variables:
        yield f'[variables.{tomlkit.key(name).as_string()}]\ndescription = ""\nurl = ""\n'


def _clients(presets: Sequence[Preset]) -> str:
    return tomlkit.dumps({"clients": [each.shown_id for each in presets]})

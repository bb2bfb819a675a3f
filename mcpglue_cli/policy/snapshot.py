"""The declarations, settings and grants of one workspace, as they stood at one moment."""

from pathlib import Path
from typing import Literal, NamedTuple

from mcpglue_cli.declarations.servers import Server
from mcpglue_cli.declarations.sources import Scope
from mcpglue_cli.declarations.team import Team, team_locations
from mcpglue_cli.declarations.workspace import Workspace, load_scopes
from mcpglue_cli.diagnostics.model import Diagnostic
from mcpglue_cli.policy.grants import Allowance, Grants, grants_path, load_grants
from mcpglue_cli.policy.settings import Settings, load_settings, settings_path
from mcpglue_cli.storage.fence import real_path, workspace_root

Access = Literal["trusted", "allowed", "changed", "unauthorized"]


class Snapshot(NamedTuple):
    """All that a decision on a server is made from."""

    workspace: Workspace
    settings: Settings
    grants: Grants
    presets_file: Path | None = None

    @property
    def root(self) -> Path:
        """The workspace's canonical directory."""
        return self.workspace.root

    @property
    def team(self) -> Team:
        """The team file that covers the workspace, or an empty one."""
        return self.workspace.team

    @property
    def trusted(self) -> bool:
        """Whether every server may start, by a grant or by `trust_mode`. Never a personal one."""
        if self.workspace.is_personal:
            return False
        return self.settings.trust_mode == "all" or self.grants.of(self.root).trusted

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """What is wrong with the grants, then with the workspace."""
        return [*filter(None, [self.grants.error]), *self.workspace.diagnostics]

    def allowance(self, server: Server) -> Allowance | None:
        """What is stored under the server's name, whether or not it still matches."""
        if self.workspace.is_personal:
            return None
        return self.grants.of(self.root).servers.get(server.name)

    def access(self, server: Server) -> Access:
        """Whether a server is trusted, allowed as it is now, changed since, or not granted."""
        if self.trusted:
            return "trusted"
        if (allowance := self.allowance(server)) is None:
            return "unauthorized"
        return "allowed" if allowance.fingerprint == server.fingerprint else "changed"

    def allowed_tools(self, server: Server) -> tuple[str, ...] | None:
        """Those that its allowance covers now. None is every tool that the project admits."""
        allowance = self.allowance(server)
        if allowance is None or allowance.fingerprint != server.fingerprint:
            return ()
        if allowance.all_tools is not None and server.entry.tools.within(allowance.all_tools):
            return None
        return allowance.tools

    def watched_paths(self) -> set[Path]:
        """Each file whose change could change this snapshot, and where its links lead.

        Most of them do not exist yet.
        """
        from mcpglue_cli.policy.lock import lock_path  # Only sessions watch.
        from mcpglue_cli.policy.stored_values import values_path

        workspace = self.workspace
        paths = [
            settings_path(),
            grants_path(),
            values_path(self.root),
            self.presets_file,
            *(lock_path(self.root, personal=personal) for personal in (False, True)),
            *team_locations(self.root),
            *(source.location for source in workspace.sources),
            *(server.resolution.env_file_path for server in workspace.servers.values()),
        ]
        return {form for path in paths if path for form in (path.absolute(), real_path(path))}


def load_snapshot(
    directory: Path, presets_file: Path | None = None, scope: Scope = "project"
) -> Snapshot:
    """Refuses when the directory is missing or the settings are broken."""
    settings = load_settings(presets_file)
    workspace = load_scopes(workspace_root(directory), settings.read_options(), [scope])
    return Snapshot(workspace, settings, load_grants(), presets_file)
